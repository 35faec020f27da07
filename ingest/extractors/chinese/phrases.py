"""Where a name begins and ends, and what sort of thing it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from graphmem.ingest.extractors.base import Alias, Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Word
from graphmem.ingest.extractors.chinese.lexicon import ENDINGS, KINDS, LISTS, NAMED, data, dictionary
from graphmem.ingest.extractors.chinese.scene import Scene
from graphmem.ingest.extractors.chinese.script import is_han

_PEOPLE = data("people")
SURNAMES = frozenset(_PEOPLE["surnames"]) - {"\n"}
_GIVEN, _NEVER = frozenset(_PEOPLE["given"]), frozenset(_PEOPLE["never"])
_DOUBLE_SURNAMES, _PREFIXES, _TITLES = (
    tuple(_PEOPLE[key].split()) for key in ("double_surnames", "prefixes", "titles")
)
_PLACES = frozenset({"region", "city", "district"})
_NAME_ENDINGS = tuple(end for sort in ("company", "project", "club", "school") for end in ENDINGS[sort] if len(end) > 1)
_TRADING = frozenset(word for cue in ("clients", "vendors", "rivals", "allies") for word in LISTS[cue])
_VERSIONED = re.compile(r"(.+?) ?v?\d[\d.]*")
_THERE = re.compile("[这那][儿里边]")
_LOCATIVES = data("nouns")["characters"]["locatives"]
_EVERYDAY_VERBS = data("nouns")["characters"]["verbs"]
_PET_NAME = re.compile("([^的了和什啥个得我你他她]{2,3}?)[啦哈呀哦]?")
# Between 在 and 上班, even small words are part of a name: 隆基绿能.
_FRAMED = re.compile("[^的了是在跟也都就还去来我你他她不没又家里]{3,8}?(?=工作|上班|任职|就职|就读|读书)")
_LONGEST_NAME = 14
_LONGEST_GUESS = 8

# For each sort that a wording can ask for: the entity's type, and the sorts of name that will do.
_SORTS: dict[str, tuple[str, set[str]]] = {
    "place": ("place", {"place"}),
    "company": ("organization", {"company", "trade", "proper"}),
    "employer": ("organization", {"company", "trade", "school", "workplace", "proper"}),
    "town": ("place", {"place", "proper"}),
    "product": ("tool", {"company", "proper"}),
    "firm": ("organization", {"company", "trade"}),
    "school": ("organization", {"school"}),
    "club": ("organization", {"club"}),
    "job": ("thing", {"job"}),
    "person": ("person", {"person"}),
    "project": ("project", {"project"}),
    "label": ("project", {"project", "latin", "proper"}),
    "tool": ("tool", {"tool", "latin", "gadget"}),
    "skill": ("thing", {"skill", "tool", "latin"}),
    "subject": ("thing", {"skill"}),
    "diet": ("thing", {"diet"}),
    "pet": ("animal", {"animal"}),
    "belonging": ("thing", {"vehicle", "device", "brand", "model"}),
    "thing": ("thing", {"food", "skill"}),
}
_SORT_OF_TYPE = {"place": "place", "person": "person", "project": "project", "tool": "tool", "animal": "animal"}
_SORT_OF_RELATION = {
    "works_at": "company",
    "studies_at": "school",
    "member_of": "club",
    "has_role": "job",
    "learning": "skill",
    "owns": "device",
    "follows_diet": "diet",
}
# A guess never overrules these.
_SURE = frozenset({"place", "person", "job", "tie", "diet", "club"})


@dataclass(frozen=True, slots=True)
class Phrase:
    start: int
    end: int
    name: Name


def phrases(scene: Scene, clause: Clause, start: int, sort: str, *, guess: bool = False) -> Iterator[Phrase]:
    """The names of that sort that begin here, likeliest first. With `guess`, also any plausible name."""
    for at in _heads(clause, start, sort):
        if sort == "person":
            yield from _people(scene, clause, at, guess)
            continue
        if sort == "place" and (there := _THERE.match(clause.text, at)) and (place := scene.last_named("place")):
            yield Phrase(at, there.end(), place)
        if sort in ("company", "employer") and any(ref.start == at and ref.name and ref.name.type == "person" and clause.text[at] not in "我咱他" for ref in clause.references):
            continue
        if sort == "company" and (ours := _our_company(scene, clause, at)):
            yield ours
        if sort == "pet" and guess and clause.text[at - 1 : at] == "叫" and (name := _PET_NAME.fullmatch(clause.text, at)):
            yield _phrase(scene, clause, at, name.end(1), sort)
        ends = _ends(clause, at)
        wanted = _SORTS.get(sort, (sort, {sort}))[1]
        typed = [end for end in ends if wanted & sorts(scene, clause, at, end)]
        if sort == "thing" and guess:
            typed = []
            word = clause.words[at]
            if "verb" in word.kinds and len(word.text) > 1 and clause.skip(word.end) == len(clause.text):
                yield _phrase(scene, clause, at, word.end, sort)
        for end in typed:
            if not _is_modifier(clause, end, sort) and (end == ends[0] or sort not in ("belonging", "pet")):
                yield _phrase(scene, clause, at, end, sort)
        for end in _guesses(clause, at, ends) if guess else ():
            if end not in typed and _is_plausible(scene, clause, at, end, sort):
                yield _phrase(scene, clause, at, end, sort)
        if guess and sort in ("employer", "school") and (framed := _FRAMED.match(clause.text, at)):
            if framed.end() not in ends and not clause.words[at].stops and not any(len(word.text) > 1 and word.stops for word in clause.each_word(at, framed.end())):
                yield _phrase(scene, clause, at, framed.end(), sort)


def _our_company(scene: Scene, clause: Clause, start: int) -> Phrase | None:
    for reference in clause.references:
        if reference.start == start and reference.name and clause.text.startswith(("我们", "咱", "我司", "他们"), start):
            name = scene.employer() if reference.name == scene.speaker else reference.name
            return Phrase(start, reference.end, name) if name.type == "organization" else None
    return None


def _heads(clause: Clause, start: int, sort: str) -> list[int]:
    """Where the name itself may begin, after 一辆, 新 or 上海的. The last such place is the likeliest."""
    heads, text = [start], clause.text
    while (at := heads[-1]) < len(text):
        word = clause.words[at]
        ends = _ends(clause, at)
        if word.text in _TRADING and word.end < len(text) and sort in ("company", "firm"):
            heads.append(word.end)
        elif text.startswith("我的", at) and sort in ("school", "employer"):
            heads.append(at + 2)
        elif word.start == at and (word.kinds & {"count", "modifier"} or word.text in ("这个", "那个", "叫")):
            heads.append(word.end + text.startswith("的", word.end))
        elif text[at] in "个只条辆台部套家名位款" and not word.kinds & NAMED and word.end == at + 1:
            heads.append(at + 1)
        elif word.kinds & _PLACES and sort in ("employer", "school", "company", "club", "job") and (
            text.startswith(("的", "一家", "一所"), word.end)
        ):
            heads.append(word.end + (text[word.end] == "的"))
        elif ends and text.startswith("的", ends[0]) and sort in ("club", "belonging", "pet", "project"):
            return [at, *_heads(clause, ends[0] + 1, sort)]
        else:
            break
    heads = [at for at in heads if at < len(text) and clause.is_edge(at)]
    # 小, 新 and 老 also begin names, unless a listed name follows.
    if len(heads) > 1 and heads[-1] - heads[-2] == 1 and "modifier" in clause.words[heads[-2]].kinds:
        listed = clause.words[heads[-1]].kinds & (NAMED | {"known", "latin", "vague"})
        if not listed:
            heads.pop()
    return heads[:-3:-1] if sort in ("employer", "company") and text[start : start + 1] == "家" else heads[-1:]


def _ends(clause: Clause, start: int) -> list[int]:
    """Where a name that begins here can end, longest first."""
    ends: list[int] = []
    size = 0
    for word in clause.each_word(start):
        size += 1 if "latin" in word.kinds else len(word.text)
        small = word.start == start and word.text in ("别", "不", "没", "让", "给")
        if small or size > _LONGEST_NAME or (word.stops and not word.entity and not _is_within_name(clause, word, start)):
            break
        if word.text != " " and not (word.stops and not word.entity):
            ends.append(word.end)
    return ends[::-1]


def _is_within_name(clause: Clause, word: Word, start: int) -> bool:
    """Whether a small word is the second or so character of a name such as 云起科技."""
    if word.start == start and word.text in ("采购", "合作", "对接", "沟通", "学习", "创业", "留学", "生活"):
        return word.end < len(clause.text) and "job" in clause.words[word.end].kinds
    if len(word.text) > 1 or word.start - start > 1 or word.text in "的了是在跟与我你他她也就去":
        return False
    if word.start == start:
        return word.text in "好新大一学远真优" and clause.text.startswith(_NAME_ENDINGS, word.end + 1)
    return clause.text.startswith(_NAME_ENDINGS, word.end) and clause.text[start] not in "家你我"


def _guesses(clause: Clause, start: int, ends: list[int]) -> list[int]:
    """An unlisted name runs as far as it can, but not into a verb."""
    verbs = [
        end
        for end in ends[1:]
        if end in clause.token_starts and clause.tags[end] in ("VV", "VA", "AD") and end - start >= 2
        if not clause.words[end].kinds & NAMED and ends[0] - start > 4
    ]
    return list(dict.fromkeys([*verbs[-1:], *ends]))


def _is_modifier(clause: Clause, end: int, sort: str) -> bool:
    """Whether the name only describes the next word, as in 测试环境 or 北京时间."""
    if end == len(clause.text) or sort not in ("job", "place", "skill", "diet"):
        return False
    after = clause.words[end]
    if sort == "job":
        return not after.stops and clause.text[end] not in SURNAMES and after.text not in ("岗", "岗位", "一", " ") and clause.tags[end] == "NN"
    return after.text in ("时间", "菜", "话", "餐厅", "馆")


def _is_plausible(scene: Scene, clause: Clause, start: int, end: int, sort: str) -> bool:
    text, words = clause.text[start:end], list(clause.each_word(start, end))
    found = sorts(scene, clause, start, end)
    if sum(map(is_han, text)) > _LONGEST_GUESS or text.replace(".", "").isdigit():
        return False
    if all(word.kinds & {"vague", "modifier", "somebody", "tie", "plain", "purpose"} for word in words):
        return False
    if sort == "thing":
        return len(text) > 1 or "food" in found or "animal" in found
    if sort == "pet":
        called = clause.text[start - 1 : start] in ("叫", "名", "是", "和", "、") or start == 0
        noun = clause.tags[start] in ("NN", "NR") or text[0] == text[-1]
        return (len(text) <= 4 or text.isascii()) and (called or (noun and len(text) > 1))
    if sort == "place" and (not found & {"proper", "latin"} and text in dictionary() or text[-1] in "上里边下中内外室房间" or "company" in found or "school" in found or words[-1].kinds & {"vague"}):
        return False
    return len(text) > 1 and not found & (_SURE - {"job"} if sort == "skill" else _SURE) and "place" not in sorts(scene, clause, start, end - 1)


def sorts(scene: Scene, clause: Clause, start: int, end: int) -> set[str]:
    """Every sort of thing that these characters look like."""
    text, words = clause.text[start:end], list(clause.each_word(start, end))
    if not words:
        return set()
    first, last = words[0], words[-1]
    found = set(KINDS.get(text, ())) & (NAMED | {"tie"})
    if first.kinds & _PLACES and all(word.kinds & _PLACES or word.text in ENDINGS["place"] for word in words):
        found.add("place")
    if text in ("医院", "学校", "大学", "银行", "律所", "小学", "中学", "高中", "初中", "幼儿园", "图书馆"):
        found.add("workplace")
    if len(words) == 1 and first.entity:
        found |= _known_sorts(scene, first.entity)
    if scene.category(text):
        found.add("tool")
    if not found and not all(word.kinds & {"vague", "modifier"} for word in words):
        found |= _sorts_by_shape(clause, text, words)
    if first.kinds & {"vehicle", "device"} or (last.kinds & {"vehicle", "device"} and last.start - start != 1):
        found.add("model")
    if "phone" in first.kinds and text not in ("手机", "电脑"):
        found |= {"gadget", "model"}
    return found | {"animal"} if last.kinds & {"animal"} and len(text) <= 5 else found


def _sorts_by_shape(clause: Clause, text: str, words: list[Word]) -> set[str]:
    found = set()
    for sort, endings in ENDINGS.items():
        ending = next((ending for ending in endings if text.endswith(ending)), "")
        stem = 1 if len(ending) > 1 and sort in ("job", "school", "club") else 2
        if ending and len(text) - len(ending) >= stem and (len(ending) > 1 or words[-1].text == ending or sort == "club"):
            found.add(sort)
    if text.endswith(("开会", "机会", "聚会", "年会", "排队", "团队", "集团", "出版社", "旅行社", "杂志社", "会议")):
        found.discard("club")
    if all(word.kinds & {"job", "purpose", "vague", "verb", "ending", "plain", "modifier"} for word in words):
        found -= {"company", "trade", "project"}
    if "job" in words[-1].kinds:
        found.add("job")
    if len(text) in (3, 4) and text[-1] in "工长" and not text.endswith(("员工", "打工", "开工", "成长", "家长", "时长", "增长", "擅长", "手工", "分工", "加工", "理工")) and "company" not in found:
        found.add("job")
    if "job" in found and (text[0] in "一升转当做任提" and text not in KINDS or text.endswith(("会员", "成员", "团员", "社员", "党员", "队员", "一员"))):
        found.discard("job")
    if "job" in found and (words[0].kinds & {"company", "school"} or _starts_with_company(text)):
        found.discard("job")
    if words[0].kinds & _PLACES and words[-1].kinds & {"company", "school"} and len(words) == 2:
        found |= words[-1].kinds & {"company", "school"}
    if text.isascii() and text[0].isalpha():
        found |= {"latin", "brand"} if text not in ("offer", "bug", "app", "ok", "api", "demo") else set()
    elif words[0].kinds & {"company"} and len(text) - len(words[0].text) <= 8:
        found.add("brand")
    if not found and _is_proper(clause, text, words):
        found.add("proper")
    return found


def _is_proper(clause: Clause, text: str, words: list[Word]) -> bool:
    """Whether characters that no list explains look like the name of something."""
    start, end = words[0].start, words[-1].end
    whole = end == len(clause.text) or clause.words[end].stops or end in clause.token_starts and clause.tags[end] == "VV"
    if not whole or not 2 <= len(text) <= 6 or any(word.kinds - {"ending", "modifier"} for word in words):
        return False
    if text[-1] in _LOCATIVES or text[0] in _EVERYDAY_VERBS:
        return False
    tags = set(clause.tags[start:end])
    return tags == {"NR"} or (text not in dictionary() and text[:2] not in dictionary() and tags != {"VV"})


def _starts_with_company(text: str) -> bool:
    return any(text.find(ending, 2) > 0 for ending in ("公司", "科技", "银行", "医院", "大学", "中学", "小学", "集团"))


def _known_sorts(scene: Scene, name: Name) -> set[str]:
    if name.type in _SORT_OF_TYPE:
        return {_SORT_OF_TYPE[name.type]}
    relations = {fact.relation for fact in scene.facts(None, object=name)}
    relations |= {draft.relation for draft in scene.drafts if draft.object == name}
    found = {_SORT_OF_RELATION[relation] for relation in relations if relation in _SORT_OF_RELATION}
    if name.type == "organization" and name.text.endswith(ENDINGS["school"]):
        return found | {"school"}
    return found or ({"company"} if name.type == "organization" else set())


def _phrase(scene: Scene, clause: Clause, start: int, end: int, sort: str) -> Phrase:
    word = clause.words[start]
    if word.entity and word.end == end:
        return Phrase(start, end, word.entity)
    text = clause.written(start, end)
    if sort in ("place", "town") and len(text) > 2 and clause.text[start:end] not in KINDS:
        places = [word for word in clause.each_word(start, end) if word.kinds & _PLACES][-2:]
        if len(places) == 2 and "region" in places[0].kinds and "city" in places[1].kinds:
            places.pop(0)
        text = "".join(clause.written(word.start, word.end) for word in places) or text
    if sort == "tool" and (bare := _VERSIONED.fullmatch(text)) and scene.category(bare[1]):
        text = bare[1]
    if sort in ("project", "label") and len(text) > 3:
        full, text = text, text.removesuffix("项目").removesuffix("項目").strip()
        if full != text and (alias := Alias(Name(text, "project"), full)) not in scene.aliases:
            scene.aliases.append(alias)
    return Phrase(start, end, scene.known(text.lower()) or Name(text, _SORTS.get(sort, (sort,))[0]))


def _people(scene: Scene, clause: Clause, start: int, guess: bool) -> Iterator[Phrase]:
    for reference in clause.references:
        if reference.start == start:
            if reference.name and reference.name.type == "person":
                yield Phrase(start, reference.end, reference.name)
            return
    if person := person_at(scene, clause, start, expected=guess):
        yield person
        if person.end - start == 3 and not person.name.id and is_han(clause.text[start]):
            yield Phrase(start, start + 2, Name(clause.written(start, start + 2), "person"))


def person_at(scene: Scene, clause: Clause, start: int, *, expected: bool) -> Phrase | None:
    """A person's name. Where one is `expected`, an unusual one will do."""
    if start >= len(clause.text) or not clause.is_edge(start):
        return None
    word = clause.words[start]
    if word.entity:
        return Phrase(start, word.end, word.entity) if word.entity.type in ("person", None) else None
    if "latin" in word.kinds:
        capital = clause.written(start, start + 1).isupper()
        end = max(end for end in _ends(clause, start) or [word.end] if clause.text[start:end].isascii())
        named = word.kinds == {"latin"} and word.text.isalpha() and not scene.category(word.text)
        return Phrase(start, end, Name(clause.written(start, end), "person")) if named and (capital or expected) else None
    size = _name_size(clause, start, expected)
    if not size:
        return None
    text = clause.written(start, start + size)
    return Phrase(start, start + size, _by_surname(scene, text) or Name(text, "person"))


