"""Short replies, which take their relation and their subject from the question before them."""

import re
from dataclasses import dataclass

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase
from graphmem.ingest.extractors.chinese.endings import named_facts
from graphmem.ingest.extractors.chinese.lexicon import CUES, LISTS, TIES, data
from graphmem.ingest.extractors.chinese.phrases import phrases
from graphmem.ingest.extractors.chinese.pronouns import subjects_at
from graphmem.ingest.extractors.chinese.scene import Draft, Reread, Scene, same
from graphmem.ingest.extractors.chinese.topics import has_no_object
from graphmem.ingest.extractors.chinese.wordings import SORTS

_ASKED = tuple(data("cues")["asks"])
_WHO = re.compile("谁|叫什么|叫啥|称呼|名字|哪位|是$")
_SEVERAL = re.compile("[和、+]|还有|以及")
_OPEN = re.compile("哪|什么|啥|谁|几|多少|还是")
_MAY_ASK = re.compile("[?？吗嗎呢哪啥谁誰]|什么|什麼|多久|[对是]吧|[不没]$")
_AND_YOU = re.compile("那?(?:.{1,8}呢|你?(?:现在)?[在去]了?哪[儿里]?了?|[转换改]成?(?:啥|什么|谁|哪)了?)")
_LEAD_IN = re.compile(
    "(?:我们|我|他|她)?(?:就是|是|在|叫|用的是|用的|用|做|当|跟|对|只有|还有(?:一点|[点看听打吃])?|有|换成|改成|换|去了|去|到)?"
)
_NOT_NOW = re.compile("想|打算|准备|计划|希望|要去|去哪玩|旅游|出差|老家|以前|之前|推荐|酒店")
_WHAT_FOLLOWS = re.compile("$|[、和跟的/+]|那边|这边|附近|啊|吧|做|当|一个|还有")


@dataclass(frozen=True, slots=True)
class Question:
    subject: Name
    relations: tuple[str, ...]
    """What it asks for, in order."""
    supposed: tuple[Draft, ...] = ()
    """What a yes would confirm."""
    how_long: bool = False
    sort: str | None = None
    """The sort of name that answers it, if not the relation's usual one."""


def read_reply(scene: Scene, reread: Reread) -> None:
    _read_staying(scene)
    questions = _questions(scene, reread)
    if not questions:
        return
    for question in questions:
        for supposed in question.supposed:
            (_answer_how_long if question.how_long else _answer_yes_or_no)(scene, supposed)
        for draft in scene.drafts:
            if not draft.clause.references and not scene.subjects and draft.relation in question.relations:
                draft.subject = _asked_of(scene, question, draft.relation)
    wanted = [
        (question, relation) for question in questions for relation in question.relations if relation in SORTS
    ]
    for clause in scene.clauses[:4]:
        if clause.real:
            _answer_with_names(scene, clause, wanted)


def _read_staying(scene: Scene) -> None:
    """那上海这边呢？住到搬家那天: the place is the one that the other person named."""
    opening = scene.clauses[0]
    relation = next((name for name in ("lives_in", "works_at") if opening.find(f"staying.{name}")), None)
    if relation and opening.real and scene.context.recent and not scene.drafts_of(opening):
        wanted = scene.ontology.relation(relation).object
        for name in [
            name for name in scene.context.mentioned(scene.context.recent[-1]) if name.type == wanted
        ][:1]:
            scene.add(Draft(opening, scene.speaker, relation, name))


def _questions(scene: Scene, reread: Reread) -> list[Question]:
    recent = list(scene.context.recent)
    others = [index for index, said in enumerate(recent) if said.speaker != scene.message.speaker]
    for index in reversed(others[-3:]):
        if not _MAY_ASK.search(recent[index].text) and not CUES["polling"].search(recent[index].text):
            continue
        answered = sum(said.speaker == scene.message.speaker for said in recent[index:])
        if answered > (index == others[-1]):
            return []
        asked = reread(recent[index])
        questions = [
            question
            for clause in asked.clauses
            if clause.asks
            for question in _question(scene, asked, clause)
        ]
        questions = [question for question in questions if question.relations or question.supposed]
        if (
            not questions
            and index
            and asked.clauses
            and any(_AND_YOU.fullmatch(clause.text) for clause in asked.clauses)
        ):
            asking = next(
                (said for said in reversed(recent[:index]) if _MAY_ASK.search(said.text)), recent[index - 1]
            )
            return _same_again(scene, asked, reread(asking))
        return questions
    return []


