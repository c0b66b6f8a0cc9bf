"""The tutorial's commands work, in order, on a small dump."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pyarrow

from tests.report.material import Page, forum, histories

TUTORIAL = (Path(__file__).parents[2] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_goes_from_a_dump_to_a_report(study, cli, undrawn, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The figures' own tests draw them.
    monkeypatch.setattr("extremism.report.drawing.render", lambda figure, kind: b"<svg/>")
    posts = pd.concat(
        [histories("GradSchool", "college", "CollegeRant"), forum("unwanted", 5, 9, "2022-05-05")]
    )
    dump = posts.rename(columns={"text": "body", "forum": "subreddit"}).assign(
        created_utc=[int(pd.Timestamp(moment).timestamp()) for moment in posts.created_at], link_id="t3_x"
    )
    with pyarrow.output_stream("RC_2022.zst", compression="zstd") as file:
        file.write(dump.drop(columns=["created_at", "angry"]).to_json(orient="records", lines=True).encode())

    script = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL, re.DOTALL)).replace("\\\n", "")
    for program, *arguments in map(shlex.split, script.splitlines()):
        assert program == "extremism"
        result = cli(study, *arguments)
        assert result.exit_code == 0, result.output

    page = Page(tmp_path / "report.html")
    assert [row["Forum"] for row in page.tables["forum_scores"]] == ["college", "CollegeRant", "GradSchool"]
    assert {"comparison_1", "forecast_2", "trajectory_3", "denial"} <= set(page.tables)
    assert "out of date" not in page.html
    assert (tmp_path / "figures" / "forecast_2.csv").exists()
