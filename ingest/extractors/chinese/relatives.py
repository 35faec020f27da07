"""People who are introduced by what they are to somebody: 我姐, 他老婆顾盼, 苏晴是我女朋友."""

from itertools import pairwise

from graphmem.ingest.extractors.base import Alias, Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase, Reference, Word
from graphmem.ingest.extractors.chinese.lexicon import LISTS, TIES, Tie, any_of, data
from graphmem.ingest.extractors.chinese.persons import person_at
from graphmem.ingest.extractors.chinese.pronouns import antecedent
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of

_QUALITY = any_of(data("people")["qualities"].split())
_CALLED = any_of([*LISTS["called"], "是", "就是"])
_SPOUSE_OF: dict[str, str] = data("people")["spouse_of"]
_QUALIFIERS = {"sibling_of": "sibling", "reports_to": "work"}
_BY_BIRTH = ("老大", "老二", "老三")
_CHANGEABLE = ("partner_of", "reports_to")


def relative_at(scene: Scene, clause: Clause, owner: Reference) -> Reference | None:
    """Extend a reference over the word for a relative, and claim the tie if the person has a name."""
    word = _tie_after(clause, owner.end)
    if not word or (owner.name and owner.name.type != "person") or not _is_a_tie(scene, clause, owner, word):
        return None
    if owner.name is None:
        first = next(iter(_names_after(scene, clause, word)), None)
        return Reference(owner.start, first.end if first else word.end, first.name if first else None)
    tie = TIES[word.text]
    if named := _names_after(scene, clause, word):
        people = [_introduce(scene, clause, owner.name, tie, phrase.name) for phrase in named]
        clause.taken.update(range(named[0].start, named[-1].end))
        return Reference(owner.start, named[-1].end, people[0])
    if word.end == len(clause.text) and (
        name := _named_before(scene, clause, owner) or _named_next(scene, clause)
    ):
        return Reference(owner.start, word.end, _introduce(scene, clause, owner.name, tie, name))
    person = _unnamed(scene, owner.name, tie)
    if person and tie.sex:
        scene.sexes[person.text] = tie.sex
    return Reference(owner.start, word.end, person)


def _tie_after(clause: Clause, position: int) -> Word | None:
    """The word for a relative here, after 的, 有个 or 最好的."""
    while position < len(clause.text):
        word = clause.words[position]
        if "tie" in word.kinds and word.start == position:
            return word
        quality = _QUALITY.match(clause.text, position)
        if not quality and not word.kinds & {"when", "adverb"}:
            return None
        position = quality.end() if quality else word.end
    return None


def _is_a_tie(scene: Scene, clause: Clause, owner: Reference, word: Word) -> bool:
    """经理 is also a job, and 领导换成… is a change, which the wordings read."""
    after = clause.skip(word.end)
    if "job" in word.kinds:
        owned = owner.end > owner.start and not set("个位") & set(clause.text[owner.end : word.start])
        named = clause.text.startswith(("是", "叫"), after) or person_at(scene, clause, after, expected=False)
        return owned and bool(named)
    changes = clause.text.startswith(("换", "改", "变", "从", "由", "调整"), after)
    return not (changes and TIES[word.text].relation == "reports_to")


def _names_after(scene: Scene, clause: Clause, word: Word) -> list[Phrase]:
    called = next(filter(None, (_CALLED.match(clause.text, at) for at in clause.steps(word.end))), None)
    start = called.end() if called else word.end
    if start < len(clause.text) and "job" in clause.words[start].kinds:  # 领导是CTO王磊
        titled = person_at(scene, clause, clause.words[start].end, expected=False)
        start = titled.start if titled else start
    first = person_at(scene, clause, start, expected=True)
    if not first:
        return []
    goes_on = clause.skip(first.end) < len(clause.text)
    if (
        called
        and called[0][-1] == "是"
        and goes_on
        and clause.words[first.end].text not in ("和", "、", "不是")
    ):
        return []  # 我姐是林业局的
    names = [first]
    while clause.text.startswith(("和", "、"), names[-1].end):
        if not (more := person_at(scene, clause, names[-1].end + 1, expected=True)):
            break
        names.append(more)
    return names


def _named_before(scene: Scene, clause: Clause, owner: Reference) -> Name | None:
    """The name in 林秋，我亲姐."""
    before = scene.before(clause)
    first = before.reference_at(0) if before and owner.start == 0 else None
    is_alone = (
        before
        and first
        and first.end == len(before.text)
        and not before.has("tie")
        and not before.has("pronoun")
    )
    return first.name if first and is_alone and first.name and first.name.type == "person" else None


