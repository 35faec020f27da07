import subprocess
import sys

import neo4j
import pytest

from tests.support import neo4j_server
from tests.support.neo4j_server import PASSWORD, SCRIPT, any_neo4j

pytestmark = pytest.mark.slow


def connect(server):
    return neo4j.GraphDatabase.driver(f"bolt://127.0.0.1:{server.port}", auth=("neo4j", PASSWORD))


def script(*arguments):
    return subprocess.run([sys.executable, SCRIPT, *map(str, arguments)], capture_output=True, text=True)


def test_a_killed_server_comes_back_with_its_data(private_neo4j, tmp_path):
    with connect(private_neo4j) as driver:
        driver.execute_query("CREATE (:Marker {name: 'kept'})")
    assert script("status", "--home", private_neo4j.home).stdout.strip() == private_neo4j.url
    assert "is taken" in script("start", "--home", tmp_path / "other", "--port", private_neo4j.port).stderr

    private_neo4j.kill()
    assert script("status", "--home", private_neo4j.home).returncode == 1

    private_neo4j.start()
    with connect(private_neo4j) as driver:
        assert driver.execute_query("MATCH (m:Marker) RETURN m.name").records[0][0] == "kept"


def test_a_stale_pid_file_kills_nobody(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        (tmp_path / "pid").write_text(str(bystander.pid))
        assert script("kill", "--home", tmp_path).returncode == 0
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_no_server_is_a_skip_but_in_ci_a_failure(monkeypatch, tmp_path, ci, outcome):
    monkeypatch.delenv("GRAPHMEM_TEST_NEO4J_URL", raising=False)
    monkeypatch.setenv("CI", ci)
    monkeypatch.setattr(neo4j_server.shutil, "which", lambda name: None)
    both = (pytest.skip.Exception, pytest.fail.Exception)
    with pytest.raises(both, match="GRAPHMEM_TEST_NEO4J_URL") as raised, any_neo4j(tmp_path):
        pass
    assert raised.type is outcome
