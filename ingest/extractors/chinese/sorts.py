"""What sort of thing a run of characters names: by the lists, by what is known, or by its shape."""

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.chinese.clauses import Clause, Word
from graphmem.ingest.extractors.chinese.lexicon import ENDINGS, KINDS, NAMED, data, dictionary
from graphmem.ingest.extractors.chinese.scene import Scene

PLACES = frozenset({"region", "city", "district"})
LOCATIVES: str = data("nouns")["characters"]["locatives"]
EVERYDAY_VERBS: str = data("nouns")["characters"]["verbs"]

_EXCEPTIONS = {sort: tuple(words.split()) for sort, words in data("nouns")["exceptions"].items()}
_WORKPLACES = frozenset(data("nouns")["shapes"]["workplaces"].split())
_EMPLOYER_ENDINGS = data("nouns")["shapes"]["inside_no_job"].split()
_WEAK_ENDINGS = tuple(data("nouns")["shapes"]["weak_endings"].split())
_THINGS = frozenset({"vehicle", "device"})
_COMMON = frozenset({"job", "purpose", "vague", "verb", "ending", "plain", "modifier"})
_TYPES = frozenset({"place", "person", "project", "tool", "animal"})
_SORT_OF_RELATION = {
    "works_at": "company",
    "studies_at": "school",
    "member_of": "club",
    "has_role": "job",
    "learning": "skill",
    "owns": "device",
    "follows_diet": "diet",
}


def sorts(scene: Scene, clause: Clause, start: int, end: int) -> set[str]:
    """Every sort of thing that these characters look like."""
    if (start, end) not in clause.sorts:
        words = list(clause.each_word(start, end))
        clause.sorts[start, end] = _sorts(scene, clause, clause.text[start:end], words) if words else set()
    return clause.sorts[start, end]


def _sorts(scene: Scene, clause: Clause, text: str, words: list[Word]) -> set[str]:
    first, last = words[0], words[-1]
    found = set(KINDS.get(text, ())) & (NAMED | {"tie"})
    if first.kinds & PLACES and all(word.kinds & PLACES or word.text in ENDINGS["place"] for word in words):
        found.add("place")
    if text in _WORKPLACES:
        found.add("workplace")
    if first is last and first.entity:
        found |= _known_sorts(scene, first.entity)
    if scene.category(text):
        found.add("tool")
    if not found and not all(word.kinds & {"vague", "modifier"} for word in words):
        found = _sorts_by_shape(text, words) or ({"proper"} if _is_proper(clause, text, words) else set())
    if "company" in found and _is_everyday_compound(clause, text, first):
        found.remove("company")
    leads = first.kinds & _THINGS and (len(first.text) > 1 or first is last)
    acts = any(
        word.kinds & {"vague", "verb"} and "modifier" not in word.kinds for word in words[:-1]
    )  # 洗完车
    is_thing = leads or (last.kinds & _THINGS and last.start - first.start != 1 and not acts)
    if is_thing and found.isdisjoint({"job", "tool"}):
        found.add("model")
    is_employer = "company" in found and not scene.says("gadgets")  # 华为 is both
    if "phone" in first.kinds and not is_employer and not (text == "苹果" and not scene.says("gadgets")):
        found |= {"gadget", "model"}
    if "animal" in last.kinds and len(text) <= 5:
        found.add("animal")
    return found


def _is_everyday_compound(clause: Clause, text: str, first: Word) -> bool:
    """提交信息 and 测试数据 end as the names of companies do."""
    stem = text[:-2]
    is_plain = stem in dictionary() or (stem.isascii() and clause.written(first.start, first.end).islower())
    is_named = first.entity or first.kinds & (PLACES | {"company"}) or clause.tags[first.start] == "NR"
    return text.endswith(_WEAK_ENDINGS) and is_plain and not is_named


def _known_sorts(scene: Scene, name: Name) -> set[str]:
    if name.type in _TYPES:
        return {name.type}
    relations = {fact.relation for fact in scene.facts(None, object=name)}
    relations |= {draft.relation for draft in scene.drafts if draft.object == name}
    found = {_SORT_OF_RELATION[relation] for relation in relations if relation in _SORT_OF_RELATION}
    if name.type != "organization":
        return found
    is_school = name.text.endswith(ENDINGS["school"]) or "school" in KINDS.get(name.text, ())
    return found | {"school"} if is_school else found or {"company"}


def _sorts_by_shape(text: str, words: list[Word]) -> set[str]:
    first, last = words[0], words[-1]
    found = {sort for sort in ENDINGS if _has_ending(text, last, sort)}
    if all(word.kinds & _COMMON for word in words):  # 财务软件 is not a software company
        found -= {"company", "trade", "project"}
    if "job" in last.kinds or (len(text) in (3, 4) and text[-1] in "工长" and "company" not in found):
        found.add("job")
    if "job" in found and _is_more_than_a_job(text, first):
        found.remove("job")
    if first.kinds & PLACES and len(words) == 2:
        found |= last.kinds & {"company", "school"}
    if text.isascii() and text[0].isalpha() and "purpose" not in first.kinds:
        found |= {"latin", "brand"}
    elif "company" in first.kinds and "tool" not in found:
        found.add("brand")
    return {sort for sort in found if not text.endswith(_EXCEPTIONS.get(sort, ()))}


def _has_ending(text: str, last: Word, sort: str) -> bool:
    if not text.endswith(ENDINGS[sort]):
        return False
    ending = next(ending for ending in ENDINGS[sort] if text.endswith(ending))
    stem = 1 if len(ending) > 1 and sort in ("job", "school", "club") else 2
    return len(text) - len(ending) >= stem and (len(ending) > 1 or last.text == ending or sort == "club")


def _is_more_than_a_job(text: str, first: Word) -> bool:
    """升总监 begins with a verb, and 华为工程师 with an employer."""
    employer = first.kinds & {"company", "school"} or any(text.find(end, 2) > 0 for end in _EMPLOYER_ENDINGS)
    return bool(employer) or text[0] in "一升转当做任提"


def _is_proper(clause: Clause, text: str, words: list[Word]) -> bool:
    """Whether characters that no list explains look like the name of something."""
    start, end = words[0].start, words[-1].end
    if not 2 <= len(text) <= 6 or any(word.kinds - {"ending", "modifier", "namelike"} for word in words):
        return False
    if text[-1] in LOCATIVES or text[0] in EVERYDAY_VERBS:
        return False
    if end < len(clause.text) and not clause.words[end].stops and not clause.begins_token(end, "VV"):
        return False
    tags = set(clause.tags[start:end])
    return tags == {"NR"} or (tags != {"VV"} and text not in dictionary() and text[:2] not in dictionary())
