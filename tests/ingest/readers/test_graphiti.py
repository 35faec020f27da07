"""The database was written by Graphiti itself: see memories/make_graphiti.py."""

import json
import traceback
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from graphmem import InputError, Memory, NotFoundError, StoreError, StoreUnavailableError
from graphmem.ingest.pipeline import moving
from graphmem.ingest.pipeline.extraction import Extraction
from graphmem.ingest.readers import Skip, Turn
from graphmem.ingest.readers.memories import graphiti
from graphmem.ingest.readers.memories.episodes import turns
from tests.support import neo4j_dump
from tests.support.neo4j_server import free_port

DUMP = Path(__file__).with_name("memories") / "graphiti.jsonl"
SCOPES = {"default", "crm", "maya", "private", "support"}
pytestmark = pytest.mark.usefixtures("no_embedder")


@pytest.fixture(scope="module")
def driver(neo4j_url):
    with neo4j_dump.connect(neo4j_url) as opened:
        yield opened


@pytest.fixture
def source(neo4j_url, driver):
    """The server that all tests share, with Graphiti's nodes in it for this one test."""
    lines = [json.loads(line) for line in DUMP.read_text("utf-8").splitlines()]
    for line in (line for line in lines if "times" in line):
        line["properties"] |= {name: datetime.fromisoformat(one) for name, one in line["times"].items()}
    nodes, edges = ([line for line in lines if key in line] for key in ("labels", "type"))
    remove = "MATCH (n:Episodic|Entity|Saga) WHERE n.uuid IN $uuids OR n.group_id = 'extra' DETACH DELETE n"
    uuids = [node["properties"]["uuid"] for node in nodes]
    driver.execute_query(remove, uuids=uuids)  # what a killed run left
    driver.execute_query(
        "UNWIND $nodes AS node CREATE (n:$(node.labels)) SET n = node.properties WITH collect(n) AS made "
        "UNWIND $edges AS edge WITH edge, made[edge.ends[0]] AS a, made[edge.ends[1]] AS b "
        "CREATE (a)-[r:$(edge.type)]->(b) SET r = edge.properties",
        nodes=nodes,
        edges=edges,
    )
    yield neo4j_url
    driver.execute_query(remove, uuids=uuids)


@pytest.fixture
def cypher(driver):
    return lambda query, **values: driver.execute_query(query, values).records


@pytest.fixture
def target():
    with Memory("memory://") as memory:
        yield memory


def periods(memory, *names):
    years = ((one, one.valid_to and one.valid_to.year) for one in memory.timeline(*names))
    return sorted((one.subject, one.relation, one.object, end) for one, end in years)


def contents(memory):
    views = {name: memory.in_scope(name) for name in SCOPES}
    return {name: ([(m.id, m.text) for m in view.messages()], periods(view)) for name, view in views.items()}


def add_edge(cypher, uuid, subject, thing):
    cypher(
        "MERGE (a:Entity {name: $subject, group_id: 'extra'}) "
        "MERGE (b:Entity {name: $thing, group_id: 'extra'}) "
        "CREATE (a)-[:RELATES_TO {uuid: $uuid, group_id: 'extra', name: 'WORKS_AT', episodes: [], "
        "fact: $subject + ' works at ' + $thing, created_at: datetime('2020-01-01')}]->(b)",
        uuid=uuid,
        subject=subject,
        thing=thing,
    )


def test_episodes_are_replayed_with_their_times_into_a_scope_for_each_group(source, target):
    reports = target.import_from(source, me="Lin")
    assert reports.keys() == SCOPES == set(target.scopes())
    maya = target.in_scope("maya")
    assert [(m.speaker, m.role, m.time.isoformat(), m.text[:20]) for m in maya.messages()] == [
        ("Maya", "user", "2023-01-10T09:00:00+00:00", "I live in Paris and "),
        ("Maya", "user", "2023-05-02T12:00:00+00:00", "I'm learning Portugu"),
        ("Maya", "user", "2024-06-17T23:30:00-07:00", "I moved to Lisbon ye"),
        ("assistant", "assistant", "2024-06-17T23:30:00-07:00", "Congratulations! Two"),
        ("Maya", "user", "2024-06-17T23:30:00-07:00", "Thanks. I'm allergic"),
        ("Unknown speaker", "document", "2024-07-01T08:00:00+00:00", "Team notes. Priya Na"),
        ("JSON episode", "tool", "2024-07-02T08:00:00+00:00", '{"order": 4417, "cus'),
        ("Graphiti's graph", "tool", "2024-07-02T08:00:00+00:00", "Maya owns Brompton b"),
    ]
    (home,) = maya.facts("Maya", "lives_in")
    assert (home.object, str(home.valid_from.date())) == ("Lisbon", "2024-06-16")  # the speaker's yesterday
    assert [one.object for one in maya.facts("Maya", "lives_in", known_at="2024-01-01")] == ["Paris"]
    assert [m.metadata["episode"] for m in maya.messages(where={"source_description": "wiki"})] == [
        "episode 4"
    ]
    assert [(m.speaker, m.text) for m in target.messages()] == [("Lin", "我住在杭州。")]

    support = target.in_scope("support")
    assert [(m.speaker, m.role, m.session) for m in support.messages()] == [
        ("Tom Berg", "user", "graphiti:support/ticket 81"),
        ("Helper", "assistant", "graphiti:support/ticket 81"),
    ]
    assert periods(support) == [("Tom Berg", "works_at", "Initech", None)]
    assert reports["support"].skipped == {"system prompt": 1}


