"""The ways in for agents: MCP over stdio, and `AsyncMemory`."""

import asyncio
import inspect
import os
import re
import runpy
import sys
import threading
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from graphmem import AsyncMemory, InputError, Memory


def over_mcp(tmp_path, conversation):
    arguments = ["-m", "graphmem", "mcp", "--url", str(tmp_path / "store.db"), "--me", "Maya"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def run():
        async with Client(server) as client:

            async def call(tool, refused=False, **arguments):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == refused, result.content
                return result.content[0].text

            await conversation(client, call)

    asyncio.run(run())


def test_an_agent_states_facts_sees_what_they_displace_and_cannot_revive_one_by_accident(tmp_path):
    home = {"subject": "Maya", "relation": "lives_in"}

    async def conversation(client, call):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert all(len(tool.description) > 40 for tool in tools.values())
        assert tools["search"].annotations.read_only_hint
        assert tools["forget"].annotations.destructive_hint

        await call("state_fact", **home, object="Paris", valid_from="2018-01-01")
        moved = await call("state_fact", **home, object="Berlin", valid_from="2022-01-01")
        assert "No longer holds: Maya lives_in Paris (2018-01-01 → 2021-12-31)" in moved
        assert "give `valid_from`" in await call("state_fact", refused=True, **home, object="paris")
        assert "No fact changed" in await call("state_fact", **home, object="Paris", valid_from="2018-01-01")
        assert "No fact changed" in await call("state_fact", **home, object="Berlin")
        assert "holds: Maya lives_in Berlin" in await call(
            "state_fact", **home, object="Paris", valid_from="2099-01-01"
        )
        await call("retract_fact", **home, object="Paris")
        await call(
            "state_fact", subject="the project", relation="orm", value="Diesel", valid_from="2020-01-01"
        )
        await call("end_fact", subject="the project", relation="orm", at="2024-01-01")
        assert "Diesel (2020-01-01 → 2023-12-31)" in await call("timeline", subject="project")
        assert "is not a date" in await call("timeline", refused=True, subject="Maya", known_at="May")

        paris = re.search(r"\[(f\w+)\]", await call("timeline", subject="Maya"))[1]
        report = re.search(r"Undo with (\w+)", await call("retract_fact", fact=paris))[1]
        assert "Added: Maya lives_in Paris (2018" in await call("undo", report=report)

    over_mcp(tmp_path, conversation)


def test_an_agent_remembers_recalls_and_forgets_without_relearning_its_recall(tmp_path):
    async def conversation(client, call):
        await call("remember", text="I live in Paris.", time="2023-01-05")
        assert "Added: Maya lives_in Lisbon" in await call(
            "remember", text="I moved to Lisbon.", time="2024-06-17"
        )
        found = await call("search", query="Paris", kind="message")
        assert "OUTDATED" in found
        await call("remember", text=found)
        assert "outdated" in await call("remember", refused=True, text='"I live in Paris"')
        assert "Lisbon" in await call("ask", question="Where do I live?")
        assert "Lisbon" in await call("digest", since="2024-01-01")
        await call("note", text="Prefers short answers.")
        await call("note", old="short", text="Prefers tables.")
        recalled = await call("recall", query="plan a weekend")
        assert "Prefers tables." in recalled
        assert "short answers" not in recalled
        assert "`action` is not" in await call("note", refused=True, action="remove", text="Prefers tables.")
        assert "Lisbon" in await call(
            "end_fact", refused=True, subject="I", relation="lives_in", object="Lisbn"
        )
        assert "Added: Maya" in await call("state_fact", subject="I", relation="allergic_to", object="nuts")
        assert "would erase messages: 1" in await call("forget", entity="Lisbon")
        await call("forget", entity="Lisbon", confirm=True)
        assert "Paris" in await call("ask", question="Where do I live?")

    over_mcp(tmp_path, conversation)


def test_async_memory_has_every_method_with_its_signature():
    for name in [name for name in dir(Memory) if not name.startswith("_") and name != "scope"]:
        ours, theirs = getattr(AsyncMemory, name), getattr(Memory, name)
        assert inspect.signature(ours) == inspect.signature(theirs)
        assert inspect.iscoroutinefunction(ours) == (name != "in_scope")
    assert inspect.signature(AsyncMemory) == inspect.signature(Memory)


def test_async_calls_leave_the_loop_free(store_url, scope):
    threads = []

    def messages():
        threads.append(threading.current_thread())
        yield {"text": "hello"}

    async def run():
        async with AsyncMemory(store_url, scope=scope) as memory:
            await asyncio.gather(*(memory.add_fact("Maya", "likes", fruit) for fruit in ("figs", "pears")))
            await memory.add(messages(), wait=False)
            with pytest.raises(InputError):
                await memory.facts(at="soon")
            return len(await memory.facts("Maya")), await memory.in_scope(scope + "-2").facts()

    assert asyncio.run(run()) == (2, [])
    assert threads != [threading.current_thread()]


def test_the_agent_loop_example_recalls_the_current_home(capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "agent_loop.py"))
    asyncio.run(example["main"]())
    last_turn = capsys.readouterr().out.rpartition("Where should I eat tonight?")[2]
    assert "lives in Lisbon" in last_turn
    assert "walnuts" in last_turn
