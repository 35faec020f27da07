"""Who a clause is about: pronouns, names, relatives, "our company" and "the project"."""

import re

from graphmem.ingest.extractors.base import PROJECT, Alias, Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Reference, Word
from graphmem.ingest.extractors.chinese.lexicon import LISTS, TIES, Tie, any_of, data, dictionary
from graphmem.ingest.extractors.chinese.phrases import SURNAMES, Phrase, person_at, phrases
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of
from graphmem.ingest.extractors.chinese.script import fold

_I = frozenset(["我", "俺", "本人", "咱"])
_WE = frozenset(["我们", "咱们", "俺们", "我俩", "我们俩", "咱俩"])
_THEY = frozenset(["他们", "她们", "对方", "人家", "他俩", "她俩", "他们俩", "两人", "俩人"])
_QUALITY = any_of(data("people")["qualities"].split())
_CALLED = any_of([*LISTS["called"], "是", "就是"])
_OUR_COMPANY = re.compile("(?:我们|咱们?|我|本|你们|贵)家?的?(?:公司|单位|厂|店|律所)|[我贵]司")
_THE_PROJECT = re.compile(
    "(?:(?:我们|咱们?|我|你们)的?)?(?:这个|那个|整个|当前|本|该|新)?(?:项目|仓库|代码库|repo)(?!经理|管理|组)"
    "|(?:(?:我们|咱们)的?(?:这个)?|这个)(?:服务(?!器)|系统|应用|产品|工程(?!师)|app|小程序)"
)
_NICKNAME = re.compile("(?:叫|喊|称|管)[他她我](?:叫|为)?|(?:外号|绰号|昵称|小名|花名|英文名|人称|简称|大名|全名|本名|真名)[叫是]?")
_MY_NAME = re.compile("我的?(?:名字[叫是]|叫|名叫)")
_QUALIFIERS = {"sibling_of": "sibling", "reports_to": "work"}
_OF_A_PERSON = re.compile("出任|升任|接任|担任|调任|入职|离职|跳槽|汇报|改?[向跟].{2,4}汇报|搬[到去回]|住在|是我|在.{2,10}(?:上班|工作|读|住|做|当)|留在|讨厌|喜欢|对.{1,5}过敏|养了|升[职为任到]|晋升|转[岗行]|结婚|毕业|考上|被[调裁]|负责|的?(?:领导|老婆|老公)")
_COMPANY_OF_OURS = re.compile("[^的了是在用和跟]{2,6}的(?:主要|最大的?)?(?:对手|竞|客户|供应商|合作|总部)")
_OF_A_COMPANY = re.compile("用的是|一直用|[跟和与].{2,8}(?:合作|竞争|对手|伙伴)|是.{2,8}的(?:客户|供应商)|从.{2,8}(?:采购|进货)")
_PREDICATE = re.compile("[在是住用]|总部|搬|跳")
_OF_A_PROJECT = re.compile("的?(?:前端|后端|技术栈|数据库|代码|仓库|缓存|消息队列)|这个(?:项目|服务|系统)")
_INTRODUCING = re.compile("(?:介绍一?下|这是|这位是|欢迎|恭喜)")


