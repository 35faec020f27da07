import unicodedata

from graphmem.model.names import normalized


def test_ordinary_text_is_normalized_as_unicode_says():
    text = "Zoe\u0308 ｶﾞ ﬁ " + "🙂" * 100 + "e\u0301\u0316"
    for form in ("NFC", "NFKC", "NFKD"):
        assert normalized(form, text) == unicodedata.normalize(form, text)


def test_a_long_run_of_marks_is_sorted_in_pieces():
    assert normalized("NFKD", "\u0301\u0316" * 64) == ("\u0316" * 32 + "\u0301" * 32) * 2
