"""Facts that no wording spells out, judged from the company that a name keeps.

"The desert rat has a Duluth address as of Friday" is a move, and "some lowlife pinched the kayak" ends a
belonging. Each such candidate is described by features, and a linear model says whether to believe it.
`scripts/train_english.py` trains the model.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from graphmem.ingest.extractors.base import Known, Name
from graphmem.ingest.extractors.english import features
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.frames import dropped_subject
from graphmem.ingest.extractors.english.lexicon import CUES, PROFILES, WORDS, Terms
from graphmem.ingest.extractors.english.objects import LISTED, fit
from graphmem.ingest.extractors.english.phrases import Phrase, phrases
from graphmem.ingest.extractors.english.predicates import tense_around
from graphmem.ingest.extractors.english.references import FIRM_RELATIONS, described, holders
from graphmem.ingest.extractors.english.scene import Draft, Scene
from graphmem.ingest.extractors.english.wordings import Slot

_UNHINTED = ("sibling_of", "parent_of", "friend_of", "likes", "dislikes")
_DESCRIBED = ("has_role", "follows_diet", "learning", "allergic_to")
_MOST_CLAUSES = 40
_ANY_ENDING = Terms(
    CUES["ending"].entries.union(CUES["parting"].entries, *(p.endings.entries for p in PROFILES.values()))
)


@dataclass(frozen=True, slots=True)
class Hint:
    draft: Draft
    features: list[str]
    worded: bool
    """A wording has already found it. Such a hint serves only for training."""


@cache
def _model() -> dict[str, dict[str, float]]:
    model: dict[str, dict[str, float]] = json.loads((files(__package__) / "data" / "hints.json").read_bytes())
    return model


def score(hint: Hint) -> float:
    weights = _model()["ends" if hint.draft.kind == "ends" else "begins"]
    return sum(weights.get(feature, 0.0) for feature in hint.features)


def believed(scene: Scene) -> list[Draft]:
    """The hints that the model believes, the likeliest first."""
    scored = [(score(hint), hint.draft) for hint in candidates(scene, worded=False)]
    return [draft for value, draft in sorted(scored, key=lambda pair: -pair[0]) if value > 0]


def read_hints(scene: Scene) -> None:
    taken: list[Draft] = []
    for draft in believed(scene):
        if not any(_competes(scene, draft, other) for other in taken):
            taken.append(draft)
    scene.drafts = sorted(scene.drafts + taken, key=lambda draft: draft.clause.span[0])


def _competes(scene: Scene, one: Draft, other: Draft) -> bool:
    if scene.same(one.object, other.object):
        return (one.kind != "ends" and other.kind != "ends") or one.relation == other.relation
    rivals = one.relation == other.relation and scene.same(one.subject, other.subject)
    undated = not (one.clause.times and other.clause.times and one.clause is not other.clause)
    return (
        rivals
        and undated
        and "ends" not in (one.kind, other.kind)
        and scene.ontology.relation(one.relation).one
    )


def candidates(scene: Scene, worded: bool) -> Iterator[Hint]:
    if len(scene.clauses) <= _MOST_CLAUSES:
        yield from _endings(scene, worded) if scene.drafts or scene.says(_ANY_ENDING) else ()
        for clause in scene.clauses:
            for phrase in _mentions(clause) if _is_plain_news(scene, clause) else ():
                yield from _beginnings(scene, clause, phrase, worded)


def _is_plain_news(scene: Scene, clause: Clause) -> bool:
    hedged = any(word.low in ("not", "never", "no") or word.low in WORDS["modal"] for word in clause.words)
    hedged |= any(word.low in ("you", "your", "there") for word in clause.words[:1])
    return clause.asserts and clause not in scene.read and not hedged and not clause.cued("tentative")


def _mentions(clause: Clause) -> Iterator[Phrase]:
    """The clause's phrases, and the names inside them: Marriott, in "the Marriott name tag"."""
    for phrase in phrases(clause.words):
        if phrase.owner and phrase.owner.name:
            yield phrase.owner
        if phrase.name and len(phrase.body) > 1 and "job" not in phrase.sorts:
            at = clause.words.index(phrase.name)
            yield Phrase((phrase.name,), at, at + 1)
        elif not phrase.pronoun:
            yield phrase


