"""Who or what a phrase refers to: names, pronouns, "my sister", "the choir"."""

import re
from collections import Counter

from graphmem.ingest.extractors.base import PROJECT, Known, Name
from graphmem.ingest.extractors.english.lexicon import ANY_NOUN, NAMES, NOUNS, PROFILES, WORDS, is_ordinary
from graphmem.ingest.extractors.english.phrases import Phrase, could_be_name
from graphmem.ingest.extractors.english.scene import OUR_COMPANY, Scene, sex_of
from graphmem.ingest.extractors.english.words import Word

TYPES = {
    "person": "person",
    "animal": "animal",
    "project": "project",
    "organization": "organization",
    "place": "place",
    "tool": "tool",
    "first_name": "person",
    "company": "organization",
    "school": "organization",
    "club": "organization",
}
FIRM_RELATIONS = ("customer_of", "competitor_of", "business_partner_of", "located_in")
_SEXES = {"he": "male", "him": "male", "his": "male", "she": "female", "her": "female", "hers": "female"}
_FEMININE = ("a", "lle", "ine", "ette", "lyn", "een", "ene", "ise", "eth", "ia")
_GIVEN_NAMES = {"man", "woman", "first_name"}
_BODIES = ("organization", "project")


def name_of(scene: Scene, phrase: Phrase, type: str | None = None) -> Name:
    """The entity that a phrase with a name in it, or one used as a name, stands for."""
    word = phrase.name or phrase.head
    text = word.text if phrase.name else phrase.text
    for referent in scene.referents:
        if referent.name.text == text and referent.name.qualifier:
            return referent.name
    if word.known is None and phrase.name and not phrase.tie and (whole := _longer_name(scene, word)):
        return whole
    tie = phrase.tie if phrase.name else None
    known = word.known.type if word.known and word.known.type != "thing" else None
    guessed = next((kind for sort, kind in TYPES.items() if sort in phrase.sorts), None)
    return Name(text, known or type or guessed, tie.qualifier if tie else None)


def _longer_name(scene: Scene, word: Word) -> Name | None:
    """Marlowe, where Marlowe Hotels is known. Whole first names are left to entity resolution."""
    names = [*(referent.name for referent in scene.referents), *scene.remembered()]
    found = {name.text: name for name in names if _shortens(scene, word, name)}
    return next(iter(found.values())) if len(found) == 1 and "place" not in word.sorts else None


def _shortens(scene: Scene, word: Word, name: Name) -> bool:
    whole = name.text.lower()
    if name.type == "person":  # Jas and Jasmine, but not Paul and Paula
        first = whole.split()[0]
        clipped = len(word.low) > 2 and len(first) > len(word.low) + 2 and first.startswith(word.low)
        return clipped and "'s " not in whole and word.text.istitle() and not word.sorts - _GIVEN_NAMES
    if name.type == "tool":  # Mongo and MongoDB, but not Java and JavaScript
        alike = scene.ontology.category(whole) == scene.ontology.category(word.low) != "language"
        return (
            alike
            and len(word.low) > 4
            and whole != word.low
            and (whole.startswith(word.low) or whole.endswith(f" {word.low}"))
        )
    return name.type != "place" and (
        whole.startswith(f"{word.low} ")
        or whole == f"project {word.low}"
        or (name.type == "organization" and whole.endswith(f" {word.low}") and is_ordinary(word.low))
    )


