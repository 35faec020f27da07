"""The next item of a list or of a history: "and Go", "then Berlin until 2020"."""

from dataclasses import replace

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.frames import Frame, dropped_subject
from graphmem.ingest.extractors.english.lexicon import PROFILES, WORDS, is_ordinary
from graphmem.ingest.extractors.english.objects import LISTED, SUGGESTED, Fit, fit
from graphmem.ingest.extractors.english.phrases import Phrase, phrase_at
from graphmem.ingest.extractors.english.predicates import Predicate
from graphmem.ingest.extractors.english.scene import Draft, Scene, Tense
from graphmem.ingest.extractors.english.wordings import Match, Slot, Wording

_LIST_LINKS = ("and", ",", "/", "plus", "or", "(", ";", "-", ":")
_CHRONICLED = ("lives_in", "works_at", "studies_at", "owns", "uses")
_NO_WORDING = Wording((), None, (), frozenset())


def item(clause: Clause) -> Phrase | None:
    """The noun phrase that a clause consists of, give or take prepositional phrases."""
    words, at = clause.words, 0
    if clause.asides & {"earlier", "later"} or (clause.times and clause.link in ("then", "and", ",")):
        at = next(iter(WORDS["before_period"].ends(words, 0)), 0)
    while at < len(words) and not words[at].named and words[at].low in WORDS["before_item"]:
        at += 1
    phrase = phrase_at(words, at)
    if phrase is None or phrase.pronoun:
        return None
    rest = words[phrase.end :]
    if rest and not rest[-1].named and rest[-1].low.endswith("ed") and rest[-1].tag in ("VBN", "JJ"):
        return None  # "Redshift cluster deleted"
    finite = any(word.low in WORDS["auxiliary"] or word.tag in ("VBZ", "VBD", "VBP") for word in rest)
    return None if rest and not rest[0].named and (finite or rest[0].is_verb) else phrase


def continue_list(scene: Scene, clause: Clause) -> list[Draft]:
    phrase = item(clause)
    if phrase is None:
        return []
    dated = bool(
        clause.times or clause.link == "then" or clause.asides & {"earlier", "later", "now", "again"}
    )
    if clause.words[0].low in ("it", "i", "we") and not (phrase.name and phrase.end == len(clause.words)):
        return []
    for parent in _parents(scene, clause, dated):
        slot = Slot((parent.relation,))
        if parent.relation == "uses" and not phrase.name:  # "my notes in Evernote and my tasks in Todoist"
            phrase = phrase_at(clause.words, phrase.end + 1) or phrase
        found = fit(scene, slot, phrase, parent.subject, parent.relation)
        if found and "inverse" in parent.flags and phrase.name:
            return [
                replace(parent, subject=found.name, clause=clause, parent=parent, flags=set(parent.flags))
            ]
        if dated and parent.relation in ("works_at", "studies_at") and found:  # from a university to a firm
            other = fit(
                scene,
                slot,
                phrase,
                parent.subject,
                "works_at" if parent.relation == "studies_at" else "studies_at",
            )
            unlisted = parent.relation == "studies_at" and not phrase.sorts & {"school", "place"}
            found = other if other and (other.evidence > found.evidence + 0.5 or unlisted) else found
        if found and _is_sibling(scene, clause, phrase, parent, found, dated):
            draft = _like(scene, parent, found, clause, dated)
            return [draft, *tails(scene, draft, phrase)]
    return []


def tails(scene: Scene, draft: Draft, phrase: Phrase | None) -> list[Draft]:
    words = draft.clause.words
    match = Match(_NO_WORDING, 0, phrase.end if phrase else 0, (), 0)
    return Frame(scene, draft.clause, words, match, Predicate(words[0], (), frozenset(), ())).tails(draft)


def _parents(scene: Scene, clause: Clause, dated: bool) -> list[Draft]:
    before = clause.before
    while dated and before and not scene.drafts_of(before):
        before = before.before
    if before is None or not (dated or clause.link in _LIST_LINKS or "beside" in clause.asides):
        return []
    drafts = [draft for draft in scene.drafts_of(before) if isinstance(draft.object, Name)]
    drafts = [draft for draft in drafts if "denied" not in draft.flags]
    stated = [draft for draft in drafts if "granted" not in draft.flags]
    plural = [draft for draft in drafts if clause.link in ("and", ",") and _has_plural_head(before, draft)]
    return stated[::-1] or plural[::-1]


def _has_plural_head(clause: Clause, draft: Draft) -> bool:
    nouns = [word for word in clause.words if WORDS["tie"].has(word) or WORDS["animal"].has(word)]
    return draft.parent is not None or any(word.low.endswith("s") or word.low == "children" for word in nouns)


