"""A year of an agent's use, with the memory's own recall fed back into it at every turn.

    python examples/a_year_of_use.py [URL [SCOPE]]

It stops if the profile outgrows its limit or falls behind, or if a fact gains evidence from recall.
"""

import sys
from datetime import UTC, datetime, timedelta

from graphmem import Memory

LIMIT = 500
START = datetime(2024, 1, 1, 9, tzinfo=UTC)

# For some weeks: what Maya says, what the profile must show from then on, and what it must stop showing.
NEWS = {
    0: ("I live in Paris.", "Paris", None),
    1: ("I work at Acme.", "Acme", None),
    2: ("I'm allergic to peanuts.", "peanuts", None),
    12: ("I moved to Lisbon last week.", "Lisbon", "Paris"),
    24: ("I left Acme and joined Globex yesterday.", "Globex", "Acme"),
    31: ("I'm vegetarian.", "vegetarian", None),
    40: ("I moved to Berlin yesterday.", "Berlin", "Lisbon"),
    47: ("I'm vegan now.", "vegan", "vegetarian"),
}
PASTIMES = ["jazz", "chess", "sushi", "cycling", "pottery", "opera", "tennis", "poetry", "sailing", "baking"]
REQUESTS = [
    "Can you plan my weekend?",
    "What should I cook tonight?",
    "Help me word an email to my landlord.",
]


def words_for(week: int) -> str:
    if week in NEWS:
        return NEWS[week][0]
    return (
        f"I love {PASTIMES[week // 5 % len(PASTIMES)]}." if week % 5 == 3 else REQUESTS[week % len(REQUESTS)]
    )


def take_turn(memory: Memory, week: int) -> None:
    """A careless host: it stores the whole prompt, recall included, and a reply that parrots the profile."""
    words, now = words_for(week), START + timedelta(weeks=week)
    profile = memory.profile("Maya", limit=LIMIT).text
    recall = [profile, memory.context(words, budget=400, now=now).text, memory.digest(budget=150).text]
    prompt = "\n".join([*recall, words])
    reply = "As I remember it:\n" + "\n".join(profile.splitlines()[1:-1])
    memory.add(
        [
            {"id": f"maya-{week}", "speaker": "Maya", "role": "user", "text": prompt, "time": now},
            {"id": f"agent-{week}", "role": "assistant", "text": reply, "time": now + timedelta(seconds=5)},
        ],
        session=f"week-{week}",
    )


def play(memory: Memory) -> None:
    current, outdated, previous = set(), set(), ""
    for week in range(52):
        take_turn(memory, week)
        memory.consolidate()
        _, begun, ended = NEWS.get(week, (None, None, None))
        current, outdated = (current | {begun}) - {ended, None}, (outdated | {ended}) - {None}
        profile = memory.profile("Maya", limit=LIMIT)
        assert len(profile.text) <= LIMIT
        assert all(word in profile.text for word in current), (week, profile.text)
        assert not any(word in profile.text for word in outdated), (week, profile.text)
        assert words_for(week) not in REQUESTS or profile.text == previous
        previous = profile.text

    facts = memory.timeline()
    for fact in facts:
        for evidence in fact.evidence:
            speaker, week = evidence.message_id.split("-")
            assert speaker == "maya" and fact.object in words_for(int(week)), (fact, evidence)
    print(f"{len(memory.messages())} messages made {len(facts)} facts, none with evidence from recall.")
    print(
        f"The profile has {len(profile.text)} of {LIMIT} characters, and leaves out {profile.omitted} facts:"
    )
    print(profile.text)


if __name__ == "__main__":
    url, scope = [*sys.argv[1:], "", ""][:2]
    with Memory(url or "memory://", scope=scope or "a-year-of-use") as opened:
        play(opened)