def holders(scene: Scene, phrase: Phrase, relation: str) -> list[Name]:
    """Whom a subject stands for. `relation` decides whether "we" is a household, a firm or a project."""
    if phrase.pronoun:
        return pronoun_holders(scene, phrase.body[0], relation)
    if (
        relation == "uses"
        and phrase.owner
        and phrase.owner.pronoun
        and phrase.text.islower()
        and not phrase.tie
    ):
        lasting = phrase.owner.pronoun == "my" and not (
            phrase.has("project") or phrase.has("firm") or phrase.sorts
        )
        if lasting:  # "my mockups are in Sketch"
            return [scene.speaker]
    if phrase.name and phrase.head.low == "one":  # "the York one"
        return [fact.subject for fact in scene.known(object=name_of(scene, phrase)) if fact.holds][:1]
    if phrase.name and (phrase.name is phrase.body[-1] or phrase.has("project") or phrase.has("firm")):
        return [name_of(scene, phrase, "project" if phrase.head.low in NOUNS["project"] else None)]
    if phrase.tie and phrase.owner:
        return relative(scene, phrase)
    if phrase.owner and "animal" in phrase.sorts:
        return [fact.object for fact in described(scene, phrase) if isinstance(fact.object, Name)][:1]
    bare_layer = relation == "uses" and WORDS["layer"].has(phrase.head) and not phrase.determiner
    if phrase.owner or phrase.determiner in ("the", "this") or bare_layer:
        return _institution(scene, phrase, relation)
    if could_be_name(phrase) and len(phrase.body) == 1 and _is_used_as_name(phrase.head, relation):
        return [name_of(scene, phrase)]
    return relative(scene, phrase) if phrase.tie and len(phrase.body) == 1 and not phrase.determiner else []


def _is_used_as_name(word: Word, relation: str) -> bool:
    """At the start of a sentence, a capital does not tell "Starling uses" from "Nature has"."""
    if word.known:
        return word.known.type not in (None, "thing")
    listed = ANY_NOUN.has(word) or WORDS["layer"].has(word)
    return (
        not listed
        and word.tag != "NNS"
        and relation in (*FIRM_RELATIONS, "uses", "works_at", "lives_in", "allergic_to")
    )


def _institution(scene: Scene, phrase: Phrase, relation: str) -> list[Name]:
    head, owner = phrase.head, phrase.owner
    if owner and owner.name:
        return [name_of(scene, owner)] if relation in ("uses", *FIRM_RELATIONS) else []
    if (
        WORDS["firm"].has(head)
        and not owner
        and _is_corporate(relation)
        and (firms := firms_in_view(scene, head.start))
    ):
        return firms[:1]
    if head.low in ("company", "firm", "employer", "business") and owner and owner.pronoun in ("my", "our"):
        return [scene.employer()]
    if relation == "uses" and not (phrase.tie or NOUNS["project"].has(head)) and _last_user(scene):
        return _last_user(scene)
    if relation == "uses" and (NOUNS["project"].has(head) or WORDS["layer"].has(head)):
        return [group(scene, relation, head.start)]
    return [group(scene, relation, head.start)] if WORDS["firm"].has(head) and _is_corporate(relation) else []


def _is_corporate(relation: str) -> bool:
    return relation == "uses" or relation in FIRM_RELATIONS


def relative(scene: Scene, phrase: Phrase) -> list[Name]:
    """ "My sister": the one who is known, else someone without a name yet."""
    tie, noun = phrase.tie, phrase.head
    owners = holders(scene, phrase.owner, "") if phrase.owner else [scene.speaker]
    if tie is None or not owners:
        return []
    sex = next((sex for sex in ("female", "male") if NOUNS[sex].has(noun)), None)
    if tie.relation and not WORDS["former"].within(phrase.body):
        above = [fact.subject for fact in scene.known(None, tie.relation, owners[0])] if tie.inverse else []
        known = above if tie.inverse else scene.current(owners[0], tie.relation)
        known = [name for name in known if sex_of(name) in (sex, None) or not sex]
        if len(known) == 1 and tie.relation != "friend_of":
            return known
    if noun.low not in WORDS["tie"]:  # a plural
        return []
    return [Name(f"{owners[0].text}'s {noun.low}", "person")]


def pronoun_holders(scene: Scene, word: Word, relation: str) -> list[Name]:
    if word.low in ("i", "me", "my", "mine"):
        return [scene.speaker]
    if word.low in ("we", "us", "our", "ours"):
        return [group(scene, relation, word.start) if _is_corporate(relation) else scene.speaker]
    if word.low in ("you", "your"):
        return addressee(scene)
    if word.low in _SEXES:
        return _person(scene, _SEXES[word.low], word.start)
    if word.low in ("they", "them", "their"):
        return _they(scene, word.start, relation)
    if word.low in ("it", "its", "this") and _is_corporate(relation):
        if relation != "uses":
            return firms_in_view(scene, word.start)[:1]
        earlier = [fact.subject for fact in scene.known(relation="uses")[:1]]
        return _last_user(scene) or firms_in_view(scene, word.start)[:1] or earlier or [scene.project()]
    return []


