import json

import pytest

from graphmem import Consolidation, InputError, Memory, NotFoundError
from graphmem.ingest.maintenance.consolidation import duplicates
from tests.support.llm_server import Fault
from tests.support.maintenance import held, moment, say, stored, whole_timeline

pytestmark = pytest.mark.usefixtures("no_embedder")


def pairs(found):
    return [sorted((one.entity, one.into)) for one in found]


def test_clear_duplicates_are_merged_and_that_can_be_rehearsed_and_undone(memory):
    memory.add_fact("Maya", "uses", "Node.js")
    memory.add_fact("Ana", "uses", "Node.js")
    memory.add_fact("Bo", "uses", "NodeJS")
    before, then, facts = stored(memory), moment(memory), whole_timeline(memory)
    rehearsed = memory.consolidate(dry_run=True)
    assert stored(memory) == before
    assert memory.consolidate().merged == rehearsed.merged
    assert held(memory, "Bo") == ["Node.js"]
    assert memory.consolidate() == Consolidation()
    memory.undo_consolidation()
    assert held(memory, "Bo") == ["NodeJS"]
    assert whole_timeline(memory, recorded_at=then) == facts
    assert memory.consolidate(everything=True) == Consolidation()
    with pytest.raises(NotFoundError):
        memory.undo_consolidation()


@pytest.mark.parametrize(
    ("relation", "one", "other", "verdict"),
    [
        ("works_at", "Open AI", "OpenAI", "merged"),
        ("lives_in", "Zurich", "Zürich", "merged"),
        ("friend_of", "Mary Jane Watson", "Mary-Jane Watson", "merged"),
        ("friend_of", "Jo Ann", "Joann", "doubtful"),
        ("uses", "PostgreSQL", "Postgres", "doubtful"),
        ("works_at", "Google", "Google DeepMind", "doubtful"),
        ("lives_in", "NYC", "New York City", "doubtful"),
        ("friend_of", "Katherine", "Kathrine", "doubtful"),
        ("works_at", "阿里", "阿里巴巴", "doubtful"),
        ("uses", "C", "C++", None),
        ("uses", "Python 3.11", "Python 31.1", None),
        ("uses", "Windows 10", "Windows 11", None),
        ("lives_in", "Paris", "Porto", None),
    ],
)
def test_which_names_are_alike(relation, one, other, verdict):
    memory = Memory("memory://")
    memory.add_fact("Maya", relation, one)
    memory.add_fact("Bo", relation, other)
    done = memory.consolidate()
    found = {name: pairs(getattr(done, name)) for name in ("merged", "doubtful") if getattr(done, name)}
    assert found == ({verdict: [[one, other]]} if verdict else {})


def test_what_is_known_of_them_keeps_look_alikes_apart():
    memory = Memory("memory://")
    memory.add_fact("Li Wei Chen", "lives_in", "Oslo")
    memory.add_fact("Liwei Chen", "lives_in", "Lima")
    memory.add_fact("Red Hat", "competitor_of", "RedHat")
    memory.add_fact("Maya", "lives_in", "Red Wood")
    memory.add_fact("Maya", "uses", "Redwood")
    done = memory.consolidate()
    assert (pairs(done.merged), pairs(done.doubtful)) == ([], [["Li Wei Chen", "Liwei Chen"]])


def test_only_what_is_new_is_looked_at(memory, monkeypatch):
    memory.add_fact("Maya", "uses", "Postgres")
    assert memory.consolidate().doubtful == ()
    memory.add_fact("Ana", "uses", "PostgreSQL")
    assert len(memory.consolidate().doubtful) == 1
    then = moment(memory)
    with monkeypatch.context() as patch:
        patch.setattr(duplicates, "_compact", None)
        assert memory.consolidate() == Consolidation()
    assert moment(memory) == then
    assert len(memory.consolidate(everything=True).doubtful) == 1


def test_a_conflict_is_listed_until_the_user_settles_it(memory):
    memory.add_fact("Maya", "works_at", "Acme", said_at="2023-01-01")
    memory.add_fact("Maya", "works_at", "Globex", said_at="2023-02-01", alongside=True)
    say(memory, "m1", "I quit my job.")
    (conflict,) = memory.consolidate().conflicts
    assert (conflict.claim.message_id, [fact.object for fact in conflict.facts]) == ("m1", ["Acme", "Globex"])
    memory.end_fact("Maya", "works_at", "Acme")
    assert memory.consolidate(everything=True).conflicts == ()


