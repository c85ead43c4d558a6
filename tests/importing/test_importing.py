import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaining.errors import InputError, LimitError
from shaining.files.csv_export import csv_chunks
from shaining.games.lattice import format_coalition
from shaining.games.shapley import shapley_values
from shaining.results import Results
from shaining.specs.kinds import GridSpec
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import Sample, SampledLog
from shaining.specs.study import CAUSE_CODES, MEASURED, Study
from shaining.studies.importing import import_table, read_utilities

WIDE = (
    "miner,aq1,trace_len_variance,fitness,size\nilp,1.5,,0.5,10\nilp,,2.125,0.25,20\nilp,1.5,2.125,1,1500\n"
)
LONG = "coalition,miner,metric,value,n_logs\n,ilp,size,1,100\naq1=2,ilp,size,4,3\n"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "upload"

    def load(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return import_table(path, **options)

    return load


def export(study):
    return "".join(csv_chunks(Results(study).frames("utilities")))


def shapley_table(study):
    """By the paper's baseline, straight from the utilities."""
    utilities, lattice = study.utilities().value, study.lattice
    utilities[0] = 0
    rows = []
    for miner, metric in np.ndindex(utilities.shape[1:]):
        for game, values in zip(
            lattice.games, shapley_values(utilities[lattice.games, miner, metric]), strict=True
        ):
            players = lattice.coalition(game[-1])
            key = study.spec.labels[miner], study.spec.metrics[metric], format_coalition(players)
            rows += [(*key, feature, value) for feature, value in zip(players, values, strict=True)]
    return pd.DataFrame(rows, columns=["miner", "metric", "game", "feature", "ours"]).dropna()


@pytest.mark.parametrize(("run", "rtol"), [("triangle", 1e-5), ("unit", 0)])
def test_the_authors_utilities_give_their_shapley_values(shared, run, rtol):
    ours = shapley_table(import_table(shared / "paper" / f"utilities_{run}.csv"))
    theirs = pd.read_csv(shared / "paper" / f"shapley_expected_{run}.csv")
    both = theirs.merge(ours)
    assert len(both) == len(theirs) == len(ours)
    np.testing.assert_allclose(both["ours"], both["shapley_value"], rtol=rtol, atol=1e-12)


@pytest.mark.parametrize("run", ["triangle", "min3"])
def test_the_authors_utilities_give_their_mean_shapley_values(shared, run):
    ours = shapley_table(import_table(shared / "paper" / f"utilities_{run}.csv"))
    theirs = pd.read_csv(shared / "paper" / f"shapley_mean_expected_{run}.csv")
    both = theirs.merge(
        ours.groupby(["miner", "metric", "feature"])["ours"].agg(["mean", "size"]).reset_index()
    )
    assert both["size"].tolist() == theirs["n_games"].tolist()
    np.testing.assert_allclose(both["mean"], both["mean_shapley_value"], rtol=0, atol=1e-12)


def test_the_authors_benchmark_has_the_utilities_that_were_taken_from_it(shared):
    wide = import_table(shared / "paper" / "utilities_triangle.csv")
    path = shared / "paper" / "authors_genTriangle_benchmark.csv"
    ours, theirs = shapley_table(import_table(path, features=wide.spec.features)), shapley_table(wide)
    both = theirs.merge(ours, on=["miner", "metric", "game", "feature"])
    assert len(both) == len(theirs) == ours["metric"].isin(wide.spec.metrics).sum()
    np.testing.assert_allclose(both["ours_x"], both["ours_y"], atol=1e-9)


def test_a_benchmark_needs_values_that_fit_its_log_names(load):
    table = "log,fitness_sm,exectime_sm\ngenEL1_-05_nan,0.5,-1\ngenEL2_nan_20,0.25,3\n"
    study = load(table, features={"tlkh": [-0.5, 9], "nusa": [2]})
    assert study.spec.features == {"n_unique_start_activities": [2], "trace_len_kurtosis": [-0.5]}
    np.testing.assert_equal(study.utilities().value[1:, 0], [[0.25, 3], [0.5, np.nan]])
    for features, message in (
        (None, "Set 'features'"),
        ({"nusa": [2], "tlkh": [-0.5]}, "'-05' is no value of n_unique"),
        ({"tlkh": [-0.5]}, "should name 1 targets"),
        ({"tlkh": [1.25, 12.5], "nusa": [2]}, "cannot tell them apart"),
    ):
        with pytest.raises(InputError, match=message):
            load(table, features=features)


@given(
    st.lists(
        st.sampled_from(["=cmd|x", "'", "a;-b", " a", "a ", "A", "a", "NA", "Total", 'x"\ny', "007"]),
        min_size=1,
        max_size=3,
        unique=True,
    ),
    st.integers(0, 1000),
)
@settings(max_examples=25)
def test_an_export_is_imported_without_loss(load, labels, seed):
    random = np.random.default_rng(seed)
    spec = GridSpec(
        features={"-own": [-1e-7, 0.1 + 0.2], "trace_len_variance": [1.234, 5]},
        max_players=2,
        miners=[MinerSpec(name="ilp", label=label) for label in labels],
        metrics=["size", "@own"],
        baseline="zero" if seed % 2 else "prior",
    )
    logs = [SampledLog(str(at), "searched" if at % 3 else "base", None) for at in range(12)]
    study = Study.unmeasured(spec, Sample(logs, np.r_[0, random.integers(0, 9, 11)], np.arange(12)))
    study.states[:] = random.choice([MEASURED] * 9 + list(CAUSE_CODES.values()), study.states.shape)
    study.states[0] = MEASURED
    study.values[:] = np.where(study.states == MEASURED, random.normal(size=study.values.shape), np.nan)
    imported = load(export(study))
    assert (imported.spec.labels, imported.spec.features) == (labels, spec.features)
    assert imported.spec.baseline == spec.baseline
    np.testing.assert_equal(tuple(imported.utilities()), tuple(study.utilities()))
    assert export(imported) == export(study)


def test_a_coalition_given_twice_counts_as_replicates(load):
    study = load(WIDE + "ilp,1.50,,0.75,\n")
    utilities, at = study.utilities(), study.lattice.number({"activities_q1": 1.5})
    assert utilities.value[at, 0].tolist() == [0.625, 10]
    assert (utilities.n_logs[at, 0].tolist(), utilities.n_failed[at, 0].tolist()) == ([2, 1], [0, 1])
    twice = load(LONG + "activities_q1=2.0,ilp,size,6,3\n").utilities()
    assert (twice.value.ravel().tolist(), twice.n_logs.ravel().tolist()) == ([1, 5], [100, 6])


def test_the_baseline_is_zero_without_an_empty_coalition_or_if_the_table_says_so(load):
    stated = LONG.replace("\n", ",zero\n").replace("zero", "baseline", 1)
    tables = WIDE, WIDE + "ilp,,,0.1,2\n", LONG, stated
    assert [load(table).spec.baseline for table in tables] == ["zero", "prior", "prior", "zero"]


def as_xlsx(text):
    file = io.BytesIO()
    pd.read_csv(io.StringIO(text)).to_excel(file, startrow=2)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        WIDE.replace(",", ";").replace(".", ","),
        WIDE.replace(",", ";").replace(".", ",").replace("1500", "1.500"),
        WIDE.replace("1500", '"1,500"').replace("0.25", "25%"),
        WIDE.replace(",", "\t").encode("utf-16"),
        "Results, March\n\n" + WIDE + "Total,3,4.25,1.75,1530\n",
        "```csv\n" + WIDE + "```\n",
        WIDE.replace("\n", "\n,,,(share),(nodes)\n", 1) + "Exported in 2024\n",
        WIDE.replace("miner,aq1,trace_len_variance,fitness", "Miner, Activities Q1, TLV, FITNESS"),
        WIDE.replace("ilp,,", "ILP.,NA,"),
        WIDE.replace("\n", ",a note\n"),
        WIDE.replace("size", "size,note").replace(",10\n", ",10,slow\n"),
        as_xlsx(WIDE),
        pd.read_csv(io.StringIO(WIDE)).to_parquet(),
        pd.read_csv(io.StringIO(WIDE))
        .melt(["miner", "aq1", "trace_len_variance"], var_name="metric")
        .to_csv(),
    ],
    ids=range(14),
)
def test_a_table_as_users_save_it_is_the_same_study(load, content):
    assert export(load(content)) == export(load(WIDE))


