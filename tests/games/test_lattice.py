from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining.errors import InputError
from shaining.games.lattice import Lattice, count_coalitions, format_coalition, parse_coalition

numbers = st.floats(-1e9, 1e9)
grids = st.dictionaries(
    st.sampled_from("edcba"), st.lists(numbers, min_size=1, max_size=3, unique=True), min_size=1, max_size=4
)


@st.composite
def lattices(draw):
    grid = draw(grids)
    return grid, Lattice(grid, draw(st.integers(1, len(grid))))


def test_the_papers_grid_has_58880_coalitions():
    assert count_coalitions([10] * 8, 3) == 80 + 2_800 + 56_000


@given(lattices())
def test_it_numbers_each_coalition_once_by_size_from_the_empty_one(made):
    grid, lattice = made
    plain = [
        dict(zip(names, values, strict=True))
        for size in range(lattice.max_players + 1)
        for names in combinations(sorted(grid), size)
        for values in product(*(sorted(grid[name]) for name in names))
    ]
    assert [lattice.coalition(number) for number in range(len(lattice))] == plain
    assert [lattice.number(coalition) for coalition in plain] == list(range(len(plain)))
    assert count_coalitions([len(values) for values in grid.values()], lattice.max_players) == len(plain) - 1


@given(lattices())
def test_bit_i_of_a_subset_is_the_games_ith_player(made):
    _, lattice = made
    largest = [n for n in range(len(lattice)) if len(lattice.coalition(n)) == lattice.max_players]
    assert lattice.games[:, -1].tolist() == largest
    for game in lattice.games:
        players = sorted(lattice.coalition(game[-1]).items())
        for subset, number in enumerate(game):
            assert lattice.coalition(number) == dict(p for i, p in enumerate(players) if subset >> i & 1)


@given(st.dictionaries(st.from_regex(r"[a-z_=]{1,8}", fullmatch=True), numbers))
def test_a_coalition_survives_its_text_form(coalition):
    assert parse_coalition(format_coalition(coalition)) == coalition


def test_the_text_form_is_sorted_by_name():
    assert format_coalition({"b": 2, "a": 0.5}) == "a=0.5;b=2.0"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a", "not a coalition"),
        ("a=1;a=2", "twice"),
        ("z=1", "Unknown feature"),
        ("a=7", "no target 7"),
        ("a=1;b=1;c=1", "at most 2 players"),
    ],
)
def test_a_coalition_that_the_study_lacks_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        Lattice({"a": [1, 2], "b": [1], "c": [1]}, 2).number(parse_coalition(text))
