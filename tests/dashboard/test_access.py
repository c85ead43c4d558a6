import pytest
from playwright.sync_api import Error, expect

from shaining.archive import REAL_LIFE
from tests.dashboard.browsing import MARKUP, fits_a_phone, press, saved_rows, settle, visit
from tests.service.inputs import UTILITIES, refused
from tests.service.server import InProcessServer

KEY = "open-sesame"


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    with InProcessServer(
        tmp_path_factory.mktemp("locked"), api_keys=KEY, workers=1, warm_up=False
    ) as running:
        yield running


def enter(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def test_the_page_and_its_files_need_no_key_and_allow_no_foreign_code(locked):
    for path, kind in (("/", "text/html"), ("/dashboard/main.js", "text/javascript")):
        response = locked.http.get(path)
        assert response.headers["content-type"].startswith(kind)
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'; script-src 'self';" in policy
        assert "require-trusted-types-for 'script'; trusted-types 'none'" in policy
        assert "unsafe" not in policy
    assert refused(locked.http.get("/dashboard/missing.js"), 404)
    assert refused(locked.http.get("/v1/studies"), 401)


@pytest.mark.parametrize(
    "statement",
    [
        "document.body.innerHTML = text",
        "document.body.outerHTML = text",
        "document.body.insertAdjacentHTML('beforeend', text)",
        "document.write(text)",
        "new DOMParser().parseFromString(text, 'text/html')",
        "trustedTypes.createPolicy('default', { createHTML: (any) => any })",
    ],
)
def test_the_browser_lets_no_module_turn_text_into_markup(browser, locked, statement):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(locked.url)
        with pytest.raises(Error, match=r"TrustedHTML|disallowed"):
            page.evaluate(f"(text) => {{ {statement} }}", MARKUP)


def test_a_table_whose_columns_must_be_named_is_refused_with_them(locked):
    def sent(content):
        headers = {"Authorization": f"Bearer {KEY}"}
        return locked.http.post("/v1/logs", files={"file": ("log.csv", content)}, headers=headers).json()

    reading = sent(b"colour,activity\nred,pay\n")["reading"]
    assert (reading["columns"], reading["preview"]) == (["colour", "activity"], [["red", "pay"]])
    assert "reading" not in sent(b"")


def test_the_page_asks_for_a_key_and_uses_it_for_data_and_downloads(page, locked):
    headers = {"Authorization": f"Bearer {KEY}"}
    study = locked.post("/v1/studies/import", files={"file": ("mine.csv", UTILITIES)}, headers=headers)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    visit(page, locked, f"/studies/{study['id']}/importance")
    assert fits_a_phone(page)
    enter(page, "wrong")
    expect(page.get_by_text("The server did not accept that key")).to_be_visible()
    enter(page, KEY)
    expect(page.get_by_role("heading", name="How much does each feature matter?")).to_be_visible()

    page.reload()
    settle(page)
    assert [float(row["mean_shapley"]) for row in saved_rows(page)] == [0.625, 0.375]
    assert not any(KEY in url for url in asked)
    assert page.evaluate("localStorage.length") == 0

    page.evaluate("sessionStorage.setItem('shaining-key', 'withdrawn')")
    page.get_by_role("link", name="Download CSV").first.click()
    expect(page.get_by_text("The server did not accept that key")).to_be_visible()
    enter(page, KEY)

    press(page, "Forget my API key")
    expect(page.get_by_role("heading", name="Enter your API key")).to_be_visible()
    assert KEY not in page.evaluate("JSON.stringify(sessionStorage)")


@pytest.mark.skipif(not REAL_LIFE.exists(), reason="the precomputed study is absent")
def test_the_first_screen_shows_the_precomputed_study(page, locked):
    visit(page, locked, "/")
    enter(page, KEY)
    expect(page.locator(".finding")).to_have_count(4)
    expect(page.locator(".line")).to_have_count(4 * 8)
    first_row = page.locator(".filters > fieldset .chip, .menus select").all()
    assert len(first_row) > 2 and len({menu.bounding_box()["y"] for menu in first_row}) == 1
    expect(page.get_by_text("Association, not cause:", exact=True)).to_be_in_viewport()
    assert fits_a_phone(page)
    page.get_by_role("link", name="study of factors").click()
    expect(page.get_by_role("radio", name="Factors")).to_be_checked()
