"""Score the finding of secrets, and time their masking.

    python -m benchmarks.masking [--text FILE_OR_FOLDER ...] [--show] [--hostile] [--cost [URL]]

found: of the secrets, the share of which every character is masked.
false: of the messages without one, the share in which anything is masked.
Each case is made five times, with other random parts.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from graphmem import Memory
from graphmem.providers.secrets import known
from graphmem.providers.secrets.cues import asks_for_secret
from graphmem.providers.secrets.masking import DOT, dotted, find
from tests.support.secret_cases import cases, made

SEEDS = 5
HISTORIES = Path(__file__).parents[1] / "training" / "recall" / "histories"
HOSTILE = [
    *(
        "a",
        "1",
        "a1",
        "4111 ",
        " ",
        "password",
        "password ",
        "password is ",
        "password=",
        'password="',
        "pw:a.a",
        "pw:",
        "password$a1",
    ),
    *(
        "password for , ",
        "密码是",
        "key=aB1",
        "a:/",
        "://a:",
        "curl -u ",
        "mysql ",
        "sk-",
        "eyJ",
        "pin 1",
        "[secret]",
    ),
    *(
        "-----BEGIN PRIV{}ATE KEY-----",
        "gh{}p_{b62:36} ",
        "AK{}IA{B32:16} secret={b64:40} ",
        "pw aaaaaaaa-{d:5} ",
    ),
]


def score(*, show: bool) -> None:
    right: Counter[tuple[bool, str]] = Counter()
    total: Counter[tuple[bool, str]] = Counter()
    for seed in range(SEEDS):
        for case in cases(seed):
            text = dotted(case.text, find(case.text, asked=asks_for_secret(case.before)))
            results = [set(text[start:end]) == {DOT} for start, end in case.spans] or [text == case.text]
            for group in (case.group, "all secrets") if case.spans else (case.group,):
                right[case.unseen, group] += sum(results)
                total[case.unseen, group] += len(results)
            if show and not case.unseen and not all(results):
                print(f"  {case.group}: {text[:150]!r}")
    for unseen, group in sorted(total):
        share, count = right[unseen, group] / total[unseen, group], total[unseen, group] // SEEDS
        result = f"false {1 - share:.1%}" if group == "none" else f"found {share:.1%}"
        print(f"{'unseen' if unseen else 'seen':7}{group:12}{result} of {count}")


def messages(path: Path) -> Iterator[str]:
    """A line is a message, several with tabs between them, or a JSON list of speakers and texts."""
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file() and not file.name.startswith("LICENSE"):
            for line in file.read_text(encoding="utf-8", errors="replace").splitlines():
                is_json = file.suffix == ".jsonl"
                yield from (text for _, text in json.loads(line)) if is_json else line.split("\t")


def count_masks(path: Path, *, show: bool) -> None:
    read, hit, asked = 0, 0, False
    for text in filter(None, messages(path)):
        spans, asked = find(text, asked=asked), asks_for_secret(text)
        read, hit = read + 1, hit + bool(spans)
        for start, end in spans if show else ():
            print(f"  {text[max(start - 60, 0) : start]}«{text[start:end]}»{text[end : end + 20]}")
    print(f"{path}: {hit} of {read:,} messages have a mask")


def hostile() -> None:
    """The CPU time to learn and mask a text that repeats one piece, at two lengths."""
    find(made("gh{}p_{b62:36}"))
    for piece in HOSTILE:
        seconds = []
        for size in (25_000, 100_000):
            text = "".join(made(piece, seed) for seed in range(min(size // len(made(piece)) + 1, 3000)))
            text, secrets, began = (
                (text * (size // len(text) + 1))[:size],
                known.Secrets(),
                time.process_time(),
            )
            secrets.learn("m", "", text)
            secrets.in_message("m", text)
            seconds.append(time.process_time() - began)
        print(f"{piece!r:40}{seconds[0]:.3f} s for 25,000 characters, {seconds[1]:.3f} s for 100,000")


class Meter:
    """Counts the CPU time inside masking, since the difference between two runs would drown in noise."""

    def __init__(self) -> None:
        self._seconds, self._inside = 0.0, False
        for name in ("in_message", "message", "text", "fact", "reveals", "learn"):
            setattr(known.Secrets, name, self._timed(getattr(known.Secrets, name)))
        plain = known.secrets_of
        for name, module in list(sys.modules.items()):
            if name.startswith("graphmem") and vars(module).get("secrets_of") is plain:
                module.secrets_of = self._timed(plain)

    def _timed(self, work):
        def timed(*arguments, **options):
            if self._inside:
                return work(*arguments, **options)
            self._inside, began = True, time.thread_time()
            try:
                return work(*arguments, **options)
            finally:
                self._inside, self._seconds = False, self._seconds + time.thread_time() - began

        return timed

    @contextmanager
    def measuring(self, what: str, count: int) -> Iterator[None]:
        self._seconds, began = 0.0, time.process_time()
        yield
        whole = time.process_time() - began
        part, share = self._seconds / count * 1000, self._seconds / whole
        print(f"{what}: {part:.2f} ms of {whole / count * 1000:.1f} ms of CPU, or {share:.1%}")


def cost(url: str) -> None:
    """On a history in which every twentieth message has a secret, once the models and rules are loaded."""
    lines = (one.partition(": ") for one in messages(HISTORIES / "en-dev-1.txt") if one[:1] not in "#@")
    said = [re.sub(r"«[^|»]*\||»", "", text) for _, _, text in islice(lines, 160) if text]
    said[::20] = [case.text for case in cases() if case.spans][::20][: len(said[::20])]
    with Memory(url, scope=f"secrets-{time.time_ns()}") as memory:
        memory.add(said[:20])
        memory.add_note("Run the tests before a push.")
        memory.context(said[1])
        meter = Meter()
        with meter.measuring("a message in a batch", len(said[20:-30])):
            memory.add(said[20:-30])
        with meter.measuring("a message alone", 30):
            for text in said[-30:]:
                memory.add([text])
        with meter.measuring("a context", 40):
            for text in said[1:41]:
                memory.context(text)
        memory.forget(everything=True, tombstones=False)
        plain = [{"text": text} for text in islice(filter(str.strip, messages(HISTORIES)), 10_000)]
        memory.add(plain, wait=False)
        with meter.measuring("a process's first read of 10,000 messages", 1):
            memory.profile()
        memory._store.drop(memory.scope)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--text", type=Path, nargs="+", default=[], help="count the masks in ordinary text")
    parser.add_argument("--show", action="store_true", help="list those masks, and the seen half's mistakes")
    parser.add_argument("--hostile", action="store_true", help="time texts that are made to be slow")
    parser.add_argument(
        "--cost", nargs="?", const="", metavar="URL", help="time masking; by default in SQLite"
    )
    options = parser.parse_args()
    score(show=options.show)
    for path in options.text:
        count_masks(path, show=options.show)
    if options.hostile:
        hostile()
    if options.cost is not None:
        with tempfile.TemporaryDirectory() as folder:
            cost(options.cost or f"{folder}/memory.db")


if __name__ == "__main__":
    main()
