import numpy as np

from conjecture.sequences.tasks.recurrences import RecurrencesTask


def test_examples_depend_only_on_the_rng(corpus_directory):
    def sample_examples(seed):
        task = RecurrencesTask(corpus_directory)
        examples = task.sample_examples(np.random.default_rng(seed), 50)
        return [(example.source.tolist(), example.target) for example in examples]

    first, other, repeated = map(sample_examples, (1, 2, 1))
    assert first == repeated != other
