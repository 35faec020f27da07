"""The names in a clause, and what the words around them say: "my sister Ana", "a cat called Miso"."""

from dataclasses import replace
from itertools import pairwise

from graphmem.ingest.extractors.base import PROJECT, Alias, Name
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import NOUNS, PROFILES, TIES, WORDS, Tie, is_ordinary, stems
from graphmem.ingest.extractors.english.phrases import Phrase, phrase_at, phrases
from graphmem.ingest.extractors.english.references import described, holders, name_of, relative
from graphmem.ingest.extractors.english.scene import Draft, Referent, Scene, sex_of

_GUESSED_TYPES = {"place": "place", "person": "person"}


def introduce(scene: Scene, clause: Clause) -> None:
    """Note the clause's names, and the ties and belongings that it takes for granted."""
    found = list(phrases(clause.words))
    for phrase in found:
        for part in (phrase.owner, phrase):
            if part and not part.pronoun:
                _note(scene, clause, part)
    for first, second in pairwise(found):  # "our cats Salt and Pepper"
        joined = [word.low for word in clause.words[first.end : second.start]] == ["and"]
        if joined and first.name and first.head.tag == "NNS" and len(second.body) == 1 and second.name:
            _note(scene, clause, replace(first, body=(*first.body[:-1], second.name)))
    if clause.asserts:
        _read_identity(scene, clause, found)
        _read_naming(scene, clause, found)
    _note_subject(scene, clause, found)


def _note(scene: Scene, clause: Clause, phrase: Phrase) -> None:
    word, start = phrase.name, phrase.body[0].start
    sex = next((sex for sex in ("female", "male") if NOUNS[sex].has(phrase.head)), None)
    if word is None:
        unnamed = relative(scene, phrase) if phrase.tie and phrase.owner else []
        scene.referents += [Referent(name, sex, start) for name in unnamed]
        if _is_own_craft(scene, phrase) and not clause.unreal:
            scene.add(Draft(scene.speaker, "owns", Name(phrase.text, "thing"), clause, flags={"granted"}))
        return
    if word.low in WORDS["not_an_entity"] or (phrase.sorts & {"job", "diet"} and word is phrase.head):
        return
    name = name_of(scene, phrase)
    if name.type is None and _ends_in_a_plural(word.low):
        name = replace(name, type="organization" if word.guess in ("person", "company") else None)
    elif name.type is None and word.guess in _GUESSED_TYPES and _stands_like_a_person(clause, phrase):
        name = replace(name, type="person")
    name = replace(name, qualifier=name.qualifier or _qualifier(clause, phrase))
    scene.referents.append(Referent(name, sex or sex_of(name), start))
    parted = any(word.low == "ex" or word.low.startswith("ex-") for word in phrase.body)
    if parted and phrase.owner and not clause.unreal:
        for owner in holders(scene, phrase.owner, ""):
            if any(scene.same(name, partner) for partner in scene.current(owner, "partner_of")):
                scene.add(Draft(owner, "partner_of", name, clause, "ends", flags={"granted", "undated"}))
    if not clause.unreal and not WORDS["former"].within(phrase.body):
        _read_description(scene, clause, phrase, name)


def _is_own_craft(scene: Scene, phrase: Phrase) -> bool:
    """ "My kayak" is worth remembering. "My car" is not, and may be the Corolla that is known."""
    mine = phrase.owner is not None and phrase.owner.pronoun == "my" and "vehicle" in phrase.sorts
    telling = not WORDS["any_vehicle"].has(phrase.head) and not WORDS["former"].within(phrase.body)
    return mine and telling and phrase.text == phrase.head.text and not described(scene, phrase)


def _ends_in_a_plural(name: str) -> bool:
    """As "Kittiwake Ferries" does, and a person's name seldom."""
    first, _, last = name.rpartition(" ")
    return bool(first) and last.endswith("s") and bool(stems(last, "noun") - {last})