def _beginnings(scene: Scene, clause: Clause, phrase: Phrase, worded: bool) -> Iterator[Hint]:
    if (
        phrase.head.low in WORDS["not_an_entity"]
        or phrase.head.low in WORDS["opener"]
        or not _is_solid(clause, phrase)
    ):
        return
    if not (phrase.name or phrase.head.known or phrase.sorts & {"job", "diet", "skill", "tongue", "food"}):
        return
    if phrase.name and phrase.name.known and scene.is_present(phrase.name.known):
        return
    for relation in PROFILES:
        if relation in _UNHINTED or not (phrase.name or relation in _DESCRIBED):
            continue
        if not (phrase.name or phrase.head.known or phrase.sorts & PROFILES[relation].sorts):
            continue
        subject = scene.entity(_subject(scene, clause, phrase, relation))
        found = fit(scene, Slot((relation,)), phrase, subject, relation)
        if (
            found is None
            or scene.is_present(found.name)
            or (relation in _DESCRIBED and found.evidence < LISTED and relation != "learning")
        ):
            continue
        if not phrase.name and found.evidence < LISTED:
            continue
        if relation == "lives_in" and clause.cued("outing") and not scene.says(PROFILES[relation].beginnings):
            continue
        if relation == "lives_in" and phrase.determiner in ("a", "an") and "place" not in phrase.sorts:
            continue
        if (relation == "located_in" and subject.id is None) or (
            relation == "lives_in" and scene.cued("trip")
        ):
            continue
        used = [
            d for d in scene.drafts if scene.same(d.object, found.name) or scene.same(d.subject, found.name)
        ]
        within = f" {found.name.text.lower()} "  # the violin of "Carnatic violin"
        if not used and any(
            isinstance(d.object, Name) and within in f" {d.object.text.lower()} " for d in scene.drafts
        ):
            continue
        facts = scene.known(subject, relation)
        settled = any(
            d.relation == relation
            and d.kind == "holds"
            and d.tense == "present"
            and scene.same(d.subject, subject)
            for d in scene.drafts
        )
        if (
            settled
            and not used
            and scene.ontology.relation(relation).one
            and not scene.says(PROFILES[relation].beginnings)
        ):
            continue
        if (used and not worded) or any(f.holds and scene.same(f.object, found.name) for f in facts):
            continue
        if any(scene.same(plan.object, found.name) for plan in scene.announced()):
            continue
        changes = (any(fact.holds for fact in facts) or bool(clause.times)) and not any(
            w.low in ("until", "between") for w in clause.said
        )
        tense = tense_around(clause, "present")
        draft = Draft(
            subject,
            relation,
            found.name,
            clause,
            "starts" if changes else "holds",
            flags={"switch", "hinted"} if relation == "uses" and changes else set(),
        )
        draft.tense = tense if changes or clause.times else "present"
        described_as = features.of_beginning(scene, draft, phrase)
        idle = relation in ("lives_in", "studies_at") and features.is_only_topical(described_as)
        if (features.is_grounded(described_as) and (not idle or scene.cued("settling"))) or used:
            yield Hint(draft, described_as, bool(used))


def _is_solid(clause: Clause, phrase: Phrase) -> bool:
    """Whether it is surely a name, and not just an odd word or a capital at the start of a sentence."""
    name = phrase.name
    if name is None:
        return phrase.head.tag != "NNS" or "food" in phrase.sorts
    if name.known or phrase.sorts:
        return True
    opens = name is clause.said[0] and clause.link == "."
    return (
        name.text[0].isupper()
        and not name.text.isupper()
        and (not opens or " " in name.text or name.token.dep_.startswith("nsubj"))
    )


def _subject(scene: Scene, clause: Clause, phrase: Phrase, relation: str) -> Name:
    """Whom a hint is about: the clause's subject, else someone named with such a fact, else the speaker."""
    corporate = relation in FIRM_RELATIONS or relation == "uses"
    text = (phrase.name or phrase.head).text
    lead = next(phrases(clause.words), None)
    own = (
        holders(scene, lead, relation)
        if lead and lead.start == 0 and lead.pronoun
        else scene.subjects.get(clause, [])
    )
    own = [
        name
        for name in own
        if (name.text != text and (name.type == "person") != corporate)
        or (relation == "uses" and name == scene.speaker)
    ]
    named = [
        r.name
        for r in scene.referents
        if r.name.text != text and scene.known(r.name, relation) and not scene.is_present(r.name)
    ]
    holders_so_far = [fact.subject for fact in scene.known(relation=relation)] if corporate else []
    if own or named or holders_so_far:
        return (own or named or holders_so_far)[0]
    dropped = [name for name in dropped_subject(scene, clause, relation, None) if name.text != text]
    return dropped[0] if dropped else scene.speaker


