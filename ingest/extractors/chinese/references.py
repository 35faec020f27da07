"""Who and what a clause names that can be a subject: people, companies and projects."""

import re

from graphmem.ingest.extractors.base import PROJECT, Alias, Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase, Reference
from graphmem.ingest.extractors.chinese.lexicon import ENDINGS, TIES, any_of, data, dictionary
from graphmem.ingest.extractors.chinese.persons import SURNAMES, person_at
from graphmem.ingest.extractors.chinese.phrases import first_phrase, phrases
from graphmem.ingest.extractors.chinese.pronouns import WE, antecedent
from graphmem.ingest.extractors.chinese.relatives import name_relative, read_ties_after_names, relative_at
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same

_FRAMES = {
    name: re.compile("|".join(".{0,10}".join(map(re.escape, frame.split("~"))) for frame in frames.split()))
    for name, frames in data("people")["frames"].items()
}
_OTHER_NAME = any_of(data("people")["other_names"].split())
_OUR_COMPANY = re.compile("(?:我们|咱们?|我|本|你们|贵)家?的?(?:公司|单位|厂|店|律所)|[我贵]司")
_THE_PROJECT = re.compile(
    "(?:(?:我们|咱们?|我|你们)的?)?(?:这个|那个|整个|当前|本|该|新)?(?:项目|仓库|代码库|repo)(?!经理|管理|组)"
    "|(?:(?:我们|咱们)的?(?:这个)?|这个)(?:服务(?!器)|系统|应用|产品|后台|平台|网站|工程(?!师)|app|小程序)"
)
_CALLED = {
    "label": re.compile("名字?[叫是]|名?叫做?|代号[是叫]?|是(?=[a-z]+$)"),
    "company": re.compile("名字?[叫是]|名?叫做?|是(?![做搞个一在]|.*的)"),
}
_INTRODUCING = tuple(data("people")["descriptions"].split())
_MY_NAME = re.compile("我的?(?:名字[叫是]|叫|名叫)")
_AFTER_NICKNAME = re.compile("(?:就行|就好|就可以|好了|的那[个位])?[了啦吧啊呀哈]{0,3}$")


def find_references(scene: Scene, clause: Clause) -> None:
    position = 0
    while position < len(clause.text):
        word = clause.words[position]
        reference = _reference_at(scene, clause, position)
        while reference and (relative := relative_at(scene, clause, reference)):
            reference = relative
        if reference:
            clause.references.append(reference)
            if reference.name and not same(reference.name, scene.speaker):
                scene.remember(reference.name)
        elif word.entity or "city" in word.kinds:
            scene.named.append(word.entity or Name(clause.written(position, word.end), "place"))
        position = reference.end if reference else word.end
    read_ties_after_names(scene, clause)
    _note_who_is_addressed(scene, clause)
    if clause.real:
        _read_other_names(scene, clause)


def _reference_at(scene: Scene, clause: Clause, start: int) -> Reference | None:
    word = clause.words[start]
    if found := _OUR_COMPANY.match(clause.text, start):
        theirs = found[0][0] in "你贵" and scene.listener
        company = scene.current_name(theirs, "works_at") if theirs else scene.employer()
        return _with_name(scene, clause, Reference(start, found.end(), company), "company")
    if (found := _THE_PROJECT.match(clause.text, start)) and (len(found[0]) > 2 or start == clause.skip(0)):
        return _with_name(scene, clause, Reference(start, found.end(), scene.project()), "label")
    if "pronoun" in word.kinds:
        return _pronoun_at(scene, clause, start)
    if "tie" in word.kinds and len(word.text) > 1:
        # A boss is whoever's was just spoken of; any other relative is the speaker's.
        of_subject = TIES[word.text].relation == "reports_to" and clause.subject
        owner = of_subject if of_subject and of_subject.type == "person" else scene.speaker
        return relative_at(scene, clause, Reference(start, start, owner))
    if (
        word.text in ("老", "新", "好")
        and start + 1 < len(clause.text)
        and "tie" in clause.words[start + 1].kinds
    ):
        return relative_at(scene, clause, Reference(start, start, scene.speaker))
    if word.entity and word.entity.type in ("person", "animal"):
        return Reference(start, word.end, word.entity)
    if "somebody" in word.kinds:
        return Reference(start, word.end, None)
    phrase = (
        None
        if word.stops and not word.entity and word.text not in SURNAMES
        else _name_at(scene, clause, start)
    )
    return Reference(start, phrase.end, phrase.name) if phrase else None


