import json
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining.errors import InputError
from shaining.studies.authors import from_authors_config, read_request
from shaining.studies.kinds import resolve

SPEC = {"features": {"tlv": [1, 2]}, "miners": [{"name": "split", "label": "Größe"}]}
STEP = {"contestants": ["SM1"], "feature_names": ["entropy_trace"], "feature_values": [[1, 2]]}


def test_the_authors_config_is_their_grid_and_every_change_is_noted(shared):
    request, notes = read_request((shared / "paper" / "authors_8fts_SHAiningTask.json").read_bytes())
    spec = resolve(request)
    grid = pd.read_csv(shared / "paper" / "authors_grid.csv", index_col=0)
    assert spec.features == {name.removesuffix("_hist"): row.tolist() for name, row in grid.iterrows()}
    assert spec.labels == ["split", "inductive-infrequent", "ilp", "inductive", "heuristics"]
    assert (spec.generator.traces, spec.generator.activities) == ([10, 100], [5, 20])
    assert (len(spec.lattice) - 1, spec.replicates) == (58_880, 1)
    for word in (
        "kurtosis_hist",
        "sm1",
        "imf",
        "lt_dependency",
        "n_trials",
        "similarity_threshold",
        "output_path",
    ):
        assert any(word in note for note in notes), word


def test_older_names_are_mapped_and_whatever_else_is_reported_as_ignored():
    space = {"config_space": {"loop": [0, 0.2], "num_traces": [50]}}
    step = STEP | {"colour": 1, "system_params": {"generator_params": space}}
    request, notes = from_authors_config([{"pipeline_step": "feature_extraction"}, step])
    assert request == {
        "features": {"eventropy_trace": [1, 2]},
        "miners": ["split"],
        "replicates": 1,
        "generator": {"traces": [50, 50]},
    }
    ignored = " ".join(note for note in notes if note.startswith("Ignored"))
    assert all(word in ignored for word in ("1 other pipeline step", "colour", "loop"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_spec_is_read_in_any_unicode_form(encoding):
    text = json.dumps(SPEC, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    assert read_request(text.encode(encoding)) == (SPEC, [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"features": {"tlv": [1], "tlv": [2]}}', "key 'tlv' is repeated"),
        (b'{\n"seed": 1,\n}', "line 3, column 1"),
        (json.dumps(SPEC, ensure_ascii=False).encode("cp1252"), "Save it as UTF-8"),
        (b'{"preset": "\\ud800"}', "not valid Unicode"),
        (b" ", "empty"),
        (b"[1]", "JSON object"),
        (b"[" * 100_000, "limit of nesting"),
        (json.dumps([STEP, STEP]).encode(), "exactly one"),
        (json.dumps(STEP | {"feature_values": []}).encode(), "one list per name"),
        (json.dumps(STEP | {"feature_values": [[float("nan")]]}).encode(), "feature_values.0.0"),
    ],
    ids=range(10),
)
def test_a_faulty_file_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_request(content)


anything = st.recursive(
    st.none() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["generator_params", "config_space", "mode"]), inner)
    ),
    max_leaves=4,
)


@given(st.sampled_from([*STEP, "system_params", "pipeline_step"]), anything)
def test_an_altered_config_gives_a_spec_or_an_input_error(key, value):
    with suppress(InputError):
        assert resolve(read_request(json.dumps([STEP | {key: value}]).encode())[0]).features
