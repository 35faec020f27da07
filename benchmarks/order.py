"""Count the facts that differ when a conversation's messages arrive in a shuffled order.

python -m benchmarks.order benchmarks/data/timelines/dev.jsonl --shuffles 200
"""

import argparse
import json
import random
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from graphmem import Memory


def timeline(messages: Sequence[dict]) -> set[tuple[str, ...]]:
    with Memory("memory://", embedder="none") as memory:
        for message in messages:
            memory.add([message], session=message["time"][:10])
        return {
            tuple(map(str, (f.subject, f.relation, f.object, f.valid_from, f.valid_to, f.status)))
            for f in memory.timeline()
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--shuffles", type=int, default=200)
    args = parser.parse_args()

    cases = [json.loads(line) for line in args.cases.read_text("utf-8").splitlines()]
    chance, in_order, differing, facts, ingests = random.Random(0), {}, 0, 0, 0
    for number, case in enumerate(islice(cycle(cases), args.shuffles)):
        messages = sorted(case["messages"], key=lambda message: message["time"])
        if number < len(cases):  # the first time round, newest first
            in_order[case["id"]], shuffled = timeline(messages), messages[::-1]
        else:
            shuffled = chance.sample(messages, len(messages))
        expected, found = in_order[case["id"]], timeline(shuffled)
        for fact in sorted(expected ^ found):
            print(case["id"], "-" if fact in expected else "+", *fact)
        facts, differing, ingests = (
            facts + len(expected),
            differing + len(expected ^ found),
            ingests + (expected != found),
        )
    print(f"{ingests} of {args.shuffles} ingests differ, in {differing} facts; {facts} were expected")


if __name__ == "__main__":
    main()
