"""Train a language's reader to point at the answer among a few messages, or at nothing."""

import random
import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from graphmem.model.languages import language_of
from graphmem.providers.encoder import Backbone
from graphmem.providers.reader.pages import FACT, Excerpt, Page, lay_out
from graphmem.providers.reader.reading import FOLDER
from graphmem.queries.search.terms import terms
from training.recall.corpus import histories, thread
from training.recall.histories import History, Query
from training.recall.lora import Tuned, fit, passes

BATCH = 8
# Shares of the questions that are asked as if nothing had been said, as if the last change had not been made,
# and about a month before that change.
UNSAID, UNCHANGED, DATED = 0.07, 0.2, 0.15
_NOW = re.compile(r"\b(?:right now|now|these days|currently|current|at the moment|so far)\b ?|现在|目前|如今")
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")


class Example(NamedTuple):
    page: Page
    starts: list[int]
    ends: list[int]


def train_reader(language: str, recipe: dict, work: Path) -> None:
    backbone, chance = Backbone(FOLDER / language), random.Random(0)
    ends = nn.Linear(len(backbone.weight("embeddings.LayerNorm.bias")), 2)
    published = backbone.vocabulary.weights
    if "qa_outputs.weight" in set(published.keys()):
        ends.load_state_dict(
            {n: torch.tensor(published.get_tensor(f"qa_outputs.{n}")) for n in ends.state_dict()}
        )
    model = Tuned(backbone, ends=ends)
    asked = []
    for code, count in recipe["passes"].items():
        asked += passes([(one, query) for one in histories(code) for query in one.questions], count, chance)
    chance.shuffle(asked)

    def losses(first: int) -> dict[str, Tensor]:
        batch = [_example(backbone, *one, chance) for one in asked[first : first + BATCH]]
        total = torch.zeros(())
        for (page, *right), states in zip(batch, model([one.page.ids for one in batch]), strict=True):
            for logits, tokens in zip(ends(states).T, right, strict=True):
                total = total + logits[[0, *page.places]].logsumexp(0) - logits[tokens].logsumexp(0)
        return {"ends": total / (2 * BATCH)}

    fit(model, range(0, len(asked), BATCH), losses, recipe["rate"], work / f"reader-{language}.pt")
    model.save(FOLDER / language)


def _example(backbone: Backbone, history: History, query: Query, chance: random.Random) -> Example:
    """Sources are turns by their index, and facts by their number, negated."""

    def source(number: int) -> int:
        return history.marks[number].turn if number in history.marks else -number

    now = history.turns[-1].time
    texts = {-number: _fact_text(*fact[:3]) for number, fact in history.facts.items()}
    texts |= {index: turn.text for index, turn in enumerate(history.turns)}
    question, answer, shown, withheld = query.text, None, [], set()
    for new, old, support in query.needs[:1]:
        related = {source(n) for n in (*thread(history, new.number), *support, (old or new).number)}
        answer, luck = new, chance.random()
        if luck < UNSAID:
            answer, withheld = None, related | {one for one, text in texts.items() if new.text in text}
        elif old and 0 <= source(old.number) < source(new.number):
            said, changed = (history.turns[source(one.number)].time for one in (old, new))
            if luck < UNSAID + UNCHANGED:
                answer, withheld = old, {one for one in related if one > source(old.number)}
            elif luck < UNSAID + UNCHANGED + DATED and (changed - said).days > 31 and (now - said).days < 330:
                answer, question = old, _dated(question, said, chance)
        shown = [one for one in sorted(related - withheld) if chance.random() < 0.9]
        shown = [source(answer.number), *shown] if answer else shown

    wanted, marked = terms(query.text), {source(number) for number in (*history.marks, *history.facts)}
    others = sorted(
        texts.keys() - withheld - set(shown),
        key=lambda one: -len(wanted & terms(texts[one])) - (one in marked) - 1.5 * chance.random(),
    )
    count = chance.choice([2, 2, 3, 3, 4, 6])
    shown = list(dict.fromkeys(shown + others[: max(count - len(set(shown)), chance.random() < 0.7)]))
    excerpts = [_excerpt(history, one, texts[one], answer.text if answer else "", chance) for one in shown]
    plain = question.rstrip("?？")
    question = chance.choice([question, plain.lower(), f"{plain[:1].upper()}{plain[1:]}?"])
    page = lay_out(backbone, history.me, question, now, excerpts)
    return Example(page, *_ends(page, excerpts, answer.text if answer else None))


def _dated(question: str, month: datetime, chance: random.Random) -> str:
    plain = _NOW.sub("", question).rstrip("?？ ")
    if language_of(question) == "zh":
        return f"{month.month}月{chance.choice(['份', '的时候', '那会儿'])}{plain}"
    return f"{plain} {chance.choice(['in', 'back in'])} {month:%B}"


def _fact_text(subject: str, relation: str, value: str) -> str:
    return f"{subject} {relation.replace('_', ' ')}: {value}"


def _excerpt(history: History, source: int, text: str, answer: str, chance: random.Random) -> Excerpt:
    """Often only the sentences that matter, which trains as well in less time."""
    if source < 0:
        return Excerpt(FACT, text, history.facts[-source].time)
    spans = [(mark.start, mark.end) for mark in history.marks.values() if mark.turn == source]
    spans += [found.span() for found in re.finditer(re.escape(answer), text) if answer]
    if spans and chance.random() < 0.6:
        cuts = [0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]
        low, high = min(spans)[0], max(end for _, end in spans)
        text = text[max(cut for cut in cuts if cut <= low) : min(cut for cut in cuts if cut >= high)]
    return Excerpt(history.turns[source].speaker, text.strip(), history.turns[source].time)


def _ends(page: Page, excerpts: list[Excerpt], answer: str | None) -> tuple[list[int], list[int]]:
    """Any mention will do. A short answer, such as "3", counts only in its own excerpt, the first."""
    starts, ends = [], []
    for number, excerpt in enumerate(excerpts if answer else ()):
        for found in re.finditer(re.escape(answer), excerpt.text) if len(answer) > 2 or not number else ():
            own = [(token, place) for token, place in page.places.items() if place.excerpt == number]
            starts += [token for token, place in own if place.start <= found.start() < place.end]
            ends += [token for token, place in own if place.start < found.end() <= place.end]
    return (starts, ends) if starts and ends else ([0], [0])