def find_references(scene: Scene, clause: Clause) -> None:
    position = 0
    while position < len(clause.text):
        reference = _reference_at(scene, clause, position)
        while reference and (relative := _relative(scene, clause, reference.start, reference.end, reference.name)):
            reference = relative
        if reference:
            clause.references.append(reference)
            if reference.name and not same(reference.name, scene.speaker):
                scene.remember(reference.name)
        elif entity := clause.words[position].entity:
            scene.named.append(entity)
        elif "city" in clause.words[position].kinds:
            scene.named.append(Name(clause.written(position, clause.words[position].end), "place"))
        position = reference.end if reference else clause.words[position].end
    _read_ties_after_names(scene, clause)
    addressed = [ref.name for ref in clause.references if ref.start == 0 and ref.end == len(clause.text)]
    if addressed and addressed[0] and addressed[0].type == "person" and "你" in scene.text and clause is scene.clauses[0]:
        scene.listener = addressed[0]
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
        reference = Reference(start, word.end, _pronoun(scene, word.text, _stated_before(clause, start)))
        return _with_name(scene, clause, reference, "company") if word.text in _WE and _COMPANY_OF_OURS.match(clause.text, word.end) else reference
    if word.entity and not word.kinds & {"tie"} and word.entity.type in ("person", "animal"):
        return Reference(start, word.end, word.entity)
    if "somebody" in word.kinds:
        return Reference(start, word.end, None)
    if "tie" in word.kinds and len(word.text) > 1:
        return _relative(scene, clause, start, start, scene.speaker)
    if (member := _member(scene, clause, start)) is not None:
        return member
    if clause.text.startswith("欢迎", max(start - 2, 0), start) and (guest := person_at(scene, clause, start, expected=True)):
        return Reference(start, guest.end, guest.name)
    opens = start == clause.skip(0) or _INTRODUCING.fullmatch(clause.text, 0, start)
    joins = clause.references and clause.text[clause.references[-1].end : start] in ("和", "跟", "与", "、")
    if start and clause.words[start - 1].text in _WE and (project := next(phrases(scene, clause, start, "project"), None)):
        return Reference(start, project.end, project.name)
    if opens or (joins and clause.references[-1].name != scene.speaker):
        return _named_subject(scene, clause, start)
    if _NICKNAME.search(clause.text, 0, start):
        return None
    if start and (clause.words[start - 1].stops or clause.text[start - 1] == "叫" or clause.words[start - 1].kinds & {"vague"}) and not word.stops and "latin" not in word.kinds:
        if clause.words[start - 1].text == "的" or clause.words[start - 1].kinds & {"vague"}:
            reference = _named_subject(scene, clause, start)
            if reference and _PREDICATE.match(clause.text, clause.skip(reference.end)):
                return reference
        called = clause.text[start - 1] == "叫" and not clause.has("animal") and clause.text[start] in SURNAMES
        person = person_at(scene, clause, start, expected=called)
        if person and (called or clause.tags[start] == "NR" or person.end - start == 3 and clause.text[start - 1] in "是找") and not next(phrases(scene, clause, start, "firm"), None):
            return Reference(start, person.end, person.name)
    return None


def _member(scene: Scene, clause: Clause, start: int) -> Reference | None:
    """海尔的柴进, or 恒通物流的采购总监范志明."""
    if "的" not in clause.text[start + 2 : start + 12] or clause.words[start].stops or not clause.real:
        return None
    company = next(phrases(scene, clause, start, "firm"), None)
    if not company or not clause.text.startswith("的", company.end):
        return None
    job = next(phrases(scene, clause, company.end + 1, "job"), None)
    person = person_at(scene, clause, job.end if job else company.end + 1, expected=True)
    if not person or clause.text[person.start] not in SURNAMES and not person.name.id and not person.name.text.isascii():
        return None
    if person.name.text.isascii() and not job or not (job or person_at(scene, clause, person.start, expected=False) or clause.words[min(person.end, len(clause.text) - 1)].stops or person.end == len(clause.text)):
        return None
    scene.add(Draft(clause, person.name, "works_at", company.name))
    if job:
        scene.add(Draft(clause, person.name, "has_role", job.name))
    clause.taken.update(range(start, person.end))
    return Reference(start, person.end, person.name)


def _named_subject(scene: Scene, clause: Clause, start: int) -> Reference | None:
    """A name that opens a clause. One that is the topic of the speaker's own fact is no subject."""
    word = clause.words[start]
    for sort in ("project", "firm"):
        if (phrase := next(phrases(scene, clause, start, sort), None)) and not scene.category(phrase.name.text):
            return Reference(start, phrase.end, phrase.name) if "tool" not in word.kinds else None
    following = clause.text[clause.skip(word.end) :]
    if word.kinds == {"latin"} and not scene.category(word.text):
        if re.match("的?(?:用|使用|基于|跑在|部署|后端|前端|数据库|技术栈|项目|仓库|服务|这个|[从把][a-z])", following):
            return Reference(start, word.end, Name(clause.written(start, word.end), "project"))
        if not re.match("[在是住跟和对也喜养从向]|搬|跳|入职|离职|升|去|负责|汇报|的?领导|$", following):
            return None
    return _unlisted_group(scene, clause, start) or _unlisted_person(scene, clause, start)


