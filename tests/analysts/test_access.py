"""What analyst and viewer can read through `db serve`, and what each is refused."""

import contextlib
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg
import pytest
import sqlalchemy

from extremism import ExtremismError, Study
from extremism.store import binaries
from extremism.store.queries import frame

VIEWS = ["forum_scores", "forum_month_scores", "corpus_scores", "corpus_month_scores"]
LOOKUPS = [
    "top_posts(item => 'ext_01')",
    "top_posts(like_post => 1)",
    "nearest_items(1)",
    "score_vector(array_fill(0.05, '{384}')::vector)",
    "explain_post(1)",
    "explain_mean(forums => '{old_country}')",
]
NEVER = [
    "SELECT * FROM extremism_data.pseudonym_key",
    "SELECT * FROM extremism_data.posts",
    "SELECT * FROM extremism_derived.cells",
    "SELECT * FROM public.own_table",
    "SELECT extremism_derived.refresh(true)",
    "SELECT * FROM extremism_derived.nearest_posts('[1]', 1, '', true)",
    "UPDATE public.items SET text = ''",
    "DELETE FROM public.embed_failures",
    "DELETE FROM aggregates.forum_scores",
    "CREATE TABLE public.mine ()",
    "CREATE TABLE aggregates.mine ()",
    "CREATE TEMPORARY TABLE mine ()",
    "CREATE SCHEMA mine",
    "SELECT lo_create(0)",
    "SELECT pg_read_file('PG_VERSION')",
    "SELECT * FROM pg_authid",
    "SET ROLE postgres",
]


@pytest.fixture(scope="module")
def serve(mixed, copy_study, port):
    """Serves a copy of the study, and gives it with its roles' addresses."""
    studies = []

    def start(prepare=lambda study: None):
        studies.append(study := copy_study(mixed))
        prepare(study)
        return study, dict(study.db_serve(port=port)[["role", "url"]].values)

    yield start
    for study in studies:
        study.db_unserve()
    mixed.db_stop()  # closes the port
    mixed.db_url()


@pytest.fixture(scope="module")
def served(serve):
    return serve(lambda study: study.sql("CREATE TABLE own_table AS SELECT 'a real name'"))


def ask(url, query):
    with psycopg.connect(url, autocommit=True) as conn:
        conn.execute("SET default_transaction_read_only = off")
        return frame(conn, query)


def public_views(study):
    return list(study.sql("SELECT viewname FROM pg_views WHERE schemaname = 'public'")["viewname"])


def test_analyst_reads_every_view_and_lookup(served):
    study, urls = served
    counts = " UNION ALL ".join(
        f"SELECT count(whole::text) FROM {source} AS whole" for source in [*public_views(study), *LOOKUPS]
    )
    assert sorted(ask(urls["analyst"], counts)["count"]) == sorted(study.sql(counts)["count"])