def test_facts_that_no_message_gives_are_copied_with_their_periods(source, target):
    reports = target.import_from(source, groups=["crm", "private"])
    assert periods(target.in_scope("crm")) == [
        ("Bo Chen", "works_at", "Contoso", None),
        ("Bo Chen", "works_at", "Hooli", 2022),
        ("Bo Chen", "works_at", "Northwind", None),
        ("Northwind", "supplies", "Contoso", None),
    ]
    assert reports["crm"].skipped == {"entity with no fact or episode": 1}
    (studies,) = target.in_scope("private").facts("Ines", known_at="2024-04-02")
    assert (studies.object, studies.evidence[0].origin) == ("Coimbra University", "exact")
    assert reports["private"].skipped == {"episode without stored content": 1}


def test_groups_can_be_chosen_and_sent_to_one_scope(source, target):
    (report,) = target.import_from(source, groups=["support", "private"], into="all").values()
    assert target.scopes() == ["all"]
    assert [file.messages for file in report.files] == [1, 2]
    assert len(target.in_scope("all").messages(where={"group_id": "support"})) == 2
    with pytest.raises(NotFoundError, match=r"no group 'Maya'.*'maya'"):
        target.import_from(source, groups=["crm", "Maya"])
    assert target.scopes() == ["all"]


def test_a_run_in_small_pages_that_is_interrupted_again_and_again_ends_the_same(source, target, monkeypatch):
    with Memory("memory://") as whole:
        whole.import_from(source)
        expected = contents(whole)
        again = whole.import_from(source).values()
        assert {(one.messages_added, one.facts_added, one.messages_corrected) for one in again} == {(0, 0, 0)}
        assert contents(whole) == expected
    monkeypatch.setattr(graphiti, "PAGE", 2)
    monkeypatch.setattr("graphmem.ingest.pipeline.extraction.BATCH", 3)
    monkeypatch.setattr(moving, "_EDGES_A_WRITE", 3)
    extract, interrupted = Extraction.extract_batch, set()

    def once_for_each_batch(extraction, jobs):
        if (last := jobs[-1].message_id) not in interrupted:
            interrupted.add(last)
            raise KeyboardInterrupt
        return extract(extraction, jobs)

    monkeypatch.setattr(Extraction, "extract_batch", once_for_each_batch)
    for _ in range(20):
        try:
            target.import_from(source)
            break
        except KeyboardInterrupt:
            pass
    assert len(interrupted) > len(SCOPES)
    assert contents(target) == expected
    assert target.scopes(pending=True) == []


def test_a_later_run_brings_an_end_but_not_what_was_forgotten(source, cypher, target):
    add_edge(cypher, "e1", "Ann", "Acme")
    add_edge(cypher, "e2", "Cy", "Globex")
    extra = target.in_scope("extra")
    target.import_from(source, groups=["extra"])
    extra.forget(entity="Cy")
    cypher("MATCH ()-[e {group_id: 'extra'}]->() SET e.invalid_at = datetime('2021-05-01')")
    target.import_from(source, groups=["extra"])
    assert periods(extra) == [("Ann", "works_at", "Acme", 2021)]
    assert [m.text for m in extra.messages()] == ["Ann works at Acme", "Ann works at Acme (until 2021-05-01)"]


def test_a_bad_record_is_reported_and_costs_only_itself(source, cypher, cli):
    add_edge(cypher, "e1", "Ann", "Ann")
    add_edge(cypher, "e2", "Cy", "Globex")
    cypher(
        "UNWIND $all AS one CREATE (n:Episodic {group_id: 'extra', source: 'message'}) SET n += one",
        all=[
            {"uuid": "p1", "content": "Cy: no time"},
            {
                "uuid": "p2",
                "content": "Cy: " + "long " * 200_001,
                "valid_at": datetime(2024, 1, 1, tzinfo=UTC),
            },
            {"uuid": "p3", "content": "Cy: fine", "valid_at": "2024-01-02T00:00:00Z"},
        ],
    )
    result = cli("import", source, "--group", "extra", "--json")
    causes = "\n".join(problem["cause"] for problem in json.loads(result.stdout)["extra"]["problems"])
    assert result.exit_code == 1
    assert all(words in causes for words in ("'p1' has no", "the limit is", "'Ann works at Ann' cannot be"))
    with Memory(scope="extra") as memory:
        assert periods(memory) == [("Cy", "works_at", "Globex", None)]
        assert [m.text for m in memory.messages(speaker="Cy")] == ["fine"]


