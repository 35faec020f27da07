"""A year of sales calls and team chat, read by the real extractors. Vendors and prospects are decoys."""

from datetime import date, timedelta

import pytest

from graphmem import Memory

NOW = "2024-12-10"
ENGLISH = """
01-08 Maya I work at Acme as an account manager.
01-08 Tom I work at Acme too, on the platform team.
01-22 Maya Globex is our customer. They signed in January.
02-05 Tom Datadog is our vendor for monitoring.
02-19 Maya We signed Initech as a customer last week.
03-11 Tom We buy our laptops from Dell.
03-25 Maya Umbrella became our customer in March.
04-15 Maya Globex is a competitor of Initech, so keep their calls apart.
05-06 Tom Hooli is a new customer of ours.
05-20 Maya Our supplier Vandelay raised prices again.
06-10 Maya Stark Industries is our client since June.
07-01 Maya Priya works at Globex. She runs their data team.
08-12 Maya Initech and Umbrella are business partners.
09-02 Maya Stark Industries is no longer our customer.
10-14 Maya Had a call with Hooli about their renewal.
10-31 Maya Wayne Enterprises is a prospect, nothing signed.
11-04 Maya Call with Globex today: they want SSO before the renewal.
11-04 Priya Our customer Soylent needs the export by Friday.
11-06 Tom Hooli reported a slow dashboard.
11-12 Maya The Datadog bill doubled, and Dell is late with the laptops.
11-14 Maya Initech asked for a discount. Globex is fine with the price.
11-18 Maya Sent the deck to Wayne Enterprises. Soylent came up too.
11-21 Maya Quick sync with umbrella went well.
11-25 Maya Ran into someone from Stark Industries. Vandelay called again.
12-02 Maya Hooli renewed!
"""
CHINESE = """
01-08 小王 我在星辰科技工作。
01-08 老李 我也在星辰科技上班。
01-22 小王 华为是我们的客户。
02-05 老李 联想是我们的供应商。
03-25 小王 小米上个月成了我们的客户。
04-15 小王 华为和小米是竞争对手。
05-06 老李 美团也是我们的客户。
10-14 小王 今天和美团聊了续约。
11-04 小王 今天和华为开了会，他们想要单点登录。
11-06 老李 美团说后台很慢。
11-12 小王 联想的电脑又延期了。
11-14 小王 小米想要折扣。
"""


def year_of(story, chatter):
    told = [line.split(" ", 2) for line in story.strip().splitlines()]
    messages = [{"time": f"2024-{day}T10:00", "speaker": who, "text": text} for day, who, text in told]
    for week in range(48):
        time = f"{date(2024, 1, 9) + timedelta(weeks=week)}T09:00"
        messages.append({"time": time, "speaker": told[week % 2][1], "text": chatter[week % len(chatter)]})
    memory = Memory("memory://", embedder="none")
    memory.add([{**one, "session": one["time"][:10]} for one in sorted(messages, key=lambda m: m["time"])])
    return memory


@pytest.fixture(scope="module")
def team():
    with year_of(ENGLISH, ["Standup in five.", "Lunch, anyone?", "The build is green again."]) as memory:
        yield memory


def test_customers_with_their_links_and_timeline(team):
    question = (
        "Which customers did Maya mention last month, how are they related, and what is their timeline?"
    )
    answer = team.ask(question, now=NOW)
    assert answer.values == ("Globex", "Initech", "Umbrella")
    mentioned, former, rest = answer.text.split("\n", 2)
    links, timeline = rest.split("Timeline:")
    assert "Globex (2×, last on 2024-11-14)" in mentioned
    assert "Stark Industries" in former
    assert "competitor" in links
    assert "business partner" in links
    assert "Began 2024-03: Umbrella is a customer of Acme." in timeline
    assert not any(decoy in answer.text for decoy in ("Datadog", "Dell", "Vandelay", "Wayne", "Hooli"))
    # Priya's customer is Globex's, so it belongs on Globex's timeline and nowhere else.
    assert all("customer of Globex" in line for line in answer.text.splitlines() if "Soylent" in line)
    assert "Initech asked for a discount." in {evidence.quote for evidence in answer.evidence}


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("Which vendors did Maya mention last month?", {"Datadog", "Dell", "Vandelay"}),
        ("Which customers did Tom mention in November?", {"Hooli"}),
        ("Which customers came up in October?", {"Hooli"}),
        ("Who mentioned Hooli last month?", {"Tom"}),
        ("When did Maya last mention Globex?", {"2024-11-14"}),
        ("Who are our customers?", {"Globex", "Initech", "Umbrella", "Hooli"}),
        ("Which customers did Tom mention in July?", set()),
        ("Which customers did Zed mention last month?", set()),
    ],
)
def test_other_questions_about_mentions(team, question, values):
    assert set(team.ask(question, now=NOW).values) == values


def test_customers_in_chinese():
    with year_of(CHINESE, ["五分钟后开站会。", "中午吃什么？"]) as memory:
        answer = memory.ask("小王上个月提到了哪些客户，它们之间有什么关系，时间线是怎样的？", now=NOW)
    assert set(answer.values) == {"华为", "小米"}
    assert "竞争对手" in answer.text.split("时间线")[0]
    assert "2024-02 开始：小米" in answer.text
