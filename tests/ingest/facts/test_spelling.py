import pytest

from graphmem import Memory

pytestmark = pytest.mark.usefixtures("no_embedder")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("work_at", "works_at"), ("lives_inn", "lives_in"), ("usse", "uses"), ("has_rile", "has_role")],
)
@pytest.mark.parametrize("target", [{"object": "Acme"}, {"value": "Acme"}])
def test_a_relation_one_letter_from_the_ontologys_is_stored_with_a_warning(typed, meant, target):
    with Memory("memory://") as memory:
        report = memory.add_fact("Maya", typed, **target)
        assert report.facts_added == 1
        for warnings in (report.warnings, memory.end_fact("Bo", typed, **target).warnings):
            assert warnings[-1].endswith(f"did you mean {meant}?")


def test_a_relation_one_letter_from_the_scopes_own_gets_a_warning_when_it_is_new(memory):
    memory.add_fact("Northwind", "account_owner", "Grace")
    (warning,) = memory.add_fact("Helios", "acount_owner", "Alex").warnings
    assert warning.endswith("did you mean account_owner?")
    assert memory.add_fact("Fernhill", "account_owner", "Grace").warnings == ()


def test_names_that_differ_on_purpose_get_none(memory):
    for relation in ("phone_1", "phone_2", "os", "ok", "version", "plan"):
        assert memory.add_fact("Northwind", relation, value="x").warnings == ()
