import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining import InputError, Log
from shaining.logs.masks import MASKS, Masks, resolve_masks
from tests.logs.plain_masks import masked

SHARES = st.sampled_from([0, 0.1, 0.25, 0.5])
THRESHOLDS = {
    "rare_variants": st.integers(0, 2),
    "rare_activities": SHARES,
    "rare_starts": SHARES,
    "length_outliers": st.sampled_from([0, 0.5, 1.5]),
    "repeats": st.just(True),
    "top_variants": st.integers(1, 6),
    "rare_pairs": SHARES,
    "rare_ends": SHARES,
}
TRACES = st.lists(st.text("aaabbcd", max_size=6), min_size=1, max_size=25)


@pytest.mark.parametrize("name", MASKS)
@given(traces=TRACES, data=st.data())
def test_each_mask_removes_what_its_definition_says(name, traces, data):
    masks = {name: data.draw(THRESHOLDS[name])}
    assert Masks(Log.from_traces(traces)).apply(masks) == Log.from_traces(masked(traces, masks))


@given(TRACES, st.fixed_dictionaries({}, optional=THRESHOLDS))
def test_masks_together_are_each_decided_on_the_whole_log(traces, masks):
    assert Masks(Log.from_traces(traces)).apply(masks) == Log.from_traces(masked(traces, masks))


def test_masks_are_given_by_name_or_with_thresholds():
    assert resolve_masks(["top_variants", "repeats"]) == {"repeats": True, "top_variants": 20}
    given = {"top_variants": 5.0, "rare_ends": True, "repeats": False, "rare_variants": 1}
    assert resolve_masks(given) == {"rare_variants": 1, "top_variants": 5, "rare_ends": 0.05}


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        (["top_variant"], "Did you mean 'top_variants'"),
        ({"top_variants": 0}, "greater than or equal to 1"),
        ({"top_variants": 2.5}, "valid integer"),
        ({"rare_pairs": 5}, "less than or equal to 1"),
        ({"repeats": 2}, "has no threshold"),
    ],
)
def test_a_wrong_mask_is_named(choice, message):
    with pytest.raises(InputError, match=message):
        resolve_masks(choice)
