"""The proposer for users' own relations, which the tagger never saw. It looks for their wordings."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graphmem.ingest.extractors.local.language import Language
from graphmem.ingest.extractors.local.parser import parse
from graphmem.ingest.extractors.local.passages import Passage, Tokens
from graphmem.ingest.extractors.local.tagger import MOST_CANDIDATES, Candidate, Span, Tagger, overlap
from graphmem.model.ontology import Ontology, Relation, load_ontology

# The tagger knows nothing of these relations, so a wording speaks for one, up to this likelihood.
_WORDED, _UNWORDED = 0.85, 0.5
_REST_OF_CLAUSE = re.compile(r"[了过着]?\s*([\w ]{1,20}?)[了的呢啊]?(?:[^\w ]|$)")

_Place = tuple[str, str, Span | None, Tokens, float]
"""A relation, its phrase, an object, an anchor and the most likelihood."""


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
    promise: float,
) -> dict[Candidate, str]:
    """Each with the phrase that the judge is to read.

    The judge learned only from what the tagger proposes, so it would believe a wish or a question that has
    the wording. Either the gate, by its `promise`, or the tagger must see a claim there.
    """
    found: dict[Candidate, str] = {}
    places = [*_after_wordings(tagger, worded), *_in_place_of(tagged, tagger, ontology, language)]
    shares = {span.tokens: share for span, share in tagger.spans()} if places else {}
    for relation, phrase, target, anchor, most in places:
        likelihood = min(most, max(promise, shares.get(anchor, 0)))
        for subject, _ in tagger.subjects(anchor, relation):
            if subject != target and len(found) < MOST_CANDIDATES:
                found.setdefault(Candidate(subject, relation, target, anchor, likelihood=likelihood), phrase)
    return found


def _after_wordings(tagger: Tagger, worded: Sequence[Worded]) -> Iterator[_Place]:
    """Any span that the tagger sees, and the one after the wording if it does not see that."""
    for relation, wording, place in worded:
        spans = [span for span, _ in tagger.spans()]
        parsed = place and tagger.span_at(place)
        if parsed and not any(overlap(parsed.tokens, span.tokens) for span in spans):
            spans.append(parsed)
        yield from ((relation, wording, span, span.tokens, _WORDED) for span in spans)


def _in_place_of(
    tagged: Sequence[Candidate], tagger: Tagger, ontology: Ontology, language: Language
) -> Iterator[_Place]:
    """For a passage with no wording, where the turns before it have one, or the tagger sees some tie."""
    own = [one for one in ontology.relations.values() if _is_users(one)]
    context = tagger.window.parts[:-1] if own else ()
    earlier = {one.relation for part in context for one in found_in(part, ontology, language)}
    for relation in own:
        phrase = relation.phrase.get(language.code) or next(iter(_wordings(relation, language)), "")
        for one in tagged:
            if phrase and (one.relation == "other" or relation.name in earlier):
                yield relation.name, phrase, one.object, one.anchor, _UNWORDED


def _wordings(relation: Relation, language: Language) -> list[str]:
    """A user's relation with none is looked for by its phrase, or in English by its name."""
    if given := relation.wordings.get(language.code):
        return [wording for wording in given if wording.strip()]
    name = relation.name.replace("_", " ") if language.code == "en" else ""
    phrase = relation.phrase.get(language.code, name)
    return [phrase] if phrase and _is_users(relation) else []


def _is_users(relation: Relation) -> bool:
    return relation.name not in load_ontology().relations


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
