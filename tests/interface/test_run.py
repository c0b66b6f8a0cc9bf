import socket
import subprocess

import pytest
from pandas.testing import assert_frame_equal

from extremism import data
from tests.support import demo_texts, write_texts


def test_run_prints_the_profiles_that_the_views_hold(demo, copy_study, cli):
    study = copy_study(demo)
    rows = cli.rows(study, "run", data.DEMO)
    assert_frame_equal(
        study.sql("SELECT * FROM posts ORDER BY 1"), demo.sql("SELECT * FROM posts ORDER BY 1")
    )
    for level in ("corpus", "forum"):
        printed = {row["name"]: row for row in rows if row["level"] == level}
        stored = study.sql(f"SELECT {level}, factor, posts, mean FROM {level}_scores").to_numpy()
        assert {name for name, *_ in stored} == set(printed) != set()
        for name, factor, posts, mean in stored:
            assert (printed[name]["posts"], printed[name][factor]) == (posts, pytest.approx(mean))


def test_run_says_why_another_encoder_has_no_model_for_a_few_posts(study, cli, tmp_path):
    result = cli(study, "run", write_texts(tmp_path / "posts.jsonl", demo_texts()[:5]), "--format", "csv")
    assert result.stdout.splitlines() == ["level,name,posts,authors", "corpus,default,5,"]
    assert "no model could be fitted" in result.stderr
    assert len(study.sql("SELECT * FROM item_scores")) == 5 * 89


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.mark.parametrize(
    "mistake", ["missing file", "no text", "database", "encoder", "empty folder", "budget"]
)
def test_a_mistake_gets_one_message_and_changes_nothing(
    study, cli, tmp_path, closed_port, monkeypatch, mistake
):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (tmp_path / "numbers.csv").write_text("id,score\n1,2\n")
    (tmp_path / "model").mkdir()
    arguments, expected = {
        "missing file": ([data.DEMO, tmp_path / "absent.csv"], "absent.csv"),
        "no text": ([data.DEMO, tmp_path / "numbers.csv"], "--column"),
        "database": (
            [data.DEMO, "--db", f"postgresql://me:hunter2@127.0.0.1:{closed_port}/x"],
            "Cannot reach",
        ),
        "encoder": ([data.DEMO, "--encoder", "nobody/no-such-model"], "nobody/no-such-model"),
        "empty folder": ([data.DEMO, "--encoder", tmp_path / "model"], "could not be loaded"),
        "budget": ([data.DEMO, "--budget", "soon"], "length of time"),
    }[mistake]
    before = study.status()
    process = cli.process(study, "run", *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    out, err = process.communicate()
    assert (process.returncode, out, err.count("Error: ")) == (1, "", 1)
    assert expected in err and "Traceback" not in err and "hunter2" not in err
    assert_frame_equal(study.status(), before)


@pytest.mark.parametrize("arguments", [["--help"], ["status"], ["sql", "SELECT 1"]])
def test_light_commands_import_nothing_heavy(study, cli, monkeypatch, arguments):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    process = cli.process(study, *arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    imported = {line.rpartition("|")[2].strip() for line in process.communicate()[1].splitlines()}
    assert process.returncode == 0 and "click" in imported
    assert not imported & {"torch", "sklearn", "scipy", "matplotlib", "alembic", "onnxruntime"}


def test_the_views_have_the_columns_of_the_interface_and_a_comment_on_each(demo):
    columns = demo.sql("""
        SELECT relname AS view, attname AS name, obj_description(oid) IS NOT NULL AS view_comment,
            col_description(oid, attnum) IS NOT NULL AS comment
        FROM pg_class JOIN pg_attribute ON attrelid = oid
        WHERE relnamespace = 'public'::regnamespace AND relkind = 'v' ORDER BY attnum
    """)
    assert columns.query("not comment or not view_comment").empty
    aggregate = "factor posts mean sd"
    for view, names in {
        "posts": "post_id corpus source_id author forum created_at words text",
        "chunks": "post_id position text embedding",
        "items": "item_id scale text reverse_keyed wording_source citation",
        "item_scores": "post_id item_id score",
        "factor_loadings": "factor item_id loading",
        "post_scores": "post_id factor score",
        "user_scores": f"author {aggregate}",
        "forum_scores": f"forum {aggregate}",
        "corpus_scores": f"corpus {aggregate}",
        "user_month_scores": f"author month {aggregate}",
        "forum_month_scores": f"forum month {aggregate}",
    }.items():
        assert set(names.split()) <= set(columns["name"][columns["view"] == view])


def test_profiles_are_never_stale(demo, copy_study):
    study = copy_study(demo)
    study.sql("DELETE FROM extremism_data.posts WHERE forum = 'old_country'")
    assert set(demo.profiles()["name"]) - set(study.profiles()["name"]) == {"old_country"}


def test_status_shows_no_internal_setting(demo):
    assert not {"schema", "public names"} & set(demo.status()["measure"])
