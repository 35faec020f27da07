import pytest


@pytest.mark.parametrize(
    "header",
    [
        "2025-03-01 09:12:00 From {} to Everyone:\n\t",
        "09:12:00 From {} To Hosts and panelists:\n\t",
        "09:12:00\t From  {}  to  Maya(Direct Message) : ",
        "2025-03-01 09:12:00 Von {} an Alle:\n\t",
        "09:12:00 De {} à Tout le monde:\n\t",
    ],
)
def test_the_speaker_is_the_name_alone(read, header):
    result = read(header.format("Noor da Silva") + "Plan: go to Osaka\n", "2025-03-01 09.00.00 Sync/chat.txt")
    assert result.file.format == "zoom"
    assert result.said == [("Noor da Silva", "Plan: go to Osaka")]
    assert result.times == ["2025-03-01T09:12:00+00:00"]


@pytest.mark.parametrize("header", ["2025-03-01 09:12:00 From {} to Everyone:\n\t", "00:12:00\t{}:\t"])
@pytest.mark.parametrize(
    ("reaction", "reply"),
    [
        ('Reacted to "I work at Globex, s..." with 👍', 'Replying to "I work at Globex, s...":'),
        ('Removed a 👍 reaction from "Said before I came"', 'Replying to "Said before I came"'),
        ("Hat auf „I work at Globex, s...“ mit ❤️ reagiert", "Antworten auf „I work at Globex, s...“"),
    ],
)
def test_reactions_and_the_quote_in_a_reply_are_not_speech(read, header, reaction, reply):
    said = [("Noor", "I work at Globex, since May"), ("Bo", reaction), ("Bo", f"{reply}\n\t\n\tGood")]
    said.append(("Bo", 'I loved "Dune" 👍'))
    result = read("".join(f"{header.format(name)}{text}\n" for name, text in said))
    assert result.said == [said[0], ("Bo", "Good"), said[3]]
    assert result.file.skipped == {"reaction": 1}


def test_a_chat_keeps_the_ids_that_it_had_as_a_meeting(read):
    chat = "14:00:03 From Ana to Everyone:\n\tI moved.\n"
    assert read(chat).ids == read(chat, format="meeting").ids == ["meeting:f575b1a0e8e498d8bb4ab8a4"]
