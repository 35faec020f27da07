"""A role ends with its job."""

import pytest

from graphmem import InputError, Memory
from tests.support.claims import claim, periods, short

ACME = claim("holds", "maya works_at Acme", said="2022-03", message_id="m")
DESIGNER = claim("holds", "maya has_role designer", said="2022-03", message_id="m")
LEFT = claim("ends", "maya works_at Acme", said="2023-06")
GLOBEX = claim("starts", "maya works_at Globex", said="2023-06")


def role(*claims, name="designer"):
    (period,) = (one for one in periods(*claims) if one.edge[2] == name)
    return period.status, short(period.valid_to)


@pytest.mark.parametrize("end", [LEFT, claim("ends", "maya works_at", said="2023-06")])
@pytest.mark.parametrize("told", [DESIGNER, claim("starts", "maya has_role designer", said="2023")])
def test_a_role_that_began_with_a_job_or_during_it_ends_with_it(told, end):
    (period,) = (one for one in periods(ACME, told, end) if one.edge[1] == "has_role")
    assert (short(period.valid_to), period.ended_by, period.rule) == ("2023-06", end, "ended_with")


def test_a_role_from_well_before_the_job_stays():
    trade = claim("holds", "maya has_role designer", said="2022-03", start="2010", message_id="m")
    assert role(ACME, trade, LEFT) == ("open", None)


@pytest.mark.parametrize("said", ["2023-06", "2025"])
def test_a_role_that_is_said_again_stays(said):
    assert role(ACME, DESIGNER, LEFT, claim("holds", "maya has_role designer", said=said)) == ("open", None)


def test_a_role_with_an_end_of_its_own_keeps_it():
    assert role(ACME, DESIGNER, LEFT, claim("ends", "maya has_role designer", said="2024")) == (
        "ended",
        "2024",
    )


def test_a_role_goes_on_at_the_next_employer_unless_another_is_soon_told():
    assert role(ACME, DESIGNER, GLOBEX) == role(ACME, DESIGNER, LEFT, GLOBEX) == ("open", None)
    soon, late = (claim("holds", "maya has_role buyer", said=said) for said in ("2023-08", "2025"))
    assert role(ACME, DESIGNER, GLOBEX, soon) == ("ended", "2023-06")
    assert role(ACME, DESIGNER, GLOBEX, late) == ("ended", "2025")
    assert role(ACME, DESIGNER, LEFT, claim("starts", "maya works_at Globex", said="2024")) == (
        "ended",
        "2023-06",
    )


def test_each_of_two_jobs_takes_its_own_role():
    side = {"said": "2022-09", "alongside": True, "message_id": "side"}
    both = (
        ACME,
        DESIGNER,
        claim("starts", "maya works_at Cafe", **side),
        claim("starts", "maya has_role cook", **side),
    )
    assert (role(*both, LEFT), role(*both, LEFT, name="cook")) == (("ended", "2023-06"), ("open", None))
    closed = claim("ends", "maya works_at Cafe", said="2023")
    assert (role(*both, closed), role(*both, closed, name="cook")) == (("open", None), ("ended", "2023"))


def test_a_mistaken_employer_leaves_the_role():
    assert role(ACME, DESIGNER, claim("never", "maya works_at Acme", said="2023")) == ("open", None)


def test_a_job_that_was_over_when_first_heard_of_takes_its_role_along():
    late_news = claim("ends", "maya works_at Acme", said="2022-04", end="2022-01")
    assert role(ACME, DESIGNER, late_news) == ("past_undated", "2022-02")


def test_the_api_ends_a_role_with_its_job(memory):
    for name in ("Ann", "Bo"):
        memory.add_fact(name, "works_at", "Acme", valid_from="2020-01-01")
        memory.add_fact(name, "has_role", value="designer", valid_from="2020-01-01")
    ended = memory.end_fact("Ann", "works_at", "Acme", at="2023-01-01").ended
    assert sorted(memory.why(fact).rule for fact in ended) == ["ended", "ended_with"]
    assert memory.add_fact("Bo", "works_at", "Globex", valid_from="2023-01-01").facts_ended == 2
    memory.retract_fact("Bo", "works_at", "Globex")
    assert [fact.subject for fact in memory.facts(relation="has_role")] == ["Bo"]
    assert memory.check() == []


def test_a_users_relations_end_together_along_a_chain(tmp_path):
    (path := tmp_path / "own.toml").write_text('[relations.holds_badge]\nends_with = "has_role"')
    with Memory("memory://", ontology=path, embedder="none") as memory:
        for relation, target in (("holds_badge", "red"), ("has_role", "guard"), ("works_at", "Acme")):
            memory.add_fact("Ann", relation, target, valid_from="2020-01-01")
        assert memory.end_fact("Ann", "works_at", at="2023-01-01").facts_ended == 3


@pytest.mark.parametrize(
    ("leader", "complaint"), [("has_role", "circle"), ("wroks_at", "must name"), ("friend_of", "symmetric")]
)
def test_an_ends_with_that_cannot_work_is_refused(tmp_path, leader, complaint):
    (path := tmp_path / "own.toml").write_text(f'[relations.works_at]\nends_with = "{leader}"')
    with pytest.raises(InputError, match=complaint):
        Memory("memory://", ontology=path).facts()
