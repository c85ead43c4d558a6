import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining import InputError, filter_log, read_log
from shaining.errors import LimitError
from shaining.files.options import ReadLimits
from shaining.logs import Log
from shaining.logs.masks import masked, resolve_masks

VARIANTS = [{"activities": ["a", "a", "b, ä"], "count": 3}, {"activities": ["c"], "count": 1}]


def saved(folder, content):
    path = folder / "log.json"
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_both_forms_give_the_same_log_however_they_are_saved(tmp_path, encoding, pack):
    traces = [["a", "a", "b, ä"]] * 3 + [["c"]]
    for content in ({"traces": traces}, {"name": "x", "variants": VARIANTS}):
        text = json.dumps(content, ensure_ascii=False, indent=1)
        assert read_log(saved(tmp_path, pack(text.encode(encoding)))) == Log.from_traces(traces)


@given(st.lists(st.tuples(st.lists(st.sampled_from("abc"), max_size=4), st.integers(1, 3)), max_size=5))
def test_a_filtered_file_is_the_masked_log(tmp_path_factory, pairs):
    pairs, folder = [*pairs, (["a", "a"], 2)], tmp_path_factory.mktemp("json")
    masks, log = ["repeats", "rare_variants"], Log.from_variants(pairs)
    for content in (
        {"variants": [{"activities": trace, "count": n} for trace, n in pairs]},
        {"traces": [trace for trace, n in pairs for _ in range(n)]},
    ):
        found = filter_log(saved(folder, content | {"name": "x"}), masks, folder / "out.json")
        assert read_log(folder / "out.json") == masked(resolve_masks(masks), log)
        assert found.notes == [] and json.loads((folder / "out.json").read_text())["name"] == "x"
        assert found.removed["events_removed"].sum() == found.events_removed
        counts = [n for _, n in pairs] if "variants" in content else [1] * log.n_cases
        for outcome, n_cases in (("removed", found.cases_removed), ("shortened", found.cases_shortened)):
            positions = found.removed["position"][found.removed["outcome"] == outcome]
            assert sum(counts[at - 1] for at in positions) == n_cases


def test_counts_are_never_expanded_into_cases(tmp_path):
    """No memory would hold this many."""
    pairs = [("ab", 8 * 10**13), ("aab", 10**13), ("abcdef", 10**12)]
    log = saved(tmp_path, {"variants": [{"activities": list(trace), "count": n} for trace, n in pairs]})
    masks, limits = {"repeats": True, "length_outliers": 1.5}, ReadLimits(max_events=10**15)
    found = filter_log(log, masks, tmp_path / "out.json", limits=limits)
    assert found.removed.to_numpy().tolist() == [
        ["variants/1", 2, "removed", "length_outliers", 3 * 10**13, 3 * 10**13],
        ["variants/2", 3, "removed", "length_outliers", 6 * 10**12, 6 * 10**12],
    ]
    assert (found.cases_kept, found.cases_removed, found.notes) == (8 * 10**13, 11 * 10**12, [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"traces": ["ab", ["a", None, " "]]}, r"traces.0: .* traces.1.1: .* traces.1.2: "),
        (
            {"variants": [{"activities": ["a"], "count": n} for n in (0, 1.5, True, "2")]},
            r"0.c.*1.c.*2.c.*3.c",
        ),
        ({"traces": [["a"]], "variants": VARIANTS}, "either"),
        ([["a"]], "either"),
        ({"traces": []}, "empty"),
        (b'{"traces": [["a"]', "line 1"),
        (b'{"traces": ' + b"[" * 100_000, "recursion limit"),
    ],
    ids=range(7),
)
def test_mistakes_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_log(saved(tmp_path, content))


@pytest.mark.parametrize(
    "content",
    [{"traces": [["a"] * 11]}, {"traces": [[]] * 100}]
    + [
        {"variants": [{"activities": trace, "count": n}]}
        for trace, n in (("ab", 6), ("", 2**64), ("a", 1e300))
    ],
)
def test_counts_are_within_the_limit_of_events(tmp_path, content):
    for variant in content.get("variants", []):
        variant["activities"] = list(variant["activities"])
    with pytest.raises(LimitError, match="max_events"):
        read_log(saved(tmp_path, content), ReadLimits(max_events=10))


def test_a_log_of_the_corpus_has_its_variants(shared):
    path = shared / "logs/corpus/bpic2012_a.json.gz"
    variants = json.loads(gzip.decompress(path.read_bytes()))["variants"]
    assert read_log(path) == Log.from_variants((item["activities"], item["count"]) for item in variants)