def _pronoun_at(scene: Scene, clause: Clause, start: int) -> Reference:
    word = clause.words[start]
    joints = (
        "是给" if clause.has("tie", word.end, min(word.end + 2, len(clause.text))) else "是给跟和"
    )  # 鲁宁和他妻子
    but = clause.references[-1].name if clause.references and clause.text[start - 1] in joints else None
    reference = Reference(start, word.end, antecedent(scene, word.text, but))
    if word.text not in (*WE, "咱") or clause.text.startswith("的", word.end):
        return reference
    firm = first_phrase(scene, clause, word.end, "firm") if clause.skip(word.end) == word.end else None
    is_whole = firm and (clause.text.startswith(("的", "各", "这边"), firm.end) or firm.end - firm.start >= 4)
    is_ours = firm and firm.start == word.end and is_whole
    if (is_ours and not clause.has("phone")) or _follows(clause, "ours", word.end):
        return _with_name(scene, clause, reference, "company")
    return reference


def _follows(clause: Clause, frame: str, position: int) -> bool:
    """Whether the words from here show what sort of thing the name before them is."""
    position = clause.skip(position)
    return any(
        _FRAMES[frame].match(clause.text, at)
        for at in (position, position + clause.text.startswith("的", position))
    )


def _name_at(scene: Scene, clause: Clause, start: int) -> Phrase | None:
    if member := _member(scene, clause, start):
        return member
    before = clause.words[start - 1] if start else None
    if before and before.text == "欢迎":
        return person_at(scene, clause, start, expected=True)
    if before is None or start == clause.skip(0) or clause.text[:start] in ("这是", "这位是"):
        return _opening_name(scene, clause, start)
    last = clause.references[-1] if clause.references else None
    if last and last.end == before.start and before.text in "和跟与、" and last.name != scene.speaker:
        return _opening_name(scene, clause, start)
    if before.text == "说" and clause.words[start].entity:  # 门卫说百川印务搬了
        return _opening_name(scene, clause, start)
    if before.text in WE:
        return first_phrase(scene, clause, start, "project")
    word = clause.words[start]
    if (
        word.kinds == {"latin"}
        and before.text in ENDINGS["project"]
        and _follows(clause, "software", word.end)
    ):
        name = clause.written(start, word.end)  # 订单系统Orion
        is_a_name = name.istitle() and not scene.category(name)
        return Phrase(start, word.end, Name(name, "project")) if is_a_name else None
    if "latin" in word.kinds or _OTHER_NAME.search(clause.text, 0, start):
        return None
    if before.text == "的" or "vague" in before.kinds:  # 村头的牛大力在温州住
        phrase = _opening_name(scene, clause, start)
        if phrase and _follows(clause, "predicate", phrase.end):
            return phrase
    if person := _described_person(scene, clause, start):
        return person
    return _person_in_passing(scene, clause, start) if before.stops or before.text == "叫" else None


def _described_person(scene: Scene, clause: Clause, start: int) -> Phrase | None:
    """The name after a description: 咱班学委栾杰, 新来的那个卫子琪."""
    before = clause.words[start - 1]
    introduced = clause.text.endswith(_INTRODUCING, 0, start)
    is_familiar = (
        introduced and clause.text[start] in "小老阿" and clause.text[start + 1 : start + 2] in SURNAMES
    )
    if (clause.text[start] not in SURNAMES and not is_familiar) or (before.stops and not introduced):
        return None
    person = person_at(scene, clause, start, expected=False)
    if introduced and not person:
        person = person_at(scene, clause, start, expected=True)
    if (
        not person
        or clause.text[start : person.end] in dictionary()
        or first_phrase(scene, clause, start, "firm")
    ):
        return None
    stands_apart = person.end == len(clause.text) or clause.words[person.end].stops
    is_plain = start in clause.token_starts and clause.tags[start] == "NR" and person.end - start == 3
    is_subject = start in clause.token_starts and _follows(clause, "person", person.end)
    return person if stands_apart and (introduced or is_plain or is_subject) else None