def _unlisted_person(scene: Scene, clause: Clause, start: int) -> Reference | None:
    person = person_at(scene, clause, start, expected=False)
    if not person and (person := person_at(scene, clause, start, expected=True)):
        person = person if _OF_A_PERSON.match(clause.text, clause.skip(person.end)) and (clause.text[start] in SURNAMES or clause.text[start : start + 2] not in dictionary()) else None
    return Reference(start, person.end, person.name) if person else None


def _unlisted_group(scene: Scene, clause: Clause, start: int) -> Reference | None:
    """A company or a project, known only by what is said of it."""
    for phrase in phrases(scene, clause, start, "company", guess=True):
        after = clause.text[clause.skip(phrase.end) :]
        if re.match("的?(?:总部|是(?:我们|咱们).{0,6}(?:客户|供应商|对手|伙伴)|的客户|的供应商|的竞|的合作)", after):
            return Reference(start, phrase.end, phrase.name)
        unlisted = 4 <= phrase.end - start <= 6 and not any(other.kinds - {"ending"} for other in clause.each_word(start, phrase.end))
        if unlisted and (_OF_A_COMPANY.match(after) or after[:1] == "在" and clause.has("city", phrase.end)):
            return Reference(start, phrase.end, phrase.name)
        if _OF_A_PROJECT.match(after) and not any(other.kinds & {"purpose", "job", "vague", "tool"} for other in clause.each_word(start, phrase.end)):
            return Reference(start, phrase.end, Name(phrase.name.text, "project"))
    return None


def _with_name(scene: Scene, clause: Clause, reference: Reference, sort: str) -> Reference:
    """Read the name in 我们项目叫Tidepool or 我们公司青禾科技."""
    called = re.compile("名字?[叫是]|名?叫做?|代号[是叫]?" + ("|是(?=[a-z]+$)" if sort == "label" else "|是(?![做搞个一在]|.*的)")).match(clause.text, reference.end)
    start = called.end() if called else reference.end
    for phrase in phrases(scene, clause, start, sort, guess=bool(called) or reference.name == scene.speaker):
        if scene.category(phrase.name.text) or clause.words[start].kinds & {"purpose", "tool"}:
            break
        if reference.name is PROJECT or (reference.name and same(reference.name, PROJECT)):
            scene.aliases.append(Alias(PROJECT, phrase.name.text, preferred=True))
        if clause.text[reference.start] not in "你贵" and clause.real:
            scene.add(Draft(clause, scene.speaker, "works_on" if sort == "label" else "works_at", phrase.name))
        clause.taken.update(range(phrase.start, phrase.end))
        return Reference(reference.start, phrase.end, phrase.name)
    return reference


def _stated_before(clause: Clause, position: int) -> Name | None:
    """The subject in 舒桐是他姐, whom the pronoun cannot mean."""
    return clause.references[-1].name if clause.references and clause.text[position - 1] in "是跟和给" else None


def _pronoun(scene: Scene, word: str, but: Name | None = None) -> Name | None:
    if word in _I or word in _WE:
        return scene.speaker
    if word[0] in "你您":
        return scene.listener
    names = [*reversed(scene.subjects), *reversed(scene.named), *scene.earlier_names]
    others = [name for name in names if not same(name, scene.speaker) and not same(name, but)]
    if word == "它":
        return next((name for name in others if name.type in ("animal", "project", "organization")), None)
    if word in _THEY:
        spoken_of = [fact.subject for fact in scene.latest[:1] if not same(fact.subject, scene.speaker)]
        return next((name for name in (*others, *spoken_of) if name.type in ("organization", "person")), None)
    remembered = [side for fact in scene.latest[:12] for side in (fact.subject, fact.object) if isinstance(side, Name)]
    people = [name for name in others if name.type == "person"]
    people = people or [name for name in remembered if name.type == "person" and not same(name, scene.speaker) and not same(name, but)][:1]
    person = next((name for name in people if scene.sexes.get(name.text, word) == word), None)
    if person:
        scene.sexes[person.text] = word
    return person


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


