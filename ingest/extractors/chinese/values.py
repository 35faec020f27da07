"""Claims whose object is a plain value: attributes, standing instructions and dated events."""

import re

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause
from graphmem.ingest.extractors.chinese.lexicon import ATTRIBUTES, any_of, data
from graphmem.ingest.extractors.chinese.moods import is_asserted
from graphmem.ingest.extractors.chinese.pronouns import subjects_at
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of

_ATTRIBUTE = any_of(list(ATTRIBUTES))
_IS = re.compile(
    "(?:要|得|必须|请)(?:用|使用|通过|从)|"
    "改成|改为|改用|换成|变成|涨到|降到|来自|取自|读取?|用的是|使用|采用|遵循|按照?|通过|走|跑|用|从|是|为|在|="
)
_AFTER_VALUE = re.compile(
    "(?:里面?|中)?(?:来?跑|来?运行|执行|读取|获取|读|取|拿|来|就行|就好|即可)?的?[了啦啊呀哦哈]*$"
)
_OWN_NOUN = re.compile(r"的([\u3400-\u9fff]{2,6})(?:是|改成|换成)(?=[a-z0-9])")
_COMMAND_FIRST = re.compile(r"用([a-z][a-z0-9 _./\-]*)来?(?:跑|运行|执行|做)(?:单元)?测试")
_NUMBER = r" ?v?(\d+(?:\.\d+)*)(?![\d.a-z个年月级楼])"
_MOVED_TO = "(?:升级?|降级?|更新|回退)[到至成]了?"
_VERSION = re.compile(
    r"(?<![a-z])([a-z][a-z.+#]*) ?(?:的?版本)?"
    rf"(?:[是用的现在已经也从\d.]{{0,12}}?{_MOVED_TO}|用?的?是?){_NUMBER}"
)
_UPGRADE = re.compile(_MOVED_TO + _NUMBER)
_HOW_MANY = re.compile(
    r"有([一两二三四五六七八九十]{1,3}|\d{1,4})[个只条辆台部套把名位]([\u3400-\u9fff]{1,4}?)[了啦]?$"
)
_AGE = re.compile(r"(\d{1,3}|[一二三四五六七八九十]{1,3})岁[了啦]?$")
_OF_PEOPLE = frozenset(data("nouns")["shapes"]["personal_attributes"].split())
_DIGITS = {character: number for number, character in enumerate("一二三四五六七八九十", 1)} | {"两": 2}
_MAX_EVENT = 30


def read_values(scene: Scene, clause: Clause) -> None:
    subjects, subject_end = subjects_at(scene, clause, len(clause.text))
    subject = subjects[0]
    if subject is None or _read_attribute(scene, clause, subject) or _read_rule(scene, clause, subject):
        return
    _read_version(scene, clause, subject)
    if not is_asserted(scene, clause, len(clause.text), subject_end) or clause.has("negation"):
        return
    stated = bool(clause.references)
    if stated and (found := _HOW_MANY.fullmatch(clause.text, clause.skip(subject_end))) and found[1] != "一":
        if clause.words[found.start(2)].kinds.isdisjoint({"vague"}):
            scene.add(Draft(clause, subject, f"{found[2]}数量", str(_DIGITS.get(found[1], found[1]))))
    elif stated and (found := _AGE.fullmatch(clause.text, clause.skip(subject_end))):
        scene.add(Draft(clause, subject, "age", found[1]))
    elif not scene.drafts_of(clause):
        _read_event(scene, clause, subject, subject_end)


def _owner(scene: Scene, subject: Name, attribute: str) -> Name:
    return subject if attribute in _OF_PEOPLE or subject.type != "person" else scene.project()


def _read_attribute(scene: Scene, clause: Clause, subject: Name) -> bool:
    if found := _COMMAND_FIRST.search(clause.text):
        if (
            is_asserted(scene, clause, found.start())
            and not clause.has("negation")
            and not clause.find("once")
        ):
            scene.add(
                Draft(
                    clause,
                    _owner(scene, subject, "test_command"),
                    "test_command",
                    clause.written(*found.span(1)),
                )
            )
        return True
    starts = {at for origin in (0, *(ref.end for ref in clause.references)) for at in clause.steps(origin)}
    for start in sorted(starts):
        start += clause.text.startswith("的", start)
        if found := _ATTRIBUTE.match(clause.text, start):
            attribute = ATTRIBUTES[found[0]]
            if value := _value_after(scene, clause, found.end(), attribute):
                owner = subjects_at(scene, clause, start)[0][0] or subject
                if attribute.endswith(("_command", "_connection")):  # such a value is no tool's name
                    scene.drafts[:] = [
                        draft
                        for draft in scene.drafts
                        if draft.clause is not clause or (scene.category(value) and same(draft.object, value))
                    ]
                clause.taken.update(range(start, len(clause.text)))
                scene.add(Draft(clause, _owner(scene, owner, attribute), attribute, value))
                return True
    for reference in clause.references:
        found = _OWN_NOUN.match(clause.text, reference.end)
        if found and reference.name and not scene.drafts_of(clause) and not clause.has("negation"):
            scene.add(Draft(clause, reference.name, found[1], clause.written(found.end())))
            return True
    return False