def _is_sibling(scene: Scene, clause: Clause, phrase: Phrase, parent: Draft, found: Fit, dated: bool) -> bool:
    """Whether the phrase is one more value, and not a remark: "I live in Portland, Oregon"."""
    if (phrase.owner and parent.relation not in ("owns", "member_of")) or (
        phrase.tie and "tie" not in parent.flags
    ):
        return False
    if (
        phrase.determiner in ("a", "an")
        and clause.link != "and"
        and not phrase.name
        and parent.relation != "owns"
    ):
        return False  # "Beacon, an internal tool"
    like = found.evidence >= LISTED or (phrase.name is not None and not phrase.determiner)
    like |= parent.relation == "uses" and len(clause.words) == 1 and not is_ordinary(phrase.head.low)
    if dated or clause.words[0].low == "not":
        return like and (
            (found.evidence >= LISTED and (parent.relation != "has_role" or "job" in phrase.sorts))
            or (not phrase.sorts and parent.relation != "has_role")
        )
    if scene.ontology.relation(parent.relation).one:
        return (
            like
            and clause.link in ("and", "plus")
            and parent.relation in ("works_at", "has_role", "reports_to")
        )
    if parent.relation in ("likes", "dislikes", "allergic_to", "learning"):
        ended = clause.before is not None and clause.before.words[-1].low in _text(parent).lower()
        if not ended or (phrase.body[0].low.endswith("ing") and phrase.end < len(clause.words)):
            return False
        goes_on = (
            clause.after is not None and clause.after.link in ("and", ",") and item(clause.after) is not None
        )
        bare = phrase.start == 0 or clause.words[0].low in ("to", "of", "into")
        if (
            parent.relation in ("likes", "dislikes")
            and phrase.name
            and not phrase.sorts & {"tool", "skill", "food"}
        ):
            return clause.link == "and" and bare
        return bare and (found.evidence >= LISTED or clause.link in ("and", "or") or goes_on)
    if parent.relation == "owns" and phrase.determiner in ("a", "an") and clause.link == "and":
        return True
    return (
        like and not scene.is_present(found.name) and (phrase.determiner != "the" or phrase.name is not None)
    )


def _like(scene: Scene, parent: Draft, found: Fit, clause: Clause, dated: bool) -> Draft:
    flags = parent.flags & {"granted", "tie", "negated", "perfect", "used_to", "ongoing", "beside"}
    name = found.name
    if (not isinstance(parent.object, str) and parent.object and parent.relation != "owns") or (
        not isinstance(parent.object, str) and parent.object and parent.object.type == "animal"
    ):
        name = replace(name, type=parent.object.type, qualifier=parent.object.qualifier)
    draft = Draft(parent.subject, found.relation, name, clause, parent.kind, parent.tense, flags, parent)
    draft.span = (parent.span or parent.clause.span)[0], clause.span[1]
    if clause.words[0].low == "not":
        draft.flags.add("negated")
    elif "until_then" in clause.asides:
        draft.kind, draft.tense, draft.parent = "holds", "present", None
    elif dated and (parent.tense == "past" or not _is_plain_list(clause)):
        draft.flags = {"sequel"}
        draft.kind, draft.tense = ("holds", "past") if parent.tense != "future" else ("starts", "future")
        if (
            parent.tense == "present"
            and clause.link == "then"
            and any(w.low == "until" for w in parent.clause.said)
        ):
            draft.kind, draft.tense = "starts", "future"
        if clause.asides & {"now", "still"} or any(word.low == "since" for word in clause.said):
            draft.tense = "present"
    elif scene.ontology.relation(parent.relation).one:
        draft.flags.add("beside")
    return draft


def _is_plain_list(clause: Clause) -> bool:
    return (
        clause.link == "and"
        and not clause.asides & {"earlier", "later", "now"}
        and not any(
            word.low in ("from", "until", "between") or word.low[:2] in ("19", "20") for word in clause.said
        )
    )


def dated_name(scene: Scene, clause: Clause) -> list[Draft]:
    """ "Bogotá until 2016", in a message about where someone has lived."""
    phrase = item(clause)
    timed = clause.times or (clause.after and clause.after.link == "until")
    if phrase is None or phrase.name is None or not timed:
        return []
    dated = sum(bool(other.times) for other in scene.clauses)
    subject = next(iter(dropped_subject(scene, clause, "lives_in", None)), scene.speaker)
    options = []
    for relation in ("lives_in", "works_at", "studies_at", "owns"):
        found = fit(scene, Slot((relation,)), phrase, subject, relation)
        told = scene.says(PROFILES[relation].histories)
        if found and (told or (found.evidence >= SUGGESTED and dated > 2 and not scene.cued("trip"))):
            options.append((found.evidence + told, found))
    if not options:
        return _next_home(scene, clause, phrase, subject)
    found = max(options, key=lambda option: option[0])[1]
    since = "now" in clause.asides or any(word.low == "since" for word in clause.said)
    tense: Tense = "present" if since else "past"
    draft = Draft(subject, found.relation, found.name, clause, tense=tense, flags={"sequel"})
    return [draft, *tails(scene, draft, phrase)]


def complete_history(scene: Scene) -> None:
    """ "Jodhpur 2008 to 2012, then Pune": a dated name is of the same kind as the ones told after it."""
    for clause in reversed(scene.clauses):
        phrase = item(clause) if clause.asserts and clause.times and not scene.drafts_of(clause) else None
        later = [
            d for d in scene.drafts if d.clause.sentence == clause.sentence and d.clause.span > clause.span
        ]
        model = next((d for d in later if d.relation in _CHRONICLED and d.clause.times), None)
        ranged = any(word.low[:4].isdigit() and len(word.low) >= 4 for word in clause.said)
        if not (phrase and phrase.name and model and ranged) or phrase.end < len(clause.words):
            continue
        if found := fit(scene, Slot((model.relation,)), phrase, model.subject, model.relation):
            draft = Draft(model.subject, model.relation, found.name, clause, tense="past", flags={"sequel"})
            scene.drafts.insert(scene.drafts.index(later[0]), draft)


def _next_home(scene: Scene, clause: Clause, phrase: Phrase, subject: Name) -> list[Draft]:
    """ "Stavanger from the 12th, flat sorted"."""
    onward = len(clause.words) == 1 and [word.low for word in clause.said[1:2]] == ["from"]
    if not (onward and "place" in phrase.sorts and scene.says(PROFILES["lives_in"].topic)):
        return []
    found = fit(scene, Slot(("lives_in",)), phrase, subject, "lives_in")
    return [Draft(subject, "lives_in", found.name, clause)] if found else []


def _text(draft: Draft) -> str:
    return draft.object.text if isinstance(draft.object, Name) else draft.object or ""
