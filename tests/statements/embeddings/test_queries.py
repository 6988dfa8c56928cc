import pytest

import conjecture
from conjecture.errors import InputError


def test_neighbours_are_sorted_and_exclude_the_query():
    neighbours = conjecture.neighbours("dom", count=5)
    assert "rng" in [neighbour.text for neighbour in neighbours]
    assert "dom" not in [neighbour.text for neighbour in neighbours]
    cosines = [neighbour.cosine for neighbour in neighbours]
    assert cosines == sorted(cosines, reverse=True)
    assert all("divisibility" in x.name for x in conjecture.neighbours("n gcd m = 1", count=3))


def test_analogy_returns_symbols_of_the_same_kind(starter):
    neighbours = conjecture.analogy("positive : negative :: <= : ?")
    assert {starter.library.get_kind(neighbour.name) for neighbour in neighbours} == {"predicate"}
    assert "lcm" in [x.text for x in conjecture.analogy("min : max :: gcd", count=3)]


@pytest.mark.parametrize(
    ("run_query", "query", "message"),
    [
        (conjecture.neighbours, "dmo", "no symbol `dmo`"),
        (conjecture.neighbours, "for X being set holds X + 1 = 1", "ill-typed"),
        (conjecture.analogy, "dom rng", "`dom rng` is not an analogy"),
    ],
)
def test_invalid_query_is_rejected(run_query, query, message):
    with pytest.raises(InputError, match=message):
        run_query(query)
