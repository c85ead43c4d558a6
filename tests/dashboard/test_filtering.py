from pathlib import Path

from playwright.sync_api import expect

from tests.dashboard.browsing import MARKUP, as_file, fits_a_phone, press, visit
from tests.service.inputs import table

MOUNT = """async (given) => {
    const { filteredLog } = await import("/dashboard/parts/filtered.js");
    document.querySelector("main").replaceChildren(filteredLog(given));
}"""


def downloaded(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def test_the_original_file_comes_back_filtered(page, server):
    original = table(["ab", "ab", "ba"])
    visit(page, server, "/logs")
    page.evaluate(MOUNT, {"logId": server.upload(original)["id"], "masks": {"top_variants": 1}})
    chooser = page.get_by_label("The original file")
    chooser.set_input_files(as_file(MARKUP[:20], table(["ab"])))
    press(page, "Download the filtered log")
    expect(page.locator(".wrong")).to_contain_text("are not those of this log")
    chooser.set_input_files(as_file("other.csv", b"colour,activity\nred,pay\n"))
    press(page, "Download the removed cases")
    expect(page.locator(".wrong")).to_contain_text("cannot be read as this log was")
    expect(chooser).to_have_attribute("aria-invalid", "true")
    expect(chooser).to_be_focused()

    chooser.set_input_files(as_file("May.csv", original))
    name, content = downloaded(page, "Download the filtered log")
    assert (name, content) == ("May-filtered-top_variants-1.csv", table(["ab", "ab"]))
    expect(page.locator("main")).to_contain_text("Kept 2 of 3 cases and 4 of 6 events.")
    name, content = downloaded(page, "Download the removed cases")
    assert (name, content.splitlines()[1]) == (
        "May-removed-top_variants-1.csv",
        b"2,6,removed,top_variants,2,2",
    )
    assert fits_a_phone(page)
