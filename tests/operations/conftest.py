from pathlib import Path

import pytest

from extremism.store.server import Server
from tests.operations.tools import OwnServer


@pytest.fixture
def server(tmp_path):
    """An embedded server that is the test's to break. It is not created yet."""
    server = Server(tmp_path / "home")
    yield server
    server.stop()


@pytest.fixture(scope="session")
def demo_backup(demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("backup") / "demo.zip"
    demo.db_backup(path)
    return path


@pytest.fixture(scope="session", params=[15, 18], ids="postgres{}".format)
def own_server(request, tmp_path_factory):
    if request.param == 15 and not Path("/usr/share/postgresql/15/extension/vector.control").exists():
        pytest.skip("needs Debian's PostgreSQL 15, with pgvector from scripts/pgvector_for_debian.sh")
    server = OwnServer(tmp_path_factory.mktemp("own"), request.param)
    yield server
    server.stop()
