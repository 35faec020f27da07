"""Generated names and chat. Every message depends on its number alone."""

import json
import random
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

START = datetime(2022, 1, 1, tzinfo=UTC)
SESSION = 30
_CASES = [
    line.split("\t")
    for line in (Path(__file__).parents[1] / "paraphrases.tsv").read_text("utf-8").splitlines()
]
SMALL_TALK = {one: [text for language, text, _ in _CASES if language == one] for one in ("en", "zh")}
QUERIES = [query for language, _, query in _CASES if language == "en"]

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_NEWS = [
    "I moved to {} last month.",
    "I started working at {} in March.",
    "My friend {} lives in Lisbon.",
    "I really like {}.",
    "We switched the project to {}.",
]


def name(number: int) -> str:
    """Another for each number below 343,000."""
    mixed = number * 7919 % len(_SYLLABLES) ** 3
    return "".join(_SYLLABLES[mixed // len(_SYLLABLES) ** n % len(_SYLLABLES)] for n in range(3)).title()


def message(number: int, language: str = "en") -> dict[str, str]:
    """Two sentences of small talk. One English message in four adds news about a name not met before."""
    chance = random.Random(number)
    sentences = chance.sample(SMALL_TALK[language], 2)
    if language == "en" and number % 4 == 0:
        sentences.append(chance.choice(_NEWS).format(name(number)))
    return {
        "id": f"chat{number}",
        "speaker": name(300_000 + number // (10 * SESSION) * 2 + number % 2),
        "role": "user",
        "time": (START + timedelta(days=number // SESSION, minutes=number % SESSION)).isoformat(),
        "session": f"day{number // SESSION}",
        "text": " ".join(sentences),
    }


def write_lines(path: Path, messages: Iterable[dict]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(one, default=str) + "\n" for one in messages)
    return path
