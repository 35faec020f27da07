"""Facts that are over: a known value with a word of ending near it, or a word such as 辞职 alone."""

import re
from collections.abc import Iterator
from datetime import timedelta

from graphmem.ingest.extractors.base import Known, Name
from graphmem.ingest.extractors.chinese.clauses import Clause
from graphmem.ingest.extractors.chinese.lexicon import CUES, KINDS, LISTS, any_of, data
from graphmem.ingest.extractors.chinese.moods import is_asserted
from graphmem.ingest.extractors.chinese.pronouns import subjects_at
from graphmem.ingest.extractors.chinese.scene import Draft, Scene, same, text_of
from graphmem.ingest.extractors.chinese.scope import is_of_something_else, is_passing, only_describes
from graphmem.ingest.extractors.chinese.script import fold

_ALONE = tuple(data("cues")["endings_alone"])
_RELATIONS = tuple(relation for relation in data("cues")["endings"] if relation != "any")
_ANY_CUE = any_of([word for name, words in LISTS.items() if name.startswith("endings") for word in words])
_UP_TO = re.compile("(?<!目前)(?<!现在)(?<!迄今)为止$")  # it is part of a date, and so no cue
_OLD_ONE = re.compile(
    "(?:原来|之前|以前|原先|旧|老)的?(?:那[个套台辆家]|的)|[旧老原](?:系统|库|平台|方案|工具|框架|车|机器|手机)"
)
_DEVICES: dict[str, str] = data("nouns")["general"]
_TASTES = ("likes", "dislikes", "allergic_to")
_PASTIMES = ("learning", "member_of", "follows_diet", "works_on", "uses")
_LONG_AGO = timedelta(days=700)
# Nouns that stand for whatever the speaker has of that sort.
_GENERAL = {
    "vehicle": re.compile("(?<![开停打火骑坐堵租])车(?![位票站库队间钥胎灯窗门牌险贷])"),
    "animal": re.compile("猫|狗|它"),
    "club": re.compile(
        "合唱团|乐队|乐团|跑团|球队|社团|俱乐部|协会|读书会|^[团队]|[退离][团队会社]|[团队社]里"
    ),
    "device": any_of(list(_DEVICES)),
}


def ending_cue(scene: Scene, clause: Clause, relation: str, table: str = "endings") -> re.Match[str] | None:
    general = table == "endings" and relation not in _TASTES  # 咖啡没了 ends no liking
    cue = clause.find(f"{table}.{relation}") or (
        clause.find("endings.any") or _UP_TO.search(clause.text) if general else None
    )
    if (
        not cue
        or clause.find("still", 0, cue.start())
        or cue.start() in clause.taken
        or _is_request(clause)
        or clause.find("withdrawn")
        or any(one.start <= cue.start() and cue.end() < one.end for one in clause.references)  # 前妻黄莺
        or is_passing(scene, clause)
        or (
            relation in ("partner_of", "works_at", "studies_at")
            and is_of_something_else(scene, clause, cue, relation)
        )
    ):
        return None
    subject_end = subjects_at(scene, clause, cue.start())[1]
    denied = clause.has("negation", max(subject_end, cue.start() - 3), cue.start())
    describes = re.match(
        "[好一两几]+[步圈趟]|后|以后|之后|前|之前|以来|的[^时人]|证明|典礼|论文|设计|生|季|金|手续还",
        clause.text[cue.end() :],
    )
    return None if denied or describes or not is_asserted(scene, clause, cue.start(), subject_end) else cue


def _is_request(clause: Clause) -> bool:
    """把Redis去掉 tells somebody what to do. What has been done has a particle, a date or 已经."""
    done = clause.times or re.search("[了啦咯喽]|已经|的$|不|没", clause.text)
    return bool(re.search("一下|[下吧]$", clause.text) or (not done and "把" in clause.text))


