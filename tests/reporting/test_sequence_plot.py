from conjecture.reporting.sequence_plot import plot_sequence
from conjecture.sequences.entry import create_entry
from conjecture.sequences.results import SequenceResult


def test_terms_after_an_unknown_one_are_plotted_without_a_formula():
    figure = plot_sequence(SequenceResult(create_entry([3, None, 19, 4])))
    assert figure.axes[0].lines[1].get_xydata().tolist() == [[0, 3], [2, 19], [3, 4]]
