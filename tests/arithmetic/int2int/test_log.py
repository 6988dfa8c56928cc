"""Reading `train.log` never fails with anything but InputError."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from conjecture import InputError
from conjecture.arithmetic.int2int.log import LOG_HEADER, read_log

_MESSAGES = [
    LOG_HEADER,
    "batch_size: 0",
    '__log__:{"epoch": 1}',
    '__log__:{"epoch": NaN}',
    "__log__:[",
]


@given(
    st.lists(st.tuples(st.booleans(), st.sampled_from(_MESSAGES) | st.text("a:1 -", max_size=9)))
)
def test_any_log_is_read_or_rejected(tmp_path_factory, entries):
    lines = [
        "INFO - 01/04/27 18:23:55 - 0:00:03 - " * has_prefix + text for has_prefix, text in entries
    ]
    (path := tmp_path_factory.getbasetemp() / "any.log").write_text("\n".join(lines), "utf-8")
    with suppress(InputError):
        assert all(scores["examples"] > 0 for scores in read_log(path).epochs.values())