def read_endings(scene: Scene, clause: Clause) -> None:
    for draft in scene.drafts_of(clause):
        cue = draft.kind == "holds" and ending_cue(scene, clause, draft.relation)
        if cue and all(
            time.role == "at" or (time.role == "since" and cue.start() < draft.position)
            for time in clause.times
        ):
            draft.kind = "ends"
    if not _ANY_CUE.search(clause.text) and not _UP_TO.search(clause.text):
        return
    cued = [relation for relation in _RELATIONS if ending_cue(scene, clause, relation)]
    if not cued and not any(clause.find(f"endings_alone.{relation}") for relation in _ALONE):
        return
    ended = _end_named(scene, clause, clause, cued) or _end_alone(scene, clause)
    if not ended and not scene.drafts_of(clause) and _names_nothing(clause):
        _end_topic(scene, clause, cued)


def _end_named(scene: Scene, clause: Clause, naming: Clause, relations: list[str]) -> bool:
    facts = [
        fact for fact in named_facts(scene, naming) if fact.relation in relations and fact.status == "open"
    ]
    subjects = subjects_at(scene, clause, len(clause.text))[0]
    own = [fact for fact in facts if any(same(fact.subject, name) for name in (*subjects, scene.speaker))]
    asked = [fact for fact in own if any(same(fact.subject, name) for name in subjects)]
    specific = [fact for fact in asked or own or facts if clause.find(f"endings.{fact.relation}")]
    ended = False
    for fact in specific or asked or own or facts:
        other = subjects[0] if subjects[0] and subjects[0].type == "person" else None
        somebody_else = subjects == [None] or (
            other and not any(same(other, side) for side in (fact.subject, fact.object, scene.speaker))
        )
        asserted = any(
            d.relation == fact.relation
            and same(d.object, fact.object)
            and d.clause in (clause, naming)
            and (d.clause is clause or d.kind == "starts")
            for d in scene.drafts
        )
        if not somebody_else and not asserted:
            scene.add(Draft(clause, fact.subject, fact.relation, fact.object, "ends"))
            ended = True
    return ended


def named_facts(scene: Scene, clause: Clause) -> Iterator[Known]:
    """The facts whose object the clause names, or calls 车 or 猫."""
    names = [word.entity for word in clause.each_word() if word.entity and not only_describes(clause, word)]
    names += [
        reference.name
        for reference in clause.references
        if reference.name and not same(reference.name, scene.speaker)
        if not only_describes(clause, clause.words[reference.end - 1])
    ]
    found = [fact for name in dict.fromkeys(names) for fact in scene.facts(None, object=name)]
    yield from found
    for name in names:
        yield from (
            fact
            for fact in scene.facts(name, "customer_of")
            if not any(f.relation == "customer_of" for f in found)
        )
    if any(fact.relation in ("owns", "member_of") for fact in found):
        return
    for sort, noun in _GENERAL.items():
        if said := noun.search(clause.text):
            owner = subjects_at(scene, clause, len(clause.text))[0][0]
            owner = owner if owner and owner.type == "person" else scene.speaker
            held = [fact for fact in scene.facts(owner) if fact.holds and _is_a(fact, sort, said[0])]
            yield from held if len(held) == 1 else ()


def _is_a(fact: Known, sort: str, noun: str) -> bool:
    text = text_of(fact.object)
    if sort == "club":
        return fact.relation == "member_of" and noun.removesuffix("里")[-1] in text
    if sort == "device":
        return fact.relation == "owns" and any(word in text for word in _DEVICES[noun].split())
    animal = isinstance(fact.object, Name) and fact.object.type == "animal"
    device = any("device" in KINDS.get(part, ()) for part in (text, *text.split()))
    return fact.relation == "owns" and (animal if sort == "animal" else not animal and not device)


