import json

import pytest

TEXTS = ["I moved to Lisbon last week, at last", "ok", "ok", "How is the new flat?", "ok", "Small but bright"]


def speaker(n):
    return "Ana" if n in (0, 5) else "Bo"


LAYOUTS = {
    "whatsapp": lambda n: f"14/03/2024, 10:0{n // 3} - {speaker(n)}: {TEXTS[n]}\n",
    "wechat": lambda n: f"2024-03-14 10:00:00 {speaker(n)}\n{TEXTS[n]}\n\n",
    "plain": lambda n: f"{speaker(n)}: {TEXTS[n]}\n",
    "dated plain": lambda n: "# 2024-03-14\n" * (n == 0) + f"{speaker(n)}: {TEXTS[n]}\n",
    "csv": lambda n: "id;speaker;text\n" * (n == 0) + f"{n};{speaker(n)};{TEXTS[n]}\n",
    "jsonl": lambda n: json.dumps({"speaker": speaker(n), "text": TEXTS[n]}) + "\n",
    "notes": lambda n: "# 2024-03-14\n" * (n == 0) + f"- {TEXTS[n]}\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_longer_renamed_and_resaved_export_adds_only_what_is_new(read, layout):
    lines = [LAYOUTS[layout](n) for n in range(6)]
    short = read("".join(lines[:3]), "call 2024-03-14.txt", time="2020-01-01")
    longer = read(
        "".join(lines).replace("\n", "\r\n").encode("utf-16"), "copy.txt", tz="Asia/Tokyo", me="Maya"
    )
    assert len(set(longer.ids)) == 6
    assert longer.ids[:3] == short.ids


def test_an_export_that_has_lost_its_start_is_known(read):
    lines = [LAYOUTS["whatsapp"](n) for n in range(6)]
    opening = "13/03/2024, 09:00 - Bo: Any news?\n"
    assert read("".join(lines)).ids == read(opening + "".join(lines)).ids[1:]


def test_the_same_ok_in_two_chats_is_two_messages(read):
    chat = "14/03/2024, 10:00 - {}: Dinner?\n14/03/2024, 10:01 - Maya: ok\n"
    with_ana, with_bo = read(chat.format("Ana")), read(chat.format("Bo"))
    assert not set(with_ana.ids) & set(with_bo.ids)
    assert with_ana.sessions != with_bo.sessions


@pytest.mark.parametrize("rest", ["Bo: I joined Acme in {}\nAna: ok\n", "Bo: Hi\nAna: ok\n"])
def test_calls_that_open_alike_on_different_dates_stay_apart(read, rest):
    first = read("Ana: Hello everyone\n" + rest.format("May"), "2024-05-01.txt")
    second = read("Ana: Hello everyone\n" + rest.format("June"), "2024-06-01.txt")
    assert not set(first.ids) & set(second.ids)
    assert first.sessions != second.sessions


def test_an_edit_to_a_note_leaves_its_other_paragraphs_known(read):
    before, after = read("Gym\n\nSlept\n", "2024-03-14.md"), read("Ran\n\nGym\n\nSlept\n", "2024-03-14.md")
    assert after.ids[1:] == before.ids
    assert not set(read("Gym\n", "2024-03-15.md").ids) & set(before.ids)


def test_ids_are_the_same_in_every_release(read):
    """Stores hold these. If they change, everyone's next import adds every message again."""
    found = [read("".join(map(layout, range(3)))).ids[2] for layout in LAYOUTS.values()]
    assert found == [
        "whatsapp:cface663e7e0d57308318d85",
        "wechat:cface663e7e0d57308318d85",
        "plain:90ae7f013353e524ce290186",
        "plain:a1149384d1bf268353f68dd7",
        "csv:90ae7f013353e524ce290186",
        "jsonl:90ae7f013353e524ce290186",
        "notes:e73e08e774f7c0dda4966372",
    ]
