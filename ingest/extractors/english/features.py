"""How a hint is described to the model. Train it again after any change here."""

from collections.abc import Iterator, Sequence

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import CUES, PROFILES, Terms, stems
from graphmem.ingest.extractors.english.phrases import Phrase
from graphmem.ingest.extractors.english.predicates import is_past
from graphmem.ingest.extractors.english.scene import Draft, Scene
from graphmem.ingest.extractors.english.words import Word

_GROUND = "!"
"""Opens a feature that is a reason in the text itself. What the memory holds is never reason enough."""
_SHORT = 35
_CUES = ("tentative", "trip", "unchanged", "declined", "change", "starting", "stopping", "long_ago", "beside")


def is_grounded(features: Sequence[str]) -> bool:
    return any(feature.startswith(_GROUND) for feature in features)


def is_only_topical(features: Sequence[str]) -> bool:
    """Talk of a "city" or a "campus" is as much a visitor's as a resident's."""
    return [feature for feature in features if feature.startswith(_GROUND)] == [f"{_GROUND}topic"]


def of_beginning(scene: Scene, draft: Draft, phrase: Phrase) -> list[str]:
    clause, relation, profile = draft.clause, draft.relation, PROFILES[draft.relation]
    words, name = clause.words, phrase.name
    before = _lemma(words[phrase.start - 1]) if phrase.start else "^"
    after = _lemma(words[phrase.end]) if phrase.end < len(words) else "$"
    sort = "listed" if phrase.sorts & profile.sorts else "other" if phrase.sorts else "unlisted"
    if sort == "unlisted" and name:
        sort += "-guessed" if name.guess in profile.sorts else "-lower" if name.text.islower() else ""
    typed = sort == "listed" and relation in ("lives_in", "works_at", "studies_at", "uses", "has_role")
    reasons = [
        *_near(scene, clause, "begins", profile.beginnings),
        *(
            reason if typed else reason.lstrip(_GROUND)
            for reason in _near(scene, clause, "topic", profile.topic)
        ),
        *_memory(scene, draft),
    ]
    shared = [f"sort={sort}", f"before={before}", f"after={after}", *_setting(scene, clause)]
    shared += [f"{sort}&{reason}" for reason in reasons] + [f"{sort}&dated"] * bool(clause.times)
    shared += ["whole-clause"] * (len(words) == len(phrase.body)) + [f"owner={bool(phrase.owner)}"]
    own = ["bias", f"sort={sort}", f"before={before}", f"after={after}", f"guess={name and name.guess}"]
    shared += _grammar(phrase.head)
    own += [*_grammar(phrase.head), *_bag(clause.said), *reasons, *(f"is={sort}" for sort in phrase.sorts)]
    own += [f"near:{word}" for word in _bag(scene.words)]
    return list(dict.fromkeys(["bias", *reasons, *shared, *(f"{relation}:{feature}" for feature in own)]))


def _memory(scene: Scene, draft: Draft) -> Iterator[str]:
    facts = scene.known(draft.subject, draft.relation)
    current = [fact.object for fact in facts if fact.holds and isinstance(fact.object, Name)]
    again = any("again" in clause.asides for clause in scene.clauses)
    if any(scene.same(fact.object, draft.object) for fact in facts):
        yield f"{_GROUND}returns" if again and len(scene.words) <= _SHORT else "was-so"
    elif isinstance(draft.object, Name) and (scene.known(draft.object) or scene.known(object=draft.object)):
        yield "known-otherwise"
    others = [referent.name for referent in scene.referents if not scene.is_present(referent.name)]
    if any(scene.same(value, name) for value in current for name in others) and any(
        c.times for c in scene.clauses
    ):
        yield f"{_GROUND}old-value-named"
    category = isinstance(draft.object, Name) and scene.ontology.category(draft.object.text)
    if category and any(scene.ontology.category(value.text) == category for value in current):
        yield f"{_GROUND}same-category" if draft.clause.times else "same-category"
    for other in scene.drafts:
        if other.relation == draft.relation and not scene.same(other.object, draft.object):
            yield f"{_GROUND * (other.kind == 'ends')}told-{other.kind}"
    if current:
        yield "has-value"
        yield from _near(scene, draft.clause, "ends", PROFILES[draft.relation].endings)
    if not scene.same(draft.subject, scene.speaker):
        yield "about-another"


