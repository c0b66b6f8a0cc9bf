"""The page in a browser, the figures, and reports of studies that have little to show."""

import random
import re
import shutil
from xml.etree import ElementTree

import matplotlib.image
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from extremism.report import drawing, words
from extremism.report.parts import Panel
from tests.report.material import HOSTILE, PLAIN, Page, forum

FIGURES = {
    "filters", "corpus_profiles", "forum_profiles", "forum_heat_map", "coverage_by_month", "scores_by_month",
    "comparison_1", "forecast_2", "trajectory_3", "scree", "replication", "loadings", "validation_1", "denial",
}  # fmt: skip
QUIET = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
)
# The text of every label that sticks out of its figure.
CUT_OFF = """[...document.querySelectorAll("svg text")].filter(text => {
    const own = text.getBoundingClientRect(), figure = text.ownerSVGElement.getBoundingClientRect();
    return own.left < figure.left - 1 || own.right > figure.right + 1 || own.bottom > figure.bottom + 1;
}).map(text => text.textContent)"""


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_opens_quietly_and_fits_the_screen(written, width):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    address, requests, complaints = (written / "report.html").as_uri(), [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET.split())
        tab = browser.new_page(viewport={"width": width, "height": 800})
        tab.on("request", lambda request: requests.append(request.url))
        for event in ("console", "pageerror"):
            tab.on(event, lambda complaint: complaints.append(str(complaint)))
        tab.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        tab.goto(address)
        tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        for place in ("#table-heat_map", "#figure-forum_profiles"):
            assert tab.locator(place).get_by_text(HOSTILE[0], exact=True).is_visible()
        assert tab.evaluate("document.scripts.length") == 0
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        assert tab.evaluate(CUT_OFF) == []
    assert (requests, complaints) == ([address], [])


def test_each_figure_is_written_in_three_formats_with_its_data(written):
    folder = written / "figures"
    expected = {f"{name}.{kind}" for name in FIGURES for kind in ("svg", "pdf", "png", "csv")}
    assert {path.name for path in folder.iterdir()} == expected | {"manifest.json"}
    for name in FIGURES:
        assert len(ElementTree.parse(folder / f"{name}.svg").findall(".//{*}text")) > 5
        assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert len(pd.read_csv(folder / f"{name}.csv"))
        # Ink on the edge would be a label that was cut off.
        image = matplotlib.image.imread(folder / f"{name}.png")
        assert image[[0, -1]].min() == image[:, [0, -1]].min() == 1 > image.min(), name


def test_a_notebook_gets_the_same_figures(full, written):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        figures = full.figures()
    assert set(figures) == FIGURES
    assert figures["scree"]._repr_svg_() == (written / "figures" / "scree.svg").read_text(encoding="utf-8")
    bars = [bar.get_width() for bar in figures["corpus_profiles"].axes[0].patches]
    view = "SELECT mean FROM corpus_scores JOIN factors USING (factor) WHERE corpus = 'histories' ORDER BY position"
    assert bars == pytest.approx(list(full.sql(view)["mean"]))


@settings(max_examples=25)
@given(st.text(st.sampled_from("$\\_^{}<>&\"' aW\n\x00\ufffe掲") | st.characters(exclude_categories=["Cs"])))
def test_any_name_is_drawn_as_text(name):
    svg = ElementTree.fromstring(drawing.inline(Panel(name, lambda axes: axes.set_xticks([]), rows=[name])))
    labels = [text.text for text in svg.findall(".//{*}text")]
    if name.isascii() and name.isprintable() and name.strip() == name and 0 < len(name) < 10:
        assert labels == [name, name]
    assert len(labels) <= 2


@pytest.mark.parametrize(
    ("part", "whole", "text"), [(0, 5, "0%"), (1, 1000, "under 1%"), (999, 1000, "over 99%"), (5, 5, "100%")]
)
def test_a_share_is_never_rounded_to_all_or_none(part, whole, text):
    assert words.share(part, whole) == text


def test_sections_without_data_name_the_command_that_fills_them(study, demo, report_of):
    assert "extremism run FILE" in report_of(study).text["corpora"]
    study.ingest(forum("quiet", 6, 12))
    assert "extremism embed" in report_of(study).text["forums"]
    study.embed()
    assert "extremism fit --activate" in report_of(study).text["corpora"]
    text = report_of(demo).text
    for section, command in {
        "comparisons": "compare --by",
        "forecasts": "forecast --target",
        "trajectories": "trajectory --target",
        "validation": "validate --label",
    }.items():
        assert f"extremism {command}" in text[section]
    assert "not findings about any person" in text["header"]


def test_posts_with_only_text_still_give_a_report(copy_study, demo, cli, tmp_path):
    study = copy_study(demo)
    study.sql(
        "UPDATE extremism_data.posts SET author = NULL, forum = NULL, created_at = NULL, corpus = 'all'"
    )
    assert cli.rows(study, "report", "-o", tmp_path / "r.html")[0]["file"] == str(tmp_path / "r.html")
    text = Page(tmp_path / "r.html").text
    assert "if the model was fitted on these same posts" in text["corpora"]
    assert "no author is known" in text["corpora"]
    assert "--column forum=" in text["forums"]
    assert "--column created_at=" in text["months"]


def test_many_forums_neither_grow_the_page_nor_give_findings_by_chance(copy_study, demo, report_of):
    study = copy_study(demo)
    study.sql("UPDATE extremism_data.posts SET forum = NULL")
    posts = pd.concat(forum(f"forum_{n}", 5, 5) for n in range(250))
    study.ingest(posts.assign(text=random.Random(0).choices([post["text"] for post in PLAIN], k=len(posts))))
    study.embed()
    page = report_of(study)
    assert (len(page.tables["heat_map"]), len(page.tables["forum_scores"])) == (30, 200)
    assert "the 200 largest of the 250 forums" in page.text["forums"]
    assert "No factor clearly separates" in page.text["forums"]
    assert {row["Forum"] for row in page.tables["leaders"]} == {"(none clearly)"}


@pytest.mark.parametrize(
    ("option", "name", "message"),
    [
        ("-o", "posts.csv", "ends in .html"),
        ("-o", "absent/r.html", "no folder"),
        ("--manifest", "posts.csv", r"\.json"),
    ],
)
def test_a_wrong_destination_gets_one_message_and_harms_nothing(demo, cli, tmp_path, option, name, message):
    (tmp_path / "posts.csv").write_text("text\n")
    result = cli(demo, "report", "-o", tmp_path / "r.html", option, tmp_path / name)
    assert result.exit_code == 1
    assert re.search(message, result.stderr)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("posts.csv", "text\n")]
