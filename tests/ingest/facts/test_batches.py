"""`add_facts`, from mappings and from files."""

import io
from datetime import date, datetime
from decimal import Decimal

import pytest

from graphmem import AmbiguousNameError, InputError, LimitError, Memory
from graphmem.ingest.facts import batches

pytestmark = pytest.mark.usefixtures("no_embedder")

SEATS = {"subject": "Northwind", "relation": "seats", "value": 40}
ROWS = [
    {"subject": "Maya Chen", "relation": "lives_in", "object": "Berlin", "valid_from": "2022-01-01"},
    {"subject": "MAYA CHEN", "relation": "lives_in", "object": "Paris", "valid_from": "2018-01-01"},
    {"subject": "maya chen", "relation": "works_at", "object": "Acme Inc", "valid_from": "2020-01-01T09:00"},
    {
        "subject": "MAYA CHEN",
        "relation": "works_at",
        "object": "Globex",
        "valid_from": "2021-01-01",
        "alongside": True,
    },
    {
        "subject": "Acme",
        "relation": "seats",
        "value": 40,
        "valid_from": "2020-01-01",
        "reason": "the contract",
    },
    {
        "subject": "Acme",
        "relation": "seats",
        "value": 55,
        "valid_from": "2021-01-01",
        "valid_to": "2022-01-01",
    },
]


def story(memory):
    return [
        (f.subject, f.relation, f.object, f.value, f.valid_from, f.valid_to, f.status, f.evidence[0].reason)
        for f in memory.timeline()
    ]


def test_a_batch_gives_what_single_calls_give_and_one_undo_takes_it_back(memory):
    singly = memory.in_scope(f"{memory.scope}-singly")
    for one in (memory, singly):
        one.configure(tz="Asia/Tokyo")
    for row in ROWS:
        singly.add_fact(**row)
    report = memory.add_facts(iter(ROWS))
    assert story(memory) == story(singly)
    assert {fact.subject for fact in report.added} == {"Maya Chen", "Acme Inc"}
    assert (report.facts_added, len({fact.recorded_from for fact in report.added})) == (6, 1)
    assert memory.check() == []
    assert memory.undo(report.id).facts_ended == 6
    assert memory.timeline() == []


def test_of_undated_values_the_last_row_wins(memory):
    memory.add_facts({**SEATS, "value": number} for number in [*range(20), 7])
    assert [fact.value for fact in memory.facts("Northwind")] == [7]


