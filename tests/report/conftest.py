"""A study with something for every section, and its report."""

import pytest

from extremism.report import drawing
from tests.report.material import HOSTILE, Page, histories, sundry


@pytest.fixture(scope="session")
def full(copy_study, demo):
    study = copy_study(demo)
    study.ingest(histories("town_hall", "garden", "library"), corpus="histories", keep="angry")
    study.ingest(sundry(), corpus="sundry")
    study.embed()
    study.compare("forum", "old_country", HOSTILE[0])
    study.forecast("town_hall", months=2)
    study.trajectory("town_hall", months=3)
    study.validate("angry")
    study.validate()
    return study


@pytest.fixture(scope="session")
def written(full, tmp_path_factory):
    """The folder of its report.html, manifest.json and figures."""
    folder = tmp_path_factory.mktemp("report")
    full.report(folder / "report.html", manifest=folder / "manifest.json", figures=folder / "figures")
    return folder


@pytest.fixture(scope="session")
def page(written):
    return Page(written / "report.html")


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a report's time, so tests of its words leave it out."""
    monkeypatch.setattr(drawing, "inline", lambda panel: "")


@pytest.fixture
def report_of(undrawn, tmp_path):
    def report(study, **options):
        study.report(tmp_path / "report.html", **options)
        return Page(tmp_path / "report.html")

    return report