def _end_alone(scene: Scene, clause: Clause) -> bool:
    ended = False
    for relation in _ALONE:
        cue = ending_cue(scene, clause, relation, "endings_alone")
        if not cue or any(
            draft.relation == relation and draft.kind == "ends" for draft in scene.drafts_of(clause)
        ):
            continue
        subject = subjects_at(scene, clause, cue.start())[0][0]
        if subject and subject.type not in ("person", None):
            subject = scene.speaker
        ahead = relation == "works_at" and any(scene.is_future(time.start) for time in clause.times)
        if subject and (ahead or _has_one(scene, subject, relation)):
            held = scene.held(subject, relation)
            told = scene.current(subject, relation)[: -len(held) or None]
            if any(time.start and scene.message.time - time.start.end > _LONG_AGO for time in clause.times):
                held = told[:1]  # 2018年毕业 is not about the school of today
                if not held:
                    continue
            held = held or ([] if scene.facts(subject, relation) else told[-1:])
            draft = Draft(
                clause, subject, relation, held[0] if len(held) == 1 else None, "ends", implied=True
            )
            scene.drafts.insert(len(scene.drafts) - len(scene.drafts_of(clause)), draft)
            ended = True
    return ended


def _has_one(scene: Scene, subject: Name, relation: str) -> bool:
    return bool(
        scene.current(subject, relation) or (relation == "works_at" and scene.current(subject, "has_role"))
    )


def _names_nothing(clause: Clause) -> bool:
    """Whether the clause is only a predicate, like 上周卖掉了, which must be about something said before."""
    nouns = [
        w for w in clause.each_word() if not w.stops and (w.kinds or clause.tags[w.start] in ("NN", "NR"))
    ]
    cue = min(
        (found.start() for relation in (*_RELATIONS, "any") if (found := clause.find(f"endings.{relation}"))),
        default=0,
    )
    return bool(_OLD_ONE.search(clause.text)) or not any(
        word.end <= cue or word.kinds & {"latin", "known"} for word in nouns
    )


def _end_topic(scene: Scene, clause: Clause, relations: list[str]) -> None:
    if _OLD_ONE.search(clause.text):
        for draft in scene.drafts[-1:]:
            held = scene.held(draft.subject, draft.relation)
            if len(held) > 1:
                held = [
                    one for one in held if draft.category and scene.category(text_of(one)) == draft.category
                ]
            if draft.relation in relations and len(held) == 1 and not same(held[0], draft.object):
                draft.replaces = held[0]
        return
    earlier = scene.before(clause)
    for _ in range(3):
        if earlier is None:
            break
        if earlier.find("still") or _end_named(scene, clause, earlier, relations):
            return
        if scene.drafts_of(earlier):
            break
        earlier = scene.before(earlier)
    if not scene.drafts:
        asked = [
            fact for name in scene.earlier_names[:4] for fact in scene.facts(None, object=name) if fact.holds
        ]
        facts = [
            fact
            for fact in dict.fromkeys(asked)
            if clause.find(f"endings.{fact.relation}") and same(fact.subject, scene.speaker)
        ]
        facts = facts or _facts_asked_about(scene, clause, relations, asked)
        for fact in facts if len(facts) == 1 else ():
            scene.add(Draft(clause, fact.subject, fact.relation, fact.object, "ends"))
        return
    for draft in scene.drafts[-1:]:
        if draft.kind in ("holds", "starts") and clause.find(f"endings.{draft.relation}"):
            scene.add(Draft(clause, draft.subject, draft.relation, draft.object, "ends"))


def _facts_asked_about(scene: Scene, clause: Clause, relations: list[str], named: list[Known]) -> list[Known]:
    """琴练得咋样了？早放弃了."""
    last = scene.context.recent[-1] if scene.context.recent else None
    if not last or last.speaker == scene.message.speaker or last.role != "user" or clause.index > 1:
        return []
    topics = [
        one
        for one in relations
        if one in _PASTIMES and f"topics.{one}" in CUES and CUES[f"topics.{one}"].search(fold(last.text))
    ]
    own = [fact for fact in scene.facts(scene.speaker) if fact.holds]
    by_name = [
        fact for fact in own if fact in named and fact.relation in relations and fact.relation in _PASTIMES
    ]
    return by_name or [fact for fact in own if fact.relation in topics]
