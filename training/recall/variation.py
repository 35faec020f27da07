"""Cut a history's turns apart and join them anew.

Written turns tend to open with small talk. Left so, a model learns the place of a statement, not its words.
"""

import random
import re
from typing import NamedTuple

from training.recall.histories import History

RECUT, CUT, JOIN = 0.7, 0.5, 0.25
_AFTER_SENTENCE = re.compile(r"(?<=[.!?] )|(?<=[。！？])")
_LEADING = " ,.;:!?，。；：！？\n"


class Piece(NamedTuple):
    text: str
    number: int
    """Of its statement, or 0."""


class Message(NamedTuple):
    role: str
    pieces: list[Piece]

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    def spans(self) -> dict[int, tuple[int, int]]:
        spans, start = {}, 0
        for text, number in self.pieces:
            if number:
                spans[number] = start, start + len(text)
            start += len(text)
        return spans


def varied(history: History, chance: random.Random) -> list[Message]:
    messages: list[Message] = []
    for index, turn in enumerate(history.turns):
        role = "assistant" if turn.speaker == "assistant" else "user"
        parts = [_pieces(history, index)]
        for pieces in _cut(parts[0], chance) if chance.random() < RECUT else parts:
            others = [one for one in messages[-12:] if one.role == role and len(one.text) < 200]
            if others and chance.random() < JOIN:
                other = chance.choice(others)
                other.pieces.extend([Piece(_stop(other.text), 0), *pieces])
            else:
                messages.append(Message(role, pieces))
    return messages


def _pieces(history: History, index: int) -> list[Piece]:
    text, pieces, done = history.turns[index].text, [], 0
    for number, mark in history.marks.items():
        if mark.turn == index:
            pieces += [Piece(one, 0) for one in _AFTER_SENTENCE.split(text[done : mark.start]) if one]
            pieces.append(Piece(text[mark.start : mark.end], number))
            done = mark.end
    return pieces + [Piece(one, 0) for one in _AFTER_SENTENCE.split(text[done:]) if one]


def _cut(pieces: list[Piece], chance: random.Random) -> list[list[Piece]]:
    parts: list[list[Piece]] = []
    for piece in pieces:
        opening = piece.text.lstrip(_LEADING)
        if not parts or (opening and chance.random() < CUT):
            parts.append([piece._replace(text=opening)])
        else:
            parts[-1].append(piece)
    return [part for part in parts if any(one.number or len(one.text.encode()) > 8 for one in part)]


def _stop(text: str) -> str:
    stop = "" if text.rstrip()[-1:] in _LEADING else "." if text.isascii() else "。"
    return f"{stop} "
