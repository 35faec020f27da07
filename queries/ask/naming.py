"""Find the entities that a question names, and decide who "I", "she" and "we" are."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from graphmem.errors import NotFoundError
from graphmem.model.names import THE_PROJECT, fold
from graphmem.model.records import AliasRow, EntityRow, FactRow, MessageRow
from graphmem.queries.ask.language import Language
from graphmem.queries.ask.lexicon import lexicon_of
from graphmem.queries.facts import holds
from graphmem.stores import Reader
from graphmem.stores.base import Range
from graphmem.stores.lookup import find_entity

OUR_COMPANY = "our company"
LONGEST_NAME = 12
RECENT_MESSAGES = 300

_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+[+#]*")
_POSSESSIVE = re.compile("my|our|her|his", re.IGNORECASE)

Place = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Named:
    """Words that stand for entities. A pronoun with no `ids` could be anyone."""

    words: str
    place: Place
    ids: tuple[str, ...]
    name: str
    type: str | None = None
    pronoun: str | None = None
    ambiguous: bool = False
    owner: bool = False
    preposition: str | None = None
    relative_of: "Named | None" = None
    """The "my" of "my mum"."""

    @property
    def can_speak(self) -> bool:
        return bool(self.pronoun) or self.type == "person"

    @property
    def is_unclear(self) -> bool:
        """Whether a name, or "I", fits several people."""
        return bool(self.ambiguous or (self.pronoun == "i" and self.ids[1:]))


class People:
    """Who is speaking in a scope. `asker` is the caller's word for "I"; the scope's name is a last resort."""

    def __init__(self, reader: Reader, scope: str, asker: str | None, now: datetime) -> None:
        self._reader, self._scope, self._now = reader, scope, now
        self._asker = None if asker is None else find_entity(reader, asker)
        if asker is not None and self._asker is None:
            raise NotFoundError(f"nobody called {asker!r} is known, so they cannot be the speaker")

    @cached_property
    def speakers(self) -> tuple[str, ...]:
        recent = self._reader.page(MessageRow, Range("position", limit=RECENT_MESSAGES, descending=True))
        return self.called(*sorted({row.speaker for row in recent if row.speaks}))

    def called(self, *names: str) -> tuple[str, ...]:
        aliases = self._reader.find(AliasRow, *({"folded": fold(name)} for name in names))
        return tuple(sorted({alias.entity_id for alias in aliases if not alias.partial}))

    def meant_by(self, pronoun: str) -> tuple[str, ...]:
        if pronoun == "we":
            return (*self.company(self.meant_by("i")), *self.called(THE_PROJECT), *self.meant_by("i"))
        if self._asker:
            return (self._asker,) if pronoun == "i" else ()
        if len(self.speakers) == 1:
            return self.speakers
        return self.called(self._scope) or (self.speakers if pronoun == "i" else ())

    def company(self, people: tuple[str, ...], at: datetime | None = None) -> tuple[str, ...]:
        """Where most of these people work, else most of the speakers; and the company that has no name."""
        for group in (people, self.speakers):
            jobs = self._reader.find(FactRow, *({"subject_id": one, "relation": "works_at"} for one in group))
            staff = Counter(job.object_id for job in jobs if holds(job, at or self._now))
            if staff:
                most = max(staff.values())
                return (*sorted(one for one in staff if staff[one] == most), *self.called(OUR_COMPANY))
        return self.called(OUR_COMPANY)


def find_names(reader: Reader, people: People, text: str, written: str, language: Language) -> list[Named]:
    """`text` is the `written` question in the language's plain form, with dates and the like blanked out."""
    found = [*_by_alias(reader, text, written, language), *_by_pattern(people, text, language)]
    found += [
        relative
        for named in found
        if named.pronoun == "i"
        for relative in _relatives(reader, people, named, text, language)
    ]
    kept: list[Named] = []
    for named in sorted(found, key=lambda n: (n.place[0] - n.place[1], n.pronoun is None, n.place)):
        if all(named.place[1] <= other.place[0] or other.place[1] <= named.place[0] for other in kept):
            kept.append(named)
    wanted = [{"id": one} for named in kept for one in named.ids]
    entities = {entity.id: entity for entity in reader.find(EntityRow, *wanted)}
    return [_described(named, entities, text, language) for named in sorted(kept, key=lambda n: n.place)]