def outdoors(request):
    facts = json.loads(request.user)["facts"]
    cited = [int(number) for number, text in facts.items() if "hiking" in text or "kayak" in text]
    return {
        "observations": [
            {"text": "enjoys the outdoors", "facts": cited},
            {"text": "rests on one fact", "facts": [1, 1]},
            {"text": "rests on nothing shown", "facts": [1, 99]},
            {"text": ["not text"], "facts": cited},
        ]
    }


@pytest.fixture
def thinker(memory, llm_server):
    """The same scope, with an LLM."""
    say(memory, "m1", "I love hiking.")
    memory.add_fact("Maya", "owns", "kayak")
    memory.add_fact("Maya", "lives_in", "Oslo")
    llm_server.default = outdoors
    return Memory._over(memory._store, memory.scope, Memory("memory://", llm=llm_server.model)._settings)


def test_observations_are_marked_cite_their_evidence_and_cost_only_when_asked(thinker, llm_server):
    stated = thinker.facts("Maya")
    thinker.consolidate()
    thinker.consolidate(budget=5000, dry_run=True)
    assert llm_server.requests == []
    done = thinker.consolidate(budget=5000)
    (fact,) = done.observations
    assert (fact.object, fact.inferred, fact.evidence[0].origin) == ("enjoys the outdoors", True, "inferred")
    assert sorted(thinker.why(one).fact.object for one in fact.evidence[0].premises) == ["hiking", "kayak"]
    assert (done.usage.calls, done.usage.dropped) == (1, 3)
    assert [one for one in thinker.facts("Maya") if not one.inferred] == stated
    assert "[inferred]" in thinker.profile("Maya").text
    assert thinker.consolidate(budget=5000) == Consolidation()
    thinker.undo_consolidation()
    assert thinker.facts("Maya") == stated


@pytest.mark.parametrize("change", ["end_fact", "retract_fact"])
def test_an_observation_lapses_with_its_evidence(memory, thinker, change):
    thinker.consolidate(budget=5000)
    memory.add_fact("Maya", "lives_in", "Lima")
    then = moment(memory)
    getattr(memory, change)("Maya", "owns", "kayak")
    assert held(memory, "Maya", "observation") == []
    assert held(memory, "Maya", "observation", recorded_at=then) == ["enjoys the outdoors"]


def test_forgetting_erases_an_observation_or_brings_it_back(memory, thinker):
    thinker.consolidate(budget=5000)
    before = memory.timeline()
    say(memory, "m2", "I hate hiking now.")
    assert held(memory, "Maya", "observation") == []
    memory.forget(message="m2")
    assert memory.timeline() == before
    memory.forget(message="m1")
    assert "outdoors" not in "".join(stored(memory))


def test_evidence_that_goes_while_the_model_thinks_supports_nothing(memory, thinker, llm_server):
    llm_server.script(lambda request: (memory.forget(message="m1"), outdoors(request))[1])
    assert thinker.consolidate(budget=5000).observations == ()
    assert "outdoors" not in "".join(stored(memory))


def test_a_small_budget_or_a_failure_leaves_the_work_for_the_next_run(thinker, llm_server):
    assert "budget" in thinker.consolidate(budget=100).warnings[0]
    assert llm_server.requests == []
    llm_server.script(Fault(401), "no JSON here")
    assert thinker.consolidate(budget=5000).warnings
    assert thinker.consolidate(budget=5000).warnings
    assert len(thinker.consolidate(budget=5000).observations) == 1


def test_a_budget_needs_an_llm():
    with pytest.raises(InputError, match="LLM"):
        Memory("memory://").consolidate(budget=1000)


def test_commands(cli):
    for who, tool in [("Maya", "Node.js"), ("Bo", "NodeJS"), ("Cy", "Postgres"), ("Di", "PostgreSQL")]:
        cli("add-fact", who, "uses", tool)
    assert "Would merge" in cli("consolidate", "--dry-run").stdout
    advice = cli("consolidate").stdout.splitlines()[-1].split()
    assert cli(*advice[-3:]).exit_code == 0
    assert cli("consolidate").stdout.startswith("Nothing to do in what is new.")
    assert [cli("undo-consolidation").exit_code for _ in range(2)] == [0, 1]