def _named_next(scene: Scene, clause: Clause) -> Name | None:
    """The name in 新同事：方远."""
    if clause is scene.clauses[-1]:
        return None
    following = scene.clauses[clause.index + 1]
    scene.cut(following)
    person = person_at(scene, following, 0, expected=clause.mark == ":")
    return person.name if person and person.end == len(following.text) else None


def _introduce(scene: Scene, clause: Clause, owner: Name, tie: Tie, person: Name) -> Name:
    qualifier = _qualifier(tie) if same(owner, scene.speaker) else None
    if qualifier and (not person.id or person.qualifier not in (None, qualifier)):
        person = Name(person.text, "person", qualifier)
    if tie.sex:
        scene.sexes[person.text] = tie.sex
    title = _title(owner, tie)
    if clause.real and not clause.has("negation", 0, 1):
        _claim_tie(scene, clause, owner, tie, person)
        if title and tie.relation not in _CHANGEABLE and not scene.known(text_of(title)):
            scene.aliases.append(Alias(person, title))  # so that 我姐 finds her in a later session
        if tie.word[-2:] in _BY_BIRTH and tie.relation == "parent_of":
            scene.aliases.append(Alias(person, f"{owner.text}的{tie.word[-2:]}"))
    scene.remember(person, *filter(None, [title]))
    return person


def _claim_tie(scene: Scene, clause: Clause, owner: Name, tie: Tie, person: Name) -> None:
    if tie.relation:
        subject, other = (person, owner) if tie.reversed else (owner, person)
        scene.add(Draft(clause, subject, tie.relation, other, past=tie.past))
    if tie.word in _SPOUSE_OF and (spouse := scene.known(text_of(f"{owner.text}的{_SPOUSE_OF[tie.word]}"))):
        scene.add(Draft(clause, spouse, "partner_of", person))
    employer = scene.current_name(owner, "works_at") if tie.word == "同事" else None
    if employer and not same(owner, scene.speaker):
        scene.add(Draft(clause, person, "works_at", employer, loose=True))


def _qualifier(tie: Tie) -> str | None:
    if tie.relation == "parent_of" and not tie.reversed:
        return "child"
    return "work" if tie.word == "同事" else _QUALIFIERS.get(tie.relation or "")


def _title(owner: Name, tie: Tie) -> str | None:
    """What to call a relative who has no name. One has too many friends and colleagues for that."""
    many = tie.relation == "friend_of" or (not tie.sex and tie.relation in (None, "parent_of"))
    return None if many else f"{owner.text}的{tie.title or tie.word}"


def _unnamed(scene: Scene, owner: Name, tie: Tie) -> Name | None:
    if tie.word[-2:] in _BY_BIRTH and (child := scene.known(text_of(f"{owner.text}的{tie.word[-2:]}"))):
        return child
    title = _title(owner, tie)
    current = tie.relation in _CHANGEABLE or (tie.relation == "parent_of" and not title)
    if tie.relation and current and not tie.past and not tie.reversed:
        people = {value for value in scene.current(owner, tie.relation) if isinstance(value, Name)}
        if len(people) == 1:
            return people.pop()
    return (scene.known(text_of(title)) or Name(title, "person")) if title else None


def read_ties_after_names(scene: Scene, clause: Clause) -> None:
    """苏晴是我女朋友."""
    for first, second in pairwise(clause.references):
        ties = [word for word in clause.each_word(second.start, second.end) if "tie" in word.kinds]
        is_a = clause.text[clause.skip(first.end) : second.start] in ("是", "成了", "当")
        if not (is_a and len(ties) == 1 and first.name and first.name.type == "person"):
            continue
        word = clause.words[second.start]
        owner = antecedent(scene, word.text, first.name) if "pronoun" in word.kinds else word.entity
        if not owner and (named := person_at(scene, clause, second.start, expected=True)):
            owner = named.name
        owner = scene.speaker if "tie" in word.kinds else owner
        if owner and clause.skip(second.end) == len(clause.text):
            second.name = _introduce(scene, clause, owner, TIES[ties[0].text], first.name)


def name_relative(scene: Scene, clause: Clause) -> None:
    """她叫王桂兰, after 我妈."""
    relative, named = clause.references[0].name, person_at(scene, clause, 2, expected=True)
    owner, _, title = relative.text.partition("的") if relative else ("", "", "")
    if relative and named and named.end == len(clause.text) and title in TIES:
        scene.aliases.append(Alias(relative, named.name.text, preferred=True))
        scene.call(relative, named.name.text)
        clause.references[1:] = []
        clause.taken.update(range(named.start, named.end))
        _claim_tie(scene, clause, scene.person(owner), TIES[title], relative)
