import json


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def node(parent, role, parts, time=1710000000.0, kind="text", **more):
    content = {"content_type": kind, "parts": parts}
    message = {"author": {"role": role}, "create_time": time, "content": content, **more}
    return {"parent": parent, "message": message}


def chatgpt(current="end"):
    mapping = {
        "root": {"parent": None, "message": None},
        "custom": node("root", "user", ["Be brief"], kind="user_editable_context"),
        "old": node("custom", "user", ["I live in Rome"]),
        "ask": node(
            "custom", "user", [{"content_type": "image_asset_pointer"}, "I live in Oslo"], 1710000100
        ),
        "call": node("ask", "assistant", ["Lives in Oslo"], recipient="bio"),
        "tool": node("call", "tool", ["Saved"]),
        "end": node("tool", "assistant", ["Noted. \ue200cite\ue202turn0search1\ue201"], 1710000099),
    }
    return {"id": "c1", "mapping": mapping, "current_node": current}


def test_chatgpt_follows_the_live_branch(read):
    result = read([chatgpt()], "conversations.json", me="Maya", tz="Asia/Tokyo")
    assert result.said == [("Maya", "I live in Oslo"), ("assistant", "Noted.")]
    assert [message.role for message in result.messages] == ["user", "assistant"]
    assert result.times[0] == "2024-03-10T01:01:40+09:00"
    assert result.sessions == {"chatgpt:c1"}
    assert result.file.skipped == {"edited-away branch": 1, "hidden context": 1, "tool call or output": 2}


def test_chatgpt_survives_a_dangling_leaf_and_a_cycle(read):
    assert read(chatgpt("gone")).said[0] == ("user", "I live in Oslo")
    loop = {
        "id": "c",
        "current_node": "a",
        "mapping": {"a": node("b", "user", ["x"]), "b": node("a", "user", ["y"])},
    }
    assert [text for _, text in read([loop]).said] == ["y", "x"]


def test_claude_ai_reads_each_text_once_on_the_live_branch(read):
    def message(uuid, parent, sender, text, content=()):
        time = f"2024-03-04T10:00:0{uuid}Z"
        return {
            "uuid": uuid,
            "parent_message_uuid": parent,
            "sender": sender,
            "created_at": time,
            "text": text,
            "content": content,
        }

    thinking = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Hello"}]
    messages = [
        message("1", "0", "human", "Hi", [{"type": "text", "text": "Hi"}]),
        message("2", "1", "assistant", "hm Hello", thinking),
        message("3", "2", "human", "I have a cat"),
        message("4", "2", "human", "I have a dog"),
    ]
    result = read([{"uuid": "c", "chat_messages": messages}], "conversations.json")
    assert result.file.format == "claude-ai"
    assert result.said == [("user", "Hi"), ("assistant", "Hello"), ("user", "I have a dog")]


def entry(number, parent, kind, content, reply=None, session="s", **more):
    return {
        "type": kind,
        "uuid": f"{number:036}",
        "parentUuid": parent and f"{parent:036}",
        "sessionId": session,
        "timestamp": "2025-01-01T10:00:00Z",
        "message": {"role": kind, "content": content, "id": reply},
        **more,
    }


def test_claude_code_keeps_only_dialogue(read):
    result = read(
        lines(
            {"type": "something-new"},
            entry(1, None, "user", "<system-reminder>x</system-reminder>\nWe use Postgres"),
            entry(2, 1, "assistant", [{"type": "text", "text": "Looking."}], "m1"),
            entry(3, 2, "assistant", [{"type": "tool_use"}], "m1"),
            entry(4, 3, "assistant", [{"type": "text", "text": "Found it."}], "m1"),
            entry(5, 3, "user", [{"type": "tool_result", "content": "I live in Rome"}]),
            entry(6, 5, "assistant", "Done.", "m2"),
            entry(7, 6, "user", "Use MySQL"),
            entry(8, 7, "assistant", "Switching.", "m3"),
            entry(9, 6, "user", "<command-name>/clear</command-name>"),
            entry(10, 9, "user", "Keep Postgres"),
            entry(11, None, "user", "Search the code", isSidechain=True),
        )
    )
    assert [text for _, text in result.said] == [
        "We use Postgres",
        "Looking.\n\nFound it.",
        "Done.",
        "Keep Postgres",
    ]


