"""Clauses without a verb: the next item of a list, or "then Berlin until 2020"."""

from collections.abc import Sequence
from dataclasses import replace

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.frames import Frame, dropped_subject, read_clause
from graphmem.ingest.extractors.english.lexicon import PROFILES, WORDS, is_ordinary
from graphmem.ingest.extractors.english.objects import LISTED, SUGGESTED, Fit, fit
from graphmem.ingest.extractors.english.phrases import Phrase, phrase_at, phrases
from graphmem.ingest.extractors.english.predicates import Predicate
from graphmem.ingest.extractors.english.references import group, holders
from graphmem.ingest.extractors.english.scene import Draft, Scene, Tense
from graphmem.ingest.extractors.english.wordings import Match, Slot, Wording, Wordings
from graphmem.ingest.extractors.english.words import Word

_LIST_LINKS = ("and", ",", "/", "plus", "or", "(", ";", "-", ":")
_SETTLING = {"still", "now", "again", "just", "no_longer", "anymore", "until_then"}
_NO_WORDING = Wording((), None, (), frozenset())


def item(clause: Clause) -> Phrase | None:
    """The noun phrase that a clause consists of, give or take prepositional phrases."""
    words, at = clause.words, 0
    if clause.asides & {"earlier", "later"}:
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
            found = other if other and other.evidence > found.evidence + 0.5 else found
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


def with_copula(scene: Scene, clause: Clause, wordings: Wordings) -> list[Draft]:
    """Read a clause that lacks its "am": "still at Acme", "allergic to nuts", "vegan since May"."""
    words: Sequence[Word] = clause.words
    if (
        not words
        or any(word.low in WORDS["auxiliary"] or word.tag == "VBZ" for word in words)
        or any(word.tag == "VBD" and word.low not in WORDS["participle"] for word in words)
    ):
        return []
    settled = bool(clause.times or clause.asides & _SETTLING)
    first = phrase_at(words, 0)
    places = [0] + (
        [first.end]
        if first
        and first.end < len(words)
        and (first.name or first.tie or first.has("layer") or first.has("boss"))
        else []
    )
    for at in places:
        be = words[at].saying("am", "VBP")
        drafts = read_clause(scene, clause, [*words[:at], be, *words[at:]], wordings)
        leans = words[at].is_function or (first is not None and words[at].low not in WORDS["predicative"])
        drafts = [] if leans and at == 0 and len(words) > 8 else drafts
        stranger = at == 0 and first is not None and [w.low for w in words[first.end :][:1]] == ["from"]
        drafts = [] if stranger else drafts  # "recruiter from Acme in my inbox"
        continues = clause.before is not None and bool(scene.drafts_of(clause.before))
        continues |= _describes_subject(scene, clause)
        if drafts and (settled or continues or not leans or len(drafts) > 1 or words[-1].low == "here"):
            return drafts
    return []


def _describes_subject(scene: Scene, clause: Clause) -> bool:
    """ "Nico's the older one, an electrician": nobody else is there to be described."""
    before = clause.before
    if before is None or before not in scene.subjects:
        return False
    others = [phrase for phrase in phrases(before.words) if phrase.start and (phrase.name or phrase.tie)]
    being = clause.link == "," and any(word.low == "is" for word in before.words)
    return not before.has_verb or (being and not others)


def read_on(scene: Scene, clause: Clause, wordings: Wordings) -> list[Draft]:
    """ "We signed a partnership yesterday, with Canova": the comma cut one clause in two."""
    before, words = clause.before, clause.words
    if not (before and before.asserts and before.words and words):
        return []
    if clause.link not in (",", "-") and not (clause.link == "." and len(before.words) < 3):
        return []
    if words[0].low not in WORDS["preposition"] or not any(word.named for word in words[1:3]):
        return []
    if any("granted" not in draft.flags for draft in scene.drafts_of(before)) or before in scene.read:
        return []
    whole = replace(before, words=before.words + words, said=before.said + clause.said, after=clause.after)
    whole.times, whole.asides = before.times + clause.times, before.asides | clause.asides
    drafts = read_clause(scene, whole, whole.words, wordings)
    if drafts:
        clause.times, clause.asides = whole.times, whole.asides
        scene.read.add(before)
    return [replace(draft, clause=clause, span=whole.span) for draft in drafts]


def relative_clause(scene: Scene, clause: Clause, wordings: Wordings) -> list[Draft]:
    """ "Priya, who I report to" and "Acme, where I work" name their object first."""
    words, before = clause.words, clause.before
    stranded = before is not None and [word.low for word in before.words] in (["who"], ["which"], ["whom"])
    before = before.before if before and stranded else before
    if not (
        words and before and before.words and before.words[-1].named and before.sentence == clause.sentence
    ):
        return []
    links = (
        [[]]
        if stranded
        else [[words[-1].saying(low, "IN")] for low in ("at", "in") if clause.link == "where"]
    )
    readings = (read_clause(scene, clause, [*words, *link, before.words[-1]], wordings) for link in links)
    drafts = next(filter(None, readings), [])
    return [
        replace(draft, span=(before.span[0], clause.span[1])) for draft in drafts if "weak" not in draft.flags
    ]


