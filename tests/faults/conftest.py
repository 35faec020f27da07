import multiprocessing

import pytest


@pytest.fixture(scope="session")
def processes():
    """Makes processes that start with the models loaded."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        pytest.skip("these faults need POSIX processes")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.faults.warm"])
    return context


@pytest.fixture(params=["sqlite", "neo4j"])
def durable_url(request, tmp_path):
    return request.getfixturevalue("neo4j_url") if request.param == "neo4j" else str(tmp_path / "graphmem.db")
