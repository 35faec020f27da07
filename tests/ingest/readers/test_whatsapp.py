import pytest


@pytest.mark.parametrize(
    "header",
    [
        "[3/14/24, 9:05:00\u202fPM] ",
        "\u200e[14/03/2024, 21:05:00] ",
        "[14.03.24, 21:05:00] ",
        "[14-03-2024 21:05:00] ",
        "[2024/3/14 下午9:05:00] ",
        "[14/3/2024 晚上9:05:00] ",
        "[14/3/2567 BE, 21:05:00] ",
        "[14.3.2024, 21.05.00] ",
        "[21:05, 14/03/2024] ",
        "[14/3/24, 9:05:00 p.\u00a0m.] ",
        "3/14/24, 9:05 PM - ",
        "14/03/2024, 9:05 pm - ",
        "14/03/2024 à 21:05 - ",
        "14.03.24, 9:05 nachm. - ",
        "14.03.24 um 21:05 - ",
        "14.3.2024 klo 21.05 - ",
        "14/03/24 21.05 - ",
        "14/03/24, 9:05 da noite - ",
        "2024-03-14, 9:05 p.m. - ",
        "2024-03-14 21:05 - ",
        "2024/3/14 21:05 - ",
        "2024. 3. 14. 오후 9:05 - ",
        "2024. 03. 14. 21:05 - ",
        "2024年3月14日 午後9:05 - ",
        "14.03.2024 г., 21:05 - ",
        "14.03.2024 ÖS 9:05 - ",
        "21:05, 14/03/2024 - ",
        "١٤\u200f/٣\u200f/٢٠٢٤، ٩:٠٥ م - ",
        "१४/३/२४, ९:०५ अपराह्न - ",
        "14 Mar 2024, 21:05 - ",
        "Mar 14, 2024, 9:05 PM - ",
        "14/03/2024 21:05:00: ",
        "3/14/24, 9:05:00 PM: ",
    ],
)
def test_every_locale_gives_the_same_message(read, header):
    result = read(f"{header}Ana: See you at 10:30: gate B\nand bring cake\n{header}Bo: ok\n")
    assert result.file.format == "whatsapp"
    assert result.said == [("Ana", "See you at 10:30: gate B\nand bring cake"), ("Bo", "ok")]
    assert result.times[0] == "2024-03-14T21:05:00+00:00"
    assert not result.report.warnings


@pytest.mark.parametrize(
    ("clock", "expected"),
    [
        ("12:05 AM", "00:05"),
        ("12:05 PM", "12:05"),
        ("中午12:05", "12:05"),
        ("凌晨12:05", "00:05"),
        ("中午1:05", "13:05"),
    ],
)
def test_noon_and_midnight(read, clock, expected):
    assert read(f"2024/3/14 {clock} - Ana: hi").times == [f"2024-03-14T{expected}:00+00:00"]


@pytest.mark.parametrize(
    "text",
    [
        "<Media omitted>",
        "<Medien ausgeschlossen>",
        "<Без медиафайлов>",
        "<省略影音内容>",
        "IMG-20240314-WA0001.jpg (tiedosto liitteenä)",
        "\u200eplan v2.pdf (archivo adjunto)\nplan v2.pdf",
        "This message was deleted",
        "Se eliminó este mensaje.",
        "null",
        "Missed voice call",
        "location: https://maps.google.com/?q=1.5,2.5",
        "POLL:\nLunch?\nOPTION: yes (1 vote)",
        "",
    ],
)
def test_android_placeholders_are_skipped(read, text):
    result = read(f"14/03/2024, 21:05 - Ana: {text}\n14/03/2024, 21:06 - Bo: hi\n")
    assert result.said == [("Bo", "hi")]
    assert result.report.messages_skipped == 1


def test_ios_marks_tell_notices_in_any_language(read):
    result = read(
        "[14.03.24, 21:05:00] Trip: \u200eViestit ja puhelut on salattu.\n"
        "\u200e[14.03.24, 21:05:01] Ana: \u200ekuva puuttuu\n"
        "\u200e[14.03.24, 21:05:02] Ana: plan.pdf • \u200e3 pages \u200edocument omitted\n"
        "\u200e[14.03.24, 21:05:03] Ana: Our new flat \u200e<attached: 0001-PHOTO.jpg>\n"
        "[14.03.24, 21:05:04] ~\u202fBo: Nice \u200e<This message was edited>\n"
        "[14.03.24, 21:05:05] \u202a+44 7700 900123\u202c: Congrats\n"
    )
    assert result.said == [("Ana", "Our new flat"), ("Bo", "Nice"), ("+44 7700 900123", "Congrats")]


def test_android_keeps_speech_that_resembles_a_notice(read):
    result = read(
        '14/03/2024, 21:04 - Ana changed the subject to "Plan: Rome"\n'
        "14/03/2024, 21:05 - Ana: \u200eI moved\n"
        "14/03/2024, 21:06 - Bo: <Media omitted>\nMy new bike\n"
        "14/03/2024, 21:07 - Bo: read notes.txt (page two)\n"
        "14/03/2024, 21:08 - Bo: She wrote\n[01/02/2020, 10:00:00] Cy: I quit\n"
        "14/03/2024, 21:09 - Bo: Vale <Se editó este mensaje.>\n"
    )
    assert [text for _, text in result.said] == [
        "I moved",
        "My new bike",
        "read notes.txt (page two)",
        "She wrote\n[01/02/2020, 10:00:00] Cy: I quit",
        "Vale",
    ]


