"""Score the facts that are stored from whole conversations, against their labels.

    python -m benchmarks.chat --chat FOLDER [SET ...]

true:  of the stored facts, the share that some label states.
found: of the labelled facts, the share that are stored.
open:  of those found that no label ends, the share that still hold at the end.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from graphmem import Fact, Memory
from training.corpus import SOURCES, Conversation, Span
from training.label import labelled
from training.notation import read_written

WRITTEN = Path(__file__).parent / "data" / "chat"
# Not the extractor's own tables, so that an earlier release can be scored too.
_REVERSED = {"child_of": "parent_of", "manages": "reports_to", "supplier_of": "customer_of"}
_VALUED = {"attribute", "version", "count", "age"}
_SYMMETRIC = {"partner_of", "sibling_of", "friend_of", "competitor_of", "business_partner_of"}
_SYNONYMS = {
    "mom": "mother",
    "mum": "mother",
    "dad": "father",
    "boss": "manager",
    "puppy": "dog",
    "kid": "child",
}
_NUMBERS = dict(zip("one two three four five six seven eight nine".split(), "123456789", strict=True))  # noqa: SIM905

Words = frozenset[str]


class Stated(NamedTuple):
    subject: Words
    relation: str
    object: Words


def _words(text: str) -> Words:
    found = re.findall(
        r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", text.casefold().replace("'s ", " ").replace("的", "")
    )
    plain = (_NUMBERS.get(word, word).removesuffix("s") for word in found if word not in ("a", "an", "the"))
    return frozenset(_SYNONYMS.get(word, word) for word in plain)


def _alike(one: Words, other: Words) -> bool:
    return bool(one and other) and (one <= other or other <= one)


def _fits(fact: Fact, stated: Stated) -> bool:
    """The object may have a word more or less. The subject may not: Ann's sister is not Ann."""
    subject, target = _words(fact.subject), _words(fact.object)
    if stated.relation != fact.relation and not (stated.relation in _VALUED and fact.object_id is None):
        return False
    if fact.relation in _SYMMETRIC and target == stated.subject:
        subject, target = target, subject
    return subject == stated.subject and _alike(target, stated.object)


def _labels(turns: Conversation) -> Iterator[tuple[Stated, bool]]:
    """Each with whether it leaves the fact open. Names, and relations that no ontology has, make no fact."""

    def words(part: Span | str | None, speaker: str, mine: bool) -> Words:
        if isinstance(part, str):
            return _words({"I": speaker, "company": f"{speaker} company"}.get(part, part))
        return _words(f"{speaker * mine} {turns[part[0]].text[part[1] : part[2]]}") if part else frozenset()

    for turn in turns:
        for label in turn.labels:
            subject = words(label.subject, turn.speaker, "my_subject" in label.words)
            target = words(label.object, turn.speaker, "my_object" in label.words)
            if label.relation in _REVERSED:
                subject, target = target, subject
            if label.relation != "called" and label.relation[0] != "~":
                over = {"ends", "past", "never", "cancels"}.intersection(label.words) or "to" in label.slots
                yield Stated(subject, _REVERSED.get(label.relation, label.relation), target), not over


def messages(turns: Conversation, day: int = 0) -> Iterator[dict[str, object]]:
    time = datetime(2020, 3, 2, 9, tzinfo=UTC) + timedelta(days=day)
    for turn in turns:
        time += timedelta(days=turn.after_gap, seconds=30)
        yield {"speaker": turn.speaker, "text": turn.text, "time": time}


def score(turns: Conversation, memory: Memory, *, show: bool) -> Counter[str]:
    memory.add(list(messages(turns)), session="chat")
    facts, labels, counts = memory.timeline(), list(_labels(turns)), Counter[str]()
    for fact in facts:
        true = any(_fits(fact, stated) for stated, _ in labels)
        confidence = getattr(fact, "confidence", None) or 0
        counts.update(stored=1, true=true)
        counts.update({f"stored {int(confidence * 10)}": 1, f"true {int(confidence * 10)}": true})
        if show:
            quote = fact.evidence[0].quote if fact.evidence else ""
            print(
                "+" if true else "-",
                confidence,
                fact.subject,
                fact.relation,
                fact.object,
                fact.status,
                "|",
                quote,
            )
    for stated in {stated for stated, _ in labels if stated.object}:
        found = [fact for fact in facts if _fits(fact, stated)]
        counts.update(labelled=1, found=bool(found))
        ended = any(
            other[:2] == stated[:2] and other.object in (stated.object, frozenset()) and not lasts
            for other, lasts in labels
        )
        if found and not ended and stated.relation != "did":
            counts.update(lasting=1, open=any(fact.status == "open" for fact in found))
    return counts


def conversations(name: str, chat: Path) -> list[Conversation]:
    if name in SOURCES:
        return [turns for _, turns in labelled(name, chat, test=True)]
    return list(read_written(WRITTEN / f"{name}.txt", []))


def _share(counts: Counter[str], part: str, whole: str) -> str:
    return f"{counts[part] / max(1, counts[whole]):.2f} ({counts[part]}/{counts[whole]})"


def main() -> None:
    every = [name for name, source in SOURCES.items() if source.test_every]
    every += [path.stem for path in sorted(WRITTEN.glob("*.txt"))]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", default=every)
    parser.add_argument("--chat", type=Path, required=True, help="the public text: see training/README.md")
    parser.add_argument("--url", default="memory://", help="an empty store")
    parser.add_argument("--first", type=int, help="only this many conversations of each set")
    parser.add_argument("--show", action="store_true", help="print each stored fact")
    args = parser.parse_args()

    total = Counter[str]()
    for name in args.sets:
        counts = Counter[str]()
        for number, turns in enumerate(conversations(name, args.chat)[: args.first]):
            with Memory(args.url, scope=f"{name}-{number}", embedder="none") as memory:
                counts += score(turns, memory, show=args.show)
        pairs = ("true", "stored"), ("found", "labelled"), ("open", "lasting")
        print(
            f"{name:13}", *(f"{part} {_share(counts, part, whole):16}" for part, whole in pairs), flush=True
        )
        total += counts
    for tenth in (one for one in range(1, 11) if total[f"stored {one}"]):
        print(f"confidence from {tenth / 10}: true {_share(total, f'true {tenth}', f'stored {tenth}')}")


if __name__ == "__main__":
    main()
