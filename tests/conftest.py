"""Real Postgres, in a home of the tests' own, and a small real encoder."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from extremism import Study, data
from extremism.cli import main
from extremism.store import connection
from tests.support import SMALL_ENCODER

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("EXTREMISM_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real posts and reference results, which is no part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real posts and reference results in ../shared")
    return folder


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    yield folder
    Study(home=folder).db_stop()


@pytest.fixture(scope="session")
def copy_study(home):
    """Copy a study, or with none given an empty one, which is far quicker than building it again."""
    empty = Study("empty", home=home)
    empty.sql("ALTER SYSTEM SET fsync = off")  # No test pulls the plug, and syncing every copy is slow.
    empty.sql("SELECT pg_reload_conf()")

    def copy(source=empty, encoder=SMALL_ENCODER):
        name = f"s_{uuid.uuid4().hex[:12]}"
        with connection.connect(empty._server.url("postgres")) as conn:
            conn.execute(f'CREATE DATABASE {name} TEMPLATE "{source.name}"')
        return Study(name, home=home, encoder=encoder)

    return copy


@pytest.fixture
def study(copy_study):
    """An empty study on the small encoder."""
    return copy_study()


@pytest.fixture(scope="session")
def demo(copy_study):
    """The bundled demo on the small encoder, with a fitted model. To change it, take `copy_study(demo)`."""
    study = copy_study()
    study.run(data.DEMO)
    return study


@pytest.fixture
def cli(home):
    """`cli(study, ...)` gives click's result, `cli.rows` its JSON, and `cli.process` a real process."""

    def environment(study):
        return {
            "EXTREMISM_HOME": str(home),
            "EXTREMISM_STUDY": study.name,
            "EXTREMISM_ENCODER": study._encoder_name or "",
        }

    def run(study, *arguments, **options):
        return CliRunner().invoke(
            main, list(map(str, arguments)), env=environment(study), catch_exceptions=False, **options
        )

    def rows(study, *arguments):
        result = run(study, *arguments, "--format", "json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def process(study, *arguments, **options):
        command = [sys.executable, "-m", "extremism", *map(str, arguments)]
        return subprocess.Popen(command, env=os.environ | environment(study), **options)

    run.rows, run.process = rows, process
    return run
