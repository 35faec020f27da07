"""A server that extracts with an LLM, here a local stand-in."""

import pytest
from playwright.sync_api import expect

from tests.support.llm_server import LLMServer


@pytest.fixture(scope="module")
def llm():
    with LLMServer() as running:
        yield running


@pytest.fixture(scope="module")
def settings(llm):
    return {**llm.environment, "GRAPHMEM_LLM": llm.model}


def test_a_dropped_file_shows_its_cost_and_spends_nothing(explorer, llm):
    explorer.open().drop("chat.txt", "2024-06-17 09:00 Maya: I moved to Lisbon.\n2024-06-17 09:01 Tom: Nice!")
    expect(explorer.page.get_by_role("dialog")).to_contain_text("tokens in 1 call")
    explorer.button("Close").click()
    assert not llm.requests
