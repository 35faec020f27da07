"""Decide whether a phrase can be the object of a relation, and of which, if a wording allows several."""

from typing import NamedTuple

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.antecedents import antecedent
from graphmem.ingest.extractors.english.lexicon import (
    OPEN_PROFILE,
    PROFILES,
    WORDS,
    Profile,
    Terms,
    is_ordinary,
    stems,
)
from graphmem.ingest.extractors.english.phrases import Phrase, could_be_name, phrases
from graphmem.ingest.extractors.english.references import described, name_of, relative
from graphmem.ingest.extractors.english.scene import Scene
from graphmem.ingest.extractors.english.wordings import Slot

KNOWN, LISTED, SUGGESTED = 4.0, 2.0, 1.0
_DESCRIPTIONS = ("has_role", "follows_diet", "likes", "dislikes", "allergic_to", "learning")
"""Relations whose objects are whole descriptions, such as "Thai food", and not just the name in them."""
_BODIES = ("works_at", "studies_at", "member_of")
_SAME_DIET = {"veggie": "vegetarian", "veganism": "vegan", "vegetarianism": "vegetarian", "ketogenic": "keto"}


class Fit(NamedTuple):
    relation: str
    name: Name
    evidence: float


def fit(scene: Scene, slot: Slot, phrase: Phrase, subject: Name, relation: str) -> Fit | None:
    profile = PROFILES.get(relation, OPEN_PROFILE)
    if not _suits_subject(scene, subject, relation):
        return None
    name = _referred(scene, slot, phrase, subject, relation)
    evidence = 0.0
    if name is None:
        name, evidence = _introduced(scene, phrase, relation, profile), _evidence(phrase, profile)
        if slot.change == "ends" and phrase.name and not _names_the_thing(phrase, ""):
            return None
        if slot.change == "ends" and not phrase.name and not phrase.sorts & profile.sorts:
            return None
    if name is None or scene.same(name, subject):
        return None
    if scene.relates(*((name, relation, subject) if slot.inverse else (subject, relation, name))):
        evidence += KNOWN
    elif _clashes(phrase, profile):
        return None
    if phrase.pronoun and name.type == scene.ontology.relation(relation).object:
        evidence += SUGGESTED
    evidence += SUGGESTED * bool(phrase.pronoun and relation == "owns" and _is_called_mine(scene, name))
    unsorted = not phrase.sorts or (
        relation == "studies_at" and phrase.sorts == {"place"} and not slot.strict
    )
    if len(slot.relations) > 1:
        evidence += _shape(phrase, subject, relation)
        if slot.change == "starts" and scene.known(subject, relation):
            evidence += 0.75 * (evidence > 0 or unsorted)
        evidence += _continuity(scene, slot, phrase, subject, relation)
    if scene.says(profile.topic) and (evidence or (phrase.name and unsorted)):
        evidence += SUGGESTED if relation not in ("lives_in", "has_role", "owns", "learning") else 0.5
    return None if slot.strict and evidence < SUGGESTED else Fit(relation, name, evidence)


def _continuity(scene: Scene, slot: Slot, phrase: Phrase, subject: Name, relation: str) -> float:
    """What the story so far says about a name that could be of several relations."""
    told = [d for d in scene.drafts if d.relation == relation and "granted" not in d.flags]
    if slot.relations[0] == relation == "studies_at" and "place" in phrase.sorts:  # "transferred to Leeds"
        return LISTED * bool(scene.current(subject, relation))
    if relation == "studies_at" and not phrase.sorts and any(draft.tense == "past" for draft in told):
        return -LISTED  # work comes after study
    own = [draft for draft in told if scene.same(draft.subject, subject)]
    changes = slot.change == "starts" or any(draft.kind == "ends" for draft in own)
    fitting = not phrase.sorts or relation == "located_in"
    return SUGGESTED * bool(own and changes and phrase.name and fitting)


def _shape(phrase: Phrase, subject: Name, relation: str) -> float:
    """What the look of unlisted names suggests: "the Ramblers" is a club, "Prairie Gold Mills" no person."""
    if relation == "studies_at" and phrase.sorts == {"place"}:  # "I start at Durham"
        return SUGGESTED
    if relation == "member_of" and phrase.name and not phrase.sorts:
        return 1.5 * (phrase.determiner == "the" or phrase.name.low.endswith(("ers", "ists", "ans")))
    return 0.8 * (relation == "located_in" and subject.type is None and " " in subject.text)


def _suits_subject(scene: Scene, subject: Name, relation: str) -> bool:
    wanted, type = scene.ontology.relation(relation).subject, scene.entity(subject).type or subject.type
    person = type == "person" or scene.same(subject, scene.speaker)
    if relation == "located_in":
        return not person
    if wanted == "person" or relation in ("member_of", "works_on"):
        return type not in ("organization", "project", "tool", "animal")
    return True