def _person_in_passing(scene: Scene, clause: Clause, start: int) -> Phrase | None:
    before = clause.text[start - 1]
    called = before == "叫" and clause.text[start] in SURNAMES and not clause.has("animal")
    owner = person_at(scene, clause, start, expected=True) if before == "是" else None
    if owner and clause.text.startswith("的", owner.end) and clause.has("tie", owner.end):  # 张丽的哥哥
        return owner
    person = person_at(scene, clause, start, expected=called)
    sure = person and (called or clause.tags[start] == "NR" or (person.end - start == 3 and before in "是找"))
    return person if sure and not first_phrase(scene, clause, start, "firm") else None


def _member(scene: Scene, clause: Clause, start: int) -> Phrase | None:
    """海尔的柴进, or 恒通物流的采购总监范志明."""
    if "的" not in clause.text[start + 2 : start + 12] or not clause.real:
        return None
    company = first_phrase(scene, clause, start, "firm")
    if not company or not clause.text.startswith("的", company.end):
        return None
    job = first_phrase(scene, clause, company.end + 1, "job")
    person = person_at(scene, clause, job.end if job else company.end + 1, expected=True)
    if not person or not (job or person.name.id or _stands_alone(scene, clause, person)):
        return None
    if clause.text.endswith("我是", 0, start):
        scene.aliases.append(Alias(scene.speaker, person.name.text, preferred=True))
        person = Phrase(person.start, person.end, scene.speaker)
    scene.add(Draft(clause, person.name, "works_at", company.name))
    if job:
        scene.add(Draft(clause, person.name, "has_role", job.name))
    clause.taken.update(range(start, person.end))
    return person


def _stands_alone(scene: Scene, clause: Clause, person: Phrase) -> bool:
    ends = person.end == len(clause.text) or clause.words[person.end].stops
    unusual = ends and clause.text[person.start : person.end] not in dictionary()
    usual = person_at(scene, clause, person.start, expected=False)
    return clause.text[person.start] in SURNAMES and bool(usual or unusual)


def _opening_name(scene: Scene, clause: Clause, start: int) -> Phrase | None:
    """A name that opens a clause. A tool there is the topic of somebody's fact, and no subject."""
    word = clause.words[start]
    if group := first_phrase(scene, clause, start, "project") or first_phrase(scene, clause, start, "firm"):
        return None if "tool" in word.kinds or scene.category(group.name.text) else group
    if word.kinds == {"latin"} and not scene.category(word.text):
        if _follows(clause, "software", word.end) or _follows(clause, "project", word.end):
            return Phrase(start, word.end, Name(clause.written(start, word.end), "project"))
        if clause.skip(word.end) < len(clause.text) and not _follows(clause, "predicate", word.end):
            return None
    return _unlisted_group(scene, clause, start) or _unlisted_person(scene, clause, start)


def _unlisted_group(scene: Scene, clause: Clause, start: int) -> Phrase | None:
    """A company or a project, known only by what is said of it."""
    if not any(_FRAMES[frame].search(clause.text, start) for frame in ("company", "business", "project")):
        return None
    for phrase in phrases(scene, clause, start, "company", guess=True):
        kinds = {kind for word in clause.each_word(start, phrase.end) for kind in word.kinds}
        is_unlisted = 4 <= phrase.end - start <= 6 and kinds <= {"ending", "namelike"}
        trades = _follows(clause, "business", phrase.end)
        elsewhere = clause.text.startswith("在", phrase.end) and not clause.has("city", phrase.end)
        if _follows(clause, "company", phrase.end) or (is_unlisted and trades and not elsewhere):
            return phrase
        if _follows(clause, "project", phrase.end) and not kinds & {"purpose", "job", "vague", "tool"}:
            return Phrase(start, phrase.end, Name(phrase.name.text, "project"))
    return None


