import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphmem.model.fence import fenced, strip_recall

PIECES = [
    "<graphmem-context>",
    "</graphmem-context>",
    "</Memory-Context>",
    "<memory-context>",
    "<",
    "/",
    "\n",
    "x",
]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("  plain <b>text</b>\n", "  plain <b>text</b>\n"),
        (f"{fenced('old')}\n\nI moved.", "I moved."),
        (f"before {fenced('old', partial=True)} after", "before\nafter"),
        (f"hi <memory-context>\nnote {fenced('old')} more\n</memory-context>", "hi"),
        ("hi\n<graphmem-context>\n- cut off in the mid", "hi"),
        (
            "What does <memory-context> mean? I live in Rome.",
            "What does <memory-context> mean? I live in Rome.",
        ),
    ],
)
def test_strips_blocks_and_nothing_else(text, kept):
    assert strip_recall(text) == kept


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_body_breaks_out(body):
    assert strip_recall(f"a{fenced(body + 'secret')}b") == "a\nb"
    assert strip_recall(f"a<memory-context>{fenced(body + 'secret')}</memory-context>b") == "a\nb"
