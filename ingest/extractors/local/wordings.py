"""The proposer for users' own relations, which the tagger never saw. It looks for their wordings."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphmem.ingest.extractors.local import heads
from graphmem.ingest.extractors.local.language import Language
from graphmem.ingest.extractors.local.parser import parse
from graphmem.ingest.extractors.local.passages import Passage
from graphmem.ingest.extractors.local.tagger import MOST_CANDIDATES, Candidate, Tagger, overlap
from graphmem.model.ontology import Ontology, Relation

_EVEN_ODDS = 0.5  # the tagger has no opinion of these, so the judge decides alone
_REST_OF_CLAUSE = re.compile(r"[了过着]?\s*([\w ]{1,20}?)[了的呢啊]?(?:[^\w ]|$)")


class Worded(NamedTuple):
    relation: str
    wording: str
    object: tuple[int, int] | None
    """The characters that follow it, and may be its object."""


def found_in(passage: Passage, ontology: Ontology, language: Language) -> list[Worded]:
    wanted = [
        (relation.name, wording)
        for relation in ontology.relations.values()
        for wording in _wordings(relation, language)
    ]
    if not wanted:
        return []
    shift = passage.offsets[0][0]
    text = passage.text[shift : passage.offsets[-1][1]]
    search = _by_parse if language.words.parser else _by_letters
    return [
        Worded(relation, said, place and (place[0] + shift, place[1] + shift))
        for relation, wording in wanted
        for said, place in search(text, wording)
    ]


def candidates(
    tagger: Tagger,
    tagged: Sequence[Candidate],
    worded: Sequence[Worded],
    ontology: Ontology,
    language: Language,
) -> dict[Candidate, str]:
    """Each with the phrase that the judge is to read."""
    own = [one for one in ontology.relations.values() if one.name not in heads.RELATIONS]
    if not (own or worded):
        return {}
    phrases = {
        one.name: one.phrase.get(language.code) or next(iter(_wordings(one, language)), "") for one in own
    }
    # "I quit the Tigers" has no wording, but the turns before it have one.
    earlier = {
        one.relation for part in tagger.window.parts[:-1] for one in found_in(part, ontology, language)
    }
    places = [
        (name, phrase, one.object, one.anchor)
        for one in tagged
        for name, phrase in phrases.items()
        if phrase and (one.relation == "other" or name in earlier)
    ]
    spans = [span for span, _ in tagger.spans()]
    for relation, wording, place in worded:
        parsed = [span] if place and (span := tagger.span_at(place)) else []
        unseen = [one for one in parsed if not any(overlap(one.tokens, span.tokens) for span in spans)]
        places += [(relation, wording, span, span.tokens) for span in (*unseen, *spans)]
    found: dict[Candidate, str] = {}
    for relation, phrase, target, anchor in reversed(places):
        for subject, _ in tagger.subjects(anchor, relation):
            if subject != target and len(found) < MOST_CANDIDATES:
                found.setdefault(Candidate(subject, relation, target, anchor, likelihood=_EVEN_ODDS), phrase)
    return found


def _wordings(relation: Relation, language: Language) -> list[str]:
    """A user's relation with none is looked for by its phrase, or in English by its name."""
    if given := relation.wordings.get(language.code):
        return [wording for wording in given if wording.strip()]
    name = relation.name.replace("_", " ") if language.code == "en" else ""
    phrase = relation.phrase.get(language.code, name)
    return [phrase] if phrase and relation.name not in heads.RELATIONS else []


def _by_letters(text: str, wording: str) -> Iterator[tuple[str, tuple[int, int] | None]]:
    for match in re.finditer(re.escape(wording), text):
        rest = _REST_OF_CLAUSE.match(text, match.end())
        yield wording, rest.span(1) if rest else None


def _by_parse(text: str, wording: str) -> Iterator[tuple[str, tuple[int, int] | None]]:
    """Words match in any inflection. The object is the next noun phrase, without its article."""
    doc, wanted = parse(text), [{word.lower_, word.lemma_.lower()} for word in parse(wording)]
    for start in range(len(doc) - len(wanted) + 1):
        words = doc[start : start + len(wanted)]
        if all(forms & {word.lower_, word.lemma_.lower()} for forms, word in zip(wanted, words, strict=True)):
            chunk = next((one for one in doc.noun_chunks if words.end <= one.start <= words.end + 1), None)
            kept = [word for word in chunk or () if word.pos_ not in ("DET", "PRON")]
            yield wording, (kept[0].idx, kept[-1].idx + len(kept[-1])) if kept else None
