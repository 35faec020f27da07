#!/usr/bin/env python3
"""Count the LLM calls and prompt tokens that ingesting LoCoMo takes: in bulk, by session, and turn by turn.

Real LiteLLM talks to a local stand-in, which makes a claim of every message so that the prompts' lists of
known facts fill up. Prompts, with the reply's schema, are counted by cl100k. No model runs, so this says
nothing of accuracy or of the length of a model's replies.
"""

import argparse
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.locomo import sessions
from graphmem import Memory
from graphmem.providers.llm import load_litellm
from tests.support.llm_batches import claim, numbered
from tests.support.llm_server import Answer, LLMServer, Request


def count(text: str) -> int:
    return load_litellm().token_counter(text=text)


def stand_in(request: Request) -> Answer:
    claims = [
        claim(word, "likes", word, message=number)
        for number, text in numbered(request)
        if (word := max(re.findall(r"\w+", text), key=len, default=""))
    ]
    reply = json.dumps({"entities": [], "claims": claims})
    prompt = (
        request.system + request.user + json.dumps(request.body["response_format"], separators=(",", ":"))
    )
    return Answer(reply, usage=(count(prompt), count(reply)))


def writes(conversation: dict, way: str) -> Iterator[list[dict]]:
    by_session = [[{**turn, "session": name} for turn in turns] for name, turns in sessions(conversation)]
    turns = [turn for session in by_session for turn in session]
    return iter({"bulk": [turns], "session": by_session, "turn": [[turn] for turn in turns]}[way])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path, help="a JSON file from snap-research/LoCoMo")
    parser.add_argument("--way", action="append", choices=["bulk", "session", "turn"], help="default: all")
    parser.add_argument("--first", type=int, help="only this many conversations")
    args = parser.parse_args()
    samples = json.loads(args.conversations.read_text(encoding="utf-8"))[: args.first]

    with LLMServer(stand_in) as server:
        os.environ.update(server.environment, GRAPHMEM_EMBEDDER="none")
        os.environ.pop("GRAPHMEM_DAILY_TOKENS", None)
        for way in args.way or ["bulk", "session", "turn"]:
            reports = []
            for sample in samples:
                with Memory("memory://", scope=f"{way}-{sample['sample_id']}", llm=server.model) as memory:
                    reports += [memory.add(messages) for messages in writes(sample["conversation"], way)]
            if warnings := [warning for report in reports for warning in report.warnings]:
                sys.exit(f"not every message reached the model: {warnings[0]}")
            messages = sum(report.messages_added for report in reports)
            calls = sum(report.usage.calls for report in reports)
            tokens = sum(report.usage.prompt_tokens for report in reports)
            figures = {"calls": round(calls / messages, 3), "prompt_tokens": round(tokens / messages)}
            print(json.dumps({"way": way, "messages": messages, "per_message": figures}), flush=True)


if __name__ == "__main__":
    main()