def _value_after(scene: Scene, clause: Clause, position: int, attribute: str) -> str | None:
    if position == len(clause.text) and clause.mark == ":" and clause is not scene.clauses[-1]:
        following = scene.clauses[clause.index + 1]
        return following.written() if following.text.isascii() else None
    verb = next(filter(None, (_IS.match(clause.text, at) for at in clause.steps(position))), None)
    start = verb.end() if verb else position
    tail = _AFTER_VALUE.search(clause.text, start)
    end = tail.start() if tail else len(clause.text)
    value = clause.text[start:end]
    if not clause.is_edge(start) or (attribute.endswith("_command") and not value.isascii()):
        return None
    exact = re.search("[a-z0-9]" if verb else "^[a-z0-9]", value) or (
        verb and attribute in ("birthday", "address", "budget", "blood_type")
    )
    if (
        not value
        or not exact
        or clause.has("negation", position)
        or (not verb and attribute not in _OF_PEOPLE | {"port"})
    ):
        return None
    return clause.written(start, end).strip()


def _read_version(scene: Scene, clause: Clause, subject: Name) -> None:
    found = next(
        (m for m in _VERSION.finditer(clause.text) if scene.category(m[1]) or scene.known(m[1])), None
    )
    upgrade = _UPGRADE.search(clause.text)
    if not (found or upgrade) or clause.has("negation") or not is_asserted(scene, clause, len(clause.text)):
        return
    if found and (upgrade or "版本" in clause.text or scene.drafts_of(clause)):
        relation = re.sub(r"\W+", "_", found[1]) + "_version"
        versions = [fact.subject for fact in scene.latest if fact.relation == relation]
        users = [draft.subject for draft in scene.drafts_of(clause)]
        scene.add(
            Draft(
                clause,
                (versions or users or [_owner(scene, subject, relation)])[0],
                relation,
                (upgrade[1] if upgrade else found[2]),
            )
        )
    elif upgrade:
        known = [
            fact for fact in dict.fromkeys(scene.latest) if fact.holds and fact.relation.endswith("version")
        ]
        alike = [
            fact for fact in known if text_of(fact.object).split(".")[0] == upgrade[1].split(".")[0]
        ] or known
        if len(alike) == 1:
            scene.add(Draft(clause, alike[0].subject, alike[0].relation, upgrade[1], "starts"))


def _read_rule(scene: Scene, clause: Clause, subject: Name) -> bool:
    earlier = scene.before(clause)
    announced = earlier and len(earlier.text) <= 6 and earlier.find("standing")
    ban = clause.find("forbidding", 0, clause.skip(0) + 2)
    is_a_word = ban and clause.words[ban.start()].start == ban.start()  # not 分别
    forbids = is_a_word and re.search("提交|推送|push|commit|分支|使用|用", clause.text)
    standing = clause.find("standing")
    if standing and standing[0] == "以后" and "了" in clause.text[: standing.start()]:  # 换了路由器以后
        return False
    if not (standing or announced or forbids) or clause.find("once") or len(clause.text) < 6:
        return False
    if (not clause.find("software") and not (forbids and clause.has("latin"))) or re.search(
        "总是.*[错败挂]|每次.*(?:[错败挂慢]|重新)", clause.text
    ):
        return False
    about_replies = re.search("回复|回答", clause.text)
    owner = scene.speaker if about_replies else _owner(scene, subject, "has_rule")
    scene.add(Draft(clause, owner, "has_rule", clause.written()))
    return True


def _read_event(scene: Scene, clause: Clause, subject: Name, subject_end: int) -> None:
    time = next(
        (time for time in clause.times if time.role == "at" and not scene.is_future(time.start)), None
    )
    start = clause.skip(subject_end)
    if (
        not time
        or time.span[1] > start
        or subject.type != "person"
        or not 3 <= len(clause.text) - start <= _MAX_EVENT
    ):
        return
    acts = clause.tags[start] in ("VV", "P") or clause.words[start].kinds & {"verb", "preposition"}
    if acts and re.search("了|过|的$", clause.text[start:]) and clause.text[start] not in "是有在":
        scene.add(Draft(clause, subject, "did", clause.written(start), start=time.start, end=time.end))