def _last_user(scene: Scene) -> list[Name]:
    """Whose tools the message has been listing."""
    return [draft.subject for draft in scene.drafts if draft.relation == "uses"][-1:]


def addressee(scene: Scene) -> list[Name]:
    others = [m for m in scene.context.recent if m.speaker != scene.message.speaker]
    return [Name(others[-1].speaker, "person")] if others and others[-1].role == "user" else []


def _person(scene: Scene, sex: str, before: int) -> list[Name]:
    near = [r for r in scene.salient(before) if r.name.type in ("person", "animal", None)]
    near = [r for r in near if not scene.is_present(r.name)]
    nameless = (word for word in scene.words if word.start < before <= len(scene.text) and not word.named)
    if all(r.offset < 0 for r in near) and any(
        WORDS["animal"].has(w) or WORDS["somebody"].has(w) for w in nameless
    ):
        return []  # "I got a puppy and she loves carrots" is not about whoever was named before
    near = [r for r in near if r.sex or not (r.name.text.isupper() and len(r.name.text) > 3)]
    near = [r for r in near if r.name.type or r.sex] or [r for r in near[:1] if r.offset >= 0]
    other = [referent.name for referent in near if referent.sex not in (sex, None)]
    fitting = [referent.name for referent in near if referent.name not in other]
    certain = [referent.name for referent in near[:3] if referent.sex == sex]
    likely = [name for name in fitting[:2] if name.text.split()[0].endswith(_FEMININE) == (sex == "female")]
    fitting = certain or (likely if len(likely) == 1 else fitting)
    if not fitting and not any(referent.sex for referent in near):
        people = (name for name in scene.remembered() if name.type == "person" and not scene.is_present(name))
        fitting = [name for name in people if sex_of(name) in (sex, None)] if _opens_session(scene) else []
    subjects = [name for names in reversed(scene.subjects.values()) for name in names]
    subjects += [fact.subject for fact in scene.known()[:3]] if not scene.referents else []
    topics = [name for name in subjects if any(scene.same(name, other) for other in fitting[:2])]
    return (topics or fitting)[:1]


def subject_of_question(scene: Scene) -> list[Name]:
    """The "she" of the question before, which an answer without a subject goes on about."""
    last = scene.context.recent[-1] if scene.context.recent else None
    if last is None or last.speaker == scene.message.speaker or not last.text.rstrip().endswith("?"):
        return []
    words = re.findall(r"[a-z]+", re.split(r"[.!]", last.text[-200:].lower())[-1])
    sexes = {_SEXES[word] for word in words if word in _SEXES}
    asked = len(sexes) == 1 and ("you" not in words or "about" in words)
    return _person(scene, sexes.pop(), 0) if asked else []


def _opens_session(scene: Scene) -> bool:
    return len(scene.context.recent) < 4


def _they(scene: Scene, before: int, relation: str) -> list[Name]:
    if _is_corporate(relation):
        return firms_in_view(scene, before)[:1]
    people = {r.name.text: r.name for r in scene.salient(before) if r.name.type == "person"}
    return [name for name in people.values() if not scene.is_present(name)][:2][::-1]


def firms_in_view(scene: Scene, before: int) -> list[Name]:
    """The firms and projects under discussion; subjects come first."""
    subjects = [name for names in reversed(scene.subjects.values()) for name in names]
    near = [referent.name for referent in scene.salient(before)]
    near.sort(key=lambda name: bool(scene.known(object=name)) and not scene.known(name))  # suppliers last
    said = [fact.subject for fact in scene.known()[:8]]
    said = [name for name in said if any(scene.same(name, other) for other in near)]
    names = [*subjects, *(said if not scene.referents else []), *near]
    unsorted = [name for name in near if name.type is None]
    return [name for name in names if name.type in _BODIES] or unsorted