def _name_size(clause: Clause, start: int, expected: bool) -> int:
    text = clause.text[start:]
    room = 0
    for word in clause.each_word(start):
        listed = len(word.text) > 1 and not (word.start > start and word.text in _TITLES)
        never = word.text in _NEVER and not (room == 0 and word.text in SURNAMES)
        if listed or never or not is_han(word.text[0]):
            break
        room += len(word.text)
    after = clause.words[start + room] if room < len(text) else None
    if room < 2 or (after and "ending" in after.kinds and not after.kinds & {"job", "verb"} and not text.startswith(_TITLES, room)):
        return 0
    if text[0] in SURNAMES and (title := next((t for t in _TITLES if text.startswith(t, 1)), None)):
        return 1 + len(title)
    if text.startswith(_DOUBLE_SURNAMES):
        return min(room, 4)
    everyday = text[:2] in dictionary() and clause.tags[start] != "NR"
    unlikely = text[0] not in SURNAMES and text[0] not in _PREFIXES and text[0] != text[1]
    if unlikely and (everyday or text[0] in _EVERYDAY_VERBS) or everyday and (clause.tags[start] in ("VA", "AD", "NT") and room != 3 or text[2:3] in ("得", "地")):
        return 0
    introduced = clause.text[start - 1 : start] in ("叫", "是") and room == 2 == len(text) or text.startswith(_TITLES, 2)
    if everyday and text[0] in SURNAMES and text[1] not in _GIVEN and text[2:3] not in _GIVEN and not introduced and not text.startswith(_TITLES, 1) and clause.tags[start + 1] == "VV" and text[2:3] == "了":
        return 0
    if text[0] in SURNAMES and room == 2 and text[:2] not in dictionary() and text[1] not in _LOCATIVES + _EVERYDAY_VERBS and after and (after.text in "在是住跟和也" or after.kinds & {"verb", "time"} and len(after.text) > 1):
        return 2
    usual = [text[at] in _GIVEN for at in range(1, min(room, 3))]
    if text[0] in SURNAMES and room > 2 and usual[1] and not _begins_word(clause, start + 2) and (expected or text[:3] not in dictionary() and (usual[0] or room == 3) or clause.tags[start] == "NR"):
        return 3
    if text[0] in _PREFIXES and (expected or text[1] in SURNAMES and text[0] != "大" or usual[0] and text[:2] not in dictionary()):
        return 3 if expected and room == 3 and start + 2 not in clause.token_starts else 2
    ends_cleanly = room <= 3 and start + 1 in clause.token_starts or room == 3 and start + 2 in clause.token_starts
    if expected and (text[0] in SURNAMES or ends_cleanly and usual[-1] or text[0] == text[1] or text[0] in _GIVEN and usual[0] or room <= 3 and clause.tags[start] == "NR"):
        return 3 if room == 3 and (start + 2 not in clause.token_starts or clause.tags[start + 2] in ("NN", "NR")) else 2
    common_word = clause.tags[start] != "NR" and text[:2] in dictionary()
    return 2 if text[0] in SURNAMES and (usual[0] and not common_word or clause.tags[start] == "NR" and room == 2) else 0


def _begins_word(clause: Clause, at: int) -> bool:
    """Whether spaCy takes this character and the next for a word that is no name."""
    joined = at in clause.token_starts and at + 1 not in clause.token_starts and at + 1 < len(clause.text)
    return joined and clause.tags[at] in ("AD", "VV", "NT", "VA") and clause.text[at + 1] not in _NEVER


def _by_surname(scene: Scene, text: str) -> Name | None:
    """The one known person whom 老韩, 小周 or 王总 can mean."""
    surname = text[1] if text[0] in _PREFIXES else text[0] if text[1:] in _TITLES else None
    if surname not in SURNAMES:
        return None
    names = [*scene.named, *scene.earlier_names, *(side for fact in scene.latest for side in (fact.subject, fact.object))]
    people = {
        name.text: name
        for name in names
        if isinstance(name, Name) and name.type == "person" and name.text[0] == surname and "的" not in name.text
        if name.text != scene.speaker.text
    }
    return next(iter(people.values())) if len(people) == 1 else None
