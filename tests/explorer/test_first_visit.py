"""A server with a key and an empty store, as in the container."""

import pytest
from playwright.sync_api import expect

KEY = "a-key-for-the-explorer-tests"


@pytest.fixture(scope="module")
def settings():
    return {"GRAPHMEM_API_KEY": KEY}


def test_from_the_key_to_the_first_fact(explorer):
    page = explorer.page
    page.goto(explorer.origin)
    field = page.get_by_role("textbox", name="API key")
    expect(field).to_be_focused()
    page.keyboard.press("Escape")
    field.fill("not-the-right-key-at-all")
    field.press("Enter")
    expect(page.get_by_text("The server refused that key.")).to_be_visible()
    field.fill(KEY)
    field.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Nothing is remembered yet")

    explorer.drop(
        "chat.txt", "2024-06-17 09:00 Maya: I moved to Lisbon last week.\n2024-06-17 09:01 Tom: Nice!"
    )
    page.get_by_role("textbox", name="Scope").fill("maya")
    explorer.button("Add").click()
    expect(explorer.bar("Lisbon")).to_be_visible()

    page.reload()
    expect(explorer.bar("Lisbon")).to_be_visible()
    assert "scope=maya" in page.url
    assert KEY not in page.url
    assert page.evaluate("localStorage.length + document.cookie.length") == 0