def _by_alias(reader: Reader, text: str, written: str, language: Language) -> Iterator[Named]:
    tokens = [token.span() for token in _TOKEN.finditer(text)]
    places = [(start, end) for n, (start, _) in enumerate(tokens) for _, end in tokens[n : n + LONGEST_NAME]]
    folded = {place: fold(written[slice(*place)]) for place in places}
    aliases = defaultdict(list)
    for alias in reader.find(AliasRow, *({"folded": name} for name in folded.values())):
        aliases[alias.folded].append(alias)
    for place, name in folded.items():
        words = written[slice(*place)]
        if name in aliases and not _is_ordinary(words, place[0] == tokens[0][0], language):
            ids = {a.entity_id for a in aliases[name] if not a.partial} or {
                a.entity_id for a in aliases[name]
            }
            yield Named(words, place, tuple(sorted(ids)), words, ambiguous=len(ids) > 1)


def _is_ordinary(words: str, opens: bool, language: Language) -> bool:
    """An entity may be called "home" or "Go", which does not make every such word a name."""
    if words[0].isupper() and not opens:
        return False
    patterns = [
        *language.markers.values(),
        *language.types.values(),
        *language.synonyms,
        *(wording.pattern for wording in language.wordings),
    ]
    return any(pattern.fullmatch(words.removeprefix("the ")) for pattern in patterns)


def _by_pattern(people: People, text: str, language: Language) -> Iterator[Named]:
    for name, pattern in language.placeholders.items():
        for match in pattern.finditer(text):
            if ids := people.called(name):
                yield Named(match.group(), match.span(), ids, name)
    for pronoun, pattern in language.pronouns.items():
        matches = list(pattern.finditer(text))
        ids = people.meant_by(pronoun) if matches else ()
        for match in matches:
            yield Named(match.group(), match.span(), ids, match.group(), pronoun=pronoun)


def _relatives(reader: Reader, people: People, me: Named, text: str, language: Language) -> Iterator[Named]:
    """ "My mum" is whoever is stored as "Maya's mother"."""
    lexicon, rest = lexicon_of(language), text[me.place[1] :]
    word = next(iter(lexicon.words(rest.lstrip("的"))), None)
    if word is None or not lexicon.unlike(word.key):
        return
    nouns = [key if language.spaced else key.replace(" ", "") for key in lexicon.alike(word.key)]
    by_owner = {
        one.id: people.called(*(language.replies["relative"].format(owner=one.name, noun=n) for n in nouns))
        for one in reader.find(EntityRow, *({"id": one} for one in me.ids))
    }
    if ids := tuple(sorted({one for found in by_owner.values() for one in found})):
        place = me.place[0], me.place[1] + rest.index(word.text) + len(word.text)
        words, owner = text[slice(*place)], replace(me, ids=tuple(filter(by_owner.get, me.ids)))
        yield Named(words, place, ids, words, ambiguous=len(ids) > 1, relative_of=owner)


def _described(named: Named, entities: dict[str, EntityRow], text: str, language: Language) -> Named:
    rows = [entities[one] for one in named.ids if one in entities]
    start, end = named.place
    before = (key for key, pattern in language.before_name.items() if pattern.search(text, 0, start))
    names = [f"{row.name} ({row.qualifier or row.id})" if named.ambiguous else row.name for row in rows]
    return replace(
        named,
        name=" / ".join(names[:5]) or named.name,
        type=rows[0].type if rows else None,
        owner=bool(language.after_name["owner"].match(text, end) or _POSSESSIVE.fullmatch(named.words)),
        preposition=next(before, None),
    )
