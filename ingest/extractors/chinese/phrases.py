"""Where a name of some sort begins and ends."""

import re
from collections.abc import Iterator

from graphmem.ingest.extractors.base import Alias, Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Phrase, Word
from graphmem.ingest.extractors.chinese.lexicon import ENDINGS, KINDS, LISTS, NAMED, data, dictionary
from graphmem.ingest.extractors.chinese.persons import SURNAMES, person_at
from graphmem.ingest.extractors.chinese.scene import Scene
from graphmem.ingest.extractors.chinese.script import is_han
from graphmem.ingest.extractors.chinese.sorts import LOCATIVES, PLACES, sorts

_WANTED = {sort: (one["type"], set(one["sorts"].split())) for sort, one in data("wordings")["slots"].items()}
_COMPANIES = ("company", "firm")
_EMPLOYERS = ("employer", "hirer", "school")
_NAME_ENDINGS = tuple(
    end for sort in ("company", "trade", "project", "club", "school") for end in ENDINGS[sort] if len(end) > 1
)
_TRADING = frozenset(word for cue in ("clients", "vendors", "rivals", "allies") for word in LISTS[cue])
_NOBODYS_NAME = frozenset({"vague", "modifier", "somebody", "tie", "plain", "purpose"})
# A guess never overrules these.
_SURE = frozenset({"place", "person", "job", "tie", "diet", "club"})
_VERSIONED = re.compile(r"(.+?) ?v?\d[\d.]*")
_THERE = re.compile("[这那][儿里边]")
# After 叫, or between 在 and 上班, even small words are part of a name: 来福, 隆基绿能.
_PET_NAME = re.compile("(?<=叫)[^的了和什啥个得我你他她]{2,3}?(?=[啦哈呀哦]?$|[小大]的叫|另?一[只个条]叫)")
_FRAMED = re.compile("[^的了是在跟也都就还去来我你他她不没又家里]{3,8}?(?=工作|上班|任职|就职|就读|读书)")
_A_FIRM_CALLED = re.compile("一?[家个所][^叫]{2,8}叫做?")
_DEPARTMENT = ("科", "部", "组", "室", "部门", "车间", "团队", "岗", "线")
_MAKES = frozenset({"vehicle", "device", "phone", "latin", "company", "known"})
_LONGEST_NAME = 14
_LONGEST_GUESS = 8


def phrases(scene: Scene, clause: Clause, start: int, sort: str, *, guess: bool = False) -> Iterator[Phrase]:
    """The names of that sort that begin here, likeliest first. With `guess`, also any plausible name."""
    for at in _heads(clause, start, sort):
        if sort == "person":
            yield from _people(scene, clause, at, guess)
        elif referred := _referred_to(scene, clause, at, sort):
            yield referred
        elif not (sort in (*_COMPANIES, *_EMPLOYERS) and _is_a_person(clause, at)):
            ends = [] if guess and sort == "thing" else _listed_ends(scene, clause, at, sort)
            ends += _guessed_ends(scene, clause, at, sort) if guess else []
            yield from (_phrase(scene, clause, at, end, sort) for end in dict.fromkeys(ends))


def first_phrase(scene: Scene, clause: Clause, start: int, sort: str) -> Phrase | None:
    return next(phrases(scene, clause, start, sort), None)


def name_starts(clause: Clause) -> Iterator[int]:
    """Where a name may begin: at a listed word, or after a small one."""
    for word in clause.each_word():
        opens = word.kinds or not word.start or clause.words[word.start - 1].stops
        if opens and (word.entity or not word.stops):
            yield word.start


def _people(scene: Scene, clause: Clause, start: int, guess: bool) -> Iterator[Phrase]:
    job = first_phrase(scene, clause, start, "job") if "job" in clause.words[start].kinds else None
    titled = person_at(scene, clause, job.end, expected=False) if job else None
    if titled and not clause.reference_at(start):  # 向总经理洪涛汇报
        yield titled
    elif reference := clause.reference_at(start):
        if reference.name and reference.name.type == "person":
            yield Phrase(start, reference.end, reference.name)
    elif person := person_at(scene, clause, start, expected=guess):
        yield person
        if person.end - start == 3 and not person.name.id and is_han(clause.text[start]):  # 归游敏管
            yield Phrase(start, start + 2, Name(clause.written(start, start + 2), "person"))


def _referred_to(scene: Scene, clause: Clause, start: int, sort: str) -> Phrase | None:
    """那边 for a place, 我们 for a company."""
    if sort in ("place", "school") and (there := _THERE.match(clause.text, start)):
        name = scene.last_named("place" if sort == "place" else "organization")
        fits = name and (sort == "place" or name.text.endswith(ENDINGS["school"]))
        return Phrase(start, there.end(), name) if name and fits else None
    if sort == "hirer" and clause.times and (there := _THERE.match(clause.text, start)):
        last = scene.last_named("organization", "place")
        return Phrase(start, there.end(), last) if last and last.type == "organization" else None
    if sort == "pet" and clause.text[start] == "它":
        pet = scene.last_named("animal")
        return Phrase(start, start + 1, pet) if pet else None
    reference = clause.reference_at(start) if sort == "company" else None
    if reference and reference.name and clause.text.startswith(("我们", "咱", "我司", "他们"), start):
        name = scene.employer() if reference.name == scene.speaker else reference.name
        return Phrase(start, reference.end, name) if name.type == "organization" else None
    return None


