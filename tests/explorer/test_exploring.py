import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from graphmem import Memory
from graphmem.ingest.facts import exact

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>'
CHAT = [
    ("2024-01-08", "Maya", "I've lived in Berlin since 2021."),
    ("2024-01-08", "Assistant", "How do you find the winters?"),
    ("2024-03-04", "Assistant", "Any news?"),
    ("2024-06-17", "Maya", f"I moved to Lisbon last week.\n\n{MARKUP}"),
]


def add_exact_facts(memory):
    memory.add_fact("Maya", "works_at", "Acme", valid_from="2022-03-01", said_at="2024-01-08")
    memory.add_fact("Maya", "works_at", "Globex", valid_from="2024-09-02", said_at="2024-09-03")


@pytest.fixture(scope="module")
def story(store):
    with Memory(store, scope="a story/1", embedder="none") as memory:
        roles = {"Maya": "user", "Assistant": "assistant"}
        memory.add(
            [{"time": day, "speaker": who, "role": roles[who], "text": text} for day, who, text in CHAT],
            session="chat",
        )
        add_exact_facts(memory)
        memory.add_fact("Maya", "allergic_to", "peanuts", said_at="2024-01-08")
        memory.retract_fact("Maya", "allergic_to", "peanuts", said_at="2024-03-04")
        memory.add_fact("Ana", "sibling_of", "Maya", said_at="2024-02-19")
        memory.add_fact("Ana", "lives_in", "Porto", valid_from="2019-01-01", said_at="2024-02-19")
        yield memory


@pytest.fixture
def maya(story, explorer):
    return explorer.open(scope=story.scope, entity="Maya")


def test_it_opens_on_the_first_scope_and_its_main_entity(story, explorer):
    explorer.open()
    expect(explorer.page.get_by_label("Scope", exact=True).first).to_have_value(story.scope)
    expect(explorer.panel.get_by_role("heading", level=1)).to_have_text("Maya")
    expect(explorer.listed("True now")).to_have_text(["sibling of Ana", "lives in Lisbon", "works at Globex"])


def test_bars_tell_periods_apart(maya):
    kinds = {"Lisbon": "holds", "Berlin": "over", "Ana": "holds vague", "peanuts": "withdrawn vague"}
    for label, kind in kinds.items():
        expect(maya.bar(label)).to_have_class(re.compile(rf"bar {kind}(?! vague)"))
        expect(maya.bar(label)).to_be_visible()
    berlin, lisbon = maya.bar("Berlin").bounding_box(), maya.bar("Lisbon").bounding_box()
    assert berlin["y"] == lisbon["y"]
    assert berlin["x"] + berlin["width"] == pytest.approx(lisbon["x"], abs=2)


def test_a_bar_opens_its_quotes_and_why_it_ended(maya):
    maya.click_bar("Berlin")
    expect(maya.section("Evidence").locator("mark")).to_contain_text("lived in Berlin since 2021")
    expect(maya.section("Evidence")).to_contain_text("How do you find the winters?")
    expect(maya.section("Ending")).to_contain_text("cannot hold at the same time")
    expect(maya.section("Ending").locator("mark")).to_contain_text("moved to Lisbon")
    expect(maya.section("Evidence")).not_to_contain_text("Any news?")
    maya.section("Evidence").get_by_role("button", name="More context").click()
    expect(maya.section("Evidence")).to_contain_text("Any news?")


def test_markup_in_a_message_stays_text(maya):
    maya.click_bar("Lisbon")
    expect(maya.section("Evidence")).to_contain_text(MARKUP)
    expect(maya.page.locator("main img, main script")).to_have_count(0)