def group(scene: Scene, relation: str, before: int) -> Name:
    """Who "we" is, where it is not a household."""
    if relation != "uses":
        own = scene.employer()
        if own is OUR_COMPANY and scene.context.entity(OUR_COMPANY.text) is None:
            return _firm_under_discussion(scene, relation) or own
        return own
    users = [draft.subject for draft in reversed(scene.drafts) if draft.relation == "uses"]
    named = [r.name for r in scene.referents if r.name.type == "project" and r.offset < before]
    earlier = [fact.subject for fact in scene.known(relation="uses")]
    project = scene.project()
    candidates = [*users, *named[::-1], *([] if project is PROJECT else [project]), *earlier]
    candidates = [
        name for name in candidates if name.type != "person" and not scene.same(name, scene.speaker)
    ]
    return next(iter(candidates or scene.current(scene.speaker, "works_at")), PROJECT)


def _firm_under_discussion(scene: Scene, relation: str) -> Name | None:
    """With no employer known, "we" is the firm whose affairs have been told, not the one named now."""
    told = [
        d.subject
        for d in scene.drafts
        if d.relation in FIRM_RELATIONS[1:] and d.subject.type == "organization"
    ]
    if told:
        return told[0]
    kinds = ("located_in", "uses") if relation == "located_in" else ("competitor_of", "business_partner_of")
    named = [referent.name for referent in scene.referents]
    for fact in scene.known():
        sides = (
            (fact.subject, fact.object)
            if fact.relation != "uses" and relation != "located_in"
            else (fact.subject,)
        )
        if fact.relation in kinds and (
            relation == "located_in" or any(scene.same(s, n) for s in sides for n in named)
        ):
            others = [
                s for s in sides if isinstance(s, Name) and s.type != "person" and s.text != PROJECT.text
            ]
            others.sort(key=lambda side: any(scene.same(side, name) for name in named[:1]))
            if others:
                return others[0]
    dealings = (f for f in scene.known() if f.relation in (*kinds, relation))
    firms = Counter(side for f in dealings for side in (f.subject, f.object) if isinstance(side, Name))
    return next((firm for firm, count in firms.most_common(1) if count > 1), None)


def described(scene: Scene, phrase: Phrase) -> list[Known]:
    """The current facts whose object the phrase names, or describes as "the choir" does."""
    if phrase.pronoun:
        return []
    word = phrase.name or phrase.head
    name = name_of(scene, phrase) if phrase.name else scene.context.entity(phrase.text) or word.known
    if name and (facts := [fact for fact in scene.known(object=name) if fact.holds]):
        return facts
    current = [fact for fact in scene.known() if fact.holds and isinstance(fact.object, Name)]
    if phrase.name:
        return [fact for fact in current if _shares_word(phrase, fact) and fact.relation == "owns"]
    found = [fact for fact in current if _shares_word(phrase, fact)]
    if not found and (phrase.determiner == "the" or phrase.owner):
        found = [fact for fact in current if _is_of_kind(scene, phrase, fact)]
    return found if len({_text(fact) for fact in found}) == 1 else []


def _text(fact: Known) -> str:
    return fact.object.text if isinstance(fact.object, Name) else fact.object


def _shares_word(phrase: Phrase, fact: Known) -> bool:
    parts = set(_text(fact).lower().split())
    meant = phrase.body if phrase.determiner == "the" or phrase.owner or phrase.name else phrase.body[-1:]
    words = [word for word in meant if not WORDS["vague"].has(word) and word.low not in WORDS["padding"]]
    return any(form in parts or f"{form}s" in parts for w in words for form in (*w.forms, *w.low.split()))


def _is_of_kind(scene: Scene, phrase: Phrase, fact: Known) -> bool:
    profile, sorts = PROFILES.get(fact.relation), phrase.sorts
    if profile is None or not isinstance(fact.object, Name):
        return False
    if fact.relation == "owns":
        pet = fact.object.type == "animal"
        gadget = fact.object.text.lower().split()[0] in NAMES["gadget"]
        return "animal" in sorts if pet else ("gadget" if gadget else "vehicle") in sorts
    if fact.relation == "uses":
        category = (scene.ontology.category(fact.object.text) or "").replace("_", " ")
        return bool(category) and any(category.endswith(form) for word in phrase.body for form in word.forms)
    return profile.stand_ins.has(phrase.head) or (fact.relation == "member_of" and "club" in sorts)
