"""Find the words that answer a question, and how likely it is that they do."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphmem import forks
from graphmem.model.languages import language_of
from graphmem.providers.encoder import load_encoder, softmax
from graphmem.providers.reader.pages import Excerpt, Place, lay_out

FOLDER = Path(__file__).parent
ANSWER_TOKENS = 24


class Reading(NamedTuple):
    place: Place
    confidence: float


def read(asker: str, question: str, now: datetime, excerpts: Sequence[Excerpt]) -> Reading | None:
    """The model may also point at the opening token, for "nothing here tells", which lowers the confidence."""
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
    first, last = np.unravel_index((np.outer(starts, ends) * possible).argmax(), possible.shape)
    best = Place(int(places[first, 0]), int(places[first, 1]), int(places[last, 2]))
    # Doubt about where an answer begins, or which mention of it to take, is no doubt about the answer.
    words = excerpts[best.excerpt].text[best.start : best.end]
    same = np.zeros(possible.shape, np.bool_)
    for number, excerpt in enumerate(excerpts):
        if (at := best.start if number == best.excerpt else excerpt.text.find(words)) >= 0:
            here = places[:, 0] == number
            same |= np.outer(here & (places[:, 1] < at + len(words)), here & (places[:, 2] > at))
    return Reading(best, float(np.sqrt((np.outer(starts, ends) * possible * same).sum())))