def test_a_batch_with_said_at_can_be_sent_again_and_an_empty_one_does_nothing(memory):
    rows = [{**row, "said_at": "2024-01-01"} for row in ROWS]
    memory.add_facts(rows)
    assert memory.add_facts(rows).id is None
    assert memory.add_facts([]).id is None


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({**SEATS, "valid_form": "2020"}, "'valid_form' is not one of a fact's fields"),
        ({"relation": "seats", "value": 1}, "it has no subject"),
        ({**SEATS, "object": "Acme"}, "give either an object"),
        ({**SEATS, "valid_from": "soon"}, "valid_from: 'soon' is not a date"),
        ({**SEATS, "value": [1]}, "value must be text, a number"),
        ({**SEATS, "value": float("nan")}, "value must be a finite number"),
        ({**SEATS, "value_type": "date"}, "the value '40' is not of the type date"),
        ({**SEATS, "value_type": "money"}, "value_type must be one of"),
        ({**SEATS, "alongside": "no"}, "alongside must be true or false"),
        ("Northwind,seats,40", "a fact must be a mapping"),
        ({"subject": "Ana", "relation": "likes", "object": "ana"}, "'Ana' and 'ana' are the same entity"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(memory, row, cause):
    with pytest.raises(InputError, match=f"^row 2: {cause}"):
        memory.add_facts([SEATS, row])
    assert memory.scope not in memory.scopes()


def test_a_first_name_is_taken_as_a_read_takes_it(memory):
    memory.add([{"speaker": name, "text": "Hello."} for name in ("Ana Li", "Ana Wu", "Bo Chen")])
    rows = [{"subject": name, "relation": "works_at", "object": "Acme"} for name in ("Bo", "Ana Li", "Ana")]
    with pytest.raises(AmbiguousNameError, match=r"^row 3: 'Ana' could be") as refusal:
        memory.add_facts(rows)
    assert (len(refusal.value.candidates), memory.facts()) == (2, [])
    assert {fact.subject for fact in memory.add_facts(rows[:2]).added} == {"Bo Chen", "Ana Li"}


def test_limits_and_slips(monkeypatch):
    with Memory("memory://") as memory:
        report = memory.add_facts([SEATS, *[{"subject": "Ana", "relation": "work_at", "object": "Acme"}] * 2])
        assert [warning[-22:] for warning in report.warnings] == ["did you mean works_at?"]
        monkeypatch.setattr(batches, "MAX_FACTS", 2)
        with pytest.raises(LimitError, match="at most 2 facts"):
            memory.add_facts([SEATS] * 3)
        with pytest.raises(InputError, match="a list of mappings"):
            memory.add_facts(SEATS)


def test_every_fact_of_a_large_batch_is_found_by_meaning():
    values = {"employees": 12, "monthly_price": Decimal("9.90"), "renewal_date": date(2025, 1, 1)}
    rows = [
        {"subject": f"Firm {n}", "relation": r, "value": v} for n in range(400) for r, v in values.items()
    ]
    with Memory("memory://", embedder="local") as memory:
        memory.add_facts([*rows, {"subject": "Contoso", "relation": "industry", "value": "dental clinics"}])
        assert memory.reindex() == 0
        assert "employees" in memory.search("How many staff does Firm 377 have?", kind="fact")[0].text
        assert "price" in memory.search("What does Firm 25 cost?", kind="fact")[0].text
        assert "Contoso" in memory.search("who fixes teeth?", kind="fact")[0].text


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_table_gives_each_cell_the_type_that_spells_it(separator, tmp_path):
    cells = {
        "40": 40,
        "-19.90": Decimal("-19.90"),
        "TRUE": True,
        "2025-03-01": date(2025, 3, 1),
        "2025-03-01T09:00:00Z": datetime.fromisoformat("2025-03-01T09:00:00Z"),
        **{text: text for text in ("02139", "1e5", "+49", "1_000", "NaN", "1.2.3", "$5", "企业版")},
        '"a,b;\n""c"""': 'a,b;\n"c"',
    }
    lines = [
        "\ufeffSubject|relation|object|value|value_type|alongside",
        "",
        "Ana|knows|42|||false",
        "Bo|zip||94107|text",
    ]
    lines += [f"Northwind|r{number:02}||{cell}||" for number, cell in enumerate(cells)]
    (path := tmp_path / "crm.csv").write_bytes("\r\n".join(lines).replace("|", separator).encode())
    with Memory("memory://") as memory:
        memory.add_facts(path)
        assert [repr(fact.value) for fact in memory.facts("Northwind")] == list(map(repr, cells.values()))
        assert [(f.object, f.value) for f in memory.facts("Ana") + memory.facts("Bo")] == [
            ("42", None),
            ("94107", "94107"),
        ]


GOOD = b'{"subject": "A", "relation": "r", "value": "1.50", "value_type": "decimal"}'


@pytest.mark.parametrize("data", [GOOD + b"\n\n", b"[\n" + GOOD + b"]"])
def test_json_lines_and_arrays(data):
    with Memory("memory://") as memory:
        assert repr(memory.add_facts(io.BytesIO(data)).added[0].value) == "Decimal('1.50')"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (GOOD + b'\n\n{"subject": ', "line 3: broken JSON"),
        (GOOD + b"\n[1]", "line 2: a fact must be a mapping"),
        (b"[" * 100_000, "the JSON is nested too deeply"),
        (b'subject,relation,value\nA,r,"1\n2"\nB,r,', "line 4: give either an object"),
        (b"subject,relation,value\nA,r,1,200", "line 2: it has 4 cells, for 3 columns"),
        (b'subject,relation,value\nA,r,"1\nB,r,2', "line 2: broken CSV"),
        (b"subject,relation,value,owner\nA,r,1,Bo", "line 2: 'owner' is not one of"),
        (b"subject,relation,value,Value\n", "line 1: two columns"),
        (b"Northwind,seats,40", "line 1: the first row must name the columns"),
        ("\ufeffsubject,relation,value\nJos".encode() + b"\xe9,r,1", "line 2: it is damaged"),
    ],
    ids=range(10),
)
def test_a_broken_file_names_its_line_and_stores_nothing(data, cause):
    with Memory("memory://") as memory:
        with pytest.raises(InputError, match=f"^{cause}"):
            memory.add_facts(io.BytesIO(data))
        assert memory.scopes() == []


@pytest.mark.parametrize(
    ("name", "encoding"), [("Müller & Söhne", "cp1252"), ("北风贸易有限责任", "gbk"), ("北风", "utf-16")]
)
def test_a_file_is_read_as_a_spreadsheet_saves_it(name, encoding):
    with Memory("memory://", embedder="none") as memory:
        report = memory.add_facts(
            io.BytesIO(f"subject,relation,value\r\n{name},seats,40\r\n".encode(encoding))
        )
    assert [(fact.subject, fact.value) for fact in report.added] == [(name, 40)]
