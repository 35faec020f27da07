import uuid
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from graphmem.server.app import create_app
from tests.support.http_server import Server


@pytest.fixture
def start():
    """Starts an app in this process, and returns a client for it."""
    with ExitStack() as stack:

        def started(url="memory://", **options):
            app = create_app(url, **{"embedder": "none", **options})
            return stack.enter_context(TestClient(app, base_url="http://localhost:8000"))

        yield started


@pytest.fixture
def http(start):
    return start()


@pytest.fixture
def launch(tmp_path):
    """Starts `graphmem serve` on a free port, or else a whole `command`."""
    with ExitStack() as stack:

        def launched(*arguments, command=("serve", "--port", "0"), **environment):
            environment = {"GRAPHMEM_EMBEDDER": "none", **environment}
            return stack.enter_context(
                Server(tmp_path / uuid.uuid4().hex, [*command, *arguments], environment)
            )

        yield launched
