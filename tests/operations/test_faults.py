"""Whatever breaks a command, or runs beside it, the study ends where an undisturbed one ends."""

import contextlib
import functools
import itertools
import os
import subprocess
import time
from collections import Counter

import pytest

from tests.operations import faults, tools
from tests.operations.faults import Life, assert_same, outcome
from tests.support import write_posts

PARTLY_SCORED = """
    SELECT count(*) FROM chunks
    WHERE (embedding IS NULL) = EXISTS (SELECT FROM extremism_data.post_vectors AS s WHERE s.post_id = chunks.post_id)
"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_posts(tmp_path_factory.mktemp("posts") / "posts.jsonl", faults.posts())


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, file):
    """The steps' seconds and the outcome, with a warm cache or an empty one. Each is run once."""

    @functools.cache
    def live(cold):
        life = Life(tmp_path_factory.mktemp("undisturbed"), file)
        try:
            return life.undisturbed(faults.STEPS_WITH_CONVERSION if cold else faults.STEPS), outcome(
                life.study
            )
        finally:
            life.end()

    return live


@pytest.fixture
def life(tmp_path, file):
    life = Life(tmp_path, file)
    yield life
    life.end()


def test_a_few_random_kills_change_nothing(undisturbed, life):
    seconds, expected = undisturbed(cold=False)
    assert life.disturbed(seconds, seed=0, tries=1)
    assert_same(outcome(life.study), expected)


@pytest.mark.slow
def test_fifty_random_kills_change_nothing(undisturbed, life):
    hits = []
    for seed in itertools.count(1):
        life.end()
        seconds, expected = undisturbed(cold=seed == 1)
        hits += life.disturbed(seconds, seed, tries=3)
        assert_same(outcome(life.study), expected)
        steps, kinds = (Counter(column) for column in zip(*hits, strict=True))
        print(f"After {seed} studies: {len(hits)} kills, {dict(steps)}, {dict(kinds)}", flush=True)
        if len(hits) >= 50:
            break
    assert set(steps) == set(faults.STEPS_WITH_CONVERSION)
    assert set(kinds) == set(faults.FAULTS)


@contextlib.contextmanager
def filled(folder):
    with (folder / "ballast").open("wb") as ballast:
        disk = os.statvfs(folder)
        os.posix_fallocate(ballast.fileno(), 0, disk.f_bavail * disk.f_frsize - 2**16)
    yield
    (folder / "ballast").unlink()


@tools.needs_root
@pytest.mark.parametrize(
    "steps",
    [faults.STEPS, pytest.param(faults.STEPS_WITH_CONVERSION, marks=pytest.mark.slow)],
    ids=["warm", "cold"],
)
def test_a_full_disk_is_named_and_costs_nothing(undisturbed, life, steps):
    _, expected = undisturbed(cold="convert" in steps)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", life.folder]).returncode:
        pytest.skip("needs the right to mount a small tmpfs")
    try:
        for step in steps:
            life.prepare(step)
            with filled(life.folder):
                said = tools.finish(command := life.start(step), succeeds=None)
            # The smaller steps may fit into pages that the tables already have.
            assert command.returncode or step in ("fit", "upgrade", "refresh"), step
            assert not command.returncode or "space" in said, said
            tools.finish(life.start(step))
        assert_same(outcome(life.study), expected)
    finally:
        life.end()
        subprocess.run(["umount", "--lazy", life.folder], check=True)


def test_loads_embedding_refreshes_and_readers_work_at_once(undisturbed, study, home, file, tmp_path):
    def start(*arguments):
        return tools.start(home, "--study", study.name, *arguments)

    posts = faults.posts()
    study.ingest(write_posts(tmp_path / "first.jsonl", posts[:150] + posts[-200:-100]))
    backwards = write_posts(tmp_path / "backwards.jsonl", posts[::-1])
    commands = [
        start("embed"),
        start("ingest", file),
        start("embed", "--seed", 1),
        start("ingest", backwards),
    ]
    while any(command.poll() is None for command in commands):
        study.refresh(force=True)
        assert study.sql(PARTLY_SCORED).iat[0, 0] == 0
        time.sleep(0.2)
    for command in commands:
        tools.finish(command)

    study.embed()
    study.fit(factors=4, activate=True)
    assert_same(outcome(study), undisturbed(cold=False)[1])
