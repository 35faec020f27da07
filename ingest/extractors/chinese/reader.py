"""The steps of reading one message, in order."""

from functools import partial
from typing import TYPE_CHECKING

from graphmem.ingest.extractors.base import Context, Name, Reading
from graphmem.ingest.extractors.chinese import (
    changes,
    endings,
    periods,
    revisions,
    script,
    stories,
    values,
)
from graphmem.ingest.extractors.chinese.claims import read_wordings
from graphmem.ingest.extractors.chinese.clauses import split
from graphmem.ingest.extractors.chinese.finishing import finish
from graphmem.ingest.extractors.chinese.lexicon import CUES
from graphmem.ingest.extractors.chinese.mentions import mentions
from graphmem.ingest.extractors.chinese.moods import is_question, mark_moods
from graphmem.ingest.extractors.chinese.references import find_references
from graphmem.ingest.extractors.chinese.replies import read_reply
from graphmem.ingest.extractors.chinese.scene import Scene
from graphmem.ingest.extractors.chinese.subjects import next_subject
from graphmem.ingest.extractors.chinese.topics import read_topics
from graphmem.ingest.extractors.chinese.wordings import Wordings
from graphmem.model.ontology import Ontology
from graphmem.model.values import Message

if TYPE_CHECKING:
    from spacy.tokens import Doc

_QUESTION_TAIL = 300


class Chinese:
    """Reads claims from Chinese chat."""

    prepare = staticmethod(script.prepare)

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._wordings = Wordings(ontology)

    def read(self, doc: "Doc", message: Message, context: Context) -> Reading:
        scene = Scene(message, context, self._ontology, split(message.text, doc.text, doc))
        if not scene.clauses:
            return Reading()
        mark_moods(scene.clauses)
        self._read_clauses(scene)
        reread = partial(self._reread, reply=scene)
        read_reply(scene, reread)
        read_topics(scene, reread)
        changes.read_scattered_changes(scene)
        periods.date_claims(scene)
        stories.join_periods(scene)
        revisions.read_corrections(scene)
        revisions.read_changed_plans(scene)
        revisions.read_jokes(scene)
        finish(scene)
        statements = dict.fromkeys(draft.statement() for draft in scene.drafts)
        return Reading(list(statements), mentions(scene), scene.aliases)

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
            subject = next_subject(scene, clause)

    def _reread(self, question: Message, reply: Scene) -> Scene:
        text = question.text[-_QUESTION_TAIL:]
        scene = Scene(reply.message, reply.context, self._ontology, split(text, script.prepare(text)))
        scene.speaker, scene.listener = reply.person(question.speaker), reply.speaker
        for clause in scene.clauses:
            clause.asks = is_question(clause) or clause.text.endswith("呢")
            clause.asks |= bool(CUES["polling"].search(clause.text))
        self._read_clauses(scene)
        return scene
