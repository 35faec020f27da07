"""Read one English message: the steps, in order."""

import re
from collections import deque
from functools import lru_cache
from typing import TYPE_CHECKING

from graphmem.ingest.extractors.base import Context, Name, Reading
from graphmem.ingest.extractors.english import finishing, revisions
from graphmem.ingest.extractors.english.calendar import Calendar
from graphmem.ingest.extractors.english.clauses import Clause, split
from graphmem.ingest.extractors.english.events import read_events
from graphmem.ingest.extractors.english.fragments import (
    afterthought,
    bare_role,
    read_on,
    relative_clause,
    resumed,
    stack_item,
    with_copula,
)
from graphmem.ingest.extractors.english.frames import read_clause, read_noun_phrases
from graphmem.ingest.extractors.english.hints import read_hints
from graphmem.ingest.extractors.english.lexicon import CUES, WORDS
from graphmem.ingest.extractors.english.lists import complete_history, continue_list, dated_name
from graphmem.ingest.extractors.english.moods import mark_moods
from graphmem.ingest.extractors.english.names import Namer
from graphmem.ingest.extractors.english.people import introduce
from graphmem.ingest.extractors.english.periods import date_drafts
from graphmem.ingest.extractors.english.replies import Replies
from graphmem.ingest.extractors.english.scene import Draft, Scene
from graphmem.ingest.extractors.english.text import prepare
from graphmem.ingest.extractors.english.values import read_values
from graphmem.ingest.extractors.english.wordings import Wordings, patterns
from graphmem.ingest.extractors.english.words import Word
from graphmem.ingest.extractors.pipelines import load_pipeline
from graphmem.model.ontology import Ontology
from graphmem.model.values import Message

if TYPE_CHECKING:
    from spacy.tokens import Doc

MAX_CLAUSES = 200
MAX_DRAFTS = 60
_QUESTION_CHARACTERS = 400
_SHORT_QUESTION = 15  # words