def _is_a_person(clause: Clause, start: int) -> bool:
    reference = clause.reference_at(start)
    return bool(reference and reference.name and reference.name.type == "person")


def _heads(clause: Clause, start: int, sort: str) -> list[int]:
    """Where the name itself may begin, after 一辆, 新 or 上海的."""
    while start < len(clause.text) and (after := _after_modifier(clause, start, sort)):
        start = after
    if start >= len(clause.text) or not clause.is_edge(start):
        return []
    if sort in ("club", "belonging", "pet", "project"):
        ends = _ends(clause, start)
        if ends and clause.text.startswith("的", ends[0]):  # 公司的篮球队, or 合唱团的成员
            return [start, *_heads(clause, ends[0] + 1, sort)]
    return [start]


def _after_modifier(clause: Clause, at: int, sort: str) -> int | None:
    text, word = clause.text, clause.words[at]
    if word.text in _TRADING and sort in _COMPANIES:
        return word.end
    if sort in _EMPLOYERS and (called := _A_FIRM_CALLED.match(text, at)):
        return called.end()
    if text.startswith("我的", at) and sort in _EMPLOYERS:
        return at + 2
    if "modifier" in word.kinds and len(word.text) == 1 and not text.startswith("的", word.end):
        # 小, 新 and 老 also begin names, unless a listed name follows.
        listed = word.end < len(text) and clause.words[word.end].kinds & (NAMED | {"known", "latin", "vague"})
        return word.end if listed else None
    if sort == "thing" and text[at] in "这那":  # 不喜欢这个标题 is no taste
        return None
    if word.start == at and (word.kinds & {"count", "modifier"} or word.text in ("这个", "那个", "叫")):
        return word.end + text.startswith("的", word.end)
    if text[at] in "个只条辆台部套家名位款" and word.end == at + 1 and not word.kinds & NAMED:
        return word.end
    located = word.kinds & PLACES and text.startswith(("的", "一家", "一所"), word.end)
    if located and sort in (*_COMPANIES, *_EMPLOYERS, "club", "job"):
        return word.end + (text[word.end] == "的")
    return None


def _ends(clause: Clause, start: int) -> list[int]:
    """Where a name that begins here can end, longest first."""
    if start not in clause.ends:
        clause.ends[start] = _find_ends(clause, start)
    return clause.ends[start]


def _find_ends(clause: Clause, start: int) -> list[int]:
    ends: list[int] = []
    size = 0
    for word in clause.each_word(start):
        size += 1 if "latin" in word.kinds else len(word.text)
        stops = word.stops and not word.entity
        if word.start > start and clause.follows_a_comma(word.start):
            break
        if size > _LONGEST_NAME or (stops and not _is_within_name(clause, word, start)):
            break
        if word.text != " " and not stops:
            ends.append(word.end)
    return ends[::-1]


def _is_within_name(clause: Clause, word: Word, start: int) -> bool:
    """Whether a small word is part of a name such as 云起科技, 协和医院 or 采购总监."""
    if len(word.text) > 1:
        before_job = word.end < len(clause.text) and "job" in clause.words[word.end].kinds
        return before_job and word.start == start and word.text in LISTS["fields"]
    if word.start == start:
        return word.text in "好学真超巨光同先得" and clause.text.startswith(_NAME_ENDINGS, word.end + 1)
    second = word.start == start + 1 and clause.text[start] not in "家你我"
    joins = word.text not in "的了是在跟与我你他她也就去"
    return second and joins and clause.text.startswith(_NAME_ENDINGS, word.end)


def _listed_ends(scene: Scene, clause: Clause, start: int, sort: str) -> list[int]:
    ends = _ends(clause, start)[: 1 if sort in ("belonging", "possession", "pet") else None]
    if sort in ("belonging", "possession"):
        ends = [_end_of_model(clause, start, end) for end in ends]
    wanted = _WANTED.get(sort, (sort, {sort}))[1]
    return [
        end for end in ends if wanted & sorts(scene, clause, start, end) and not _describes(clause, end, sort)
    ]


def _end_of_model(clause: Clause, start: int, end: int) -> int:
    """比亚迪汉 is a model, but the 音质 of 雅马哈音质 is an everyday word."""
    listed = max((word.end for word in clause.each_word(start, end) if word.kinds & _MAKES), default=end)
    rest = clause.text[listed:end]
    is_everyday = (len(rest) > 1 and rest[:2] in dictionary()) or (
        rest and (clause.tags[listed] == "VV" or rest in LOCATIVES)
    )
    return listed if is_everyday and rest[-1] not in "车机琴表" else end


