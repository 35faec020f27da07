"""Tell which language's models should read a text."""

import re

_HAN = re.compile(r"[\u3400-\u9fff]")
_LATIN_WORD = re.compile(r"[A-Za-z']+")
_CODE = re.compile(r"`[^`]*`")
_ENGLISH_GRAMMAR = {"i", "i'm", "my", "we", "is", "the", "to", "in", "at", "and"}
_A_CHINESE_SENTENCE = 12


def language_of(text: str, previous: str = "") -> str:
    """Chinese chat is full of Latin names and commands; English chat has at most a few Chinese names."""
    han = len(_HAN.findall(text))
    if han >= _A_CHINESE_SENTENCE:
        return "zh"
    words = _LATIN_WORD.findall(_CODE.sub("", text))
    english = sum(3 if word.lower() in _ENGLISH_GRAMMAR else word.islower() for word in words)
    if not han and previous and english < 3 and len(words) <= 3:  # a Latin name may answer a Chinese question
        return language_of(previous)
    return "zh" if han * 1.5 > english else "en"