def test_a_frame_is_imported_and_unused_columns_are_named(load):
    study, reading = read_utilities(pd.read_csv(io.StringIO(WIDE)).assign(comment="x", seed=[1, 2, 3]))
    assert export(study) == export(load(WIDE))
    assert reading.notes == ["These columns were not used: 'comment', 'seed'."]


def test_an_unknown_column_is_a_metric_unless_it_could_be_a_feature(load):
    assert load(WIDE.replace("size", "beauty")).spec.metrics == ["fitness", "beauty"]
    own = WIDE.replace("trace_len_variance", "noise")
    with pytest.raises(InputError, match="'noise' may be a feature or a metric"):
        load(own)
    assert list(load(own, features=["aq1", "noise"]).spec.features) == ["activities_q1", "noise"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WIDE.replace("0.25", "about 0.25"), "row 3, the column 'fitness' holds 'about 0.25'"),
        (WIDE.replace("0.25", "inf"), "row 3.*finite"),
        (WIDE.replace("ilp,,", ",,"), "row 3, the column 'miner' is empty"),
        (WIDE.replace("miner", "tool"), "No column is called miner"),
        (WIDE.replace("size", "Fitness"), "repeats an earlier"),
        (WIDE.replace("trace_len_variance", "activities_q1"), "same feature"),
        ("miner;aq1;size\nilp;1;1,500\n", "may group thousands"),
        ("miner,aq1,size\nilp,1,\n", "no value"),
        ("miner,aq1,size\nilp,,1\n", "No row .* has a feature value"),
        (LONG.replace("aq1=2", "aq1=nan"), "row 3.*name=number"),
        (LONG.replace("aq1=2", "aq1=2;activities_q1=3"), "each feature once"),
        (LONG.replace(",3", ",2.5"), "Write a count"),
        (WIDE[:-6], "Row 4 has fewer cells"),
        (WIDE[:-18], "row 4|Row 4"),
        (WIDE.replace("ilp,,", "ilp,"), "Row 3 has fewer cells"),
        (WIDE.replace("\n", ",\n").replace("size,", "size,note").replace("ilp,,", "ilp,"), "Row 3 has fewer"),
        (LONG.replace(",4,3", ",3"), "Row 3 has fewer cells"),
        ("<log/>", "not a table"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_a_few_rows_that_span_a_huge_lattice_are_refused(load):
    rows = "".join(f"ilp,{n},{n},{n},1\n" for n in range(200))
    with pytest.raises(LimitError, match="coalitions"):
        load("miner,aq1,tlv,svo,size\n" + rows)


@pytest.mark.parametrize("table", [WIDE, LONG])
@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(st.integers(0, 120), st.integers(0, 9), st.text(',;="\n.e-9a\0', max_size=3)), max_size=3
    )
)
def test_an_altered_table_gives_a_study_or_an_input_error(load, table, changes):
    for at, length, new in changes:
        table = table[:at] + new + table[at + length :]
    with suppress(InputError):
        assert np.isfinite(load(table).utilities().value).any()
