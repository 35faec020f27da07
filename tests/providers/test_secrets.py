"""Finding secrets in a text. `python -m benchmarks.masking` has the figures and the times."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.providers.secrets.cues import asks_for_secret
from graphmem.providers.secrets.known import Secrets
from graphmem.providers.secrets.masking import DOT, dotted, find, masked, same_but_for_masks
from tests.support.secret_cases import cases, made

KEY = made("gh{}p_{b62:36}")


def test_nearly_all_secrets_are_masked_whole_and_nearly_no_look_alike():
    found, spared = [], []
    for case in cases():
        text = dotted(case.text, find(case.text, asked=asks_for_secret(case.before)))
        found += [set(text[start:end]) == {DOT} for start, end in case.spans]
        spared += [] if case.spans else [text == case.text]
    assert len(found) > 150 and sum(found) / len(found) > 0.95
    assert len(spared) > 300 and sum(spared) / len(spared) > 0.98


@pytest.mark.parametrize(
    "template",
    [
        "The wifi password is «marmalade», and the door is blue.",
        "İİİ: my password is «hunter2-Xk9».",
        "密钥😀给你：«gh{}p_{b62:36}»，别外传",
        "(try «gh{}p_{b62:36}», or not.)",
        "Server=db;Password=«{pw}»;Encrypt=true",
        "postgres:/{}/app:«p@ss-{d:4}»@db:5432/billing",
        "Pay with «{card:4:4 4 4 4}» 123 today",
    ],
)
def test_exactly_the_secret_is_masked(template):
    before, secret, after = made(template).replace("»", "«").split("«")
    assert masked(before + secret + after) == f"{before}[secret]{after}"


@pytest.mark.parametrize("place", [0, 11_990, 15_990, 40_000])
def test_a_key_is_found_anywhere_in_a_long_text(place):
    assert masked(f"{'a ' * (place // 2)}{KEY} {'b ' * 3000}").count("[secret]") == 1


WORDS = [
    "password",
    "密码",
    "是",
    " is ",
    "=",
    ":",
    '"',
    " ",
    "\n",
    "hunter2",
    "4821",
    "[secret]",
    "İ",
    "pin",
    KEY,
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=12).map("".join), st.booleans())
def test_dots_keep_every_offset_and_a_masked_text_is_still_the_same_message(text, asked):
    dots = dotted(text, find(text, asked=asked))
    assert all(new in (old, DOT) for old, new in zip(text, dots, strict=True))
    assert same_but_for_masks(masked(text), text)


def test_a_mask_does_not_stand_for_other_words():
    assert not same_but_for_masks("It is [secret].", "It is not ready.")
    assert not same_but_for_masks("密码是[secret]", "密码是多少")


def test_only_a_distinctive_secret_is_masked_without_its_cue():
    secrets = Secrets()
    secrets.learn("m", "", "My password is hunter2-Xk9. The wifi password is marmalade. My PIN is 2024.")
    assert secrets.text("HUNTER2-xk9! Marmalade in 2024, hunter2") == "[secret]! Marmalade in 2024, hunter2"


def test_prose_does_not_load_the_rules():
    program = (
        "import sys; from graphmem.providers.secrets.masking import masked\n"
        "assert masked('My internationalization password is hunter2.').endswith('[secret].')\n"
        "assert 'kingfisher_sdk' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
