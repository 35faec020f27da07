"""How a message is cut up, and what each part may see."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem import Memory, ModelError
from graphmem.ingest.extractors.local.language import load_language
from graphmem.ingest.extractors.local.network import load_network
from graphmem.ingest.extractors.local.passages import HIDDEN, PASSAGE_TOKENS, TokenWindow, passages
from graphmem.providers.vocabulary import Vocabulary


@pytest.mark.parametrize("code", ["en", "zh"])
@given(text=st.text(st.sampled_from("ai I'.\n[]İß’😀我住在。\u200b\u0301"), max_size=400))
@settings(max_examples=40)
def test_tokens_point_into_the_text_in_order(code, text):
    parts = list(passages(text, load_network(code).vocabulary))
    ends = [high for part in parts for _, high in part.offsets[1:]]
    assert ends == sorted(ends) and all(end <= len(text) for end in ends)
    assert all(1 < len(part.ids) == len(part.offsets) <= PASSAGE_TOKENS + 1 for part in parts)


def test_a_long_message_is_cut_between_sentences():
    text = "The weather was dreadful again and nobody went out. " * 30
    window = TokenWindow(list(passages(text, load_network("en").vocabulary)))
    texts = [window.text(bounds) for bounds in window.bounds]
    assert len(texts) > 2 and " ".join(texts) == text.strip()
    assert all(one.endswith("out.") for one in texts)
    first, second = window.bounds[:2]
    assert (window.links[slice(*first), slice(*second)] == HIDDEN).all()
    assert (window.links[slice(*second), slice(*first)] != HIDDEN).all()


def test_a_fact_deep_in_a_long_message_is_quoted_by_its_sentence():
    filler = "The weather was dreadful again and nobody went out. " * 30
    with Memory("memory://", embedder="none") as memory:
        memory.add([{"speaker": "Maya", "text": f"{filler}I work at Boots. {filler}"}])
        (fact,) = memory.facts()
    assert (fact.object, fact.evidence[0].quote) == ("Boots", "I work at Boots")


def test_pretrained_weights_can_come_from_a_folder(tmp_path, monkeypatch):
    language, usual = load_language("en"), load_network("en").vocabulary
    monkeypatch.setenv("GRAPHMEM_MODELS", str(tmp_path))
    with pytest.raises(ModelError, match=r"GRAPHMEM_MODELS is set, but .*tokenizer\.json is missing"):
        Vocabulary(language)
    (tmp_path / language.backbone).parent.mkdir()
    (tmp_path / language.backbone).symlink_to(usual.backbone.parent)
    assert Vocabulary(language).backbone.is_relative_to(tmp_path)


def test_the_trained_weights_stay_within_their_limit():
    files = load_language("en").folder.parent.glob("*/*.onnx")
    assert 0 < sum(file.stat().st_size for file in files) <= 60_000_000
