"""The pages say where a precision is by prefixes, and never set it beside one over whole cases."""

import pytest
from playwright.sync_api import expect

from shaining.specs.precision import NOTES, PREFIXES
from tests.dashboard.browsing import visit
from tests.service.inputs import TRACES, table

pytestmark = pytest.mark.slow


def test_prefix_precision_is_named_and_is_not_held_against_a_study_over_whole_cases(page, server):
    log = server.upload(table([*TRACES, "dcba"]), "by prefixes.csv")
    request = {"log_id": log["id"], "miners": ["split"], "precision": "prefixes"}
    server.run("/v1/evaluations", request)
    visit(page, server, f"/logs/{log['id']}/compare")
    expect(page.get_by_text(NOTES[PREFIXES])).to_be_visible()
    expect(page.get_by_role("region", name="Scores")).to_contain_text("Fitting cases")

    visit(page, server, f"/logs/{log['id']}/explain")
    rows = page.get_by_role("region", name="Expected metrics").get_by_role("row")
    expect(rows.filter(has_text="Model size")).to_contain_text("measured")
    expect(rows.filter(has_text="F-score")).not_to_contain_text("measured")

    study = server.run("/v1/studies", request | {"kind": "masks", "masks": ["rare_variants"]})
    visit(page, server, f"/studies/{study['id']}")
    expect(page.get_by_text("only up to its first deviation (prefix precision)")).to_be_visible()