def _stands_like_a_person(clause: Clause, phrase: Phrase) -> bool:
    before = clause.words[phrase.start - 1].low if phrase.start else ""
    return phrase.determiner is None and before not in ("at", "in", "on", "to", "for", "from")


def _qualifier(clause: Clause, phrase: Phrase) -> str | None:
    after = [word.low for word in clause.words[phrase.end : phrase.end + 3] if word.low != "the"]
    at_work = len(after) > 1 and after[0] in ("from", "at") and after[1] in ("work", "office")
    return "work" if at_work else None


def _read_description(scene: Scene, clause: Clause, phrase: Phrase, name: Name) -> None:
    named_after = phrase.name is phrase.body[-1] and phrase.name is not phrase.head
    owners = holders(scene, phrase.owner, "") if phrase.owner else _haver(scene, clause, phrase)
    household = phrase.determiner == "the" and "animal" in phrase.sorts and not clause.question
    owners = owners or ([scene.speaker] if household and phrase.start == 0 else [])
    if not owners or (phrase.owner and phrase.owner.pronoun == "your"):
        return
    if named_after and phrase.tie and _is_endearment(scene, phrase, name):
        return
    if (
        named_after
        and phrase.owner
        and phrase.head.low in WORDS["job"]
        and not (phrase.tie and phrase.tie.relation)
    ):
        person = replace(name, type=name.type or "person")
        if person.type == "person" and phrase.head.low not in WORDS["not_a_trade"]:
            scene.add(Draft(person, "has_role", Name(phrase.head.low, "thing"), clause, flags={"granted"}))
    if named_after and phrase.tie:
        tie_up(scene, clause, owners[0], phrase.tie, name, "new" in [word.low for word in phrase.body])
    elif named_after and "animal" in phrase.sorts and (phrase.owner or household):
        scene.add(Draft(owners[0], "owns", name, clause, flags={"granted"}))
    elif named_after and NOUNS["project"].has(phrase.head) and phrase.owner:
        name_project(scene, clause, owners[0], name)
    elif named_after and phrase.head.low in WORDS["firm"] and phrase.owner and phrase.head.low != "team":
        scene.add(Draft(owners[0], "works_at", replace(name, type="organization"), clause, flags={"granted"}))
    elif phrase.owner and phrase.name and _is_a_model(scene, phrase):
        scene.add(Draft(owners[0], "owns", Name(phrase.name.text, "thing"), clause, flags={"granted"}))


def _is_endearment(scene: Scene, phrase: Phrase, name: Name) -> bool:
    """ "My girl Deb" is a friend, and "my buddy Toby" may be the dog."""
    loose = phrase.head.low in ("girl", "boy", "bro") and len(phrase.body) == 2
    return loose or scene.entity(name).type == "animal"


def _is_a_model(scene: Scene, phrase: Phrase) -> bool:
    """ "My Corolla", and also "my Hilux", which no list has."""
    name = phrase.name
    if name is None or name.sorts:
        modifier = name is not None and name is not phrase.body[-1] and name.text.islower()
        return name is not None and bool(name.sorts & {"vehicle", "gadget"}) and not modifier
    mine = phrase.owner is not None and phrase.owner.pronoun == "my" and len(phrase.body) == 1
    odd = name.text.istitle() and name.low not in WORDS["not_a_belonging"] and not name.known
    return (
        mine
        and odd
        and not phrase.sorts
        and (not is_ordinary(name.low) or scene.says(PROFILES["owns"].topic))
    )


def _haver(scene: Scene, clause: Clause, phrase: Phrase) -> list[Name]:
    """The subject of "I have a sister, Ana"."""
    before = clause.words[: phrase.start]
    verbs = [word for word in before[-2:] if word.forms & {"have", "get", "welcome"}]
    if phrase.determiner == "the" and phrase.head.low in ("missus", "wife", "husband"):
        return [scene.speaker]
    if not phrase.tie or not verbs or any(word.low in ("not", "never") for word in before):
        return []
    subject = phrase_at(before, 0)
    return holders(scene, subject, "") if subject and subject.end < len(before) else [scene.speaker]


