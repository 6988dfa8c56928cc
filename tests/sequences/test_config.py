"""The text that the `run` digest hashes is part of result format 1."""

from conjecture.sequences.config import GenerateConfig
from conjecture.sequences.entry import Entry


def test_the_serialized_config_has_the_format_1_keys_and_plain_values():
    assert str(GenerateConfig().serialize()) == (
        "{'beam': 10, 'next': 10, 'offset': None, 'proposers': ('model', 'solvers', 'search'), "
        "'lookup': True, 'fill': True, 'model': 'recurrences', 'timeout': 10, 'forms': True, "
        "'least': 0.02}"
    )


def test_the_serialized_entry_has_the_format_1_layout():
    entry = Entry((1, -2), "A000001", 3, "Name", ("a(n) = n",))
    assert entry.serialize() == "Entry(1,-2; 'A000001', 3, 'Name', ('a(n) = n',))"
