"""People's names, which in Chinese have no capital and no space around them."""

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase
from graphmem.ingest.extractors.chinese.lexicon import data, dictionary
from graphmem.ingest.extractors.chinese.scene import Scene
from graphmem.ingest.extractors.chinese.script import is_han
from graphmem.ingest.extractors.chinese.sorts import EVERYDAY_VERBS, LOCATIVES

_PEOPLE = data("people")
SURNAMES = frozenset(_PEOPLE["surnames"]) - {"\n"}
_GIVEN = frozenset(_PEOPLE["given"]) - {"\n"}
_NEVER = frozenset(_PEOPLE["never"])
_DOUBLE_SURNAMES = tuple(_PEOPLE["double_surnames"].split())
_PREFIXES = tuple(_PEOPLE["prefixes"].split())
_ALSO_NAMES = frozenset({"city", "district", "food", "vehicle", "company"})
_TITLES = tuple(_PEOPLE["titles"].split())


def person_at(scene: Scene, clause: Clause, start: int, *, expected: bool) -> Phrase | None:
    """A person's name. Where one is `expected`, an unusual one will do."""
    if start >= len(clause.text) or not clause.is_edge(start):
        return None
    word = clause.words[start]
    if word.entity:
        return Phrase(start, word.end, word.entity) if word.entity.type in ("person", None) else None
    if "latin" in word.kinds:
        return _latin_name(scene, clause, start, expected)
    size = _size_of_odd_name(clause, start, expected) or _size(clause, start, expected)
    if not size:
        return None
    text = clause.written(start, start + size)
    return Phrase(start, start + size, _by_surname(scene, text) or Name(text, "person"))


def _latin_name(scene: Scene, clause: Clause, start: int, expected: bool) -> Phrase | None:
    first = clause.words[start]
    if first.kinds != {"latin"} or not first.text.isalpha() or scene.category(first.text):
        return None
    end = first.end
    while clause.text.startswith(" ", end) and end + 1 < len(clause.text):
        end = clause.words[end + 1].end
    text = clause.written(start, end)
    return Phrase(start, end, Name(text, "person")) if expected or text[0].isupper() else None


def _size_of_odd_name(clause: Clause, start: int, expected: bool) -> int:
    """阿Ken, or a name that is also a place's or a thing's: 我室友米兰."""
    word = clause.words[start]
    after = clause.words[word.end] if word.end < len(clause.text) else None
    if word.text == "阿" and after and after.kinds == {"latin"}:
        return after.end - start
    before = clause.words[start - 1] if start else None
    if not (
        expected and before and word.kinds & _ALSO_NAMES and len(word.text) == 2 and word.text[0] in SURNAMES
    ):
        return 0
    is_subject = "tie" in before.kinds and after and after.text in ("在", "住", "是")
    return 2 if is_subject or (before.text == "叫" and not after) else 0


def _size(clause: Clause, start: int, expected: bool) -> int:
    """How many characters from here are a name, if any."""
    text, room = clause.text[start:], _room(clause, start)
    if text.startswith(_DOUBLE_SURNAMES) and len(text) > 2 and (given := _room(clause, start + 2)):
        return 2 + min(given, 2)
    if room < 2:
        return 0
    if text[0] in SURNAMES and (title := next((one for one in _TITLES if text.startswith(one, 1)), None)):
        return 1 + len(title)
    called = expected and clause.text.endswith(("是", "叫"), 0, start)
    after_tie = expected and start > 0 and "tie" in clause.words[start - 1].kinds
    if room == 2 and text[1] in _GIVEN:  # an everyday word can be a name: 男友卓越在…, 女朋友是安然
        is_noun = text[0] in SURNAMES or clause.tags[start] in ("NN", "NR", "NT")
        is_subject = after_tie and is_noun and text[2:3] in ("在", "是", "住", "也")
        if is_subject or (called and len(text) == 2 and text[0] in SURNAMES and clause.has("tie", 0, start)):
            return 2
    if _is_everyday_word(clause, start, room):
        return 0
    if text[0] in SURNAMES and (size := _size_from_surname(clause, start, room, expected)):
        return size
    if text[0] in _PREFIXES:
        familiar = text[1] in SURNAMES and text[0] != "大"
        in_a_word = (
            room > 2
            and (text[:3] in dictionary() or text[1:3] in dictionary())
            and start + 2 not in clause.token_starts
        )
        if expected or (not in_a_word and (familiar or (text[1] in _GIVEN and text[:2] not in dictionary()))):
            return 3 if expected and room == 3 and start + 2 not in clause.token_starts else 2
    if expected and (text[0] in SURNAMES or _could_be_a_nickname(clause, start, room)):
        joined = room == 3 and (
            start + 2 not in clause.token_starts or clause.tags[start + 2] in ("NN", "NR")
        )
        return 3 if joined else 2
    if called and room == 3 and clause.skip(start + 3) == len(clause.text) and text[:2] not in dictionary():
        return 3  # 热合曼
    return 0