def _endings(scene: Scene, worded: bool) -> Iterator[Hint]:
    seen: set[tuple[Name, str, Name | str]] = set()
    for fact, clause, how in _facts_in_view(scene):
        if not fact.holds or fact.relation not in PROFILES or fact.relation in _UNHINTED:
            continue
        if _is_kept(scene, clause, fact, how) or _acts_on_others(scene, clause, fact):
            continue
        if how not in ("named", "described") and (fact.subject, fact.relation, fact.object) in seen:
            continue
        if how in ("named", "described"):
            seen.add((fact.subject, fact.relation, fact.object))
        own = [d for d in scene.drafts if d.relation == fact.relation and "granted" not in d.flags]
        told = [
            d
            for d in own
            if d.object is None or scene.same(d.object, fact.object) or scene.same(d.replaces, fact.object)
        ]
        ended = any(draft.kind == "ends" for draft in told)
        if not told or (worded and ended):
            draft = Draft(
                fact.subject, fact.relation, fact.object, clause, "ends", tense_around(clause, "present")
            )
            described_as = features.of_ending(scene, draft, how)
            if features.is_grounded(described_as):
                yield Hint(draft, described_as, ended)


def _is_kept(scene: Scene, clause: Clause, fact: Known, how: str) -> bool:
    """The clause says that it stays, or the message calls off what would have ended it."""
    staying = how in ("named", "described") and clause.cued("keeping") and not clause.cued("ending")
    return staying or any("cancels" in d.flags and d.relation == fact.relation for d in scene.drafts)


def _acts_on_others(scene: Scene, clause: Clause, fact: Known) -> bool:
    """ "Northwind laid off the sales floor" does not say that the speaker went."""
    first = clause.words[0] if clause.words else None
    if fact.relation != "works_at" or not (first and first.known and scene.same(first.known, fact.object)):
        return False
    personal = any(word.low in ("me", "my", "us", "our", "its") for word in clause.words)
    return not personal and any(child.dep_ == "dobj" for child in first.token.head.children)


def _facts_in_view(scene: Scene) -> Iterator[tuple[Known, Clause, str]]:
    """Known facts that the message may be about, each with the clause and the way in which it is meant."""
    clauses = [
        c for c in scene.clauses if _is_plain_news(scene, c) or (c.asserts and c.cued("negative_ending"))
    ]
    for clause in clauses:
        for phrase in phrases(clause.words):
            last = phrase.body[-1]
            if (
                not phrase.name
                or last.named
                or WORDS["belongs_with"].has(last)
                or not last.tag.startswith("NN")
            ):
                for fact in _concerned(scene, clause, described(scene, phrase)):
                    yield fact, clause, "named" if phrase.name or phrase.head.known else "described"
    previous = scene.context.recent[-1:]
    raised = [
        fact for m in previous for name in scene.context.mentioned(m) for fact in scene.known(object=name)
    ]
    for clause in (c for c in clauses if not any("granted" not in d.flags for d in scene.drafts_of(c))):
        general = clause.cued("ending") or CUES["stopping"].within(clause.words)
        relations = [
            relation for relation, profile in PROFILES.items() if profile.endings.within(clause.said)
        ]
        vague = not any(word.named for word in clause.words)
        for fact in _concerned(scene, clause, raised) if vague and (general or relations) else ():
            yield fact, clause, "raised"
        subject = (scene.subjects.get(clause) or dropped_subject(scene, clause, "works_at", None))[0]
        for relation in () if _is_about_a_part(clause) else relations:
            firms = [referent.name for referent in scene.referents] if relation in FIRM_RELATIONS else []
            facts = next(filter(None, (scene.known(name, relation) for name in (subject, *firms))), [])
            if len(facts := [fact for fact in facts if fact.holds]) == 1:
                yield facts[0], clause, "implied"
    for draft in scene.drafts:
        begins = draft.kind == "starts" or (
            draft.kind == "holds" and draft.tense == "present" and draft.clause.times
        )
        if begins and draft.relation in (
            "uses",
            "owns",
            "works_on",
            "customer_of",
            "follows_diet",
        ):
            yield from ((fact, draft.clause, "rival") for fact in scene.known(draft.subject, draft.relation))


def _is_about_a_part(clause: Clause) -> bool:
    """ "The Corolla battery died" is not the end of the Corolla."""
    subject = next(phrases(clause.words), None)
    if subject is None or subject.start or not (subject.name and subject.name.known):
        return False
    last = subject.body[-1]
    return not last.named and last.tag.startswith("NN") and not WORDS["belongs_with"].has(last)


def _concerned(scene: Scene, clause: Clause, facts: list[Known]) -> list[Known]:
    """Of several people with the same object, the one whom the clause is about."""
    about = scene.subjects.get(clause, [scene.speaker])
    own = [fact for fact in facts if any(scene.same(fact.subject, name) for name in about)]
    return own or [
        f for f in facts if not scene.is_present(f.subject) or scene.same(f.subject, scene.speaker)
    ]
