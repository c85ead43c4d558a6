"""Factors on the command line."""

import pytest


def test_factors_are_given_as_options_also_those_of_a_miner_with_settings(shaining):
    factors = "--factor noise=0,0.1 --factor split:eta=0.6.epsilon=0,0.5"
    spec = shaining(f"run factors -m split:eta=0.6 {factors} --dry-run --json").json["spec"]
    assert spec["kind"] == "factors"
    assert spec["features"] == {"noise": [0, 0.1], "split:eta=0.6.epsilon": [0, 0.5]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("factors --factor noise", "no factor with numbers"),
        ("factors --factor noise=some", "no factor with numbers"),
        ("factors --factor noise=0 --factor noise=1", "repeated"),
        ("quick --factor noise=0,1", "of the kind 'grid'"),
    ],
)
def test_a_mistake_in_a_factor_is_named(shaining, line, message):
    outcome = shaining(f"run {line}")
    assert outcome.status == 2 and message in outcome.err


def test_the_factors_are_listed_here_and_by_a_server(shaining, server):
    assert "noise: 0 to 1, such as 0, 0.05, 0.2" in shaining("list-factors").out
    here, there = (
        shaining("list-factors --json", *more).json["items"] for more in ([], ["--server", server.url])
    )
    assert here[:20] == there[:20]
