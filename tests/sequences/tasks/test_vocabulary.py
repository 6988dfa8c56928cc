import numpy as np

from conjecture.model.task import END
from conjecture.sequences.programs.templates import abstract_constants
from conjecture.sequences.tasks.vocabulary import Vocabulary, build_signature


def test_decode_inverts_encode(sampled_programs):
    vocabulary = Vocabulary(build_signature().vocabulary)
    for program, _ in sampled_programs[:1500]:
        if program.is_well_scoped:
            assert vocabulary.decode(vocabulary.encode(program)) == program


def test_mask_allows_every_target_and_ends_only_after_it(sampled_programs):
    vocabulary = Vocabulary(build_signature().vocabulary)
    for program, _ in sampled_programs[:200]:
        ids = [*vocabulary.encode(abstract_constants(program)), END]
        for step, token in enumerate(ids):
            prefixes = np.array([ids[:step]], dtype=np.int64)
            (mask,) = vocabulary.compute_token_mask(prefixes, len(ids) - step)
            assert mask[token]
            assert mask[END] == (token == END)
