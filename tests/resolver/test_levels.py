"""Values at different levels, and ends that name their object in part or not at all."""

import pytest

from graphmem.resolver.likeness import names_part_of
from tests.support.claims import claim, doubts, periods, timeline

SINGAPORE = claim("holds", "maya lives_in Singapore", said="2022-06", level="country")
COROLLA = claim("holds", "maya owns toyota", said="2022", words="Toyota Corolla")
SOLD = claim("ends", "maya owns corolla", said="2023", words="the Corolla")


def held(*claims):
    return sorted(period.edge[2] for period in periods(*claims) if period.status == "open")


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        ("country", "district", True),
        (None, "country", True),
        ("described", None, True),
        ("described", "described", True),
        ("country", "country", False),
        (None, None, False),
    ],
)
@pytest.mark.parametrize("start", [None, "2022-09"])
def test_a_value_that_is_only_seen_displaces_none_of_another_level(first, second, kept, start):
    old = claim("holds", "maya lives_in A", said="2022-06", level=first)
    new = claim("holds", "maya lives_in B", said="2023", start=start, level=second)
    assert held(old, new) == ["A", "B"][not kept :]


def test_a_sighting_at_another_level_does_not_move_a_start():
    katong = claim("holds", "maya lives_in Katong", said="2023", start="2022", level="district")
    assert timeline(SINGAPORE, katong) == [
        ("Katong", "2022", None, "open"),
        ("Singapore", "2022-06", None, "open"),
    ]


def test_a_start_and_an_exact_claim_displace_every_level():
    katong = claim("holds", "maya lives_in Katong", said="2022-07", level="district")
    assert held(SINGAPORE, katong, claim("starts", "maya lives_in Oslo", said="2023")) == ["Oslo"]
    assert held(SINGAPORE, katong, claim("holds", "maya lives_in Oslo", said="2023", origin="exact")) == [
        "Oslo"
    ]


@pytest.mark.parametrize("offset", [0, 2])
def test_one_message_starts_a_town_and_its_region(offset):
    move = {"said": "2023-05", "start": "2023-04", "message_id": "m"}
    austin = claim("starts", "maya lives_in Austin", offset=1, **move)
    texas = claim("starts", "maya lives_in Texas", offset=offset, level="region", **move)
    assert held(SINGAPORE, austin, texas) == ["Austin", "Texas"]
    before = claim("holds", "maya lives_in Texas", said="2020", level="region")
    assert timeline(before, austin, texas) == [
        ("Texas", "2020", None, "open"),
        ("Austin", "2023-04", None, "open"),
    ]


def test_levels_do_not_reconcile_opposites():
    liked = claim("holds", "maya likes olives", said="2022", level="described")
    disliked = claim("holds", "maya dislikes olives", said="2023", level="described")
    assert [period.status for period in periods(liked, disliked)] == ["ended", "open"]


@pytest.mark.parametrize(
    "relation", ["customer_of", "competitor_of", "business_partner_of", "friend_of", "sibling_of"]
)
def test_an_end_with_no_object_ends_the_one_pair(relation):
    one, other = (claim("holds", f"m {relation} {name}", said="2022") for name in "az")
    end = claim("ends", f"m {relation}", said="2023")
    assert [period.status for period in periods(one, end)] == ["ended"]
    assert [period.status for period in periods(one, other, end)] == ["open", "open"]
    assert len(doubts(one, other, end)) == 1


@pytest.mark.parametrize(
    ("part", "whole", "fits"),
    [
        ("the Players", "Millbrook Players", True),
        ("摩托", "雅马哈摩托", True),
        ("车", "自行车", False),
        ("Java", "JavaScript", False),
        ("Visual C", "Visual C++", False),
        ("Toyota Corolla", "Corolla", False),
    ],
)
def test_a_part_of_a_name_is_whole_words(part, whole, fits):
    ending = claim("ends", "maya owns x", said="2023", words=part)
    assert names_part_of(ending, [claim("holds", "maya owns y", said="2022", words=whole)]) == fits


def test_an_end_finds_the_one_value_that_it_names_in_part():
    again = claim("ends", "maya owns corolla", said="2024", words="Corolla")
    assert timeline(COROLLA, SOLD) == timeline(COROLLA, SOLD, again) == [("toyota", "2022", "2023", "ended")]
    never = claim("never", "maya owns toyota", said="2024")
    assert [period.status for period in periods(COROLLA, SOLD, never)] == ["retracted"]


def test_an_end_that_names_several_in_part_ends_none():
    cross = claim("holds", "maya owns cross", said="2022-02", words="Corolla Cross")
    assert held(COROLLA, cross, SOLD) == ["cross", "toyota"]
    assert doubts(COROLLA, cross, SOLD) == [["cross", "toyota"]]


def test_a_whole_name_comes_before_a_part_and_the_api_names_wholly():
    assert held(COROLLA, claim("holds", "maya owns corolla", said="2021"), SOLD) == ["toyota"]
    assert held(COROLLA, claim("ends", "maya owns corolla", said="2023", words="Corolla", origin="exact"))