@pytest.mark.parametrize("role", ["analyst", "viewer"])
@pytest.mark.parametrize("statement", NEVER)
def test_neither_role_writes_or_reaches_the_key(served, role, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        ask(served[1][role], statement)


def test_viewer_is_refused_every_other_view_and_lookup(served):
    study, urls = served
    with psycopg.connect(urls["viewer"], autocommit=True) as conn:
        for source in {*public_views(study), *LOOKUPS} - {"freshness"}:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                conn.execute(f"SELECT * FROM public.{source}")
    definers = (
        "SELECT proname FROM pg_proc WHERE prosecdef AND has_function_privilege(oid, 'EXECUTE')"
        " AND has_schema_privilege(pronamespace, 'USAGE')"
    )
    assert ask(urls["viewer"], definers).empty


def test_viewer_sees_the_analysts_figures_where_no_group_is_small(demo, serve):
    _, urls = serve(
        lambda s: (s.sql("DELETE FROM extremism_data.posts WHERE corpus = 'default'"), s.refresh())
    )
    for view in VIEWS:
        query = f"SELECT * FROM {view} ORDER BY 1, 2, 3"
        pd.testing.assert_frame_equal(ask(urls["viewer"], query), demo.sql(query))


def test_small_groups_are_withheld_and_cannot_be_had_by_subtraction(demo, serve):
    texts = list(demo.sql("SELECT text FROM posts ORDER BY post_id LIMIT 20")["text"])
    rows = [
        *(("synthetic_everyday", "four_friends", f"friend{i}", "2024-02-02") for i in range(4)),
        *(("synthetic_everyday", "five_friends", f"pal{i}", "2024-03-02") for i in range(5)),
        *(("profiles", "u_somebody", f"visitor{i}", "2024-03-02") for i in range(6)),
        ("synthetic_everyday", "bike_workshop", "latecomer", "2024-12-02"),
    ]
    study, urls = serve()
    study.ingest(
        pd.DataFrame(rows, columns=["corpus", "forum", "author", "created_at"]).assign(text=texts[:16])
    )
    study.embed()
    study.refresh()
    seen = {view: ask(urls["viewer"], f"SELECT * FROM {view}") for view in VIEWS}
    assert all(table["authors"].min() >= 5 for table in seen.values())
    assert set(seen["forum_scores"]["forum"]) == {
        *demo.sql("SELECT forum FROM posts")["forum"],
        "five_friends",
    }

    sums = {view: table.assign(sum=table["mean"] * table["posts"]) for view, table in seen.items()}
    everyday = "forum in ['allotment_talk', 'bike_workshop', 'five_friends']"
    for whole, parts in [
        (sums["corpus_scores"].query("corpus == 'synthetic_everyday'"), sums["forum_scores"].query(everyday)),
        (sums["forum_scores"].query(everyday), sums["forum_month_scores"].query(everyday)),
    ]:
        rest = (
            whole.groupby("factor")[["posts", "sum"]].sum() - parts.groupby("factor")[["posts", "sum"]].sum()
        )
        assert rest.abs().max().max() < 1e-9

    plan = ask(urls["viewer"], "EXPLAIN SELECT * FROM forum_scores WHERE forum = 'four_friends'")
    assert "released" in plan.to_string()
    assert study.sql("SELECT 1 FROM extremism_derived.released WHERE authors < 5").empty


def test_no_total_less_its_shown_parts_leaves_a_small_group(serve):
    study, urls = serve()
    # With an author to each post, a count of posts is one of authors.
    scatter = """
        UPDATE extremism_data.posts SET author = post_id, forum = new.forum, corpus = new.forum %% 3,
            created_at = make_date(2024, new.month, 1)
        FROM unnest(%s::int[], %s::int[]) WITH ORDINALITY AS new (forum, month, id) WHERE post_id = id
    """
    for seed in range(5):
        random = np.random.default_rng(seed)
        study.sql(
            scatter, [random.geometric(0.2, 400).tolist(), random.geometric(0.5, 400).clip(1, 9).tolist()]
        )
        study.refresh()
        forums, forum_months, corpora, corpus_months = (
            ask(urls["viewer"], f"SELECT * FROM {view} WHERE factor = (SELECT min(factor) FROM {view})")
            for view in VIEWS
        )
        for table in (forums, forum_months):
            table["corpus"] = (table["forum"].astype(int) % 3).astype(str)
        for whole, parts, keys in [
            (corpora, forums, "corpus"),
            (corpora, corpus_months, "corpus"),
            (forums, forum_months, "forum"),
            (corpus_months, forum_months, ["corpus", "month"]),
        ]:
            rest = whole.groupby(keys)["posts"].sum().sub(parts.groupby(keys)["posts"].sum(), fill_value=0)
            assert ((rest == 0) | (rest >= 5)).all()
        assert corpora["posts"].sum() > 200


def test_a_password_opens_only_its_own_study(served, serve, copy_study):
    other, _ = serve()
    unserved = copy_study()
    login = served[0].db_serve(show_passwords=True).iloc[0]
    assert len(ask(login["url"], "SELECT * FROM posts")) > 0
    for url, message in [
        (login["url"].replace(login["password"], "wrong"), "password authentication failed"),
        (login["url"].replace(f"/{served[0].name}", f"/{other.name}"), "permission denied"),
        (login["url"].replace(f"/{served[0].name}", f"/{unserved.name}"), "permission denied"),
        (login["url"].replace(f"//{login['user']}:", "//postgres:"), "rejects"),
    ]:
        with pytest.raises(psycopg.OperationalError, match=message):
            ask(url, "SELECT 1")


def test_passwords_are_printed_only_on_request_and_stay_until_replaced(serve, cli, home):
    study, _ = serve()
    first = cli.rows(study, "db", "serve", "--show-passwords")
    assert first[0]["password"] not in cli(study, "db", "serve").output
    assert cli.rows(study, "db", "serve", "--show-passwords") == first
    assert {file.stat().st_mode & 0o777 for file in (home / "passwords").iterdir()} == {0o600}
    assert study.sql("SHOW listen_addresses").iloc[0, 0] == "127.0.0.1"

    second = cli.rows(study, "db", "serve", "--show-passwords", "--new-passwords")
    assert len(ask(second[0]["url"], "SELECT * FROM items")) == 89
    cli(study, "db", "unserve")
    for login in (first[0], *second):
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            ask(login["url"], "SELECT 1")


def test_roles_outlast_an_upgrade_and_a_switch_of_model(serve):
    study, urls = serve()
    study.sql(
        "DROP VIEW first_posts;"  # as if the upgrade brought it
        """UPDATE extremism_data.settings SET value = value || '{"definitions": ""}' WHERE name = 'schema'"""
    )
    study.fit(factors=2, activate=True)
    assert ask(urls["viewer"], "SELECT * FROM forum_scores")["factor"].nunique() == 2
    for source in ("first_posts", "forum_scores_wide", *LOOKUPS):
        assert len(ask(urls["analyst"], f"SELECT * FROM {source}")) > 0
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        ask(urls["viewer"], "SELECT * FROM top_posts(item => 'ext_01')")


def test_serving_does_not_end_a_running_command(served, port):
    study, _ = served
    with study._connect() as running:
        with pytest.raises(ExtremismError, match="another command is using it"):
            study.db_serve(port=port - 1)
        study.db_serve()
        assert running.execute("SELECT 1").rowcount == 1


def test_ones_own_server_gets_the_roles_from_the_script(served, mixed, copy_study):
    study = copy_study(mixed)
    with pytest.raises(ExtremismError, match=r"db/roles\.sql"):
        Study(db=study.db_url()).db_serve()
    script = Path(__file__).parents[2] / "db" / "roles.sql"
    names = ["-v", "analyst=own analyst", "-v", "viewer=own_viewer"]
    for _ in range(2):
        subprocess.run([binaries.program("psql"), study.db_url(), "-q", *names, "-f", script], check=True)
    with contextlib.closing(psycopg.connect(study.db_url(), autocommit=True)) as conn:
        conn.execute('SET ROLE "own analyst"')
        assert conn.execute("SELECT FROM posts").rowcount > 0
        conn.execute("SET ROLE own_viewer")
        assert conn.execute("SELECT FROM aggregates.forum_scores").rowcount > 0
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            conn.execute("SELECT FROM posts")


def test_pandas_reads_with_the_printed_url(served):
    engine = sqlalchemy.create_engine(served[1]["viewer"].replace("postgresql:", "postgresql+psycopg:"))
    assert "forum_scores" in sqlalchemy.inspect(engine).get_view_names()
    assert "old_country" in set(pd.read_sql("SELECT * FROM forum_scores", engine)["forum"])
    engine.dispose()


def test_r_lists_and_queries_the_views(served):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(RPostgreSQL)"]).returncode:
        pytest.skip("needs R with RPostgreSQL")
    study, _ = served
    for login in study.db_serve(show_passwords=True).itertuples():
        script = f"""
            db <- DBI::dbConnect(RPostgreSQL::PostgreSQL(), host = "{login.host}", port = {login.port},
                                 dbname = "{login.database}", user = "{login.user}", password = "{login.password}")
            cat(DBI::dbGetQuery(db, "SELECT table_name FROM information_schema.views")$table_name, "")
            cat(DBI::dbGetQuery(db, "SELECT forum FROM forum_scores")$forum)
        """
        words = subprocess.run(["Rscript", "-"], input=script, text=True, capture_output=True).stdout.split()
        assert {"forum_scores", "old_country"} <= set(words)
        assert ("posts" in words) == (login.role == "analyst")
