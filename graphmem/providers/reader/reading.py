"""Find the words that answer a question, and how likely it is that they do."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphmem import forks
from graphmem.model.languages import language_of
from graphmem.providers.encoder import Matrix, load_encoder, softmax
from graphmem.providers.reader.pages import Excerpt, Place, lay_out

FOLDER = Path(__file__).parent
ANSWER_TOKENS = 24
TOKEN_COST = 0.03


class Reading(NamedTuple):
    place: Place
    confidence: float


def read(asker: str, question: str, now: datetime, excerpts: Sequence[Excerpt]) -> Reading | None:
    """The model may also point at the opening token, for "nothing tells", which lowers the confidence."""
    codes = {language_of(text) for text in (question, *(one.text for one in excerpts[:1]))}
    encoder = load_encoder(FOLDER / max(codes))  # the Chinese model reads English too
    with forks.postponed:
        page = lay_out(encoder.backbone, asker, question, now, excerpts)
    if not page.places:
        return None
    logits = encoder.states(page.ids) @ encoder.heads["ends.weight"].T + encoder.heads["ends.bias"]
    starts, ends = softmax(logits[[0, *page.places]].T)[:, 1:]
    places = np.array(list(page.places.values()))
    length = np.arange(len(places))[None] - np.arange(len(places))[:, None]
    possible = (length >= 0) & (length < ANSWER_TOKENS) & (places[:, :1] == places[:, 0])
    spans = np.outer(starts, ends) * possible
    first, last = np.unravel_index(spans.argmax(), spans.shape)
    # Doubt about where an answer begins, or which mention of it to take, is no doubt about the answer.
    best = _place(places, first, last)
    words = excerpts[best.excerpt].text[best.start : best.end]
    agreeing = 0.0
    for number, excerpt in enumerate(excerpts):
        if (at := best.start if number == best.excerpt else excerpt.text.find(words)) >= 0:
            here = places[:, 0] == number
            agreeing += spans[here & (places[:, 1] < at + len(words))][:, here & (places[:, 2] > at)].sum()
    return Reading(_place(places, *_widened(spans, possible, first, last)), float(np.sqrt(agreeing)))


def _widened(
    spans: Matrix, possible: NDArray[np.bool_], first: np.intp, last: np.intp
) -> tuple[np.intp, ...]:
    """A word too many does less harm than half a name, so take in what may belong."""
    rivals = np.zeros_like(spans)
    rivals[: last + 1, first:] = spans[: last + 1, first:]
    within = rivals[::-1].cumsum(axis=0)[::-1].cumsum(axis=1) / max(rivals.sum(), 1e-12)
    tokens = np.arange(len(spans))
    scores = np.where(possible, within - TOKEN_COST * (tokens - tokens[:, None]), -np.inf)
    start, end = np.unravel_index(scores[: first + 1, last:].argmax(), (first + 1, len(spans) - last))
    return start, last + end


def _place(places: NDArray[np.intp], first: np.intp, last: np.intp) -> Place:
    return Place(int(places[first, 0]), int(places[first, 1]), int(places[last, 2]))
