"""When two values that are named differently may yet be one thing."""

import re

from graphmem.model.names import fold
from graphmem.model.records import Claim

_UNSPACED = "\u2e80-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:[.'][^\W{_UNSPACED}]+)*[+#]*")


def leaves_room(claim: Claim, level: str | None) -> bool:
    """Whether a claim lets a value of this level stand: "I live in Katong" does not end Singapore."""
    merely_seen = claim.kind == "holds" and not claim.switches and claim.origin != "exact"
    return merely_seen and (claim.level != level or level == "described")


def names_part_of(ending: Claim, claims: list[Claim]) -> bool:
    """Whether "the Corolla" is some whole words of what one of the claims calls its object."""
    part = _words(ending)
    if len(part.strip()) < 2:  # a lone letter or character is in too many names
        return False
    return any(part in _words(claim) for claim in claims if claim.kind != "ends")


def _words(claim: Claim) -> str:
    return f" {' '.join(_WORD.findall(fold(claim.words or claim.value or '')))} "