class English:
    prepare = staticmethod(prepare)

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        added = [
            _pattern(wording.lower(), relation.name)
            for relation in ontology.relations.values()
            for wording in relation.wordings.get("en", ())
            if wording.replace(" ", "").replace("-", "").isalpha()
        ]
        self._wordings = Wordings([*added, *patterns("clauses")])
        self._presupposed = Wordings(patterns("presupposed"))
        self._headlines = Wordings(patterns("headlines"))
        self._lately: deque[tuple[str, Doc]] = deque(maxlen=8)  # so that a reply need not parse its question

    def read(self, doc: "Doc", message: Message, context: Context) -> Reading:
        text = doc.text
        if len(text) <= _QUESTION_CHARACTERS:
            self._lately.append((text, doc))
        calendar = Calendar(text, message.time)
        scene = Scene(
            message,
            context,
            self._ontology,
            text,
            self._clauses(doc, calendar, context, _is_in_a_role(message, context)),
        )
        replies = Replies(scene, self._wordings, lambda earlier: self._question(earlier, context))
        for clause in scene.clauses:
            if len(scene.drafts) < MAX_DRAFTS:
                self._read_clause(scene, clause, replies)
        complete_history(scene)
        correcting = revisions.is_correction(scene)
        revisions.settle_denials(scene, correcting)
        revisions.read_changed_plans(scene, calendar)
        if correcting or any(d.kind == "never" and "never" in d.flags for d in scene.drafts):
            revisions.read_corrections(scene)
        revisions.read_substitutions(scene)
        revisions.read_returns(scene)
        finishing.aim_endings(scene)
        read_hints(scene)
        finishing.name_the_unnamed(scene)
        date_drafts(scene, calendar)
        finishing.finish(scene)
        read_events(scene, calendar)
        statements = list(dict.fromkeys(draft.statement() for draft in scene.drafts))
        return Reading(statements, _mentions(scene), scene.aliases)

    def _clauses(
        self, doc: "Doc", calendar: Calendar, context: Context, pretending: bool = False
    ) -> list[Clause]:
        words = Namer(context.entity, self._ontology.category).words(doc)
        clauses = split(words, [phrase.span for phrase in calendar.past])
        mark_moods(clauses, pretending)
        return clauses[:MAX_CLAUSES]

    def _question(self, message: Message, context: Context) -> list[Clause]:
        """The clauses at the end of an earlier message, where its questions are."""
        text = prepare(message.text[-_QUESTION_CHARACTERS:])
        words = text.lower().replace("'", " ").split()
        addressed = len(words) < _SHORT_QUESTION and ("you" in words or "u" in words)
        if "?" not in text and WORDS["asking"].entries.isdisjoint(words) and not addressed:
            return []
        doc = next((doc for said, doc in tuple(self._lately) if said == text), None) or _parse(text)
        return self._clauses(doc, Calendar(text, message.time), context)

    def _read_clause(self, scene: Scene, clause: Clause, replies: Replies) -> None:
        introduce(scene, clause)
        if clause.unreal:
            return
        values = read_values(scene, clause)
        open_to_reading = (
            clause.asserts
            and clause not in scene.read
            and not any(d.relation.endswith(("has_rule", "_command")) for d in values)
        )
        drafts = self._stated(scene, clause, replies) if open_to_reading else []
        owners = [at for at, word in enumerate(clause.words) if self._may_grant(word)]
        granted = read_noun_phrases(scene, clause, self._presupposed, owners)
        for draft in granted:
            draft.flags.add("granted")
        for draft in drafts:
            if (
                draft.relation == "owns"
                and isinstance(draft.object, Name)
                and draft.object.text.lower().split()[-1].removesuffix("s") in WORDS["animal"]
            ):
                draft.flags.add("pet")
        scene.drafts += values + drafts + granted
        scene.learn_types(drafts + granted)
        if drafts and "granted" not in drafts[0].flags:
            scene.subjects[clause] = list(dict.fromkeys(map(_spoken_of, drafts)))

    def _may_grant(self, word: Word) -> bool:
        return word.named or word.low in WORDS["possessive"] or self._presupposed.spells_out(word)

    def _stated(self, scene: Scene, clause: Clause, replies: Replies) -> list[Draft]:
        return (
            replies.stopped(clause)
            or read_clause(scene, clause, clause.words, self._wordings)
            or bare_role(scene, clause)
            or (read_noun_phrases(scene, clause, self._headlines, [0]) if clause.words else [])
            or continue_list(scene, clause)
            or read_on(scene, clause, self._wordings)
            or relative_clause(scene, clause, self._wordings)
            or resumed(scene, clause, self._wordings)
            or stack_item(scene, clause)
            or afterthought(scene, clause)
            or replies.read(clause)
            or replies.pronoun_object(clause)
            or dated_name(scene, clause)
            or with_copula(scene, clause, self._wordings)
        )


def _spoken_of(draft: Draft) -> Name:
    """Globex, in "Globex supplies Acme", although the fact is that Acme is a customer."""
    return (
        draft.object
        if "inverse" in draft.flags and draft.clause.has_verb and isinstance(draft.object, Name)
        else draft.subject
    )


def _is_in_a_role(message: Message, context: Context) -> bool:
    """Whether the speaker's last message began a role play with an assistant."""
    if len(context.recent) < 2 or context.recent[-1].role != "assistant":
        return False
    opening = context.recent[-2]
    said = "_".join(["", *re.findall(r"[a-z]+", opening.text[:_QUESTION_CHARACTERS].lower()), ""])
    begun, over = (
        any(f"_{term}_" in said for term in CUES[cue].entries) for cue in ("role_play", "in_earnest")
    )
    return opening.speaker == message.speaker and begun and not over


def _pattern(wording: str, relation: str) -> str:
    """A user's wording. "Sign for" tells of a start, and "play for" of a state."""
    sign = "+" * (wording.split()[0] in WORDS["beginning_verb"])
    return f"{wording} {{{sign}{relation}}} #habit"


@lru_cache(maxsize=16)
def _parse(text: str) -> "Doc":
    return load_pipeline("en")(text)


def _mentions(scene: Scene) -> list[Name]:
    """Each name once, with the type that a statement gave it."""
    sides = (side for draft in scene.drafts for side in (draft.subject, draft.object))
    typed = {side.text: side for side in sides if isinstance(side, Name)}
    names = (referent.name for referent in scene.referents)
    return list(
        {
            name.text: typed.get(name.text, name)
            for name in names
            if "'s " not in name.text or name.text in typed
        }.values()
    )