def _referred(scene: Scene, slot: Slot, phrase: Phrase, subject: Name, relation: str) -> Name | None:
    """The object, where the phrase points back to something that is known."""
    if phrase.pronoun and slot.change == "ends" and (meant := _ending(scene, phrase, subject, relation)):
        return meant
    if phrase.pronoun:
        name = antecedent(scene, phrase.body[0], relation)
        wanted = scene.ontology.relation(relation).object
        typed = (
            name is not None
            and wanted is not None
            and (scene.entity(name).type or name.type)
            in (wanted, "tool" if wanted == "organization" else wanted)
        )
        untyped = phrase.pronoun == "them" and wanted == "organization" and not slot.strict
        untyped |= phrase.pronoun in ("he", "she", "him", "her") and wanted == "person"
        if relation == "uses" and phrase.pronoun in ("him", "her"):
            return None
        free = (
            untyped
            or (relation == "owns" and name is not None and _is_called_mine(scene, name))
            or relation in ("likes", "dislikes")
            or (phrase.pronoun in ("her", "him") and relation == "owns" and not slot.strict)
        )
        return (
            name
            if name and (typed or free or scene.relates(subject, relation, name) or name == scene.speaker)
            else None
        )
    if phrase.tie and not phrase.name and scene.ontology.relation(relation).object == "person":
        return next((name for name in relative(scene, phrase) if "'s " not in name.text), None)
    definite = phrase.determiner == "the" and (
        phrase.name
        if relation == "owns"
        else relation in _BODIES and not phrase.name and slot.change == "holds"
    )
    if (slot.change == "ends" or definite) and (not phrase.name or _names_the_thing(phrase, "")):
        for fact in described(scene, phrase):
            if fact.relation == relation and isinstance(fact.object, Name):
                return fact.object
    return None


def _ending(scene: Scene, pronoun: Phrase, subject: Name, relation: str) -> Name | None:
    """The "that" of "came off that in April": what the other speaker has just brought up."""
    last = scene.context.recent[-1] if scene.context.recent else None
    if (
        pronoun.pronoun == "there"
        and relation == "works_at"
        and not antecedent(scene, pronoun.body[0], "lives_in")
    ):
        jobs = scene.current(subject, relation)
        dated = any(pronoun.body[0] in clause.words and clause.cued("calendar") for clause in scene.clauses)
        return jobs[0] if len(jobs) == 1 and dated else None
    if last is None or last.speaker == scene.message.speaker:
        return None
    if any(
        referent.offset < pronoun.body[0].start and not scene.is_present(referent.name)
        for referent in scene.referents
    ):
        return None
    held = scene.current(subject, relation)
    raised = [
        name for name in held if any(scene.same(name, other) for other in scene.context.mentioned(last))
    ]
    raised = raised or [name for name in held if scene.just_heard(Terms(name.text.lower().split()[-1:]))]
    if pronoun.pronoun in ("him", "her"):
        pets = scene.just_heard(WORDS["animal"])
        raised = [name for name in raised or held * pets if name.type in ("animal", "person")]
    return raised[0] if len(raised) == 1 and pronoun.pronoun in ("it", "that", "them", "him", "her") else None


def _is_called_mine(scene: Scene, name: Name) -> bool:
    found = (phrase for clause in scene.clauses for phrase in phrases(clause.words))
    mine = (phrase for phrase in found if phrase.owner and phrase.owner.pronoun == "my" and not phrase.tie)
    return any(phrase.name and phrase.name.text == name.text for phrase in mine)


def _introduced(scene: Scene, phrase: Phrase, relation: str, profile: Profile) -> Name | None:
    if (
        relation == "likes"
        and len(phrase.body) > 1
        and not phrase.determiner
        and not phrase.owner
        and WORDS["output"].has(phrase.head)
    ):
        return Name(phrase.text, "thing")
    if (
        phrase.pronoun
        or phrase.body[0].low in ("learning", "using", "being", "working", "taking")
        or (WORDS["vague"].has(phrase.head) and not WORDS["trailer"].has(phrase.head))
    ):
        return None
    if phrase.name and len(phrase.name.low) == 2 and phrase.name.low.endswith("."):  # an initial
        return None
    if (phrase.name or phrase.head).low in WORDS["not_an_entity"] and relation not in (
        "has_role",
        "likes",
        "learning",
        "uses",
    ):
        return None
    type = scene.ontology.relation(relation).object
    listed = bool(phrase.sorts & profile.sorts)
    if relation in _DESCRIPTIONS:
        return _description(phrase, relation, listed)
    if relation == "owns":
        return _belonging(scene, phrase, listed)
    if phrase.name and not (phrase.owner and phrase.owner.name and relation != "works_on"):
        return name_of(scene, phrase, type) if _names_the_thing(phrase, relation) else None
    if listed and profile.common == "listed":
        specific = len(phrase.text.split()) > 1 or phrase.determiner in ("a", "an")
        if relation == "works_on":
            specific = len(phrase.body) > 1 and phrase.has("project_word") and phrase.determiner == "the"
        return Name(phrase.text, type) if specific and not WORDS["vague"].has(phrase.body[0]) else None
    if profile.common == "any" or (
        could_be_name(phrase) and not phrase.sorts - {"food", "animal", "first_name"}
    ):
        return Name(phrase.text, type)
    return None