def _relative(scene: Scene, clause: Clause, start: int, position: int, owner: Name | None) -> Reference | None:
    """Read 我姐, 他老婆顾盼 or 我领导是柳岩松, and claim the tie if the person has a name."""
    word = _tie_after(clause, position)
    if word and start == position and TIES[word.text].relation == "reports_to" and scene.subjects:
        owner = scene.subjects[-1] if scene.subjects[-1].type == "person" else owner
    if not word or (owner and owner.type != "person"):
        return None
    if owner is None:
        return Reference(start, word.end, None)
    tie = TIES[word.text]
    if "job" in word.kinds and (start == position or re.search("个|位|是", clause.text[position : word.start]) or not clause.text.startswith(("是", "叫"), clause.skip(word.end)) and not person_at(scene, clause, word.end, expected=False)):
        return None
    if tie.relation == "reports_to" and re.match("换|改|变|从|由|调整", clause.text[clause.skip(word.end) :]):
        return None
    called = next(filter(None, (_CALLED.match(clause.text, at) for at in clause.steps(word.end))), None)
    named = person_at(scene, clause, called.end() if called else word.end, expected=True)
    if named and called and called[0][-1] == "是" and clause.skip(named.end) < len(clause.text):
        named = named if clause.words[named.end].text in ("和", "、", "不是") else None
    if not named and not called and word.end == len(clause.text):
        named = _named_next(scene, clause)
        if named:
            return Reference(start, word.end, _introduce(scene, clause, owner, tie, named.name))
    if not named:
        person = _unnamed(scene, owner, tie)
        if person and tie.sex:
            scene.sexes[person.text] = tie.sex
        return Reference(start, word.end, person)
    clause.taken.update(range(named.start, named.end))
    person = _introduce(scene, clause, owner, tie, named.name)
    end = named.end
    while clause.text[end : end + 1] in ("和", "、") and (more := person_at(scene, clause, end + 1, expected=True)):
        _introduce(scene, clause, owner, tie, more.name)
        end = more.end
    return Reference(start, end, person)


def _named_next(scene: Scene, clause: Clause) -> Phrase | None:
    """The name in 新同事：方远."""
    following = scene.clauses[scene.clauses.index(clause) + 1 :][:1]
    for ahead in following:
        scene.cut(ahead)
    person = person_at(scene, following[0], 0, expected=clause.mark == ":") if following else None
    return person if person and person.end == len(following[0].text) else None


def _introduce(scene: Scene, clause: Clause, owner: Name, tie: Tie, person: Name) -> Name:
    qualifier = "work" if tie.word == "同事" else _QUALIFIERS.get(tie.relation or "")
    if tie.relation == "parent_of" and not tie.reversed:
        qualifier = "child"
    if qualifier and same(owner, scene.speaker) and (not person.id or person.qualifier not in (None, qualifier)):
        person = Name(person.text, "person", qualifier)
    if tie.sex:
        scene.sexes[person.text] = tie.sex
    if tie.relation and clause.real and not clause.has("negation", 0, 1):
        subject, other = (person, owner) if tie.reversed else (owner, person)
        scene.add(Draft(clause, subject, tie.relation, other, past=tie.past))
    in_law = {"嫂子": "哥哥", "姐夫": "姐姐", "妹夫": "妹妹", "弟妹": "弟弟", "弟媳": "弟弟", "女婿": "女儿", "儿媳": "儿子"}.get(tie.word)
    if in_law and clause.real and (spouse := scene.known(fold(f"{owner.text}的{in_law}"))):
        scene.add(Draft(clause, spouse, "partner_of", person))
    if tie.word == "同事" and not same(owner, scene.speaker) and (employer := scene.current_name(owner, "works_at")):
        scene.add(Draft(clause, person, "works_at", employer, loose=True))
    title = _title(owner, tie)
    if title and tie.relation not in ("partner_of", "reports_to", "friend_of") and not scene.known(text_of(title)):
        scene.aliases.append(Alias(person, title))
    scene.remember(person, *filter(None, [title]))
    return person


