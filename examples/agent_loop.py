"""An agent loop that recalls before each turn and remembers after it.

python examples/agent_loop.py                            # a scripted user; shows what is recalled
python examples/agent_loop.py openai/gpt-4o-mini         # the same, with a model's replies
"""

import asyncio
import sys

from graphmem import AsyncMemory

TURNS = [
    "I live in Berlin, and I'm allergic to walnuts.",
    "I moved to Lisbon yesterday!",
    "Where should I eat tonight?",
]


async def reply(model: str | None, recalled: str, text: str) -> str:
    if model is None:
        return f"With a model, I would answer from this:\n{recalled}"
    import litellm

    messages = [{"role": "system", "content": recalled}, {"role": "user", "content": text}]
    response = await litellm.acompletion(model=model, messages=messages)
    return str(response.choices[0].message.content)


async def main(model: str | None = None) -> None:
    async with AsyncMemory("memory://", scope="maya") as memory:  # give a path or a Neo4j URL to keep it
        for text in TURNS:
            recalled = await memory.context(text, budget=500, deadline=2.0)
            answer = await reply(model, recalled.text, text)
            print(f"Maya: {text}\nAgent: {answer}\n")
            # The reply is stored and searchable, but makes no claims, and any recall in it is stripped.
            turn = [{"speaker": "Maya", "text": text}, {"role": "assistant", "text": answer}]
            await memory.add(turn, session="today")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:2]))
