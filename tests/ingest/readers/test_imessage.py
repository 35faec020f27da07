import pytest

FIRST = "Mar 01, 2025  9:12:00 AM"


def test_receipts_tapbacks_and_the_copy_of_a_reply_are_not_speech(read):
    result = read(
        "Mar 01, 2025  9:00:00 AM Noor named the conversation Trip\n\n"
        f"{FIRST} (Read by you after 2 minutes)\nNoor\nI moved.\n\nAt last.\nTapbacks:\nLoved by Me\n"
        "    Mar 01, 2025 10:15:00 PM\n    Me\n    Good.\n\n\n"
        "Mar 01, 2025 10:15:00 PM (Read by them after 1 hour)\nMe\nGood.\nSent with Confetti\n"
        "This message responded to an earlier message.\n\n"
        "Mar 01, 2025 10:16:00 PM Noor unsent a message!\n\n",
        me="Maya",
    )
    assert result.file.format == "imessage"
    assert result.said == [("Noor", "I moved.\n\nAt last."), ("Maya", "Good.")]
    assert result.times == ["2025-03-01T09:12:00+00:00", "2025-03-01T22:15:00+00:00"]
    assert result.file.skipped == {"notice": 2}


def test_no_break_spaces_as_in_a_pasted_copy(read):
    text = f"{FIRST} (Read by you after 2 minutes)\nNoor\nI moved.\n"
    assert read(text.replace(" ", "\xa0")).said == [("Noor", "I moved.")]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{FIRST} I live in Oslo\nEdited 30 seconds later: I live in Osaka", "I live in Osaka"),
        ("/Users/noor/Library/Messages/Attachments/ab/IMG 1.HEIC\nMy flat", "My flat"),
        ("attachments/3/41.caf\nTranscription: Call me", "Call me"),
        ("https://example.com/a\nI quit my job\nA long read", "https://example.com/a"),
        ("attachments/3/40.jpeg", None),
        ("Attachment missing!", None),
        ("Started sharing location!", None),
        ("GamePigeon message:\nYour move.", None),
        ("This message was deleted from the conversation!\nI quit", None),
    ],
)
def test_what_the_exporter_writes_into_a_message(read, body, expected):
    result = read(f"{FIRST}\nNoor\n{body}\n\n{FIRST}\n+15550100\nok\n\n")
    assert result.said == [("Noor", expected)] * bool(expected) + [("+15550100", "ok")]