def _describes(clause: Clause, end: int, sort: str) -> bool:
    """Whether the name only describes the next word, as in 测试环境 or 北京时间."""
    if end == len(clause.text):
        return False
    after = clause.words[end]
    if sort == "job":
        allowed = after.stops or after.text in ("岗", "岗位", "一", " ") or clause.text[end] in SURNAMES
        return not allowed and clause.tags[end] == "NN"
    return sort in ("place", "skill", "diet") and after.text in ("时间", "菜", "话", "餐厅", "馆")


def _guessed_ends(scene: Scene, clause: Clause, start: int, sort: str) -> list[int]:
    """An unlisted name runs as far as it can, but not into a verb."""
    word, ends = clause.words[start], _ends(clause, start)
    if sort == "pet" and (name := _PET_NAME.match(clause.text, start)):
        return [name.end()]
    if sort == "thing" and "verb" in word.kinds and len(word.text) > 1:  # 讨厌加班
        is_object = clause.skip(word.end) == len(clause.text) and word.text not in ("喜欢", "讨厌", "过敏")
        return [word.end] if is_object else []
    if (
        sort == "pet" and ends and ends[0] - start > 3 and start + 2 in ends and not word.kinds
    ):  # 狗旺财留一章
        ends = [start + 2] if start and "animal" in clause.words[start - 1].kinds else ends
    verbs = [
        end
        for end in ends[1:]
        if ends[0] - start > 4 and end - start >= 2 and clause.begins_token(end, "VV", "VA", "AD")
        if not clause.words[end].kinds & NAMED
    ]
    guesses = [end for end in (*verbs[-1:], *ends) if _is_plausible(scene, clause, start, end, sort)]
    framed = _FRAMED.match(clause.text, start) if sort in _EMPLOYERS and not word.stops else None
    if framed and framed.end() not in ends:
        words = clause.each_word(start, framed.end())
        guesses += [] if any(other.stops and len(other.text) > 1 for other in words) else [framed.end()]
    return guesses


def _is_plausible(scene: Scene, clause: Clause, start: int, end: int, sort: str) -> bool:
    text, found = clause.text[start:end], sorts(scene, clause, start, end)
    if sum(map(is_han, text)) > _LONGEST_GUESS or text.replace(".", "").isdigit():
        return False
    is_pet_name = sort == "pet" and len(text) == 2 and text[0] in "大小"
    if not is_pet_name and all(word.kinds & _NOBODYS_NAME for word in clause.each_word(start, end)):
        return False
    if sort == "thing":
        if "somebody" in clause.words[start].kinds:  # 讨厌别人迟到
            return False
        return len(text) > 1 or bool(found & {"food", "animal"})
    if sort == "pet":
        called = start == 0 or clause.text[start - 1] in "叫名是和、"
        called |= clause.text.endswith(("的猫", "的狗"), 0, start) and text not in dictionary()
        noun = len(text) > 1 and (clause.tags[start] in ("NN", "NR") or text[0] == text[-1])
        return (len(text) <= 4 or text.isascii()) and (called or noun)
    if sort == "place":
        vague = any("vague" in word.kinds and len(word.text) > 1 for word in clause.each_word(start, end))
        everyday = (text in dictionary() and "proper" not in found) or vague
        everyday |= "vague" in clause.words[end - 1].kinds
        if everyday or text[-1] in "上里边下中内外室房间" or found & {"company", "school"}:
            return False
    if sort in _EMPLOYERS and len(text) > 2 and text.endswith(_DEPARTMENT):
        return False
    if sort in (*_EMPLOYERS, *_COMPANIES) and text in dictionary() and clause.tags[start] in ("VV", "AD"):
        return False  # 入职提前了
    excluded = _SURE - {"job"} if sort == "skill" else _SURE
    return len(text) > 1 and not found & excluded and "place" not in sorts(scene, clause, start, end - 1)


def _phrase(scene: Scene, clause: Clause, start: int, end: int, sort: str) -> Phrase:
    word = clause.words[start]
    if word.entity and word.end == end:
        return Phrase(start, end, word.entity)
    text, type_ = clause.written(start, end), _WANTED.get(sort, (sort,))[0]
    if type_ == "place" and clause.text[start:end] not in KINDS:
        text = _town(clause, start, end) or text
    elif type_ == "tool" and (bare := _VERSIONED.fullmatch(text)) and scene.category(bare[1]):
        text = bare[1]
    elif type_ == "project" and end - start > 3 and clause.text.endswith("项目", start, end):
        alias = Alias(Name(text[:-2].strip(), type_), text)
        scene.aliases += [] if alias in scene.aliases else [alias]
        text = alias.entity.text
    return Phrase(start, end, scene.known(text.lower()) or Name(text, type_))


def _town(clause: Clause, start: int, end: int) -> str:
    """浙江省杭州市 is 杭州, and 杭州市滨江区 is 杭州滨江."""
    places = [word for word in clause.each_word(start, end) if word.kinds & PLACES][-2:]
    if len(places) == 2 and "region" in places[0].kinds and "city" in places[1].kinds:
        places.pop(0)
    return "".join(clause.written(word.start, word.end) for word in places)