def test_a_resumed_claude_code_session_repeats_its_ids(read):
    assert (
        read(lines(entry(1, None, "user", "Hi"))).ids
        == read(lines(entry(1, None, "user", "Hi", session="t"))).ids
    )


def test_message_arrays_in_every_wrapping(read):
    question = {"role": "user", "content": [{"type": "input_text", "text": "I like tea"}]}
    answer = {"role": "assistant", "content": "<think>hm</think>Noted"}
    noise = [
        {"role": "system", "content": "Be kind"},
        {"role": "assistant", "tool_calls": [{}]},
        {"role": "user", "content": [{"type": "tool_result", "content": "42"}]},
    ]
    for content in (
        [question, *noise, answer],
        {"system": "Be kind", "messages": [question, answer]},
        lines({"messages": [question, answer]}),
        lines([question, answer]),
        lines(question, answer),
        {"request": {"messages": [question]}, "response": {"choices": [{"message": answer}]}},
        {"model": "m", "input": [question, {"type": "function_call"}], "output": [answer]},
    ):
        result = read(content, "log.json")
        assert result.said == [("user", "I like tea"), ("assistant", "Noted")]
        assert not result.report.problems


def test_a_log_that_repeats_the_history_says_each_thing_once(read):
    history = [
        {"role": role, "content": text} for role, text in zip(["user", "assistant"] * 2, "abcd", strict=True)
    ]
    result = read(lines(*({"request": {"messages": history[:n]}, "response": history[n]} for n in (1, 3))))
    assert [text for _, text in result.said] == list("abcd")
    assert len(result.sessions) == 1


def test_sharegpt_conversations_that_open_alike_stay_apart(read):
    turns = [
        {"from": "human", "value": "Who are you?"},
        {"from": "observation", "value": "{}"},
        {"from": "gpt", "value": '<div class="markdown"><p>Tom &amp; Co</p></div>'},
    ]
    result = read([{"conversations": turns}, {"conversations": turns}])
    assert result.said == [("user", "Who are you?"), ("assistant", "Tom & Co")] * 2
    assert (len(set(result.ids)), len(result.sessions)) == (4, 2)


def test_our_own_format_keeps_ids_sessions_and_offsets(read):
    first = {
        "id": "m1",
        "session": "s1",
        "speaker": "Maya",
        "time": "2024-06-17T09:00:00-07:00",
        "text": "Hi",
    }
    result = read(lines(first, {"role": "assistant", "content": "Hello", "id": 2}), tz="Asia/Tokyo")
    assert result.file.format == "jsonl"
    assert (result.ids[0], result.messages[0].session, result.times[0]) == ("m1", "s1", first["time"])
    assert result.ids[1].startswith("jsonl:")
    assert read(lines({"text": "Only text"})).said == [("user", "Only text")]


def test_keywords_and_spacing_as_other_programs_save_them(read):
    clean = read([{"role": "user", "content": [{"type": "text", "text": "Zoë moved"}]}])
    saved = read([{"role": " USER", "content": [{"type": "Text", "text": "Zoe\u0308\u00a0moved"}]}], "b.json")
    assert (saved.said, saved.ids) == (clean.said, clean.ids)


def test_a_prompt_typed_during_a_claude_code_turn_is_kept(read):
    def queued(number, parent, prompt, **more):
        attachment = {"type": "queued_command", "prompt": prompt, **more}
        return entry(number, parent, "attachment", None, attachment=attachment, message=None)

    result = read(
        lines(
            entry(1, None, "user", "Add a queue"),
            entry(2, 1, "assistant", "Looking."),
            queued(3, 2, "We use RQ", commandMode="prompt"),
            queued(4, 2, [{"type": "text", "text": "And Redis"}]),
            queued(5, 4, "Build finished", commandMode="task-notification"),
            entry(6, 2, "user", "Thanks"),
        )
    )
    assert [text for _, text in result.said] == [
        "Add a queue",
        "Looking.",
        "We use RQ",
        "And Redis",
        "Thanks",
    ]