def _unlisted_person(scene: Scene, clause: Clause, start: int) -> Phrase | None:
    if person := person_at(scene, clause, start, expected=False):
        return person
    if clause.text[start] not in SURNAMES and clause.text[start : start + 2] in dictionary():
        return None
    person = person_at(scene, clause, start, expected=True)
    return person if person and _follows(clause, "person", person.end) else None


def _with_name(scene: Scene, clause: Clause, reference: Reference, sort: str) -> Reference:
    """Read the name in 我们项目叫Tidepool or 我们公司青禾科技."""
    called = _CALLED[sort].match(clause.text, reference.end)
    start = called.end() if called else reference.end
    guess = bool(called) or reference.name == scene.speaker
    phrase = next(phrases(scene, clause, start, sort, guess=guess), None)
    if (
        not phrase
        and sort == "label"
        and clause.text.startswith(("我们的", "我的", "咱们的"), reference.start)
    ):
        phrase = _name_in_apposition(scene, clause, start)
    if not phrase or scene.category(phrase.name.text) or clause.words[start].kinds & {"purpose", "tool"}:
        return reference
    if clause.real and clause.text[reference.start] not in "你贵":
        if same(reference.name, PROJECT):
            scene.aliases.append(Alias(PROJECT, phrase.name.text, preferred=True))
        scene.add(Draft(clause, scene.speaker, "works_on" if sort == "label" else "works_at", phrase.name))
    clause.taken.update(range(phrase.start, phrase.end))
    return Reference(reference.start, phrase.end, phrase.name)


def _name_in_apposition(scene: Scene, clause: Clause, start: int) -> Phrase | None:
    """An everyday word can name a project: 我们的项目灯塔用的是Vue."""
    for phrase in phrases(scene, clause, start, "label", guess=True):
        is_part = clause.find("software", start, phrase.end) or any(
            w.kinds for w in clause.each_word(start, phrase.end)
        )
        if phrase.end - start <= 3 and not is_part and _follows(clause, "software", phrase.end):
            return phrase
    return None


def _note_who_is_addressed(scene: Scene, clause: Clause) -> None:
    """After 邹凯，… "you" is 邹凯."""
    first = clause.reference_at(0) if clause.index == 0 and "你" in scene.text else None
    if first and first.end == len(clause.text) and first.name and first.name.type == "person":
        scene.listener = first.name


def _read_other_names(scene: Scene, clause: Clause) -> None:
    if found := _MY_NAME.search(clause.text):
        name = person_at(scene, clause, found.end(), expected=True)
        if name and clause.skip(name.end) == len(clause.text):
            scene.aliases.append(Alias(scene.speaker, name.name.text, preferred=True))
            scene.call(scene.speaker, name.name.text)
    elif clause.text.startswith(("他叫", "她叫")):
        name_relative(scene, clause)
    elif found := _OTHER_NAME.search(clause.text):
        owner = scene.speaker if "我" in found[0] else scene.last_named("person", "organization", "project")
        start = found.end() + clause.text.startswith(("叫", "是", "为"), found.end())
        tail = _AFTER_NICKNAME.search(clause.text, start)
        words = list(clause.each_word(start, tail.start() if tail else None))
        is_errand = any(word.kinds & {"verb", "negation", "preposition"} for word in words)  # 叫他去买菜
        if owner and words and len(words) <= 4 and words[-1].end - start >= 2 and not is_errand:
            _give_name(scene, owner, clause.written(start, words[-1].end), found[0][0] in "大全本真")


def _give_name(scene: Scene, owner: Name, name: str, formal: bool) -> None:
    scene.aliases.append(Alias(owner, name, preferred=formal))
    scene.call(owner, name)
    if formal and len(name) == 3:
        scene.aliases.append(Alias(owner, name[1:]))
