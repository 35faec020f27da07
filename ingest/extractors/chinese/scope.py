"""How far a word of ending reaches: over a fact, or only over a meeting, a lesson or an afternoon."""

import re

from graphmem.ingest.extractors.chinese.clauses import Clause, Word
from graphmem.ingest.extractors.chinese.lexicon import CUES, LISTS
from graphmem.ingest.extractors.chinese.scene import Scene

_REACH = 2
"""How many clauses on it may be said that things will go on."""


def is_passing(scene: Scene, clause: Clause) -> bool:
    """今天不学了，明天再补, or 离开深圳几天: whatever stops here stops only for a while."""
    if clause.find("for_ever"):
        return False
    now = scene.message.time
    for time in clause.times:
        if time.length and not (time.length.years or time.length.months) and time.span[1] == len(clause.text):
            return True
        just_that_day = (
            time.role == "at" and time.start and time.start.precision == "day" and time.start.end > now
        )
        if just_that_day and clause.text.startswith("不", clause.skip(time.span[1])):
            return True
    later = scene.clauses[clause.index : clause.index + _REACH + 1]
    return bool(clause.find("for_a_while")) or any(CUES["resuming"].search(other.text) for other in later)


def is_a_short_stay(clause: Clause) -> bool:
    """去长沙住一周 is no move, though 搬来一周了 is."""
    lengths = [time.length for time in clause.times if time.length]
    is_short = any(not length.years and length.months < 2 for length in lengths)
    is_short |= bool(CUES["overnight"].search(clause.text))
    return is_short and not clause.text.endswith(("了", "啦")) and "搬" not in clause.text


def only_describes(clause: Clause, name: Word) -> bool:
    """Whether a name only says which exam or which meeting is meant: 日语考试, 天枢这个需求."""
    at = name.end
    while at < len(clause.text) and (
        clause.words[at].text in LISTS["wholes"] or "count" in clause.words[at].kinds
    ):
        at = clause.words[at].end
    at += clause.text.startswith(("里的", "上的"), at)
    if clause.text.startswith("的", at):
        return at + 1 < len(clause.text) and not CUES["wholes"].match(clause.text, at + 1)
    return bool(CUES["parts"].match(clause.text, at))


def is_of_something_else(scene: Scene, clause: Clause, cue: re.Match[str], relation: str) -> bool:
    """会议结束了 and 钱也分了 have the words of a break-up, and another subject."""
    if cue[0] not in LISTS["ambiguous"]:
        return False
    known = {at for one in clause.references for at in range(one.start, one.end)}
    words = [*clause.each_word(0, cue.start()), *clause.each_word(cue.end())]
    others = [word for word in words if not word.stops and not word.entity and word.start not in known]
    nouns = [word for word in others if word.kinds or clause.tags[word.start] in ("NN", "NR")]
    if nouns:
        return not clause.find(f"topics.{relation}")
    if cue[0] not in LISTS["faint"]:
        return False
    last = "".join(said.text for said in scene.context.recent[-1:])
    partners = [
        name
        for name in (*scene.named, *scene.earlier_names[:4])
        if name in scene.held(scene.speaker, relation)
    ]
    return not (partners or CUES[f"topics.{relation}"].search(scene.text + last))
