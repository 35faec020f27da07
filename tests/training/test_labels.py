"""The labels that the project keeps. Training itself needs torch, and is not run here."""

import random

import pytest

from training.corpus import SOURCES, Turn
from training.data import WRITTEN
from training.label import LABELS, labelled
from training.notation import parse_label, read_written
from training.variation import names_in, varied


def test_every_written_label_is_in_its_conversation():
    errors = []
    conversations = [one for path in WRITTEN.glob("??-*.txt") for one in read_written(path, errors)]
    assert not errors and len(conversations) > 1000


def test_no_conversation_is_labelled_for_both_training_and_testing():
    files = list(LABELS.glob("*.jsonl"))
    assert files
    for path in files:
        source, split, _ = path.stem.split("-")
        numbers = [int(line[1:].split(",")[0]) for line in path.read_text("utf-8").splitlines()]
        assert {SOURCES[source].is_test(number) for number in numbers} == {split == "test"}


@pytest.mark.parametrize(
    "line", ["I|lives_in|Paris", "I|resides|Rome", "I|lives_in|-", "I|lives_in|Rome|ends past"]
)
def test_a_faulty_label_is_refused(line):
    with pytest.raises(ValueError):
        parse_label(line, [Turn("Maya", "I live in Rome")], 0)


def test_varying_a_conversation_keeps_its_labels_on_their_words(tmp_path):
    conversations = [turns for _, turns in labelled("timelines_en", tmp_path, test=False)][:200]
    names, chance = names_in(conversations), random.Random(0)
    known = {name.lower() for some in names.values() for name in some}
    homes = [
        turns[label.object[0]].text[label.object[1] : label.object[2]].lower()
        for turns in (varied(one, names, chance) for one in conversations)
        for turn in turns
        for label in turn.labels
        if label.relation == "lives_in" and label.object
    ]
    assert homes and set(homes) <= known