def _room(clause: Clause, start: int) -> int:
    """How many characters from here are no other word."""
    room = 0
    for word in clause.each_word(start):
        if room and clause.follows_a_comma(word.start):
            break
        is_title = room and word.text in _TITLES
        if "ending" in word.kinds and not word.kinds & {"job", "verb"} and not is_title:
            return 0  # 云雀平台
        never = word.text in _NEVER and not (room == 0 and word.text in SURNAMES)
        if (len(word.text) > 1 and not is_title) or never or not is_han(word.text[0]):
            break
        room += len(word.text)
    return room


def _is_everyday_word(clause: Clause, start: int, room: int) -> bool:
    text, tag = clause.text[start:], clause.tags[start]
    everyday = text[:2] in dictionary() and tag != "NR"
    if text[0] not in SURNAMES and text[0] not in _PREFIXES and text[0] != text[1]:
        return everyday or text[0] in EVERYDAY_VERBS
    describes = (tag in ("VA", "AD", "NT") and room != 3) or text[2:3] in ("得", "地")
    acts = tag == "VV" and text[2:3] == "了" and text[1] not in _GIVEN
    return everyday and (describes or acts)


def _size_from_surname(clause: Clause, start: int, room: int, expected: bool) -> int:
    text, tagged = clause.text[start:], clause.tags[start] == "NR"
    if room > 2 and text[2] in _GIVEN and not _begins_word(clause, start + 2):
        unheard_of = text[:3] not in dictionary() and (text[1] in _GIVEN or room == 3)
        if expected or tagged or unheard_of:
            return 3
    if expected:
        return 0
    unheard_of = text[:2] not in dictionary()
    if (text[1] in _GIVEN and (tagged or unheard_of)) or (tagged and room == 2 and text[1] not in LOCATIVES):
        return 2
    if room > 2 or len(text) == 2 or not unheard_of or text[1] in LOCATIVES + EVERYDAY_VERBS:
        return 0
    after = clause.words[start + 2]
    is_subject = after.text in "在是住跟和也" or (after.kinds & {"verb", "time"} and len(after.text) > 1)
    return 2 if is_subject else 0


def _could_be_a_nickname(clause: Clause, start: int, room: int) -> bool:
    text = clause.text[start : start + room]
    if text[0] == text[1] or (text[0] in _GIVEN and text[1] in _GIVEN):
        return True
    in_pieces = any(at in clause.token_starts for at in range(start + 1, start + room))
    return room <= 3 and (clause.tags[start] == "NR" or (in_pieces and text[-1] in _GIVEN))


def _begins_word(clause: Clause, at: int) -> bool:
    """Whether spaCy takes this character and the next for a word that is no name."""
    joined = at + 1 < len(clause.text) and at + 1 not in clause.token_starts
    return joined and clause.begins_token(at, "AD", "VV", "NT", "VA") and clause.text[at + 1] not in _NEVER


def _by_surname(scene: Scene, text: str) -> Name | None:
    """The one known person whom 老韩, 小周 or 王总 can mean."""
    surname = text[1] if text[0] in _PREFIXES else text[0] if text[1:] in _TITLES else None
    if surname not in SURNAMES:
        return None
    names = (*scene.named, *scene.earlier_names, *scene.latest_names)
    people = {name.text: name for name in names if name.type == "person" and name.text[0] == surname}
    others = [name for text, name in people.items() if "的" not in text and text != scene.speaker.text]
    return others[0] if len(others) == 1 else None