def _same_again(scene: Scene, asked: Scene, before: Scene) -> list[Question]:
    """你呢 asks what was last asked, or last said."""
    subject = (
        None
        if "你" in asked.clauses[-1].text
        else subjects_at(asked, asked.clauses[-1], len(asked.clauses[-1].text))[0][0]
    )
    earlier = [q for clause in before.clauses if clause.asks for q in _question(scene, before, clause)]
    relations = [relation for question in earlier for relation in question.relations]
    relations += [draft.relation for draft in asked.drafts]
    relations = relations or ["lives_in", "works_at"] * ("哪" in asked.text)
    return [
        Question(
            subject if asked.clauses[-1].references and subject else scene.speaker,
            tuple(dict.fromkeys(relations)),
        )
    ]


def _question(scene: Scene, asked: Scene, clause: Clause) -> list[Question]:
    if _NOT_NOW.search(clause.text):
        return []
    if "叫" in clause.text and _WHO.search(clause.text) and asked.says("animal") and not clause.has("tie"):
        return [Question(scene.speaker, ("owns",), sort="pet")]
    ties = [TIES[word.text].relation for word in clause.each_word() if "tie" in word.kinds]
    tie = next(
        (one for one in ties if one in ("reports_to", "partner_of") and _WHO.search(clause.text)), None
    )
    subject = subjects_at(asked, clause, len(clause.text) - 1)[0][0]
    addressed = (
        subject and subject.text.startswith(f"{asked.speaker.text}的") and "我" not in clause.text
    )  # 学弟，…
    if (
        not subject
        or same(subject, asked.speaker)
        or addressed
        or _is_title_of(subject, scene.speaker)
        or (tie and not set("他她") & set(clause.text))
    ):
        subject = scene.speaker
    if "你们" in clause.text and subject == scene.speaker and CUES["asks.uses"].search(clause.text):
        subject = scene.last_named("organization", "project") or scene.employer()
    of_tools = any(scene.category(word.text) or "purpose" in word.kinds for word in clause.each_word())
    of_tools |= clause.has("latin") and not CUES["asks.works_at"].search(clause.text) and "是" in clause.text
    if of_tools and subject == scene.speaker and "你" not in clause.text:
        subject = _firm_in_question(scene) or subject
    supposed = _supposed(scene, asked, clause, subject)
    if clause.find("how_long"):
        return [Question(subject, (), supposed, how_long=True)]
    if supposed and not _OPEN.search(clause.text):
        return [Question(supposed[0].subject, tuple(draft.relation for draft in supposed), supposed)]
    relations = [tie] if tie else [one for one in _ASKED if CUES[f"asks.{one}"].search(clause.text)]
    if subject.type in ("organization", "project"):
        relations = [one for one in relations if scene.ontology.relation(one).subject != "person"]
    if of_tools and relations in ([], ["works_at", "uses"]) and not clause.find("asks.has_role"):
        relations = ["uses"]
    if _SEVERAL.search(clause.text):  # 岗位和领导分别是？
        parts = _SEVERAL.split(clause.text)
        each = (next((one for one in _ASKED if CUES[f"asks.{one}"].search(part)), None) for part in parts)
        if len(listed := tuple(dict.fromkeys(filter(None, each)))) > 1:
            return [Question(subject, listed)]
    if not relations and "在哪" in clause.text and not _AND_YOU.fullmatch(clause.text):
        relations = ["located_in" if subject.type == "organization" else "works_at"]
    rhetorical = clause.text.endswith("吗") and clause.has("negation")  # 用到现在能不熟吗
    return [] if rhetorical else [Question(subject, tuple(relations[:2]))]


def _is_title_of(name: Name, person: Name) -> bool:
    """闵总, said to 闵海涛."""
    return name.text[0] == person.text[0] and name.text[1:] in data("people")["titles"].split()


def _firm_in_question(scene: Scene) -> Name | None:
    """The company that the last answers were about."""
    recent = {said.id for said in scene.context.recent}
    about = (fact.subject for fact in scene.latest[:1] if fact.message_id in recent)
    return next((name for name in about if name.type in ("organization", "project")), None)


def _supposed(scene: Scene, asked: Scene, clause: Clause, subject: Name) -> tuple[Draft, ...]:
    """What the question takes to be so. With no subject, it is about whoever answers."""
    drafts = [draft for draft in asked.drafts_of(clause) if draft.kind in ("holds", "starts")]
    for draft in drafts:
        if same(draft.subject, asked.speaker) or _is_title_of(draft.subject, scene.speaker):
            draft.subject = scene.speaker
    facts = (fact for fact in named_facts(asked, clause) if fact.holds and same(fact.subject, subject))
    return tuple(drafts or (Draft(clause, fact.subject, fact.relation, fact.object) for fact in facts))


def _asked_of(scene: Scene, question: Question, relation: str) -> Name:
    of_company = scene.ontology.relation(relation).subject == "organization" or relation == "located_in"
    if of_company and question.subject.type == "person":
        return scene.current_name(scene.speaker, "works_at") or _firm_in_question(scene) or scene.employer()
    return question.subject