def test_a_dry_run_shows_the_scopes_and_makes_no_store(source, cli, tmp_path):
    result = cli("import", source, "--dry-run")
    assert result.exit_code == 0
    assert "Scope crm\ngroup 'crm': graphiti, 4 messages" in result.stdout
    assert "> 2023-01-10 09:00 Maya: I live in Paris" in result.stdout
    assert urlsplit(source).password not in result.output
    assert list(tmp_path.iterdir()) == []


def test_the_source_is_unchanged_even_when_it_is_the_target_too(source, cypher, target, scope):
    def theirs():
        found = cypher(
            "MATCH (n:Episodic|Entity|Saga) WHERE n.group_id IS NOT NULL "
            "RETURN n {.*}, [(n)-[r]-() | r {.*}] ORDER BY n.uuid"
        )
        return [(node, sorted(edges, key=lambda edge: edge["uuid"])) for node, edges in found]

    before = theirs()
    target.import_from(source, groups=["maya"])
    with Memory(source, scope=scope) as shared:
        report = shared.import_from(source, groups=["maya"], into=scope)[scope]
        assert any("always give it group_ids" in warning for warning in report.warnings)
        assert periods(shared) == periods(target.in_scope("maya")) != []
        assert shared.check() == []
        shared.add_fact("Maya", "relates_to", "Paris")  # the very label and type of Graphiti's
        again = target.import_from(source)
        assert (again.keys(), again["maya"].facts_added) == (SCOPES, 0)
        shared.forget(everything=True)
    assert theirs() == before != []


def test_a_database_that_is_not_graphitis_is_refused(neo4j_url, scope, target):
    with Memory(neo4j_url, scope=scope) as ours:
        ours.add_fact("Maya", "relates_to", "Paris")
    with pytest.raises(InputError, match="is not a Graphiti database"):
        target.import_from(neo4j_url)


def test_a_wrong_password_or_database_is_named_and_no_password_is_shown(source, target):
    for url, kind, words in (
        (
            source.replace(f":{urlsplit(source).password}@", ":s3cret@"),
            StoreError,
            "refused the user name or password",
        ),
        (f"{source}/missing", StoreError, "missing"),
        (f"bolt://neo4j:s3cret@127.0.0.1:{free_port()}", StoreUnavailableError, "cannot read Graphiti's"),
    ):
        with pytest.raises(kind, match=words) as caught:
            target.import_from(url)
        caught.value.__traceback__ = caught.tb.tb_next  # without this test's own variables
        shown = "".join(
            traceback.TracebackException.from_exception(caught.value, capture_locals=True).format()
        )
        assert "s3cret" not in shown
        assert urlsplit(source).password not in shown


@pytest.mark.parametrize(
    "words",
    [
        ["neo4j:s3cret@127.0.0.1:7687"],
        ["falkor://neo4j:s3cret@127.0.0.1:6379"],
        ["bolt://neo4j:s3cret/x@127.0.0.1:7687"],
        ["bolt+x://neo4j:s3cret@127.0.0.1:7687"],
        ["graphiti", "bolt://neo4j:s3cret@127.0.0.1:7687"],
    ],
)
def test_a_mistyped_source_is_not_repeated(cli, words):
    result = cli("import", *words)
    assert isinstance(result.exception, SystemExit)
    assert "Neo4j" in result.stderr
    assert "s3cret" not in result.output


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("no label at all\nAnn: nor here", [(None, None, "no label at all\nAnn: nor here")]),
        ("Ann: hi\nBo: hello\nNote: at 10:30", [("Ann", None, "hi"), ("Bo", None, "hello\nNote: at 10:30")]),
        (
            "user: buy\nMilk: two\nassistant: ok",
            [("user", None, "buy\nMilk: two"), ("assistant", None, "ok")],
        ),
        (
            "Ann: see\n```\nHost: db\n```\nBo: ok",
            [("Ann", None, "see\n```\nHost: db\n```"), ("Bo", None, "ok")],
        ),
        ("Ann: pick\n- Rome: warm", [("Ann", None, "pick\n- Rome: warm")]),
        ("ann lee: hi\r\nann lee: again", [("ann lee", None, "hi"), ("ann lee", None, "again")]),
        ("(user): hi\nBo: quoted", [(None, "user", "hi\nBo: quoted")]),
        ("a@b.io(user): hi\nMax(assistant): yo", [("a@b.io", "user", "hi"), ("Max", "assistant", "yo")]),
        ("Max (assistant): yo", [("Max", "assistant", "yo")]),
        ("system: be brief\nuser: hi", ["system prompt", ("user", None, "hi")]),
        ("小明：我搬到上海了\n小红：真的？", [("小明", None, "我搬到上海了"), ("小红", None, "真的？")]),
        (" \n", ["episode without stored content"]),
    ],
)
def test_a_message_episode_is_parted_into_turns(content, expected):
    found = list(turns("message", Turn(text=content, id="e")))
    assert [
        one.reason if isinstance(one, Skip) else (one.speaker, one.role, one.text.strip()) for one in found
    ] == expected
    ids = [one.id for one in found if isinstance(one, Turn)]
    assert len(set(ids)) == len(ids)
