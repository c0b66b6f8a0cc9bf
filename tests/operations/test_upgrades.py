"""Schema upgrades: automatic, whole or not at all, and gentle with what analysts made."""

import gzip
import subprocess

import pytest

from extremism import ExtremismError, Study, __version__
from extremism.store import additions, binaries, schema
from scripts.store_format import FOLDER
from tests.operations.tools import POSTS, rows
from tests.support import SMALL_ENCODER, write_posts

NEW_VIEW = "CREATE OR REPLACE VIEW public.novelty AS SELECT extremism_derived.month_of(now()) AS month;"


@pytest.fixture
def release(monkeypatch):
    """Act as a release whose sql/schema has this much more."""
    today, mark = schema.definitions(), schema.wanted()

    def become(extra="", **marks):
        monkeypatch.setattr(schema, "definitions", lambda: [*today, extra or "SELECT"])
        monkeypatch.setattr(schema, "wanted", lambda: mark | {"definitions": extra} | marks)

    return become


def test_the_names_that_a_study_claims_are_exactly_those_that_it_makes(study):
    with study._connect() as conn:
        assert additions.names(conn) == []
        claimed = schema.public_names()
        assert len(schema._public_objects(conn, claimed, {})) >= sum(map(len, claimed.values()))


def test_an_upgrade_keeps_analysts_views_and_grants(study, release):
    url = study.db_url()
    rows(url, "CREATE VIEW mine AS SELECT * FROM forum_scores JOIN posts USING (forum)")
    rows(url, "GRANT SELECT ON forum_scores, mine TO pg_monitor")
    release(NEW_VIEW)

    assert len(study.sql("TABLE novelty")) == 1
    assert rows(url, "SET ROLE pg_monitor; TABLE forum_scores; TABLE mine") is None


def test_a_view_that_a_release_no_longer_has_goes_unless_an_analyst_built_on_it(study, release):
    url = study.db_url()
    release(NEW_VIEW)
    study.sql("CREATE VIEW mine AS TABLE novelty")
    release()
    with pytest.raises(ExtremismError, match="view mine depends on view novelty"):
        study.status()

    rows(url, "DROP VIEW mine")
    assert study.sql("SELECT to_regclass('novelty') IS NULL").iat[0, 0]


def test_an_upgrade_does_not_replace_an_analysts_view_of_a_new_name(study, release):
    url = study.db_url()
    rows(url, "CREATE VIEW novelty AS SELECT date '1999-01-01' AS month")
    release(NEW_VIEW)
    with pytest.raises(ExtremismError, match=r"your own view public\.novelty"):
        study.status()
    assert rows(url, "SELECT month::text FROM novelty") == [("1999-01-01",)]


def test_a_view_on_the_private_schema_is_named_and_kept(study, release):
    url = study.db_url()
    rows(url, "CREATE VIEW mine AS TABLE extremism_derived.cells")
    release()
    with pytest.raises(
        ExtremismError, match=r"go: view mine depends on table extremism_derived\.cells\. Drop"
    ):
        study.status()
    assert rows(url, "TABLE mine") == []


def test_a_failed_upgrade_changes_nothing(study, release):
    url = study.db_url()
    objects = "SELECT oid, oid::regclass::text FROM pg_class ORDER BY 1"
    before = rows(url, objects)
    release(NEW_VIEW + "SELECT pg_terminate_backend(pg_backend_pid())")
    with pytest.raises(ExtremismError, match="run the command again"):
        study.status()
    assert rows(url, objects) == before


@pytest.mark.parametrize("older", [{"release": "0.0.9"}, {"release": "0.0.9.dev1"}, {"migration": "0001"}])
def test_older_code_refuses_a_newer_study(study, release, older):
    release(**older)
    with pytest.raises(ExtremismError, match="by a newer extremism"):
        study.status()


def test_this_release_has_stored_a_study():
    assert (FOLDER / f"{__version__}.sql.gz").exists(), "run python -m scripts.store_format"


@pytest.mark.parametrize("stored", sorted(FOLDER.glob("*.sql.gz")), ids=lambda path: path.name)
def test_a_study_of_each_release_opens_with_its_scores_and_goes_on(home, stored, release, tmp_path):
    study = Study(stored.name, home=home, encoder=SMALL_ENCODER)
    psql = [binaries.program("psql"), "-Xq1", "--set=ON_ERROR_STOP=1", study._url()]
    subprocess.run(psql, input=gzip.decompress(stored.read_bytes()), check=True, stdout=subprocess.DEVNULL)
    release()  # So that today's study is upgraded too.

    scores = study.sql(
        "SELECT old.score AS old, new.score FROM stored_scores old FULL JOIN post_scores new USING (post_id, factor)"
    )
    assert len(scores) > 0
    assert scores["score"].tolist() == pytest.approx(scores["old"].tolist())
    assert len(study.sql("TABLE analysts_view")) > 0
    assert len(study.sql("SET ROLE pg_monitor; TABLE posts")) > 0

    study.run(write_posts(tmp_path / "posts.jsonl", POSTS[:30]))
    expected = {post["id"] for post in POSTS[:30] if post["author"] != "demo_user_01"}
    assert sorted(study.sql("SELECT source_id FROM extremism_data.posts")["source_id"]) == sorted(expected)
    # A migration that was edited after its release would leave the two apart.
    assert columns(study) == columns(Study("empty", home=home))


def columns(study):
    return study.sql(
        "SELECT table_name, column_name, udt_name, is_nullable FROM information_schema.columns "
        "WHERE table_schema = 'extremism_data' ORDER BY 1, 2"
    ).to_dict("records")