def _names_the_thing(phrase: Phrase, relation: str) -> bool:
    """ "A Zoom call" is not Zoom."""
    last = phrase.body[-1]
    kinds = (
        ("trailer", "belongs_with", "project", "layer")
        if relation in ("uses", "works_on")
        else ("belongs_with", "firm", "club", "company")
    )
    return last.named or not last.tag.startswith("NN") or any(WORDS[kind].has(last) for kind in kinds)


def _description(phrase: Phrase, relation: str, listed: bool) -> Name | None:
    text = phrase.text
    if text.lower() in WORDS["vague"] or (WORDS["vague"].has(phrase.head) and not listed):
        return None
    if relation == "allergic_to" and (
        WORDS["figurative"].has(phrase.head) or phrase.head.low in WORDS["figurative"]
    ):
        return None
    if relation == "has_role" and (
        (phrase.name and not listed) or (phrase.head.low == "resident" and phrase.body[0].text.istitle())
    ):
        return None
    if relation == "follows_diet":
        diets = [" ".join(w.low for w in phrase.body[a:b]) for a, b in WORDS["diet"].spans(phrase.body)]
        return (
            Name(_SAME_DIET.get(diets[0], diets[0]), "thing")
            if listed and diets and phrase.head.low != "veggies"
            else None
        )
    if relation == "has_role":
        plural = phrase.head.tag == "NNS" or (
            phrase.head.low.endswith("s") and phrase.head.low not in WORDS["job"]
        )
        agent = (
            phrase.head.low.endswith(("er", "or", "ist", "ant", "ian", "man"))
            and phrase.head.low != "reminder"
        )
        compared = phrase.body[0].tag in ("JJR", "RBR") or phrase.determiner in (
            "some",
            "any",
            "this",
            "that",
        )
        if plural or compared or not (listed or agent) or text.endswith("role model"):
            return None
        return None if phrase.owner and phrase.owner.pronoun in ("my", "your") else Name(text, "thing")
    pointing = phrase.owner or phrase.determiner in ("this", "that", "these", "those", "a", "an", "another")
    if relation != "allergic_to" and (
        pointing or (phrase.determiner == "the" and not (listed or phrase.name))
    ):
        return None
    gerund = phrase.body[0].low.endswith("ing") and WORDS["light_verb"].has(phrase.body[0])
    if (gerund and (len(phrase.body) == 1 or not listed)) or any(word.low == "like" for word in phrase.body):
        return None
    if relation == "learning" and gerund:
        return Name(phrase.head.text, "thing")
    nominal = bool(listed or phrase.name or phrase.head.tag.startswith(("NN", "VBG")) or phrase.head.known)
    nominal = nominal or (phrase.head.tag in ("JJ", "FW") and not stems(phrase.head.low, "adj"))
    return Name(text, None if phrase.name else "thing") if nominal or relation == "allergic_to" else None


def _belonging(scene: Scene, phrase: Phrase, listed: bool) -> Name | None:
    if "animal" in phrase.sorts and phrase.name and phrase.name is not phrase.head:
        return Name(phrase.name.text, "animal")
    if (
        phrase.tie
        or phrase.determiner in ("this", "that", "some", "any")
        or phrase.head.low in WORDS["vague"]
    ):
        return None
    if phrase.determiner == "the" and not phrase.name and "gadget" in phrase.sorts:  # "picked up the phone"
        return None
    if phrase.name:
        return name_of(scene, phrase, "thing") if phrase.name is phrase.head else Name(phrase.text, "thing")
    return Name(phrase.text, "thing") if listed or phrase.determiner in ("a", "an") else None


def _evidence(phrase: Phrase, profile: Profile) -> float:
    if phrase.sorts & profile.sorts:
        return LISTED
    guess = phrase.name.guess if phrase.name and not phrase.sorts else None
    if guess not in profile.sorts:  # a town is seldom named with an everyday word
        return -0.5 * ("place" in profile.sorts and is_ordinary(phrase.head.low))
    return (
        SUGGESTED
        if guess == "place"
        else 0.5
        if guess == "company"
        else 0.0
        if " " in phrase.head.low
        else SUGGESTED
    )


def _clashes(phrase: Phrase, profile: Profile) -> bool:
    sorts = phrase.sorts & {"job", "diet", "tongue", "first_name"} | (
        phrase.name.sorts - {"man", "woman"} if phrase.name else set()
    )
    fitting = profile.sorts | profile.tolerates | ({"job"} if "company" in profile.sorts else set())
    return bool(phrase.name is phrase.head and sorts and "any" not in fitting and not sorts & fitting)
