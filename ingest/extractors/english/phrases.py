"""Noun phrases, and what sort of thing each one names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from graphmem.ingest.extractors.english.lexicon import ANY_NOUN, NOUNS, TIES, WORDS, Tie, is_ordinary, stems
from graphmem.ingest.extractors.english.words import Word

_LONGEST = 6
_JOB_ENDINGS = ("ologist", "ician", "iatrist", "therapist", "ographer", "keeper", "smith", "maker", "worker")


@dataclass(frozen=True)
class Phrase:
    """Such as "my little sister Ana": an owner or determiner, then a body that may hold a name."""

    body: tuple[Word, ...]
    start: int
    end: int
    determiner: str | None = None
    owner: "Phrase | None" = None

    @property
    def pronoun(self) -> str | None:
        word = self.body[0]
        return word.low if word.is_function else None

    @cached_property
    def name(self) -> Word | None:
        names = [word for word in self.body if word.named]
        return names[-1] if names else None

    @cached_property
    def head(self) -> Word:
        """The common noun that says what it is, if it has one."""
        of = next((at for at, word in enumerate(self.body) if word.low == "of" and at), len(self.body))
        body = self.body[:of]
        return body[-2] if len(body) > 1 and body[-1].named and not body[-2].named else body[-1]

    @cached_property
    def tie(self) -> Tie | None:
        head = self.head
        firm = (self.owner is not None and self.owner.pronoun in ("our", "its")) or (
            self.body[0].low not in WORDS["padding"] and self.body[0] is not head
        )
        pet = any(word.low in ("furry", "four-legged", "fur") for word in self.body)
        return (
            None
            if head.named or pet or ("partner" in head.forms and firm)
            else next((TIES[form] for form in sorted(head.forms) if form in TIES), None)
        )

    @property
    def text(self) -> str:
        """Its words without the padding: "a really good old bike" is a bike."""
        body = list(self.body)
        while len(body) > 1 and not body[0].named and (body[0].low in WORDS["padding"] or _counts(body[0])):
            del body[0]
        while len(body) > 1 and not body[-1].named and WORDS["trailer"].has(body[-1]):
            del body[-1]
        return " ".join(word.text for word in body)

    @cached_property
    def sorts(self) -> frozenset[str]:
        head, name = self.head, self.name
        if len(self.body) > 1 and WORDS["trailer"].has(head) and not head.named:
            head = self.body[-2]
        unlisted = head.low.isalpha() and all(ANY_NOUN.firsts.isdisjoint(word.forms) for word in self.body)
        sorts = set() if unlisted else {sort for sort in NOUNS if _is_one_of(sort, head, self.body)}
        if name is None or name is not head:
            sorts |= {"job"} if head.low.endswith(_JOB_ENDINGS) else set()
            sorts |= {"person"} if self.tie and name else set()
        if name and not (sorts & {"animal", "job", "project"} and name is not head):
            sorts |= name.sorts
        if sorts & {"man", "woman"}:
            sorts.add("first_name")
        return frozenset(sorts - {"man", "woman"})

    def has(self, word_class: str) -> bool:
        return any(WORDS[word_class].has(word) for word in self.body)


def _is_one_of(sort: str, head: Word, body: Sequence[Word]) -> bool:
    nouns = NOUNS[sort]
    if head.named and " " in head.low:
        last = head.low.split(" of ")[0].rsplit(" ", 1)[-1]
        return head.low.replace(" ", "_") in nouns or (sort in ("job", "food") and last in nouns)
    if head.low.endswith(("ed", "ing")) and head.low not in nouns and len(body) == 1:
        return False
    if nouns.has(head) or (sort == "job" and head.low.rsplit("-", 1)[-1] in nouns):
        return True
    return len(body) > 1 and any(end == len(body) for _, end in nouns.spans(body))


def _counts(word: Word) -> bool:
    return word.low in WORDS["number"] or word.low.isdigit() or word.low.endswith(("-old", "yo"))


def phrase_at(words: Sequence[Word], at: int) -> Phrase | None:
    """The longest noun phrase that begins at this word."""
    start, determiner, owner = at, None, None
    for end in WORDS["quantity"].ends(words, at)[:1]:
        at = end if end < len(words) else at
    if at >= len(words):
        return None
    word = words[at]
    follows = word.is_function and _opens_body(words, at + 1)
    if follows and word.low in WORDS["possessive"]:
        owner, at = Phrase((word,), at, at + 1), at + 1
    elif follows and word.low in WORDS["determiner"]:
        determiner, at = word.low, at + 1
    elif not word.named and word.low in WORDS["pronoun"]:
        return Phrase((word,), start, at + 1)
    phrase = None
    while (end := _body_end(words, at, at > start)) > at:
        phrase = Phrase(tuple(words[at:end]), start, end, determiner, owner)
        if end >= len(words) or words[end].low != "'s":
            break
        determiner, owner, at = None, phrase, end + 1
    return phrase


def _opens_body(words: Sequence[Word], at: int) -> bool:
    return at < len(words) and not words[at].is_function and _continues(words, at, at, True)


def _body_end(words: Sequence[Word], at: int, determined: bool) -> int:
    end = at
    while end < len(words) and end - at < _LONGEST:
        word = words[end]
        if word.low == "of" and end > at and words[end - 1].low in WORDS["title_of"]:
            return max(end, rest if (rest := _body_end(words, end + 1, True)) > end + 1 else end)
        if word.is_function or not _continues(words, at, end, determined):
            break
        end += 1
    return end


def _continues(words: Sequence[Word], at: int, end: int, determined: bool) -> bool:
    word = words[end]
    if end == at:
        listed = word.named or word.known or ANY_NOUN.has(word)
        modifies = determined or word.tag in ("VBG", "VB", "VBP") or not stems(word.low, "verb")
        return bool(listed or (word.tag != "RB" and (modifies or not word.is_verb)))
    before = words[end - 1]
    if before.named:
        described = any(
            WORDS[kind].has(word) for kind in ("trailer", "job", "project", "food", "vehicle", "skill")
        )
        nominal = determined and word.tag in ("NN", "NNS", "JJ") and not word.named
        introduced = end - at > 1 and (
            WORDS["tie"].has(words[end - 2]) or WORDS["animal"].has(words[end - 2])
        )
        return not introduced and (
            nominal or (described and word.tag != "VBZ" and not word.low.endswith("ed"))
        )
    addressed = word.low in WORDS["address"] or (word.known is not None and word.known.type == "person")
    if addressed and end == len(words) - 1 and word.text.islower() and not WORDS["tie"].has(before):
        return before.tag not in ("NN", "NNS") or (
            WORDS["animal"].has(before) and word.low not in WORDS["address"]
        )
    if word.low in ("more", "less", "most", "best", "least"):
        return False
    if word.named:
        return not before.is_verb or WORDS["tie"].has(before) or determined
    if word.is_verb:
        listed = any(NOUNS[sort].has(word) for sort in ("job", "skill", "club")) and word.tag != "VBZ"
        return (listed and not WORDS["tie"].has(before)) or before.tag in ("JJ", "CD")
    if WORDS["tie"].has(before) and word.low in WORDS["verb_not_noun"]:
        return False
    return word.tag not in ("RB", "UH", "RP") and not (word.tag == "JJ" and before.tag in ("NN", "NNS"))


def phrases(words: Sequence[Word]) -> Iterator[Phrase]:
    """The noun phrases of a clause, from left to right."""
    at = 0
    while at < len(words):
        skipped = words[at].is_verb and not ANY_NOUN.has(words[at])
        phrase = None if skipped and not words[at].known else phrase_at(words, at)
        if phrase:
            yield phrase
        at = phrase.end if phrase else at + 1


def could_be_name(phrase: Phrase) -> bool:
    """Whether ordinary words, in a place where a name is due, are one: "i work at boots"."""
    if phrase.pronoun or phrase.owner or phrase.determiner or len(phrase.body) > 3:
        return False
    if any(
        WORDS["vague"].has(word) or word.low in WORDS["not_a_name"] or word.tag == "CD"
        for word in phrase.body
    ):
        return False
    if phrase.head.careful and phrase.head.text.islower():
        return not is_ordinary(phrase.head.low) and phrase.head.tag != "NNS"
    return (
        phrase.head.tag.startswith("NN") or phrase.head.text[0].isupper() or not is_ordinary(phrase.head.low)
    )
