"""The client, through real LiteLLM, against a local server."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphmem.errors import InputError, ModelError
from graphmem.providers import llm as client
from graphmem.providers.llm import LLM, PromptRefusedError
from graphmem.providers.llm_replies import find_json
from tests.support.llm_server import Answer, Fault

SCHEMA = {
    "type": "object",
    "properties": {"items": {"type": "array", "items": {"type": "object"}}, "note": {"type": "string"}},
    "required": ["items"],
}
VALUE = {"items": [{"a": 'a "quoted" } ] </think> ```'}, {"b": [1, 2]}]}
TEXT = json.dumps(VALUE)


@pytest.fixture
def llm(llm_server):
    return LLM(llm_server.model, pause=0.001)


@pytest.mark.parametrize(
    "reply",
    [
        TEXT,
        f'<think>Perhaps {{"items": []}}?</think>\n{TEXT}',
        f'so {{"items": []}} is wrong</think>{TEXT}',
        f"```json\n{TEXT}\n```",
        f"Here is {{the}} answer:\n```json\n{TEXT}\n```\nAnything else?",
        f"{json.dumps(SCHEMA)}\n{TEXT}",
        f"{TEXT}\n{json.dumps(SCHEMA)}",
        json.dumps({"type": "object", "properties": VALUE}),
        json.dumps(VALUE["items"]),
        TEXT[:-2] + ",\n],}",
    ],
)
def test_the_answer_is_found_in_its_wrapping(reply):
    assert find_json(reply, SCHEMA) == (VALUE, False)


@pytest.mark.parametrize(
    "reply", ["", "I cannot help.", json.dumps(SCHEMA), '<think>{"items": []}', '{"items": 3}', "{" * 3000]
)
def test_a_reply_without_an_answer_gives_none(reply):
    assert find_json(reply, SCHEMA) is None


def test_a_reply_cut_off_anywhere_keeps_only_whole_items():
    lengths = set()
    for end in range(len('{"items": ['), len(TEXT)):
        value, cut_off = find_json(TEXT[:end], SCHEMA)
        assert cut_off
        assert value["items"] == VALUE["items"][: len(value["items"])]
        lengths.add(len(value["items"]))
    assert lengths == {0, 1, 2}


@given(st.lists(st.sampled_from([*'{}[],:"\\ 1', '"items"', "null", "</think>", "```"])).map("".join))
def test_any_reply_is_read_without_an_error(reply):
    found = find_json(reply, SCHEMA)
    assert found is None or isinstance(found.value["items"], list)


def test_json_is_asked_for_and_its_cost_reported(llm, llm_server):
    llm_server.script(Answer(f"<think>hm</think>{TEXT}", usage=(1000, 100)))
    reply = llm.complete("Be brief.", "Hello", 200, schema=SCHEMA)
    usage = reply.usage
    assert find_json(reply.text, SCHEMA).value == VALUE
    assert (usage.calls, usage.prompt_tokens, usage.completion_tokens) == (1, 1000, 100)
    assert usage.cost == pytest.approx(llm.price(1000, 100)) and usage.cost > 0
    (request,) = llm_server.requests
    assert request.body["response_format"]["json_schema"]["schema"] == SCHEMA
    assert request.user == "Hello"


def test_tokens_are_counted_here_if_the_server_reports_none(llm, llm_server):
    llm_server.script(Answer("<think>hm</think> In Lisbon.", usage=(0, 0)))
    usage = llm.complete("Be brief.", "Where? <|endoftext|>", 200).usage
    assert usage.prompt_tokens > 0 and usage.completion_tokens > 0


def test_rate_limits_are_waited_out_for_as_long_as_the_server_asks(llm, llm_server, monkeypatch):
    pauses = []
    monkeypatch.setattr(client, "sleep", pauses.append)
    llm_server.script(Fault(429, headers={"Retry-After": "7"}), Fault(429), Fault(503), "Yes.")
    assert llm.complete("", "Hello", 200).text == "Yes."
    assert pauses[0] == 7 and pauses[1] < pauses[2] < 1


@pytest.mark.parametrize(
    ("fault", "attempts"),
    [(Fault(429), 4), (Fault(429, headers={"Retry-After": "3600"}), 1), (Fault(401), 1), (Fault(404), 1)],
)
def test_a_lasting_fault_is_one_line(llm, llm_server, fault, attempts, capsys):
    llm_server.default = fault
    with pytest.raises(ModelError, match=r"\Aopenai/gpt-4o-mini failed: .*scripted fault.*\Z"):
        llm.complete("", "Hello", 200)
    assert len(llm_server.requests) == attempts
    assert capsys.readouterr().out == ""


def test_a_time_out_is_tried_once_more(llm_server):
    llm_server.default = Answer("late", delay=60)
    with pytest.raises(ModelError, match="GRAPHMEM_LLM_TIMEOUT"):
        LLM(llm_server.model, timeout=0.5, pause=0).complete("", "Hello", 200)
    assert len(llm_server.requests) == 2


def test_a_server_without_structured_output_is_asked_more_plainly_from_then_on(llm, llm_server):
    llm_server.default = lambda request: Fault(400) if "response_format" in request.body else VALUE
    assert [json.loads(llm.complete("", "Hello", 200, schema=SCHEMA).text) for _ in range(2)] == [
        VALUE,
        VALUE,
    ]
    assert len(llm_server.requests) == 4
    assert "response_format" not in llm_server.requests[-1].body


def test_a_prompt_that_is_too_long_is_not_sent_again(llm, llm_server):
    llm_server.default = Fault(400, "This model's maximum context length is 4096 tokens")
    with pytest.raises(PromptRefusedError):
        llm.complete("", "Hello", 200)
    assert len(llm_server.requests) == 1


def test_ollama_gets_the_schema_and_room_for_the_prompt(llm_server):
    llm_server.script(VALUE)
    assert json.loads(LLM("ollama_chat/qwen3").complete("", "Hello", 200, schema=SCHEMA).text) == VALUE
    body = llm_server.requests[0].body
    assert body["format"] == SCHEMA and body["options"]["num_ctx"] >= 16384


def test_bad_settings_name_their_cause(monkeypatch):
    with pytest.raises(ModelError, match="Provider"):
        LLM("no-such-provider/model").complete("", "Hello", 200)
    with pytest.raises(InputError, match="must name a model"):
        LLM(" ")
    monkeypatch.setenv("GRAPHMEM_LLM_TIMEOUT", "soon")
    with pytest.raises(InputError, match="GRAPHMEM_LLM_TIMEOUT"):
        LLM("openai/gpt-4o-mini")


PROGRAM = """
import sys
hosts = set()
def watch(event, arguments):
    if event == "socket.getaddrinfo" or event == "socket.connect":
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        hosts.add(host)
        if host != "127.0.0.1":
            raise OSError("not the configured model")
sys.addaudithook(watch)
from graphmem.providers.llm import LLM
llm = LLM("openai/llama-3-8b")
assert "litellm" not in sys.modules
print(llm.complete("", "Hello", 200).text, llm.count_tokens("one two"), hosts)
"""


def test_litellm_is_loaded_late_and_reaches_only_the_configured_server(llm_server):
    llm_server.script(Answer("Hi", usage=(0, 0)))
    fresh = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM_")}
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=fresh, capture_output=True, text=True)
    assert done.stdout == "Hi 2 {'127.0.0.1'}\n", done.stderr
