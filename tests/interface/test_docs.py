import re
from pathlib import Path

import click
import pytest

from extremism import Study
from extremism.cli import main
from scripts import reference

ROOT = Path(__file__).parents[2]
COMMANDS = list(reference.contexts(click.Context(main, info_name="extremism")))[1:]


def test_the_command_reference_is_current():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), "run `make docs`"


@pytest.mark.parametrize("context", COMMANDS, ids=lambda context: context.command_path)
def test_each_command_has_help_and_a_documented_method(context):
    assert context.command.help
    assert getattr(Study, "_".join(context.command_path.split()[1:])).__doc__


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_each_page_is_reachable_and_its_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
    assert page.name == "README.md" or f"(docs/{page.name})" in (ROOT / "README.md").read_text(
        encoding="utf-8"
    )


def test_the_python_page_runs(study, monkeypatch):
    monkeypatch.setattr("extremism.Study", lambda name: study)
    (code,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.S
    )
    exec(code, names := {})
    assert len(names["items"]) == 3
    assert set(names["forums"]["forum"]) < set(names["profiles"]["name"])
