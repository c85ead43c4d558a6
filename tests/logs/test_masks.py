import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining import InputError, Log
from shaining.logs.masks import MASKS, Masks, check_activities, resolve_masks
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
    "keep_activities": st.lists(st.sampled_from("abcd"), min_size=1),
    "drop_activities": st.lists(st.sampled_from("abcd"), min_size=1),
}
TRACES = st.lists(st.text("aaabbcd", max_size=6), min_size=1, max_size=25)


@pytest.mark.parametrize("name", MASKS)
@given(traces=TRACES, data=st.data())
def test_each_mask_removes_what_its_definition_says(name, traces, data):
    masks = {name: data.draw(THRESHOLDS[name])}
    assert Masks(Log.from_traces(traces)).apply(masks) == Log.from_traces(masked(traces, masks))


@given(TRACES, st.fixed_dictionaries({}, optional=THRESHOLDS))
def test_masks_together_are_each_decided_on_the_log_of_the_named_activities(traces, masks):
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
        (["keep_activities"], "takes a list of one or more activities"),
        ({"drop_activities": []}, "takes a list of one or more activities"),
        ({"drop_activities": "Pay"}, "takes a list of one or more activities"),
        ({"drop_activities": [3]}, "valid string"),
        ({"top_variants": ["Pay"]}, "valid integer"),
    ],
)
def test_a_wrong_mask_is_named(choice, message):
    with pytest.raises(InputError, match=message):
        resolve_masks(choice)


def test_activities_are_named_as_the_readers_spell_them():
    log = Log.from_traces([["Pay  now", "Caf\xe9", "Ship"]])
    masks = resolve_masks({"keep_activities": (" Pay\tnow", "Cafe\u0301", "Pay now")})
    assert masks == {"keep_activities": ["Caf\xe9", "Pay now"]}
    check_activities(masks, log)
    assert Masks(log).apply(masks) == Log.from_traces([["Pay  now", "Caf\xe9"]])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a_acepted", "Unknown activity 'a_acepted'. Did you mean 'A_ACCEPTED' or 'O_ACCEPTED'\\?"),
        ("Pay, Ship", "Give each name on its own"),
    ],
)
def test_an_unknown_activity_gets_the_near_names(name, message):
    log = Log.from_traces([["A_ACCEPTED", "O_ACCEPTED", "Pay", "Ship"]])
    with pytest.raises(InputError, match=message) as raised:
        check_activities({"drop_activities": ["Pay", name]}, log)
    assert raised.value.mistakes[0].path == ("masks", "drop_activities")
