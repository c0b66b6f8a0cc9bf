"""A user's own PostgreSQL, as a database owner who is no superuser."""

import re

import pandas as pd
import pytest

from extremism import ExtremismError, Study, data
from extremism.store import connection, requirements, schema
from tests.operations.tools import PASSWORD, rows
from tests.support import SMALL_ENCODER

CATALOG = """
    SELECT oid, xmin::text FROM pg_class UNION ALL SELECT oid, xmin::text FROM pg_proc
    UNION ALL SELECT oid, xmin::text FROM pg_rewrite UNION ALL SELECT oid, xmin::text FROM pg_namespace
"""


def objects(url):
    """Each object that someone made, with the transaction that last changed it."""
    return set(rows(url, f"SELECT * FROM ({CATALOG}) AS object WHERE oid >= 16384"))


def refusal(url):
    with pytest.raises(ExtremismError) as caught:
        Study(db=url).db_url()
    assert PASSWORD not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("setup", "options", "asked"),
    [
        ("SELECT", "OWNER researcher", "CREATE EXTENSION vector"),
        ("CREATE EXTENSION vector", "", "GRANT CREATE ON SCHEMA public TO researcher"),
    ],
)
def test_what_is_missing_is_asked_for_in_sql_that_is_enough(own_server, setup, options, asked):
    url = own_server.database(setup, options)
    message = refusal(url)
    assert asked in message

    rows(own_server.admin(url), message.partition("\n")[2])
    assert len(Study(db=url).sql("TABLE items")) == 89


def test_an_old_pgvector_is_not_updated_unasked(own_server):
    url = own_server.database(
        "CREATE EXTENSION vector; UPDATE pg_extension SET extversion = '0.7.4' WHERE extname = 'vector'"
    )
    assert "ALTER EXTENSION vector UPDATE;" in refusal(own_server.admin(url))


def test_a_server_that_cannot_hold_a_study_says_why(own_server, monkeypatch):
    assert "stores text as LATIN1" in refusal(
        own_server.database("SELECT", "ENCODING LATIN1 TEMPLATE template0")
    )
    url = own_server.database("SELECT")
    monkeypatch.setattr(requirements, "OLDEST_PGVECTOR", (99, 0))
    assert re.search(r"needs pgvector 99\.0 or newer.*install it.*CREATE EXTENSION vector;", refusal(url))
    monkeypatch.setattr(requirements, "OLDEST_SERVER", 99)
    assert f"This server is PostgreSQL {own_server.major}" in refusal(url)


@pytest.mark.parametrize(
    ("own", "named"),
    [
        ("CREATE VIEW posts AS SELECT 1::bigint AS post_id", "view public.posts"),
        ("CREATE FUNCTION top_posts() RETURNS integer RETURN 1", "function public.top_posts()"),
        ("CREATE SCHEMA aggregates", "schema named aggregates"),
        ("CREATE TABLE items (sku text)", "table public.items"),
        ("CREATE SCHEMA extremism_derived CREATE TABLE kept ()", "schema named extremism_derived"),
    ],
)
def test_a_users_object_with_one_of_our_names_is_refused_and_kept(own_server, own, named):
    url = own_server.database()
    rows(url, own)
    before = objects(url)
    assert named in refusal(url)
    assert objects(url) == before


def test_a_role_that_did_not_make_the_study_is_told_what_to_ask_for(own_server):
    url = own_server.database()
    Study(db=own_server.admin(url)).db_url()
    assert re.search('permission denied.*GRANT .* TO "researcher";', refusal(url))


def test_the_password_is_printed_only_on_request(own_server, study, cli):
    url = own_server.database()
    assert cli(study, "db", "url", "--db", url).output == url.replace(f":{PASSWORD}", "") + "\n"
    assert cli(study, "db", "url", "--db", url, "--show-password").output == url + "\n"
    assert PASSWORD not in repr(Study(db=url))
    assert "password authentication failed" in refusal(url.replace(PASSWORD, f"{PASSWORD}x"))


@pytest.mark.parametrize("password", ["sec@ret", "sec/ret", "sec%ret"])
def test_a_password_that_breaks_the_address_is_not_quoted(password):
    with pytest.raises(ExtremismError, match="percent-encode") as caught:
        connection.parse(f"postgresql://me:{password}@db.invalid/study")
    assert not re.search(r"\b(sec|ret)\b", str(caught.value))


@pytest.mark.parametrize(
    "address",
    [
        "postgresql+psycopg://m%40e:secret@db.invalid:6543/a%20b?sslmode=require&sslpassword=secret",
        "postgresql://me@[::1]:5433,other.invalid:5434/study?password=secret",
        "host=/run/x dbname=study password='secret one' options='-c work_mem=1GB'",
    ],
)
def test_an_address_loses_its_secrets_and_nothing_else(address):
    public = {name: value for name, value in connection.parse(address).items() if "secret" not in value}
    assert connection.parse(connection.without_secrets(address)) == public


@pytest.mark.parametrize("place", ["public", "extensions"])
def test_a_whole_study_runs_beside_a_users_objects_and_alters_none(own_server, demo, place, tmp_path):
    url = own_server.database(
        f"CREATE SCHEMA IF NOT EXISTS {place}; GRANT USAGE ON SCHEMA {place} TO PUBLIC; "
        f"CREATE EXTENSION vector SCHEMA {place}"
    )
    rows(url, "CREATE TABLE survey AS SELECT 1 AS answer; CREATE VIEW answers AS TABLE survey")
    rows(url, "ALTER ROLE researcher SET default_transaction_isolation = serializable")
    before = objects(url)
    study = Study(db=url, encoder=SMALL_ENCODER)

    pd.testing.assert_frame_equal(study.run(data.DEMO), demo.profiles(), atol=1e-3)
    study.erase(author="demo_user_01")
    study.db_backup(tmp_path / "study.zip")
    study.db_restore(tmp_path / "study.zip", replace=True)

    # From a session of the user's, whose search path may lack pgvector.
    for view in schema.public_names()["views"]:
        rows(url, f"SELECT row::text FROM {view} AS row LIMIT 5")
    assert len(rows(url, "SELECT * FROM top_posts(item => (SELECT min(item_id) FROM items), k => 3)")) == 3
    assert rows(url, "SELECT extremism_derived.refresh(force => true)") == [(True,)]
    assert before <= objects(url)
