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