def tie_up(scene: Scene, clause: Clause, owner: Name, tie: Tie, other: Name, new: bool = False) -> None:
    bodies = (r.name.text for r in scene.referents if r.name.type in ("organization", "project"))
    if tie.relation is None or scene.same(owner, other) or other.text in bodies:
        return
    other = replace(other, type="person", qualifier=tie.qualifier)
    subject, object = (other, owner) if tie.inverse else (owner, other)
    starts = new and not scene.relates(subject, tie.relation, object)
    flags = {"granted", "tie"}
    scene.add(Draft(subject, tie.relation, object, clause, "starts" if starts else "holds", flags=flags))


def name_project(scene: Scene, clause: Clause, owner: Name, name: Name) -> None:
    project = replace(name, type="project")
    unnamed = scene.context.entity(PROJECT.text)
    if unnamed and unnamed.text == PROJECT.text and scene.context.entity(name.text) is None:
        scene.aliases.append(Alias(PROJECT, name.text, preferred=True))
    scene.add(Draft(owner, "works_on", project, clause, flags={"granted"}))


def _read_identity(scene: Scene, clause: Clause, found: list[Phrase]) -> None:
    """ "Ana is my sister", "my sister is Ana" and "Ana, my sister"."""
    pair = found[:2]
    if len(found) == 1 and clause.link in (",", "(", "-") and clause.before and not clause.has_verb:
        pair = [*list(phrases(clause.before.words))[-1:], found[0]]
    elif len(pair) < 2 or [w.low for w in clause.words[pair[0].end : pair[1].start]] not in _COPULAS:
        return
    for named, role in (pair, pair[::-1]) if len(pair) == 2 else ():
        people = [name_of(scene, named, "person")] if named.name and not named.tie else []
        people = people or (holders(scene, named, "") if named.pronoun in ("he", "she") else [])
        if not people or role.name or not role.owner or WORDS["former"].within(role.body):
            continue
        for owner in holders(scene, role.owner, "")[:1]:
            if (role.tie and role.tie.relation != "reports_to") or (role.tie and not clause.has_verb):
                tie_up(scene, clause, owner, role.tie, people[0], "new" in [word.low for word in role.body])
                scene.read.add(clause)
            elif role.head.low == "employer":
                scene.add(Draft(owner, "works_at", replace(people[0], type="organization"), clause))
            elif "animal" in role.sorts:
                scene.add(Draft(owner, "owns", replace(people[0], type="animal"), clause))
                scene.read.add(clause)


_COPULAS = (["is"], ["is", "called"], ["is", "named"], ["are"])


def _read_naming(scene: Scene, clause: Clause, found: list[Phrase]) -> None:
    """ "My name is Maya", "her name's Miso", "everyone calls him Baz"."""
    words = clause.words
    if (
        words
        and words[0].named
        and len(scene.referents) > 1
        and _is_nickname(clause, scene.referents[-2].name)
    ):
        del scene.referents[-1]
        scene.aliases.append(Alias(scene.referents[-1].name, words[0].text))
        scene.read.add(clause)
    for start, end in WORDS["naming"].spans(words):
        given = phrase_at(words, end)
        if given is None or given.pronoun or given.determiner or given.owner or len(given.body) > 2:
            continue
        if not (given.name or given.end == len(words)) or (words[start].low == "call" and not given.name):
            continue
        inside = [Phrase((word,), 0, 1) for word in words[start:end] if word.low in WORDS["pronoun"]]
        subject = next(iter(inside or found))
        _give_name(scene, clause, subject, given.text, any(word.low == "name" for word in words[start:end]))
        return


