"""Other ways in which people write the same name."""

import tomllib
from functools import cache
from pathlib import Path

from graphmem.model.names import fold

_TITLES = {
    "dr",
    "dr.",
    "mr",
    "mr.",
    "mrs",
    "mrs.",
    "ms",
    "ms.",
    "prof",
    "prof.",
    "professor",
    "aunt",
    "uncle",
}
# People drop these from a company's name. Other endings may make it another company: Google DeepMind.
_TRADE_WORDS = """
    analytics bank books capital consulting design digital energy engineering foods freight group health
    holdings industries insurance labs logistics media motors partners pharma robotics software solutions
    studio studios systems tech technologies technology university"""
_TRADES = set(_TRADE_WORDS.split())
_CHINESE_TRADES = ("公司", "集团", "科技")


def short_forms(name: str, kind: str | None) -> list[str]:
    """What people say in place of the whole name."""
    folded = fold(name)
    words = [word for word in folded.split() if word not in _TITLES]
    if kind == "person" and 1 < len(words) <= 3 and "'" not in words[0]:
        return [words[0]]
    if kind == "organization" and len(words) > 1 and words[-1] in _TRADES:
        return [" ".join(words[:-1])]
    if kind == "organization" and len(folded) > 3 and folded.endswith(_CHINESE_TRADES):
        return [folded[:-2]]
    return []


def variants(name: str, kind: str | None) -> list[str]:
    """Folded names that mean the same: NYC and New York, cashew and cashews, 成都 and 成都市."""
    folded = fold(name)
    if kind in ("person", "animal"):
        return []
    found = _synonyms().get(folded, [])
    if kind == "place" and len(folded) > 1 and not folded.isascii():
        return [*found, folded[:-1] if folded.endswith("市") else folded + "市"]
    if kind in (None, "thing") and len(folded) > 2 and name.islower():
        return [*found, folded[:-1] if folded.endswith("s") else folded + "s"]
    return found


@cache
def _synonyms() -> dict[str, list[str]]:
    groups = tomllib.loads(Path(__file__).with_name("synonyms.toml").read_text(encoding="utf-8"))["synonyms"]
    return {
        fold(name): [fold(other) for other in group if other != name] for group in groups for name in group
    }
