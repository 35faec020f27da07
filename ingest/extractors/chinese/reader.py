"""The steps of reading one message, in order."""

from typing import TYPE_CHECKING

from graphmem.ingest.extractors.base import Context, Name, Reading
from graphmem.ingest.extractors.chinese import changes, endings, periods, revisions, script, values
from graphmem.ingest.extractors.chinese.claims import read_wordings
from graphmem.ingest.extractors.chinese.clauses import Clause, split
from graphmem.ingest.extractors.chinese.lexicon import CUES
from graphmem.ingest.extractors.chinese.phrases import phrases
from graphmem.ingest.extractors.chinese.pronouns import subjects_at
from graphmem.ingest.extractors.chinese.references import find_references
from graphmem.ingest.extractors.chinese.replies import read_reply
from graphmem.ingest.extractors.chinese.scene import Scene, same
from graphmem.ingest.extractors.chinese.wordings import load_wordings
from graphmem.ontology import Ontology
from graphmem.values import Message

if TYPE_CHECKING:
    from spacy.tokens import Doc

_QUESTION_TAIL = 300


class Chinese:
    """Reads claims from Chinese chat."""

    prepare = staticmethod(script.prepare)

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._wordings = load_wordings(ontology)

    def read(self, doc: "Doc", message: Message, context: Context) -> Reading:
        scene = Scene(message, context, self._ontology, split(message.text, doc.text, doc))
        if not scene.clauses:
            return Reading()
        _mark_moods(scene)
        self._read_clauses(scene)
        read_reply(scene, lambda question: self._reread(question, scene))
        changes.read_scattered_changes(scene)
        periods.date_claims(scene)
        revisions.read_corrections(scene)
        revisions.read_changed_plans(scene)
        changes.tidy(scene)
        endings.end_roles_with_jobs(scene)
        values.update_attributes(scene)
        _give_reasons(scene)
        statements = dict.fromkeys(draft.statement() for draft in scene.drafts)
        return Reading(list(statements), _mentions(scene), scene.aliases)

    def _read_clauses(self, scene: Scene) -> None:
        subject: Name | None = scene.speaker
        for clause in scene.clauses:
            scene.cut(clause)
            clause.subject = subject
            find_references(scene, clause)
            if clause.real:
                read_wordings(scene, clause, self._wordings)
                endings.read_endings(scene, clause)
                changes.read_returns(scene, clause)
                values.read_values(scene, clause)
            subject = _next_subject(scene, clause)

    def _reread(self, question: Message, reply: Scene) -> Scene:
        text = question.text[-_QUESTION_TAIL:]
        scene = Scene(reply.message, reply.context, self._ontology, split(text, script.prepare(text)))
        scene.speaker, scene.listener = reply.person(question.speaker), reply.speaker
        for clause in scene.clauses:
            clause.asks = _asks(clause) or clause.text.endswith("呢")
        self._read_clauses(scene)
        return scene


def _asks(clause: Clause) -> bool:
    text = CUES["no_question"].sub("", clause.text)
    marked = (
        "?" in clause.mark
        or text.endswith(("吗", "么", "不", "没"))
        or (len(text) <= 5 and text.endswith("你呢"))
    )
    return marked or bool(CUES["question"].search(text))


def _mark_moods(scene: Scene) -> None:
    """Mark the clauses that assert nothing: questions, suppositions, role play and jokes."""
    supposed, pretending = -1, False
    for index, clause in enumerate(scene.clauses):
        clause.asks = _asks(clause)
        if CUES["supposing"].search(clause.text) or (
            clause.text.endswith("的话") and not CUES["no_supposing"].search(clause.text)
        ):
            supposed = clause.sentence
        elif CUES["actually"].search(clause.text):
            supposed, pretending = -1, False
        pretending |= bool(CUES["pretending"].search(clause.text))
        unreal = CUES["unreal"].search(clause.text)
        clause.real = not (clause.asks or pretending or unreal or supposed == clause.sentence)
        if (
            CUES["joking"].search(clause.text)
            and "不是开玩笑" not in clause.text
            and "没开玩笑" not in clause.text
        ):
            sentence = scene.clauses[max(index - 1, 0)].sentence
            for earlier in scene.clauses[: index + 1]:
                earlier.real &= earlier.sentence < sentence


def _next_subject(scene: Scene, clause: Clause) -> Name | None:
    """Whom a following clause with no subject is about."""
    names, end = subjects_at(scene, clause, len(clause.text))
    if not end:
        return clause.subject
    last = next(reference for reference in clause.references if reference.end == end)
    opens = last.start <= clause.skip(0) or clause.text[last.start - 1] in "和跟"
    first = clause.words[last.start]
    aside = "tie" in first.kinds or "somebody" in first.kinds or first.text in ("你", "您", "你们")
    drafts = scene.drafts_of(clause)
    name = names[0]
    if (
        name
        and "的" in name.text
        and not drafts
        and any(same(ref.name, scene.speaker) for ref in clause.references[1:])
    ):
        return scene.speaker
    if (aside or not opens) and not any(
        same(name, side) for draft in drafts for side in (draft.subject, draft.object)
    ):
        opening = clause.references[0]
        is_topic = (
            name
            and name.type in ("organization", "project", "person")
            and not aside
            and first.text != "我"
            and end == len(clause.text)
        )
        if not is_topic:
            name = opening.name if opening.start <= clause.skip(0) and opening is not last else clause.subject
            return name
    if name:
        scene.subjects.append(name)
    return name


def _give_reasons(scene: Scene) -> None:
    changes = [draft for draft in scene.drafts if draft.kind in ("starts", "ends")]
    for index, clause in enumerate(scene.clauses if changes else ()):
        cue = CUES["because"].search(clause.text)
        if not cue or not clause.real or cue.end() == len(clause.text):
            continue
        for draft in changes:
            near = abs(draft.clause.index - index) <= 1
            if near and not draft.reason and (draft.clause is not clause or cue.start() > draft.position):
                draft.reason = clause.written(
                    cue.end() if cue[0] in ("因为", "由于", "原因是", "主要是") else cue.start()
                )


def _mentions(scene: Scene) -> list[Name]:
    names: list[tuple[int, Name]] = []
    for clause in scene.clauses:
        base = clause.offsets[0]
        names += [
            (base + ref.start, ref.name)
            for ref in clause.references
            if ref.name and not same(ref.name, scene.speaker) and "的" not in ref.name.text
        ]
        position = 0
        while position < len(clause.text):
            word = clause.words[position]
            name, end = word.entity, word.end
            if (
                not name
                and not word.stops
                and position not in clause.taken
                and (position == 0 or clause.words[position - 1].stops or word.kinds)
            ):
                sort = (
                    "place"
                    if word.kinds & {"city", "region"}
                    else "tool"
                    if scene.category(word.text)
                    else "firm"
                )
                phrase = next(phrases(scene, clause, position, sort), None)
                if phrase and _is_proper(clause, phrase.start, phrase.end):
                    name, end = phrase.name, phrase.end
            if name:
                names.append((base + position, name))
            position = end
    return list(dict.fromkeys(name for _, name in sorted(names, key=lambda pair: pair[0])))


def _is_proper(clause: Clause, start: int, end: int) -> bool:
    """搬家公司 and 技术中心 end like names, and are not."""
    word = clause.words[start]
    listed = word.end == end or word.kinds & {"city", "region", "latin"}
    return bool(listed or (CUES["firm"].search(clause.text, start + 2, end) and end - start <= 8))
