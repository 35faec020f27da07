"""Changes that no wording spells out, read from the company that a name keeps."""

from graphmem.ingest.extractors.base import Known, Name
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.frames import dropped_subject
from graphmem.ingest.extractors.english.lexicon import CUES, PROFILES
from graphmem.ingest.extractors.english.objects import KNOWN, SUGGESTED, fit
from graphmem.ingest.extractors.english.phrases import phrases
from graphmem.ingest.extractors.english.predicates import is_past
from graphmem.ingest.extractors.english.references import described
from graphmem.ingest.extractors.english.scene import Draft, Scene, Tense
from graphmem.ingest.extractors.english.wordings import Slot

_ENDINGS = [profile.endings for profile in PROFILES.values()] + [CUES["ending"]]


def read_hints(scene: Scene) -> None:
    for clause in scene.clauses:
        if clause.asserts and not _is_explained(scene, clause) and not _is_doubtful(clause):
            scene.drafts += _endings(scene, clause) or _beginnings(scene, clause)
    scene.drafts.sort(key=lambda draft: draft.clause.span[0])


def _is_explained(scene: Scene, clause: Clause) -> bool:
    return clause in scene.read or any("granted" not in draft.flags for draft in scene.drafts_of(clause))


def _is_doubtful(clause: Clause) -> bool:
    negated = any(word.low in ("not", "never") for word in clause.words) and not clause.cued("negative_ending")
    return negated or clause.cued("tentative") or "still" in clause.asides


def _tense(clause: Clause) -> Tense:
    verbs = [word for word in clause.words if word.is_verb]
    if any(word.low in ("will", "going") for word in verbs):
        return "future"
    return "past" if any(is_past(word) for word in verbs) else "present"


def _endings(scene: Scene, clause: Clause) -> list[Draft]:
    """A known fact's object beside a word of ending: "Biscuit passed away", "keto's over"."""
    if not any(endings.within(clause.said) for endings in _ENDINGS):
        return []
    facts = _named_facts(scene, clause)
    pointing = not any(word.named for word in clause.words)
    if not facts and pointing and clause.before and not clause.before.unreal:
        facts = _named_facts(scene, clause.before)
    drafts = []
    for fact in facts:
        profile = PROFILES.get(fact.relation)
        general = fact.relation not in ("lives_in", "sibling_of", "parent_of", "friend_of", "allergic_to", "likes", "dislikes", "located_in")
        if profile and (profile.endings.within(clause.said) or (general and clause.cued("ending"))):
            if not any(d.kind == "ends" and scene.same(d.object, fact.object) for d in scene.drafts):
                drafts.append(Draft(fact.subject, fact.relation, fact.object, clause, "ends", _tense(clause)))
    return drafts


def _named_facts(scene: Scene, clause: Clause) -> list[Known]:
    """Of several people with the same object, the fact is that of the one whom the clause is about."""
    facts = [fact for phrase in phrases(clause.words) for fact in described(scene, phrase)]
    about = scene.subjects.get(clause, [scene.speaker])
    own = [fact for fact in facts if any(scene.same(fact.subject, name) for name in about)]
    return own or [fact for fact in facts if fact.subject.type != "person" or not scene.is_present(fact.subject) or scene.same(fact.subject, scene.speaker)]


def _beginnings(scene: Scene, clause: Clause) -> list[Draft]:
    """A new name beside a word of beginning: "unpacking in Lisbon", "onboarding at Monzo"."""
    named = [phrase for phrase in phrases(clause.words) if phrase.name and not phrase.tie]
    if not named:
        return []
    sentence = scene.sentence(clause)
    options = []
    for relation, profile in PROFILES.items():
        if not profile.beginnings.within(sentence) or (relation == "lives_in" and CUES["trip"].within(clause.said)):
            continue
        for subject in (scene.subjects.get(clause) or dropped_subject(scene, clause, relation, None))[:1]:
            fits = (fit(scene, Slot((relation,)), phrase, subject, relation) for phrase in named)
            near = profile.beginnings.within(clause.said)
            options += [(f.evidence + near, subject, f) for f in fits if f and SUGGESTED <= f.evidence < KNOWN and _is_new(scene, f.name)]
    if not options:
        return []
    _, subject, found = max(options, key=lambda option: option[0])
    flags = {"switch"} if found.relation == "uses" else set()
    return [Draft(subject, found.relation, found.name, clause, "starts", _tense(clause), flags)]


def _is_new(scene: Scene, name: Name) -> bool:
    return not scene.is_present(name) and not any(scene.same(draft.object, name) for draft in scene.drafts)
