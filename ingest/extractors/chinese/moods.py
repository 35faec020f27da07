"""Which words assert something, and which only ask, wish, suppose, pretend or joke."""

from graphmem.ingest.extractors.chinese.clauses import Clause
from graphmem.ingest.extractors.chinese.lexicon import CUES
from graphmem.ingest.extractors.chinese.scene import Scene


def is_question(clause: Clause) -> bool:
    text = CUES["no_question"].sub("", clause.text)
    return (
        "?" in clause.mark
        or text.endswith(("吗", "么", "不", "没", "你呢"))
        or clause.text.endswith(("做什么的", "干什么的", "做啥的", "干啥的"))
        or bool(CUES["question"].search(text))
    )


def mark_moods(clauses: list[Clause]) -> None:
    supposed_sentence, pretending = -1, False
    for clause in clauses:
        text = clause.text
        if CUES["supposing"].search(text) or (
            text.endswith("的话") and not text.endswith(("说的话", "讲的话"))
        ):
            supposed_sentence = clause.sentence
        elif CUES["actually"].search(text):
            supposed_sentence, pretending = -1, False
        pretending |= bool(CUES["pretending"].search(text))
        clause.asks = is_question(clause)
        unreal = pretending or supposed_sentence == clause.sentence or CUES["unreal"].search(text)
        clause.real = not (clause.asks or unreal)
        clause.requests = _is_request(clause, clauses[clause.index - 1] if clause.index else None)
        if CUES["joking"].search(text) and not CUES["not_joking"].search(text):
            joke = clauses[max(clause.index - 1, 0)].sentence
            for earlier in clauses[: clause.index + 1]:
                earlier.real &= earlier.sentence < joke


def _is_request(clause: Clause, before: Clause | None) -> bool:
    """用Go写个脚本, and whatever follows it in the sentence with no subject of its own."""
    text = clause.text
    if CUES["reporting"].search(text) or "我" in text.replace("帮我", "").replace("给我", ""):
        return False
    if CUES["requesting"].search(text) or "把" in text[:4]:
        return True
    if before is None or before.sentence != clause.sentence or before.mark == ":":
        return False
    return before.requests and not before.text.endswith("一下")  # 同步一下，… only opens a report


def is_asserted(scene: Scene, clause: Clause, position: int, subject_end: int = 0) -> bool:
    """Whether what stands here is said to be so, rather than wished for, suggested or merely intended."""
    if clause.has("wish", subject_end, position):
        return False
    if clause.has("relayed", 0, position):
        ordered = "让我" in clause.text and any(time.role == "since" for time in clause.times)
        if not (ordered or clause.find("correcting", 0, position) or clause.find("settled", 0, position)):
            return False
    dated = any(scene.is_future(time.start or time.end) for time in clause.times)
    decided = dated and (scene.says("settled") or not clause.find("planning"))
    return decided or not clause.has("intent", subject_end, position)
