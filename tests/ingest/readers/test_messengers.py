import pytest


def test_slack_names_markup_and_threads(write, read_source):
    root = write(
        [{"id": "U1", "name": "ana", "profile": {"real_name": "Ana Silva"}}], "export/users.json"
    ).parent
    write([{"id": "C1", "name": "general"}], "export/channels.json")
    text = "<@U1> see <#C1> &amp; <https://example.com/a|the plan> <!here>"
    write(
        [
            {"user": "U1", "ts": "1710000000.000100", "subtype": "channel_join", "text": "joined"},
            {"user": "U2", "ts": "1710000001.000100", "text": text, "user_profile": {"real_name": "Bo"}},
            {"user": "U1", "ts": "1710000002.000100", "thread_ts": "1710000002.000100", "text": "Lunch?"},
            {"user": "U1", "ts": "1710000003.000100", "files": [{}]},
        ],
        "export/general/2024-03-09.json",
    )
    link = "<https://files.slack.com/f?t=xoxe-123-abc>"
    reply = {"user": "U2", "ts": "1710090000.000100", "thread_ts": "1710000002.000100", "text": link}
    write([reply], "export/general/2024-03-10.json")
    result = read_source(root)
    assert result.said == [
        ("Bo", "@Ana Silva see #general & the plan (https://example.com/a) @here"),
        ("Ana Silva", "Lunch?"),
        ("Bo", "https://files.slack.com/f"),
    ]
    first, question, answer = (message.session for message in result.messages)
    assert first != question == answer
    assert not result.report.warnings


def test_telegram_keeps_the_local_offset_and_credits_forwarded_words_to_their_author(read):
    base = {
        "type": "message",
        "date": "2024-03-09T08:00:00",
        "date_unixtime": "1710000000",
        "from_id": "user7",
    }
    messages = [
        base | {"id": 1, "from": "Ana", "text": ["I moved to ", {"type": "bold", "text": "Lima"}]},
        base | {"id": 2, "from": "Ana", "text": "I quit", "forwarded_from": "Cy"},
        base | {"id": 3, "type": "service", "actor": "Ana", "text": ""},
        base | {"id": 4, "from": None, "text": "bye"},
    ]
    chat = {"name": "Ana", "id": 9, "messages": messages}
    alone, account = read(chat), read({"about": "", "chats": {"list": [chat]}})
    assert alone.said == [("Ana", "I moved to Lima"), ("Cy", "I quit"), ("user7", "bye")]
    assert alone.times[0] == "2024-03-09T08:00:00-08:00"
    assert account.messages == alone.messages == read(dict(reversed(chat.items()))).messages


@pytest.mark.parametrize(
    "header",
    [
        "2024-03-14 21:05:00 {}",
        "{} 2024/03/14 9:05 PM",
        "{}\n2024年03月14日 21:05",
        "{} (2024-03-14 21:05:00):",
        "{}  2024年3月14日 下午9:05",
    ],
)
def test_wechat_text_layouts(read, header):
    bodies = [("小林", "我搬到成都了[微笑]\n地址：春熙路"), ("Ann Li", "[动画表情]"), ("Ann Li", "恭喜")]
    result = read("".join(f"{header.format(name)}\n{text}\n\n" for name, text in bodies))
    assert result.file.format == "wechat"
    assert result.said == [bodies[0], bodies[2]]
    assert result.times[0] == "2024-03-14T21:05:00+00:00"


def test_qq_keys_speakers_by_number_and_parts_chats(read):
    banner = "=" * 64 + "\n消息分组:我的群聊\n" + "=" * 64 + "\n消息对象:{}\n" + "=" * 64 + "\n\n"
    result = read(
        "消息记录（此消息记录为文本格式，不支持重新导入）\n\n"
        + banner.format("登山群")
        + "2024-03-14 9:05:00 【群主】阿杰(12345)\n周六爬山\n\n2024-03-14 9:06:00 (12345)\n带水\n\n"
        + "2024-03-14 9:07:00 系统消息(10000)\n有人加入\n\n2024-03-14 9:08:00 小王<w@example.com>\n[图片]\n\n"
        + banner.format("小王")
        + "2024-03-14 9:09:00 小王\n好\n"
    )
    assert result.said == [("阿杰", "周六爬山"), ("阿杰", "带水"), ("小王", "好")]
    assert len(result.sessions) == 2


@pytest.mark.parametrize(
    "table",
    [
        "localId,TalkerId,Type,SubType,IsSender,CreateTime,Status,StrContent,StrTime,Remark,NickName,Sender\n"
        "1,2,1,0,0,1710000000,,在吗,2024-03-10 00:00:00,小林,林林,wxid_a\n"
        "2,2,3,0,0,1710000001,,<msg/>,2024-03-10 00:00:01,小林,林林,wxid_a\n"
        "3,2,1,0,1,1710000002,,在,2024-03-10 00:00:02,小林,林林,wxid_a,7\n",
        "消息ID,类型,发送人,时间,内容\n1,文本,小林,2024-03-10 00:00:00,在吗\n"
        "2,系统消息,小林,2024-03-10 00:00:01,提示\n3,文本,我,2024-03-10 00:00:02,在\n",
        "id,MsgSvrID,type_name,is_sender,talker,room_name,content,CreateTime\n"
        '1,9,文本,0,小林,r,"{""src"": """", ""msg"": ""在吗""}",2024-03-10 00:00:00\n'
        "2,8,图片,0,小林,r,图片,2024-03-10 00:00:01\n3,7,text,1,me,r,在,2024-03-10 00:00:02\n",
    ],
)
def test_wechat_csv_tools(read, table):
    result = read(table.encode("gbk"), "chat.csv", tz="+08:00", me="阿杰")
    assert result.file.format == "wechat-csv"
    assert result.said == [("小林", "在吗"), ("阿杰", "在")]
    assert result.times[0] == "2024-03-10T00:00:00+08:00"


def test_a_time_that_someone_typed_is_not_a_wechat_header(read):
    text = "明天见\n2024-03-15 18:00 老地方"
    assert read(f"2024-03-14 10:00:00 小林\n{text}\n\n2024-03-14 10:00:09 阿杰\n好\n").said[0] == (
        "小林",
        text,
    )


def test_qq_copied_from_the_chat_window(read):
    assert read("小林(123456) 2024/3/14 10:00:00\n在吗\n").said == [("小林", "在吗")]


def test_telegrams_rich_messages(read):
    def plain(text):
        return {"type": "plain", "text": text}

    words = {"type": "concat", "text": [plain("I moved to "), {"type": "bold", "text": plain("Lima")}]}
    blocks = [
        {"type": "paragraph", "text": words},
        {"type": "list", "items": [{"content": "text", "text": plain("Unpack")}]},
        {"type": "quote", "content": "blocks", "blocks": [{"type": "paragraph", "text": plain("I quit")}]},
        {"type": "photo", "caption": {"text": plain("My flat"), "credit": {"type": "empty"}}},
    ]
    message = {"id": 1, "date_unixtime": "1710000000", "from": "Ana", "rich_message": {"blocks": blocks}}
    assert read({"id": 9, "messages": [message]}).said == [
        ("Ana", "I moved to Lima\nUnpack\n> I quit\nMy flat")
    ]