def stack_item(scene: Scene, clause: Clause) -> list[Draft]:
    """ "Moonrake's stack, for reference: Redshift, dbt"."""
    phrase = item(clause)
    if not (phrase and phrase.name and "tool" in phrase.sorts) or clause.link not in (":", "-"):
        return []
    earlier = [c for c in scene.clauses[: scene.clauses.index(clause)] if c.sentence == clause.sentence]
    labels = [p for c in earlier if c.asserts and not c.has_verb for p in phrases(c.words) if p.has("stack")]
    if not labels or WORDS["former"].within(labels[-1].body):
        return []
    owner = labels[-1].owner
    users = holders(scene, owner, "uses") if owner else [group(scene, "uses", clause.span[0])]
    fits = ((user, fit(scene, Slot(("uses",)), phrase, user, "uses")) for user in users)
    return [Draft(user, "uses", found.name, clause) for user, found in fits if found]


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


def _next_home(scene: Scene, clause: Clause, phrase: Phrase, subject: Name) -> list[Draft]:
    """ "Stavanger from the 12th, flat sorted"."""
    onward = len(clause.words) == 1 and [word.low for word in clause.said[1:2]] == ["from"]
    if not (onward and "place" in phrase.sorts and scene.says(PROFILES["lives_in"].topic)):
        return []
    found = fit(scene, Slot(("lives_in",)), phrase, subject, "lives_in")
    return [Draft(subject, "lives_in", found.name, clause)] if found else []


def _text(draft: Draft) -> str:
    return draft.object.text if isinstance(draft.object, Name) else draft.object or ""


def afterthought(scene: Scene, clause: Clause) -> list[Draft]:
    """ "I have a new boyfriend as of this week, Theo": the name comes late."""
    phrase, before = item(clause), clause.before
    if not (phrase and phrase.name and before and before.asserts and before.words):
        return []
    heading = before.words[0].low == "new" and len(before.words) == 2
    if clause.link not in (",", ":", "-") and not (heading and len(clause.words) == len(phrase.body)):
        return []
    having = heading or any(
        word.forms & {"have", "get", "make", "sign", "land", "add"} for word in before.words
    )
    vague = [
        p for p in phrases(before.words) if not (p.name or p.pronoun or p.owner or p.determiner == "the")
    ]
    subject = next(phrases(before.words), None)
    for relation, inverse in filter(None, map(_relation_named, vague if having else ())):
        owners = (
            holders(scene, subject, relation)
            if subject and subject.start == 0 and not heading
            else [scene.speaker]
        )
        firm = bool(owners) and owners[0].type not in ("person", None)
        relation = "business_partner_of" if relation == "partner_of" and firm else relation
        if owners and (found := fit(scene, Slot((relation,)), phrase, owners[0], relation)):
            sides = (found.name, owners[0]) if inverse else (owners[0], found.name)
            draft = Draft(sides[0], relation, sides[1], clause, flags={"inverse"} if inverse else set())
            draft.span = before.span[0], clause.span[1]
            return [draft]
    return []


def bare_role(scene: Scene, clause: Clause) -> list[Draft]:
    """ "Day one at Aviva, claims handler": a title beside a job is the role there."""
    phrase = item(clause)
    jobs = [d for d in scene.drafts_of(clause.before) if d.relation == "works_at" and d.kind != "ends"]
    if not (phrase and jobs and "job" in phrase.sorts) or phrase.start or phrase.end < len(clause.words):
        return []
    job = jobs[-1]
    found = fit(scene, Slot(("has_role",)), phrase, job.subject, "has_role")
    if found is None or phrase.tie or phrase.determiner == "the" or "granted" in job.flags:
        return []
    return [
        replace(job, relation="has_role", object=found.name, clause=clause, parent=job, flags=set(job.flags))
    ]


def _relation_named(phrase: Phrase) -> tuple[str, bool] | None:
    """The relation that a noun stands for, and whether it runs towards the noun's owner."""
    if phrase.tie and phrase.tie.relation:
        return phrase.tie.relation, phrase.tie.inverse
    nouns = {
        "rival": ("competitor_of", False),
        "vendor": ("customer_of", False),
        "client": ("customer_of", True),
    }
    others = {
        "partner": ("business_partner_of", False),
        "job": ("works_at", False),
        "gig": ("works_at", False),
    }
    listed = (relation for noun, relation in nouns.items() if phrase.has(noun))
    return next(listed, None) or next((others[form] for form in phrase.head.forms if form in others), None)
