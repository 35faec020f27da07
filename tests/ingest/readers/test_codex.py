import json

import pytest

from graphmem.errors import InputError

SESSION = "01955000-0000-7000-8000-000000000000"


def log(*records):
    return "".join(
        json.dumps({"timestamp": f"2025-03-01T09:12:{n:02}.000Z", "type": kind, "payload": payload}) + "\n"
        for n, (kind, payload) in enumerate(records)
    )


def meta(**more):
    return "session_meta", {"id": SESSION, "source": "cli", **more}


def message(role, *texts):
    kind = "output_text" if role == "assistant" else "input_text"
    return "response_item", {
        "type": "message",
        "role": role,
        "content": [{"type": kind, "text": t} for t in texts],
    }


def test_only_dialogue_is_read_and_each_turn_once(read):
    result = read(
        log(
            meta(),
            message("developer", "Never ask."),
            message(
                "user",
                "# AGENTS.md instructions for /app\n\nUse tabs.",
                "<environment_context>\n</environment_context>",
            ),
            message(
                "user",
                "# Context from my IDE setup:\n- a.py\n\n## My request for Codex:\nWe use RQ",
            ),
            ("event_msg", {"type": "user_message", "message": "We use RQ"}),
            ("response_item", {"type": "reasoning", "summary": []}),
            ("response_item", {"type": "function_call_output", "output": "I live in Rome"}),
            ("event_msg", {"type": "agent_message", "message": "Noted."}),
            message("assistant", "Noted."),
            message("user", "Use Celery"),
            message("assistant", "Switching."),
            ("event_msg", {"type": "thread_rolled_back", "num_turns": 1}),
            message("user", "<image name=[Image #1]>", "</image>", "<b>Bold</b>"),
        ),
        "rollout.jsonl",
    )
    assert result.said == [("user", "We use RQ"), ("assistant", "Noted."), ("user", "<b>Bold</b>")]
    assert result.times[0] == "2025-03-01T09:12:03+00:00"
    assert result.sessions == {f"codex:{SESSION}"}
    assert not result.report.problems


def test_a_log_needs_no_header_and_may_have_only_the_screens_events(read):
    assert read(log(message("user", "Hi"))).said == [("user", "Hi")]
    assert read(log(("event_msg", {"type": "user_message", "message": "Hi"}))).said == [("user", "Hi")]


def test_an_early_log_is_dated_by_its_header(read):
    records = [
        {"id": SESSION, "timestamp": "2025-03-01T09:12:00Z", "instructions": None},
        {"record_type": "state"},
        message("user", "Hi")[1],
    ]
    result = read("\n".join(map(json.dumps, records)))
    assert (result.said, result.times) == ([("user", "Hi")], ["2025-03-01T09:12:00+00:00"])


def test_a_fork_does_not_say_its_parents_turns_again(read):
    text = log(
        meta(forked_from_id="parent"),
        meta(id="parent"),
        ("turn_context", {"turn_id": SESSION.replace("01955", "01954")}),
        message("user", "Old"),
        ("turn_context", {"turn_id": SESSION.replace("01955", "01956")}),
        message("user", "New"),
    )
    assert read(text).said == [("user", "New")]


def test_a_subagents_prompts_are_not_the_users(read):
    with pytest.raises(InputError, match=r"no message.*subagent: 1"):
        read(log(meta(source={"subagent": "review"}), message("user", "Review this")))
