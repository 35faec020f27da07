"""Plain values: attributes ("my order number is…"), counts, versions, commands and standing instructions."""

import re
from collections.abc import Sequence

from graphmem.ingest.extractors.base import Name
from graphmem.ingest.extractors.english.clauses import Clause
from graphmem.ingest.extractors.english.lexicon import CUES, WORDS, stems
from graphmem.ingest.extractors.english.phrases import Phrase, phrase_at
from graphmem.ingest.extractors.english.references import group, holders
from graphmem.ingest.extractors.english.scene import Draft, Scene
from graphmem.ingest.extractors.english.words import Word

_LONGEST_VALUE = 200
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_VERSION = re.compile(r"v?(\d{1,4}(?:\.[\dx]{1,4}){0,3})")
_TOOL_AND_VERSION = re.compile(r"(.{1,40}) v?(\d{1,4}(?:\.[\dx]{1,4}){0,3})")


def read_values(scene: Scene, clause: Clause) -> list[Draft]:
    if not clause.asserts or not clause.words:
        return []
    return (
        _command(scene, clause)
        or _attribute(scene, clause)
        or _version(scene, clause)
        or _count(scene, clause)
        or _age(scene, clause)
        or _rule(scene, clause)
    )


def _snake(words: Sequence[Word]) -> str:
    return re.sub(r"\W+", "_", " ".join(word.low for word in words)).strip("_")


def _rest(scene: Scene, clause: Clause, first: Word) -> str:
    """The text from a word to the end of its clause, or the code span that it opens."""
    text = scene.message.text
    start = first.start
    if text[start - 1 : start] == "`" and (close := text.find("`", start)) > 0:
        return text[start:close][:_LONGEST_VALUE]
    end = clause.words[-1].end
    while end < len(text) and not text[end].isspace():
        end += 1
    value = text[start:end].rstrip(".,;!)\"'")
    while value and clause.after and (flag := re.match(r" --?\w[\w=-]{0,40}", text[start + len(value) :])):
        value += flag[0]
    return value.replace("`", "")[:_LONGEST_VALUE]


def _command(scene: Scene, clause: Clause) -> list[Draft]:
    """ "Run tests with cargo nextest", "we build with make release"."""
    words = clause.words
    link = next((at for at, word in enumerate(words[:-1]) if word.low in ("with", "via", "using")), 0)
    task = next((word for word in words[:link] if WORDS["task"].has(word)), None)
    if task is None or not all(WORDS["command_frame"].has(word) or word is task for word in words[:link]):
        return []
    first = words[link + 1]
    if scene.message.text[first.start - 1] != "`" and (
        first.low.split()[0] not in WORDS["program"] or first.text[0].isupper()
    ):
        return []
    one_off = words[0].low == "run" and (
        clause.link == "then" or "now" in clause.asides or clause.cued("one_off")
    )
    name = min(task.forms & WORDS["task"].entries, key=len)
    project = group(scene, "uses", clause.span[0])
    return [] if one_off else [Draft(project, f"{name}_command", _rest(scene, clause, first), clause)]


def _attribute(scene: Scene, clause: Clause) -> list[Draft]:
    words = clause.said if clause.times else clause.words
    subject = phrase_at(words, 0)
    if subject is None or subject.pronoun or len(subject.body) > 3 or subject.determiner not in (None, "the"):
        return []
    ends = [end for end in WORDS["has_value"].ends(words, subject.end) if end < len(words)]
    technical = WORDS["setting"].has(subject.body[-1]) and not (
        subject.owner and subject.owner.pronoun == "my"
    )
    personal = WORDS["attribute"].has(subject.body[-1]) or subject.body[0].low == "favorite"
    if (
        not ends
        or not (technical or personal)
        or (subject.tie and len(subject.body) == 1)
        or WORDS["former"].within(subject.body)
    ):
        return []
    if subject.body[0].low == "favorite" and WORDS["no_kind"].has(subject.head):
        return []
    value = words[ends[0] :]
    owners = _owners(scene, clause, subject, technical)
    if not owners or not _is_value(scene, value, subject.body[0].low == "favorite"):
        return []
    text = (
        scene.message.text[value[0].start : value[-1].end] if clause.times else _rest(scene, clause, value[0])
    )
    name = _snake([word for word in subject.body if word.low not in WORDS["padding"]])
    if (
        not name
        or name == "name"
        or name in scene.ontology.relations
        or not name.isascii()
        or not name[0].isalpha()
    ):
        return []
    return [Draft(owners[0], name, text, clause, flags={"undated"})]


def _owners(scene: Scene, clause: Clause, subject: Phrase, technical: bool) -> list[Name]:
    if subject.owner:
        return [] if subject.owner.pronoun == "your" else holders(scene, subject.owner, "uses" * technical)
    if technical:
        return [group(scene, "uses", clause.span[0])]
    return [scene.speaker] if len(subject.body) > 1 and subject.body[0].low != "favorite" else []


def _is_value(scene: Scene, words: Sequence[Word], any_noun: bool) -> bool:
    """Whether the words name something, as opposed to passing a remark: "the ORM is slow"."""
    if len(words) > 6 or words[0].low in ("not", "never") or (words[0].is_function and words[0].low != "the"):
        return False
    coded = any(scene.message.text[word.start - 1] == "`" for word in words)
    exact = any(word.named or any(c.isdigit() or c in "_@/" for c in word.text) for word in words[:3])
    plain = (
        len(words) < 3
        and words[-1].tag.startswith("NN")
        and (any_noun or words[-1].low in WORDS["convention"])
    )
    return coded or plain or (exact and not (words[0].is_verb and words[0].low.endswith("ing")))


