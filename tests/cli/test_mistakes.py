import pytest


@pytest.mark.parametrize("command", ["run quick", "evaluate log.csv", "explain log.csv", "join paper"])
def test_a_misspelt_miner_and_metric_each_get_a_line_with_their_field(shaining, command):
    outcome = shaining(f"{command} --miner split,indutive --metric fitnes")
    errors = [line for line in outcome.err.splitlines() if line.startswith("Error")]
    assert outcome.status == 2
    assert [line.partition(" '")[0] for line in errors] == [
        "Error: miners.1: Unknown miner",
        "Error: metrics.0: Unknown metric",
    ]


def test_columns_that_are_not_found_are_one_error_that_lists_those_there_are(shaining, tmp_path):
    (tmp_path / "odd.csv").write_text("x,y\n1,2\n3,4\n")
    (error,) = shaining("evaluate odd.csv").err.splitlines()
    assert "case_column and activity_column" in error and "The columns are: 'x', 'y'" in error
