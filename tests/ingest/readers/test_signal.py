def record(sender, kind, minute, *rest):
    time = f"Sat, 1 Mar 2025 09:{minute}:00 +0900"
    fields = [f"From: {sender}"] * bool(sender) + [f"Type: {kind}", f"Sent: {time}"]
    fields += [f"Received: {time.replace('09:', '11:')}"] * (kind != "outgoing")
    return "\n".join([*fields, *rest]) + "\n\n"


NOOR = "Noor (+447700900123)"


def test_fields_are_not_speakers(read):
    result = read(
        f"Conversation: {NOOR}\n\n"
        + record("", "keychange", 11)
        + record(
            NOOR, "incoming", 12, "Reaction: 👍 from Maya", "", "I moved.", "", "From: Leeds", "Type: flat"
        )
        + record(
            "You", "outgoing", 13, "", f"> From: {NOOR}", "> Sent: unknown", ">", "> I moved.", "", "Good."
        )
        + record(NOOR, "incoming", 14, "Attachment: a.jpg (image/jpeg, 10 bytes)"),
        me="Maya",
    )
    assert result.file.format == "signal"
    assert result.said == [("Noor", "I moved.\n\nFrom: Leeds\nType: flat"), ("Maya", "Good.")]
    assert result.times[0] == "2025-03-01T09:12:00+09:00"
    assert result.file.skipped == {"notice": 1, "media": 1}
    assert not result.report.warnings


def test_an_edited_message_is_its_newest_version(read):
    versions = [
        "| Version: 2",
        "| Sent: unknown",
        "|",
        "| Osaka",
        "|",
        "| Version: 1",
        "| Sent: unknown",
        "|",
        "| Oslo",
    ]
    assert read(record("Noor", "incoming", 12, "Edited: 2 versions", "", *versions)).said == [
        ("Noor", "Osaka")
    ]


def test_the_short_format_has_its_details_in_brackets(read):
    result = read(
        "2025-03-01 09:11 Noor: [group-v2-change message]\n2025-03-01 09:12 Noor: [2 attachments]\n"
        "2025-03-01 09:13 You: [reply to Noor on 2025-03-01 09:12, edited] Lovely\n"
    )
    assert result.said == [("user", "Lovely")]