def _version(scene: Scene, clause: Clause) -> list[Draft]:
    """ "We're on Rust 1.75", and later "upgraded to 1.78"."""
    words = clause.words
    if not CUES["versioning"].within(words) or clause.cued("tentative") or _is_negated_or_ordered(clause):
        return []
    numbers = [
        (word, m)
        for word in words
        if (m := _VERSION.fullmatch(word.low) or _TOOL_AND_VERSION.fullmatch(word.low))
    ]
    if not numbers:
        return []
    found: dict[str, str] = {}
    tools = [
        word
        for word in words
        if "tool" in word.sorts
        or (word.named and " " in word.low and scene.ontology.category(word.text.rsplit(" ", 1)[0]))
    ]
    for word, match in numbers:
        tool = next((tool for tool in reversed(tools) if tool.start <= word.start), None)
        if tool:
            found[
                re.sub(
                    r"\W+", "_", re.sub(r" v?[\d.x]+$", "", tool.low).replace("+", "p").replace("#", "sharp")
                ).strip("_")
                + "_version"
            ] = match[match.lastindex or 0]
    project = group(scene, "uses", clause.span[0])
    if not found and CUES["upgrade"].within(words):
        number = numbers[-1][1][numbers[-1][1].lastindex or 0]
        known = [
            f
            for f in scene.known(project)
            if f.holds and f.relation.endswith("_version") and isinstance(f.object, str)
        ]
        alike = [f for f in known if str(f.object).split(".")[0] == number.split(".")[0]] or known
        found = {alike[0].relation: number} if len(alike) == 1 else {}
    changed = CUES["upgrade"].within(words)
    return [
        Draft(
            project, name, number, clause, "starts" if changed else "holds", "past" if changed else "present"
        )
        for name, number in found.items()
    ]


def _is_negated_or_ordered(clause: Clause) -> bool:
    first = clause.words[0]
    ordered = (first.low in stems(first.low, "verb") and not first.named) or first.low == "please"
    return ordered or any(
        word.low in ("not", "never", "will") or word.low in WORDS["modal"] for word in clause.words
    )


def _count(scene: Scene, clause: Clause) -> list[Draft]:
    """ "I have three bikes now"."""
    words = clause.words
    subject = phrase_at(words, 0)
    ends = WORDS["having"].ends(words, subject.end) if subject else []
    counted = phrase_at(words, ends[0]) if ends else None
    if (
        subject is None
        or counted is None
        or words[subject.end].low in ("had", "got", "owned")
        or counted.head.named
    ):
        return []
    number = counted.body[0].low
    countable = (
        counted.sorts & {"animal", "vehicle", "gadget", "belonging"}
        or counted.tie
        or counted.has("countable")
    )
    if not countable or not (number in _NUMBERS or number.isdigit()) or subject.pronoun == "you":
        return []
    noun = min(stems(counted.head.low, "noun") or [counted.head.low], key=len)
    value = str(_NUMBERS.index(number) + 1) if number in _NUMBERS else number
    owners = holders(scene, subject, "customer_of" if counted.has("countable") else "")
    return [
        Draft(owner, f"{noun.replace('-', '_')}_count", value, clause) for owner in owners if noun.isascii()
    ]


def _age(scene: Scene, clause: Clause) -> list[Draft]:
    words = [
        word for word in clause.said if word in clause.words or word.low[0].isdigit() or word.low == "years"
    ]
    subject = phrase_at(words, 0)
    rest = [word.low for word in words[subject.end :]] if subject else []
    aged = len(rest) > 1 and rest[0] in ("am", "is", "turned") and rest[1].isdigit() and len(rest[1]) < 3
    if subject is None or not aged or (rest[2:] != ["years", "old"] and (rest[2:] or rest[0] != "turned")):
        return []
    return [Draft(owner, "age", rest[1], clause, flags={"undated"}) for owner in holders(scene, subject, "")]


def _rule(scene: Scene, clause: Clause) -> list[Draft]:
    """ "Never commit to main": an instruction that is meant to last, to an assistant."""
    said, words = clause.said, [word for word in clause.words if word.low not in WORDS["before_order"]]
    if not words or (not CUES["standing"].within(said) and not CUES["prohibition"].ends(said, 0)):
        return []
    verb = words[0]
    plain = verb.low in stems(verb.low, "verb") and WORDS["instruction"].has(verb)
    ours = (
        verb.low == "we" and len(words) > 2 and WORDS["instruction"].has(words[1]) and words[1].tag != "VBD"
    )
    technical = any(WORDS["workshop"].has(word) or "tool" in word.sorts for word in words)
    to_assistant = all(
        m.role == "assistant" or m.speaker == scene.message.speaker for m in scene.context.recent
    )
    if not (
        (plain and (technical or (to_assistant and WORDS["manner"].within(words)))) or (ours and technical)
    ):
        return []
    last = clause
    while (
        last.after
        and last.after.sentence == clause.sentence
        and last.after.link in ("and", "or", "", "before", "after", "unless", "when", "-", "/")
    ):
        last = last.after
    span = (said[0].start, last.span[1] + scene.message.text.startswith("`", last.span[1]))
    subject = group(scene, "uses", span[0]) if technical else scene.speaker
    text = scene.message.text[span[0] : span[1]][:_LONGEST_VALUE]
    return [Draft(subject, "has_rule", text, clause, flags={"undated"}, span=span)]
