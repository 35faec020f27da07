"""How a hint is described to the model. Train it again after any change here or in the cues."""

from functools import lru_cache

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase, Word
from graphmem.ingest.extractors.chinese.lexicon import CUES, SKIPPED
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same
from graphmem.ingest.extractors.chinese.sorts import sorts

_NAMES = frozenset({"latin", "city", "company"})
_REACH = 3
"""How many clauses to either side lend their words."""


def of_beginning(scene: Scene, draft: Draft, phrase: Phrase, *, stated: bool) -> list[str]:
    clause, relation = draft.clause, draft.relation
    before, after = "^" + _masked(clause, 0, phrase.start), _masked(clause, phrase.end) + "$"
    core = "^" + "".join(word.text for word in clause.each_word(0, phrase.start) if not word.kinds & SKIPPED)
    edges = [f"l={core[-1:]}", f"l={core[-2:]}", f"r={after[:1]}", f"r={after[:2]}"]
    shared = ["bias", *edges, f"lr={core[-1]}_{after[0]}", *_memory(scene, draft), *["stated"] * stated]
    shared += _setting(clause, relation)
    own = [*shared, *(f"is={sort}" for sort in sorts(scene, clause, phrase.start, phrase.end))]
    own += [f"w={gram}" for gram in _grams(f"{before}X{after}", 1, 2)]
    others = (other for other in _around(scene, clause) if other is not clause)
    own += [f"near:w={gram}" for other in others for gram in _grams(_masked(other), 2)]
    wider = _wider_setting(scene, clause, relation)
    return list(dict.fromkeys([*shared, *wider, *(f"{relation}:{feature}" for feature in own)]))


def of_ending(scene: Scene, draft: Draft, how: str) -> list[str]:
    """`how` is the way in which the message brings the fact up."""
    clause, relation = draft.clause, draft.relation
    setting = [*_setting(clause, relation), *_wider_setting(scene, clause, relation)]
    words = [f"w={gram}" for gram in _grams(f"^{_masked(clause, object=draft.object)}$", 1, 2)]
    following = scene.clauses[clause.index + 1 : clause.index + _REACH]
    words += [f"near:w={gram}" for other in following for gram in _grams(_masked(other), 1, 2)]
    crossed = [*(f"{how}&{feature}" for feature in setting), *(f"{relation}:{word}" for word in words)]
    return list(dict.fromkeys(["bias", how, relation, *setting, *words, *crossed]))


def _memory(scene: Scene, draft: Draft) -> list[str]:
    held = bool(scene.held(draft.subject, draft.relation))
    alike = [other for other in scene.drafts if other.relation == draft.relation]
    own = [other for other in alike if same(other.subject, draft.subject) and other.kind != "ends"]
    signs = {
        "held": held,
        "held&dated": held and draft.clause.times,
        "was": scene.fact_of(draft),
        "rival": any(not same(other.object, draft.object) for other in own),
        "left": any(other.kind == "ends" for other in alike),
    }
    return [name for name, shown in signs.items() if shown]


def _setting(clause: Clause, relation: str) -> list[str]:
    signs = {"dated": clause.times, "negated": clause.has("negation"), "done": clause.text[-1] in "了啦"}
    return [
        *(f"cue:{cue}" for cue in _cues(clause.text, relation)),
        *(f"time:{time.role}:{time.start and time.start.precision}" for time in clause.times),
        *(name for name, shown in signs.items() if shown),
    ]


def _wider_setting(scene: Scene, clause: Clause, relation: str) -> list[str]:
    return [f"near:cue:{cue}" for other in _around(scene, clause) for cue in _cues(other.text, relation)]


def _around(scene: Scene, clause: Clause) -> list[Clause]:
    return scene.clauses[max(clause.index - _REACH, 0) : clause.index + _REACH + 1]


def _cues(text: str, relation: str) -> list[str]:
    """The cues in a text, but not those of other relations."""
    cues = (cue for cue in _all_cues(text) if "." not in cue or cue.endswith((relation, ".any")))
    return [cue.replace(relation, "own") for cue in cues]


@lru_cache(maxsize=256)
def _all_cues(text: str) -> list[str]:
    return [name for name, cue in CUES.items() if cue.search(text)]


def _masked(clause: Clause, start: int = 0, end: int | None = None, object: Name | str | None = None) -> str:
    """The text with a letter for each date and name, so that the model learns neither."""

    def mask(word: Word) -> str:
        if word.entity:
            return "O" if same(word.entity, object) else "N"
        return "T" if "time" in word.kinds else "N" if word.kinds & _NAMES else word.text

    return "".join(map(mask, clause.each_word(start, end)))


def _grams(text: str, *sizes: int) -> list[str]:
    return [text[at : at + size] for size in sizes for at in range(len(text) - size + 1)]