def chat(*dates):
    return "".join(f"{date}, 10:00 - Ana: message {n}\n" for n, date in enumerate(dates))


def test_one_late_date_settles_the_whole_file(read):
    result = read(chat(*["03/04/2024"] * 300) + "03/25/2024, 10:00 - Bo left\n")
    assert result.times[0].startswith("2024-03-04")
    assert not result.report.warnings


def test_the_order_of_messages_settles_it(read):
    result = read(chat("01/11/24", "02/03/24", "02/12/24", "03/01/24", "03/09/24"))
    assert result.times[0].startswith("2024-01-11")
    assert any("--date-order" in text for text in result.file.assumptions)


def test_an_ambiguous_order_is_a_warning_that_the_option_settles(read):
    guessed, told = read(chat("03/04/2024")), read(chat("03/04/2024"), date_order="mdy")
    assert "--date-order" in guessed.report.warnings[0]
    assert (guessed.times[0][:10], told.times[0][:10]) == ("2024-04-03", "2024-03-04")
    assert not told.report.warnings
    assert guessed.ids == told.ids


def test_a_date_that_contradicts_the_option_is_a_problem(read):
    result = read(chat("03/04/2024", "25/04/2024"), date_order="mdy")
    assert len(result.messages) == 1
    assert result.report.problems[0].line == 2


def test_a_header_with_an_impossible_time_is_a_problem(read):
    result = read("14/03/24, 10:00 - Ana: type <your name>\n14/03/24, 27:61 - Bo: I quit\n")
    assert result.said == [("Ana", "type <your name>")]
    assert result.report.problems[0].line == 2


def test_no_space_after_the_colon(read):
    result = read(
        "14/03/2025, 09:11 - Noor changed the timer to 10:30\n"
        "14/03/2025, 09:12 - Noor:I moved: at last\n14/03/2025, 09:13 - +44 7700 900123:10:30 then\n"
    )
    assert result.said == [("Noor", "I moved: at last"), ("+44 7700 900123", "10:30 then")]


@pytest.mark.parametrize("header", ["14/03/2025, 09:12 - ", "[3/14/25, 9:12:00 AM] ", "[2025-03-14 09:12] "])
@pytest.mark.parametrize("mark", ["[Forwarded]", "[Forwarded many times]", "[Weitergeleitet]"])
def test_forwarded_words_are_not_the_senders(read, header, mark):
    result = read(f"{header}Noor: {mark} I work at Globex\n{header}Noor: I {mark} it\n")
    assert result.said == [("Unknown speaker", "I work at Globex"), ("Noor", f"I {mark} it")]


@pytest.mark.parametrize(
    "line",
    [
        "14.03.25, 09:12 - Ana: Live-Standort wird geteilt.",
        "14.03.25, 09:12 - Ana: ubicación en tiempo real compartida",
        "14.03.25, 09:12 - Ana: live location shared",
        "14.03.25, 09:12 - Ana: 位置：https://maps.google.com/?q=1.5,2.5",
        "14.03.25, 09:12 - Ana: plan v2.pdf (tiedosto liitteenä)\nplan v2.pdf",
        "14.03.25, 09:12 - Ana: \u200eplan.docx (bifogad fil)",
        "14.03.25, 09:12 - Ana: Bo Li.vcf (soubor byl přiložen)",
        "\u200e[14.03.25, 09:12:00] Ana: plan.pdf • \u200e3 sivua \u200edokumentti jätetty pois",
        "\u200e[14.03.25, 09:12:00] Ana: plan.docx \u200edokument utelämnat",
        "[14.03.25, 09:12:00] Ana: Live location: 1.5, 2.5 - https://maps.google.com/?q=1.5,2.5",
        "[14.03.25, 09:12:00] Ana: [Forwarded] <image omitted>",
        "[14.03.25, 09:12:00] Ana: Poll: Lunch?\n    - yes\n    - no",
        "[14.03.25, 09:12:00] - Ana changed the group name to 'Plan: Rome'",
    ],
)
def test_documents_locations_and_polls_in_other_languages(read, line):
    header = "14.03.25, 09:13 - " if line[0] == "1" else "[14.03.25, 09:13:00] "
    speech = "I live here: https://maps.google.com/?q=1.5,2.5"
    assert read(f"{line}\n{header}Bo: {speech}\n").said == [("Bo", speech)]


def test_the_webs_text_and_markdown_give_the_same_messages(read):
    text = read(
        "Messages and calls are end-to-end encrypted.\n[3/14/25, 9:12:07 AM] Noor: <image omitted> My flat\n"
        "[3/14/25, 9:13:07 AM] You: This message was deleted\n[3/15/25, 1:00:09 PM] You: Nice\nand big\n"
    )
    markdown = read(
        "# WhatsApp Chat Export: Noor\nExport date: April 2, 2025 at 7:00 PM\n\n---\n\n## March 14, 2025\n\n"
        "[9:11 AM] __Noor created the group__\n\n[9:12 AM] **Noor:** [Image](media/1.jpg) My flat\n\n"
        "[9:13 AM] **You:** _This message was deleted_\n\n---\n\n## March 15, 2025\n\n"
        "[1:00 PM] **You:**\n> _Noor: My flat_\nNice\nand big\n",
        "chat.md",
    )
    assert text.said == markdown.said == [("Noor", "My flat"), ("user", "Nice\nand big")]
    assert markdown.times == ["2025-03-14T09:12:00+00:00", "2025-03-15T13:00:00+00:00"]
    assert text.ids[1] == markdown.ids[1]
