"""What users install. Dependencies come from the tests' own environment, so no network is needed."""

import os
import subprocess
import sys
import tomllib
import zipfile

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.checkout import LINKS, ROOT, copy_checkout, package_files

pytestmark = pytest.mark.slow

MAIN_JOB = """
import graphmem, graphmem.ingest, graphmem.queries
with graphmem.Memory("memory://") as memory:
    memory.add([
        {"speaker": "Maya", "time": "2020-01-05", "text": "I live in Paris."},
        {"speaker": "Maya", "time": "2024-06-17", "text": "I moved to Lisbon last week."},
    ])
    print(*(fact.object for fact in memory.timeline("Maya", "lives_in")))
print(graphmem.ingest.__file__, graphmem.queries.__file__, sep="\\n")
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_wheel(checkout, *options):
    run(sys.executable, "-m", "build", "--no-isolation", *options, cwd=checkout)
    (wheel,) = checkout.glob("dist/*.whl")
    return wheel


def install(requirement, site):
    offline = (
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--no-compile",
        "--disable-pip-version-check",
    )
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, requirement)
    return site


@pytest.mark.parametrize("links", [True, False], ids=["links", "links as files"])
@pytest.mark.parametrize("options", [["--wheel"], []], ids=["direct", "through the sdist"])
def test_the_wheel_holds_every_source_and_data_file_once(tmp_path, links, options):
    checkout = copy_checkout(tmp_path, links=links)
    with zipfile.ZipFile(build_wheel(checkout, *options)) as wheel:
        packed = [name for name in wheel.namelist() if ".dist-info/" not in name]
    assert sorted(packed) == sorted(package_files(checkout))
    assert {"graphmem/model/ontology.toml", "graphmem/py.typed", "graphmem/ingest/__init__.py"} <= set(packed)


def test_it_installs_from_a_git_url(tmp_path):
    checkout = copy_checkout(tmp_path / "checkout")
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for step in (["init"], ["add", "."], ["commit", "-m", "Add everything"]):
        run(*git, *step, cwd=checkout)
    site = install(f"git+{checkout.as_uri()}", tmp_path / "site")
    assert [name for name in package_files(checkout) if not (site / name).is_file()] == []


def test_the_installed_wheel_runs_beside_a_users_own_ingest_and_queries(tmp_path):
    site = install(build_wheel(copy_checkout(tmp_path / "checkout"), "--wheel"), tmp_path / "site")
    folder = tmp_path / "user"
    folder.mkdir()
    for name in LINKS:
        (folder / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    (folder / "main.py").write_text(MAIN_JOB)
    options = {"cwd": folder, "env": {**os.environ, "PYTHONPATH": str(site)}}

    timeline, *modules = run(sys.executable, "main.py", **options).splitlines()
    assert timeline == "Paris Lisbon"
    assert modules == [str(site / "graphmem" / name / "__init__.py") for name in LINKS]
    assert run(site / "bin" / "graphmem", "demo", **options).strip()


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = map(Requirement, (ROOT / "constraints.txt").read_text().splitlines())
    pinned = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    for wanted in map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]):
        version = pinned.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"{wanted}: run `make constraints`"


def test_compose_publishes_only_on_loopback():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert {port.split(":")[0] for service in services.values() for port in service["ports"]} == {"127.0.0.1"}


def test_compose_reaches_an_ollama_on_the_host():
    api = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["api"]
    assert "host.docker.internal:host-gateway" in api["extra_hosts"]
    assert "//host.docker.internal:11434" in api["environment"]["OLLAMA_API_BASE"]


def test_an_image_without_its_models_fails_to_build(tmp_path):
    script = "scripts/fetch_models.py"
    assert (
        script in (ROOT / "Dockerfile").read_text() and f"!{script}" in (ROOT / ".dockerignore").read_text()
    )
    without = os.environ | {"GRAPHMEM_MODELS": str(tmp_path)}
    done = subprocess.run([sys.executable, ROOT / script], env=without, capture_output=True, text=True)
    assert done.returncode == 1 and "is missing" in done.stderr