def _title(owner: Name, tie: Tie) -> str | None:
    """What to call a relative who has no name. One has too many friends and colleagues for that."""
    many = tie.relation == "friend_of" or (not tie.sex and tie.relation in (None, "parent_of"))
    return None if many else f"{owner.text}的{tie.title or tie.word}"


def _unnamed(scene: Scene, owner: Name, tie: Tie) -> Name | None:
    title = _title(owner, tie)
    if tie.relation in ("partner_of", "reports_to") and not tie.past and not tie.reversed:
        if person := scene.current_name(owner, tie.relation):
            return person
    elif tie.word in ("孩子", "娃", "小孩", "宝宝") and len(children := scene.current(owner, "parent_of")) == 1:
        return children[0] if isinstance(children[0], Name) else None
    return (scene.known(text_of(title)) or Name(title, "person")) if title else None


def _read_ties_after_names(scene: Scene, clause: Clause) -> None:
    """苏晴是我女朋友."""
    for first, second in zip(clause.references, clause.references[1:], strict=False):
        between = clause.text[clause.skip(first.end) : second.start]
        ties = [word for word in clause.each_word(second.start, second.end) if "tie" in word.kinds]
        if first.name and first.name.type == "person" and between in ("是", "成了", "当") and len(ties) == 1:
            word = clause.words[second.start]
            owner = word.entity or (_pronoun(scene, word.text, first.name) if "pronoun" in word.kinds else scene.speaker)
            if owner and clause.skip(second.end) == len(clause.text):
                second.name = _introduce(scene, clause, owner, TIES[ties[0].text], first.name)
                scene.remember(second.name)


def _read_other_names(scene: Scene, clause: Clause) -> None:
    if not clause.real:
        return
    if (found := _MY_NAME.search(clause.text)) and (name := person_at(scene, clause, found.end(), expected=True)):
        if clause.skip(name.end) == len(clause.text):
            scene.aliases.append(Alias(scene.speaker, name.name.text, preferred=True))
            scene.call(scene.speaker, name.name.text)
    elif found := _NICKNAME.search(clause.text):
        owner = scene.speaker if "我" in found[0] else scene.last_named("person", "organization", "project")
        nickname = re.sub("(?:就行|就好|就可以|好了|[了啦吧啊呀哈])+$", "", clause.text[found.end() :])
        words = list(clause.each_word(found.end(), found.end() + len(nickname)))
        if owner and len(nickname) >= 2 and len(words) <= 4 and not any(word.kinds & {"verb", "negation", "preposition"} for word in words):
            scene.aliases.append(Alias(owner, clause.written(found.end(), found.end() + len(nickname)), preferred=found[0][:2] in ("大名", "全名", "本名", "真名")))
            scene.call(owner, nickname)
            if len(nickname) == 3 and nickname[0] in SURNAMES:
                scene.aliases.append(Alias(owner, clause.written(found.end() + 1, found.end() + 3)))


def subjects_at(scene: Scene, clause: Clause, position: int) -> tuple[list[Name | None], int]:
    """Who the predicate at this position is about, and where their name ends."""
    found: list[Name | None] = []
    end = 0
    for reference in clause.references:
        if reference.end > position:
            break
        before = clause.words[reference.start - 1] if reference.start else None
        if before and found and reference.start - end == 1 and before.text in "和跟与、":
            found.append(reference.name)
        elif not before or "preposition" not in before.kinds:
            found = [reference.name]
        else:
            continue
        end = reference.end
        couple = clause.text[reference.start : end] in _THEY or clause.text.startswith(("两口子", "夫妻", "一家"), end)
        if couple and reference.name and reference.name.type == "person":
            found += filter(None, [scene.current_name(reference.name, "partner_of")])
    return found or [clause.subject], end


def is_plural(clause: Clause) -> bool:
    return any(word.text in _WE for word in clause.each_word())