def _is_nickname(clause: Clause, last: Name) -> bool:
    """ "Gus to his friends", "Katarzyna (Kasia)"."""
    first = clause.words[0]
    bracketed = (
        clause.link == "(" and len(clause.words) == 1 and not first.sorts & {"place", "company", "tool"}
    )
    alike = last.type == "person" and last.text[0].lower() == first.low[0] and not first.known
    return (bracketed and alike) or bool(WORDS["nickname"].ends(clause.words, 1))


def _give_name(scene: Scene, clause: Clause, subject: Phrase, text: str, preferred: bool) -> None:
    bearer = subject.owner if subject.owner and subject.head.low == "name" else subject
    scene.read.add(clause)
    pets = [d for d in scene.drafts if d.relation == "owns" and "pet" in d.flags]
    if pets and bearer.pronoun not in ("my", "me", "i"):
        pets[-1].object = Name(text, "animal")
        pets[-1].flags.discard("pet")
        pets[-1].span = (pets[-1].clause.span[0], clause.span[1])
        scene.referents.append(Referent(Name(text, "animal"), None, clause.span[1]))
    elif bearer.pronoun in ("his", "her") and (tie := _tie_just_told(clause)):
        tie_up(scene, clause, scene.speaker, tie, Name(text), new=True)
        scene.referents.append(Referent(Name(text, "person", tie.qualifier), None, clause.span[1]))
    elif bearer.owner and "animal" in bearer.sorts:
        scene.drafts += [
            Draft(o, "owns", Name(text, "animal"), clause) for o in holders(scene, bearer.owner, "")
        ]
    elif bearer.owner and bearer.tie and not bearer.name:
        for owner in holders(scene, bearer.owner, ""):
            tie_up(scene, clause, owner, bearer.tie, Name(text))
    elif NOUNS["project"].has(bearer.head):
        name_project(scene, clause, scene.speaker, Name(text))
    elif bearer.pronoun not in ("you", "your", "it", "they", "them", "we"):
        scene.referents = [referent for referent in scene.referents if referent.name.text != text]
        for entity in holders(scene, bearer, "")[:1]:
            _rename(scene, clause, entity, text, preferred)


def _tie_just_told(clause: Clause) -> Tie | None:
    """The manager of "I got a new manager, her name is Joanna"."""
    before = clause.before
    if before is None or not before.asserts:
        return None
    own = [p for p in phrases(before.words) if p.determiner in ("a", "an") and not p.name]
    mine = [word for word in before.words if word.low not in ("i", "we")][:1]
    having = any(word.forms & {"have", "get"} for word in mine)
    return next((phrase.tie for phrase in own if phrase.tie), None) if having else None


def _rename(scene: Scene, clause: Clause, entity: Name, text: str, preferred: bool) -> None:
    owner, _, noun = entity.text.rpartition("'s ")
    scene.aliases.append(Alias(entity, text, preferred or bool(owner)))
    if owner and noun in TIES:
        tie_up(scene, clause, Name(owner, "person"), TIES[noun], entity)


def _note_subject(scene: Scene, clause: Clause, found: list[Phrase]) -> None:
    if not found or found[0].start > 0:
        return
    first = found[0]
    if first.name and first.name.low in WORDS["not_an_entity"]:
        return
    if not clause.has_verb:  # "Monique Tran, procurement manager at Ironbark"
        alone = (
            first.name
            and not clause.times
            and not any(word.low in WORDS["opener"] for word in clause.said)
            and first.end == len(clause.words)
            and clause.link in (".", ":", "-")
        )
        goes_on = clause.after is not None and not any(
            word.tag[:2] == "NN" or word.low == "i"
            for word in clause.after.words[:1]
            if clause.after.has_verb
        )
        if (
            alone
            and goes_on
            and not first.sorts & {"place", "tool", "job"}
            and not scene.is_present(name := name_of(scene, first))
        ):
            scene.subjects[clause] = [name]
        return
    if first.pronoun in ("i", "we", "he", "she") or first.name or (first.tie and first.owner):
        names = [
            name for name in holders(scene, first, "") if name.type in ("person", "organization", "project")
        ]
        if names:
            scene.subjects[clause] = names
