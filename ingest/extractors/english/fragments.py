"""Clauses that lack a verb or an object, and are completed from their neighbours."""

from collections.abc import Sequence
from dataclasses import replace

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.frames import read_clause
from graphmem.ingest.extractors.english.lexicon import ANY_NOUN, WORDS
from graphmem.ingest.extractors.english.lists import item
from graphmem.ingest.extractors.english.objects import fit
from graphmem.ingest.extractors.english.phrases import Phrase, phrase_at, phrases
from graphmem.ingest.extractors.english.references import FIRM_RELATIONS, group, holders
from graphmem.ingest.extractors.english.scene import Draft, Scene, sex_of
from graphmem.ingest.extractors.english.wordings import Slot, Wordings
from graphmem.ingest.extractors.english.words import Word

_SETTLING = {"still", "now", "again", "just", "no_longer", "anymore", "until_then"}


def with_copula(scene: Scene, clause: Clause, wordings: Wordings) -> list[Draft]:
    """Read a clause that lacks its "am": "still at Acme", "allergic to nuts", "vegan since May"."""
    words: Sequence[Word] = clause.words
    if (
        not words
        or words[0].low in WORDS["subject"]
        or not any(map(_may_be_telling, words))
        or any(word.low in WORDS["auxiliary"] or word.tag == "VBZ" for word in words)
        or any(word.tag == "VBD" and word.low not in WORDS["participle"] for word in words)
    ):
        return []
    settled = bool(clause.times or clause.asides & _SETTLING)
    first = phrase_at(words, 0)
    places = [int(words[0].low == "not" and len(words) > 1)] + (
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
        stranger |= (
            at == 0 and words[0].low == "into" and clause.said[0].low != "into"
        )  # "straight into Acme"
        drafts = [] if stranger else drafts  # "recruiter from Acme in my inbox"
        continues = clause.before is not None and bool(scene.drafts_of(clause.before))
        continues |= _describes_subject(scene, clause)
        if drafts and (settled or continues or not leans or len(drafts) > 1 or words[-1].low == "here"):
            return drafts
    return []


def _may_be_telling(word: Word) -> bool:
    """Most verbless clauses, such as "so much fun", have no such word and need not be tried."""
    listed = not ANY_NOUN.firsts.isdisjoint(word.forms) or word.low in WORDS["predicative"]
    return (
        word.named
        or listed
        or word.known is not None
        or word.low.endswith(("ing", "ed", "ist", "ian", "er", "ere"))
        or word.tag == "IN"
    )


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
    kept = _before_placeholder(before) if words[0].named else None
    if not kept and (words[0].low not in WORDS["preposition"] or not any(word.named for word in words[1:3])):
        return []
    if any("granted" not in draft.flags for draft in scene.drafts_of(before)) or before in scene.read:
        return []
    whole = replace(
        before, words=(kept or before.words) + words, said=before.said + clause.said, after=clause.after
    )
    whole.times, whole.asides = before.times + clause.times, before.asides | clause.asides
    drafts = read_clause(scene, whole, whole.words, wordings)
    if drafts:
        clause.times, clause.asides = whole.times, whole.asides
        scene.read.add(before)
    return [replace(draft, clause=clause, span=whole.span) for draft in drafts]


def _before_placeholder(clause: Clause) -> list[Word] | None:
    """ "I'm working on two things, Saltmarsh and Quill": the words before "two things"."""
    last = list(phrases(clause.words))[-1:]
    if not last or last[0].end < len(clause.words) or last[0].name:
        return None
    counted = last[0].body[0].low in WORDS["number"] or last[0].determiner in ("a", "an", "another")
    return clause.words[: last[0].start] if counted and WORDS["placeholder"].has(last[0].head) else None


def resumed(scene: Scene, clause: Clause, wordings: Wordings) -> list[Draft]:
    """ "The Transit? Bought it in 2015": the object was put first."""
    before, words = clause.before, clause.words
    topic = item(before) if before and not before.has_verb else None
    if not (before and topic and topic.name and words) or words[-1].low not in ("it", "her", "him", "them"):
        return []
    if topic.end < len(before.words) or scene.drafts_of(before) or scene.is_present(Name(topic.name.text)):
        return []
    drafts = read_clause(scene, clause, [*words[:-1], *before.words[topic.start :]], wordings)
    return [replace(draft, span=(before.span[0], clause.span[1])) for draft in drafts]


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
        if relation in FIRM_RELATIONS and owners == [scene.speaker]:
            owners = [group(scene, relation, clause.span[0])]
        firm = bool(owners) and owners[0].type != "person" and sex_of(owners[0]) is None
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
        "workplace": ("works_at", False),
        "employer": ("works_at", False),
    }
    listed = (relation for noun, relation in nouns.items() if phrase.has(noun))
    return next(listed, None) or next((others[form] for form in phrase.head.forms if form in others), None)