def _answer_how_long(scene: Scene, supposed: Draft) -> None:
    dated = next((clause for clause in scene.clauses[:2] if clause.times), None)
    if dated and all(other.relation == "did" for other in scene.drafts_of(dated)):
        scene.drafts[:] = [other for other in scene.drafts if other.clause is not dated]
        draft = Draft(dated, supposed.subject, supposed.relation, supposed.object)
        draft.kind = "holds" if dated.times[0].length else "starts"
        scene.drafts.insert(0, draft)


def _answer_yes_or_no(scene: Scene, supposed: Draft) -> None:
    opening, relation = scene.clauses[0], supposed.relation
    words = {
        text.rstrip("啊呀啦哦呢哈的") or text for text in (opening.text, opening.text[opening.skip(0) :])
    }
    yes, no = (not words.isdisjoint(LISTS[answer]) for answer in ("yes", "no"))
    kinds = {other.kind for other in scene.drafts if other.relation == relation}
    held = any(same(value, supposed.object) for value in scene.current(supposed.subject, relation))
    ending = next(
        (one for one in scene.clauses[:3] if one.find(f"endings.{relation}") or one.find("endings.any")), None
    )
    dates_it = (
        opening.times and not held and not no and not opening.has("negation") and not scene.drafts_of(opening)
    )
    draft = Draft(ending or opening, supposed.subject, relation, supposed.object, supposed.kind)
    if relation == "likes" and any(
        has_no_object(scene, one, one.find("disliking")) for one in scene.clauses[:2]
    ):
        scene.add(Draft(opening, supposed.subject, "dislikes", supposed.object))
    elif ((yes and not kinds - {"ends"}) or dates_it) and not ending and opening.real:
        draft.start = next((time.start for time in supposed.clause.times), None)
        scene.drafts.insert(0, draft)
    elif held and "ends" not in kinds and (ending or (no and "还" in supposed.clause.text and not kinds)):
        draft.kind = "ends"
        scene.drafts.insert(0, draft)


def _answer_with_names(scene: Scene, clause: Clause, wanted: list[tuple[Question, str]]) -> None:
    if clause.text.rstrip("啊呀的") in LISTS["same"] or clause.find("ditto"):
        _answer_the_same(scene, clause, [pair for pair in wanted if clause.find(f"asks.{pair[1]}")] or wanted)
        return
    lead_in = _LEAD_IN.match(clause.text, clause.skip(0))
    position = clause.skip(lead_in.end() if lead_in else 0)
    for guess in (False, True):
        for question, relation in list(wanted):
            answered = any(draft.relation == relation and draft.kind != "ends" for draft in scene.drafts)
            if answered and (guess or scene.ontology.relation(relation).one):
                continue
            denied = scene.clauses[0].text.rstrip("啊呀哦哈啦") in LISTS["no"]
            prefaced = denied or scene.clauses[0].text.rstrip("啊呀的") in LISTS["yes"]
            if guess and (
                clause.find("disliking")
                or (question.supposed and not denied)
                or scene.drafts_of(clause)
                or clause.index > len(wanted) - (not question.supposed and not prefaced)
            ):
                continue
            while phrase := _answer(scene, clause, position, question.sort or SORTS[relation], guess):
                draft = Draft(
                    clause, _asked_of(scene, question, relation), relation, phrase.name, position=phrase.start
                )
                draft.kind = "starts" if clause.times and not clause.times[0].length else "holds"
                scene.add(draft)
                clause.taken.update(range(phrase.start, phrase.end))
                position = phrase.end + (clause.text[phrase.end : phrase.end + 1] in tuple("、和跟的/+做当"))
                if scene.ontology.relation(relation).one:
                    break


def _answer(scene: Scene, clause: Clause, position: int, sort: str, guess: bool) -> Phrase | None:
    if position >= len(clause.text) or (
        guess and clause.tags[position] in ("VV", "VA", "AD", "IJ") and position + 1 in clause.token_starts
    ):
        return None
    for phrase in phrases(scene, clause, position, sort, guess=guess):
        follows = _WHAT_FOLLOWS.match(clause.text, clause.skip(phrase.end))
        evades = CUES["evasive"].search(clause.text) or clause.text.rstrip("啊呀哦哈啦的") in (
            *LISTS["yes"],
            *LISTS["no"],
        )
        if follows and phrase.start not in clause.taken and not evades:
            return None if same(phrase.name, scene.speaker) else phrase
    return None


def _answer_the_same(scene: Scene, clause: Clause, wanted: list[tuple[Question, str]]) -> None:
    for question, relation in wanted[:1]:
        if scene.listener and (value := scene.current_name(scene.listener, relation)):
            scene.add(Draft(clause, question.subject, relation, value))
