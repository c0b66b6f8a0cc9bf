"""The cookbook runs, and what is generated from the schema is current."""

import re
from pathlib import Path

import pytest

from scripts import schema_docs

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )


@pytest.fixture(scope="module")
def named_like_the_built_in(demo, copy_study):
    study = copy_study(demo)
    factors = list(study.sql("SELECT factor FROM factors")["factor"])
    for old, new in zip(factors, {"Xenophobia", "Anti-capitalism"} - set(factors), strict=False):
        study.models_rename(old, new)
    return study


@pytest.mark.parametrize("query", blocks("sql.md", "sql"), ids=lambda query: query[:40])
def test_each_cookbook_query_gives_rows(named_like_the_built_in, query):
    if view := re.match(r"CREATE VIEW (\w+)", query):
        query += f"SELECT * FROM {view[1]}"
    assert len(named_like_the_built_in.sql(query)) > 0


@pytest.mark.parametrize("path", schema_docs.FILES, ids=lambda path: path.name)
def test_generated_files_are_current(study, path):
    current = path.read_text(encoding="utf-8") == schema_docs.FILES[path](study)
    assert current, "Run: python scripts/schema_docs.py"


def test_the_settings_file_names_real_settings(study):
    settings = re.findall(r"(?m)^(\w+) = '?([^'\s]+)", (ROOT / "db" / "postgresql.conf").read_text())
    known = study.sql("SELECT name FROM pg_settings")["name"]
    assert {name for name, _ in settings} < set(known)
