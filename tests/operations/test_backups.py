"""A backup moves a whole study, and a restore harms nothing."""

import json
import zipfile

import pandas as pd
import pytest

from extremism import ExtremismError, Study, data
from extremism.store import schema
from tests.operations.tools import contents
from tests.support import write_posts

ADDED = """
    CREATE TABLE labels (post_id bigint PRIMARY KEY, label text);
    INSERT INTO labels SELECT post_id, 'coded' FROM posts ORDER BY 1 LIMIT 7;
    CREATE FUNCTION shout(text) RETURNS text RETURN upper($1);
    CREATE VIEW posts_labelled AS SELECT shout(label) AS label, text FROM labels JOIN posts USING (post_id);
"""
NEW_POST = {
    "id": "new",
    "author": "demo_user_01",
    "text": "The tomatoes ripened very late this year, but all at once.",
}


def scores(study):
    return study.sql("SELECT forum, factor, posts, mean FROM forum_scores ORDER BY 1, 2")


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def test_a_study_moves_to_a_users_server_and_back(demo, copy_study, own_server, home, tmp_path, caplog):
    source = copy_study(demo)
    source.compare("forum", "old_country", "clean_break")
    source.erase(author="demo_user_02")
    source.sql(ADDED)
    source.db_backup(tmp_path / "out.zip")
    assert (tmp_path / "out.zip").stat().st_mode & 0o777 == 0o600

    own = Study(db=own_server.database())
    own.db_restore(tmp_path / "out.zip")
    assert contents(own) == contents(source)
    assert own.sql("TABLE posts_labelled")["label"].tolist() == ["CODED"] * 7
    pd.testing.assert_frame_equal(scores(own), scores(source))

    # The key, the counters and the erasures came along.
    own.run(data.DEMO, write_posts(tmp_path / "new.jsonl", [NEW_POST]))
    assert len(own.sql("TABLE posts")) == len(source.sql("TABLE posts")) + 1
    assert set(own.sql("TABLE posts")["author"]) == set(source.sql("TABLE posts")["author"])

    own.db_backup(tmp_path / "back.zip")
    back = Study(f"back{own_server.major}", home=home)
    back.db_restore(tmp_path / "back.zip")
    assert contents(back) == contents(own)


def test_restore_overwrites_only_when_asked_and_keeps_analysts_views(study, demo, demo_backup, cli):
    study.ingest(pd.DataFrame([NEW_POST]))
    study.sql(ADDED + "GRANT SELECT ON posts TO pg_monitor")
    before = contents(study)
    assert "--replace" in cli(study, "db", "restore", demo_backup).stderr
    assert contents(study) == before

    assert cli.rows(study, "db", "restore", demo_backup, "--replace") == [{"posts": 300, "scored": 300}]
    assert contents(study) == contents(demo)
    assert len(study.sql("TABLE posts_labelled")) == 1
    assert len(study.sql("SET ROLE pg_monitor; TABLE posts")) == 300


def test_an_analysts_table_that_exists_is_left_as_it_is(study, tmp_path, cli):
    study.sql(ADDED)
    study.db_backup(tmp_path / "study.zip")
    study.sql("INSERT INTO labels VALUES (1, 'later')")
    assert "already exists" in cli(study, "db", "restore", tmp_path / "study.zip", "--replace").stderr
    assert study.sql("TABLE labels")["label"].tolist() == ["later"]


def test_a_damaged_or_newer_backup_changes_nothing(study, demo_backup, tmp_path):
    study.ingest(pd.DataFrame([NEW_POST]))
    before, whole, bad = contents(study), demo_backup.read_bytes(), tmp_path / "bad.zip"
    middle = len(whole) // 3
    for content, message in [
        (whole[:middle], "not a whole backup"),
        (b"id,text\n", "not a whole backup"),
        (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :], "is damaged"),
    ]:
        bad.write_bytes(content)
        with pytest.raises(ExtremismError, match=message):
            study.db_restore(bad, replace=True)

    def from_the_future(name, content):
        newer = {"schema": {"release": "99.0.0", "migration": "9999"}}
        return json.dumps(json.loads(content) | newer) if name.endswith(".json") else content

    with pytest.raises(ExtremismError, match="written by a newer extremism"):
        study.db_restore(rewritten(demo_backup, bad, from_the_future), replace=True)
    assert contents(study) == before


def test_a_backup_of_an_older_format_is_upgraded(demo, demo_backup, study, tmp_path):
    def before_analyses(name, content):
        older = {"schema": schema.wanted() | {"migration": "0003"}, "sequences": {}}
        return json.dumps(json.loads(content) | older) if name.endswith(".json") else content

    study.db_restore(rewritten(demo_backup, tmp_path / "old.zip", before_analyses), replace=True)
    assert contents(study).keys() == contents(demo).keys()
    pd.testing.assert_frame_equal(scores(study), scores(demo))


def test_backup_refuses_to_overwrite_a_file_or_to_save_a_study_that_is_not_there(study, home, tmp_path):
    (path := tmp_path / "study.zip").write_text("last year's")
    with pytest.raises(ExtremismError, match="--replace"):
        study.db_backup(path)
    with pytest.raises(ExtremismError, match="no study named 'typo'"):
        Study("typo", home=home).db_backup(path, replace=True)
    assert path.read_text() == "last year's"

    study.db_backup(path, replace=True)
    assert zipfile.is_zipfile(path)
    assert list(tmp_path.iterdir()) == [path]