def of_ending(scene: Scene, draft: Draft, how: str) -> list[str]:
    clause, profile = draft.clause, PROFILES[draft.relation]
    reasons = [*_near(scene, clause, "ends", profile.endings), *_near(scene, clause, "over", CUES["ending"])]
    proper = isinstance(draft.object, Name) and (
        not draft.object.text.islower() or draft.relation == "follows_diet"
    )
    brief = len(scene.words) <= _SHORT and how in ("named", "raised") and proper
    reasons += [r if brief else r.lstrip(_GROUND) for r in _near(scene, clause, "discards", CUES["parting"])]
    successors = [d for d in scene.drafts if d.relation == draft.relation and _begins(d)]
    if successors:
        reasons.append(f"{_GROUND}successor")
    category = isinstance(draft.object, Name) and scene.ontology.category(draft.object.text)
    if any(
        isinstance(d.object, Name) and category == scene.ontology.category(d.object.text) for d in successors
    ):
        reasons.append("successor-of-its-kind" if category else "successor-of-no-kind")
    if how != "rival" and clause.times and any(word.is_verb and is_past(word) for word in clause.words):
        reasons.append("dated-deed")
    only = sum(fact.holds for fact in scene.known(draft.subject, draft.relation)) == 1
    others = any(d.kind == "ends" and not scene.same(d.object, draft.object) for d in scene.drafts)
    shared = [f"how={how}", f"only={only}", f"{how}&another-ends={others}", *_setting(scene, clause)]
    shared += [f"{how}&{reason}" for reason in reasons]
    shared += _bag(clause.said) if how != "rival" else []
    named = [word for word in clause.words if word.known and scene.same(word.known, draft.object)]
    shared += _grammar(named[0]) if named else []
    shared += [f"near:{word}" for word in _bag(scene.sentence(clause))]
    own = ["bias", f"how={how}", *reasons]
    return list(
        dict.fromkeys(["bias", *reasons, *shared, *(f"{draft.relation}:{feature}" for feature in own)])
    )


def _begins(draft: Draft) -> bool:
    return draft.kind == "starts" or (
        draft.kind == "holds" and draft.tense == "present" and bool(draft.clause.times)
    )


def _near(scene: Scene, clause: Clause, label: str, terms: Terms) -> list[str]:
    if not scene.says(terms):
        return []
    if terms.within(clause.said):
        return [f"{_GROUND}{label}", f"{label}-in-clause"]
    neighbours = [other for other in (clause.before, clause.after) if other and terms.within(other.said)]
    if not neighbours and (label != "begins" or len(scene.words) > _SHORT):
        return [f"{label}-beside" if neighbours else f"{label}-far"]
    return [f"{_GROUND}{label}", *([f"{label}-beside"] if neighbours else [])]


def _setting(scene: Scene, clause: Clause) -> Iterator[str]:
    lows = {word.low for word in clause.words}
    yield from (f"aside={aside}" for aside in sorted(clause.asides))
    for cue in _CUES:
        if scene.cued(cue):
            yield f"cue={cue}" if clause.cued(cue) else f"cue-elsewhere={cue}"
    yield "dated" if clause.times else "dated-elsewhere" if any(c.times for c in scene.clauses) else "undated"
    yield from ["question"] * clause.question
    yield from ["negated"] * bool(lows & {"not", "never", "no"})
    yield from ["first-person"] * bool(lows & {"i", "me", "my", "we", "us", "our"})
    yield from ["second-person"] * bool(lows & {"you", "your"})
    yield from ["past"] * any(word.is_verb and is_past(word) for word in clause.words)
    yield f"length={min(len(scene.words) // 15, 3)}"
    yield from ["verbless"] * (not clause.has_verb)


def _grammar(word: Word) -> list[str]:
    """Its place in the parse. Who does something to something else is seldom what ends."""
    token = word.token
    governor = token.head.head if token.dep_ == "pobj" else token.head
    acts = token.dep_ == "nsubj" and any(child.dep_ == "dobj" for child in governor.children)
    particle = next((child.lower_ for child in governor.children if child.dep_ == "prt"), "")
    return [f"dep={token.dep_}", f"acts={acts}", f"under:w={governor.lemma_.lower()} {particle}"]


def _lemma(word: Word) -> str:
    return (
        "NAME"
        if word.named
        else min(stems(word.low, "verb") or word.forms, key=lambda form: (len(form), form))
    )


def _bag(words: Sequence[Word]) -> list[str]:
    return [f"w={_lemma(word)}" for word in words if not word.named and word.low[0].isalpha()]