def test_markup_in_names_stays_text(explorer, memory):
    memory.add_fact(MARKUP, "likes", "<b>bold</b>", valid_from="2020-01-01")
    memory.add_fact(MARKUP, "motto", value="<b>&amp;</b>", valid_from="2021-01-01")
    explorer.open(scope=memory.scope, entity=MARKUP)
    expect(explorer.panel.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(explorer.bar("<b>bold</b>")).to_be_visible()
    expect(explorer.bar("<b>&amp;</b>")).to_be_visible()
    explorer.page.get_by_label("Find an entity").focus()
    expect(explorer.page.get_by_role("option", name=MARKUP)).to_be_visible()
    expect(explorer.page.locator("img[src=x], #timeline b, body script")).to_have_count(0)


def test_each_stop_of_the_slider_agrees_with_the_library(maya, story):
    slider = maya.page.get_by_role("slider", name="True at")
    slider.press("Home")
    seen = []
    while (day := slider.get_attribute("aria-valuetext")) != "now":
        seen.append(day)
        names = {fact.object for fact in story.facts("Maya", at=day)}
        assert set(maya.section(f"True on {day}").locator(".words b").all_inner_texts()) == names
        assert maya.nodes("node.holds") - {"Ana", "Porto"} == names - {"Ana"}
        slider.press("ArrowRight")
    assert {"2019-01-01", "2021-01-01", "2022-03-01", "2024-09-02"} < set(seen)


def test_replay_runs_up_to_now_and_moves_no_node(maya):
    place = maya.node_position("Berlin")
    maya.page.get_by_label("True at, as a date").fill("2024-03-01")
    expect(maya.listed("Later")).to_contain_text(["works at Globex"])
    assert maya.nodes("node.later") == {"Lisbon", "Globex"}
    maya.button("Replay").click()
    expect(maya.section("True now")).to_be_visible()
    expect(maya.button("Replay")).to_have_attribute("aria-pressed", "false")
    assert maya.nodes("node.over") == {"Berlin", "Acme"}
    assert maya.node_position("Berlin") == place


def test_dragging_the_cursor_sets_the_time(story, explorer):
    explorer.open(scope=story.scope, entity="Maya", at="2024-08-01")
    expect(explorer.bar("Berlin")).to_be_visible()
    handle = explorer.page.locator(".vis-custom-time > div").bounding_box()
    explorer.page.mouse.move(handle["x"] + 10, handle["y"] + 10)
    explorer.page.mouse.down()
    explorer.page.mouse.move(explorer.bar("Berlin").bounding_box()["x"] + 40, handle["y"] + 10, steps=5)
    explorer.page.mouse.up()
    expect(explorer.listed("True on 2021-")).to_have_text(["lives in Berlin"])


def test_known_at_shows_what_was_believed_then(maya):
    maya.page.get_by_role("slider", name="As known at").press("Home")
    believed = ["lives in Berlin", "works at Acme", "allergic to peanuts"]
    expect(maya.listed("True on 2024-01-08")).to_have_text(believed)
    expect(maya.bar("Lisbon")).to_have_count(0)
    assert maya.nodes() == {"Maya", "Berlin", "Acme", "peanuts"}
    maya.click_bar("Berlin")
    expect(maya.panel).to_contain_text("since 2021")
    expect(maya.panel.get_by_role("button", name=re.compile("End|Retract"))).to_have_count(0)
    maya.button("All").click()
    expect(maya.section("Ending")).to_be_visible()


def test_the_url_holds_the_state(maya):
    maya.page.get_by_label("True at, as a date").fill("2023-05-01")
    maya.page.get_by_label("As known at, as a date").fill("2024-07-01")
    expect(maya.bar("Globex")).to_have_count(0)
    maya.click_bar("Acme")
    expect(maya.page).to_have_url(re.compile("at=2023-05-01&known_at=2024-07-01&fact="))
    maya.page.reload()
    expect(maya.panel.get_by_role("heading", level=1)).to_have_text("Maya works at Acme")
    expect(maya.page.get_by_label("As known at, as a date")).to_have_value("2024-07-01")
    maya.page.go_back()
    expect(maya.listed("True on 2023-05-01")).to_have_text(["lives in Berlin", "works at Acme"])


def test_a_node_leads_to_its_entity(maya):
    maya.page.locator("#graph").click(position=maya.node_position("Ana"))
    expect(maya.listed("True now")).to_have_text(["lives in Porto", "sibling of Maya"])
    maya.page.get_by_label("Depth").select_option("1")
    expect(maya.page.locator("#graph-count")).to_contain_text("3 entities")


def test_the_keyboard_is_enough(maya):
    keyboard = maya.page.keyboard
    keyboard.press("/")
    keyboard.type("por")
    keyboard.press("Enter")
    expect(maya.listed("True now")).to_have_text(["Ana lives in Porto"])
    keyboard.press("Tab")
    keyboard.press("Enter")
    expect(maya.section("Evidence")).to_contain_text("Given directly")
    expect(maya.panel).to_be_focused()
    keyboard.press("Escape")
    expect(maya.section("True now")).to_be_visible()


def test_a_question_gets_an_answer_with_its_quote(maya):
    maya.page.keyboard.press("?")
    maya.page.keyboard.type("Where does Maya live?\n")
    expect(maya.panel.locator(".answer")).to_contain_text("Lisbon")
    expect(maya.section("Evidence").locator("mark")).to_contain_text(["moved to Lisbon"])
    maya.page.reload()
    expect(maya.page.get_by_label("Question")).to_have_value("Where does Maya live?")
    maya.section("Facts").get_by_role("button").first.click()
    expect(maya.panel.get_by_role("heading", level=1)).to_have_text("Maya lives in Lisbon")


def test_ending_a_fact(explorer, memory):
    add_exact_facts(memory)
    explorer.open(scope=memory.scope, entity="Maya").click_bar("Globex")
    explorer.button("End…").click()
    explorer.page.get_by_label("Ended on").fill("2020-01-01")
    explorer.button("End this fact").click()
    expect(explorer.panel.get_by_role("alert")).to_contain_text("must end after it starts")
    explorer.page.get_by_label("Ended on").fill("2025-02-01")
    explorer.page.get_by_label("Reason").fill("the contract ran out")
    explorer.button("End this fact").click()
    expect(explorer.section("Ending")).to_contain_text("the contract ran out")
    expect(explorer.bar("Globex")).to_have_class(re.compile("over"))
    assert memory.timeline("Maya", "works_at", "Globex")[0].valid_to == datetime(2025, 2, 1, tzinfo=UTC)


def test_retracting_takes_the_chosen_period_and_revives_what_it_displaced(explorer, memory):
    for year, version in [(2020, "1.0"), (2021, "2.0"), (2022, "3.0"), (2023, "2.0")]:
        memory.add_fact("Atlas", "version", value=version, valid_from=f"{year}-01-01")
    explorer.open(scope=memory.scope, entity="Atlas")
    explorer.section("Earlier").get_by_role("button", name="version 2.0").click()
    explorer.button("Retract…").click()
    explorer.button("Retract this fact").click()
    expect(explorer.section("Ending")).to_contain_text("never true")
    assert [fact.object for fact in memory.facts("Atlas", at="2021-06-01")] == ["1.0"]
    assert [fact.object for fact in memory.facts("Atlas")] == ["2.0"]
    explorer.button("Undo").click()
    expect(explorer.page.locator("#notice")).to_contain_text("Undone")
    expect(explorer.button("Retract…")).to_be_visible()
    assert [fact.object for fact in memory.facts("Atlas", at="2021-06-01")] == ["2.0"]


def test_a_dropped_transcript_in_chinese(explorer, memory):
    explorer.open(scope=memory.scope)
    expect(explorer.page.get_by_role("heading", level=1)).to_contain_text("Nothing is remembered")
    explorer.drop(
        "聊天.txt", "2024-06-17 09:00 李明: 我2022年搬到了成都。\n2024-06-17 09:01 王芳: 真的吗？\n"
    )
    expect(explorer.page.get_by_role("dialog")).to_contain_text("2 messages")
    assert memory.messages() == []
    explorer.button("Add").click()
    expect(explorer.page.locator("#notice")).to_contain_text("Added 2 messages")
    expect(explorer.bar("成都")).to_be_visible()
    assert explorer.nodes() == {"李明", "成都"}
    explorer.page.get_by_label("Find an entity").fill("成")
    explorer.page.get_by_role("option", name="成都").click()
    explorer.section("True now").get_by_role("button", name="李明 lives in 成都 since 2022").click()
    expect(explorer.section("Evidence").locator("mark")).to_contain_text("搬到了成都")


def test_a_file_that_cannot_be_read_says_why(explorer, memory):
    explorer.open(scope=memory.scope)
    with explorer.page.expect_file_chooser() as chooser:
        explorer.button("Choose a file").click()
    chooser.value.set_files(
        {"name": "photo.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\x1a\n\0\0"}
    )
    expect(explorer.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("photo.png")
    expect(explorer.button("Add")).to_be_disabled()


@pytest.mark.parametrize(
    ("state", "words"),
    [({"entity": "Nobody"}, "Nothing called “Nobody”"), ({"at": "soon"}, "“soon” is not a date")],
)
def test_a_bad_link_says_what_is_wrong(story, explorer, state, words):
    explorer.open(scope=story.scope, **state)
    expect(explorer.page.get_by_role("alert")).to_contain_text(words)
    explorer.button("Start over").click()
    expect(explorer.section("True now")).to_be_visible()


def test_it_recovers_when_the_server_is_back(maya):
    maya.page.context.set_offline(True)
    maya.page.get_by_label("Depth").select_option("1")
    expect(maya.page.get_by_role("alert")).to_contain_text("does not answer")
    maya.page.context.set_offline(False)
    maya.button("Try again").click()
    expect(maya.bar("Lisbon")).to_be_visible()
    expect(maya.page.get_by_role("alert")).to_be_hidden()


def test_five_thousand_entities_start_from_a_neighbourhood(explorer, memory):
    memory._pipeline.add_exact(
        *(
            exact.request("starts", f"Member{n}", "member_of", "Guild", None, start=f"{2000 + n % 25}-01-01")
            for n in range(5000)
        )
    )
    explorer.open(scope=memory.scope)
    expect(explorer.panel).to_contain_text("It has more facts than these")
    assert len(explorer.nodes()) == 30
    explorer.button("Show more").click()
    expect(explorer.page.locator("#graph-count")).to_contain_text("The nearest 60 entities")
    explorer.page.get_by_label("Find an entity").fill("Member4321")
    explorer.page.keyboard.press("Enter")
    expect(explorer.panel.get_by_role("heading", level=1)).to_have_text("Member4321")
    expect(explorer.listed("True now")).to_have_text(["member of Guild"])
    expect(explorer.bar("Guild")).to_be_visible()


def test_a_tall_timeline_scrolls(explorer, memory):
    memory._pipeline.add_exact(
        *(
            exact.request("starts", "Maya", "likes", f"Thing{n}", None, start=f"{1980 + n}-01-01")
            for n in range(30)
        )
    )
    explorer.open(scope=memory.scope, entity="Maya")
    first, last = (explorer.bar(name).locator(".label") for name in ("Thing0", "Thing29"))
    first.hover()
    expect(last).not_to_be_in_viewport()
    explorer.page.mouse.wheel(0, 2000)
    expect(last).to_be_in_viewport()
