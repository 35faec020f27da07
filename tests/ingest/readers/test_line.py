import pytest


@pytest.mark.parametrize(
    ("title", "day", "clock"),
    [
        ("[LINE] Chat history with Noor\nSaved on: 2025/04/02 10:00\n\n", "2025/03/01(Sat)", "21:12"),
        ("[LINE] Noorとのトーク履歴\n保存日時：2025/04/02 10:00\n\n", "2025/3/1(土)", "午後9:12"),
        ("[LINE] 與Noor的聊天記錄\n\n", "2025/03/01（六）", "下午09:12"),
        ("Chat history with Noor\nSaved on: 4/2/2025, 10:00\n\n", "Sat, 3/1/2025", "21:12"),
        ("[LINE] Chat history in Trip\n\n", "Sat, 01/03/2025", "9:12 PM"),
        ("", "2025.03.01 Saturday", "21:12"),
        ("[LINE] Noor\n", "2025년 3월 1일 토요일", "오후 9:12"),
    ],
)
def test_every_locale_gives_the_same_message(read, title, day, clock):
    result = read(f"{title}{day}\n{clock}\tNoor Haddad\tI moved to Osaka\n")
    assert result.file.format == "line"
    assert result.said == [("Noor Haddad", "I moved to Osaka")]
    assert result.times == ["2025-03-01T21:12:00+00:00"]
    assert not result.report.warnings


def test_notices_placeholders_and_messages_of_several_lines(read):
    result = read(
        "[LINE] Chat history in Trip\n\n2025/03/01(Sat)\n09:10\t\tNoor joined the group.\n09:10\tBo left.\n"
        "09:11\tNoor\t[Sticker]\n09:11\tNoor\t[สติกเกอร์]\n09:11\tNoor\t☎ 通話時間 0:31\n"
        "09:11\tNoor\t[位置情報] 大阪市\n09:11\tNoor\tNoor unsent a message.\n"
        '09:12\tNoor\t"She said ""go""\n\n2025/04/05"\n\n2025/03/02(Sun)\n00:01\tMaya\t[sic] (smile)\n'
    )
    assert result.said == [("Noor", 'She said "go"\n\n2025/04/05'), ("Maya", "[sic] (smile)")]
    assert result.times[1] == "2025-03-02T00:01:00+00:00"
    assert result.report.messages_skipped == 7
