"""The report, its figures and its manifest."""

from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from extremism import paths
from extremism.study.lookups import Lookups

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from extremism.report.page import Report

log = logging.getLogger(__name__)
EXAMPLES = 3


class Reporting(Lookups):
    def report(
        self,
        output: str | os.PathLike[str] = "report.html",
        *,
        figures: str | os.PathLike[str] | None = None,
        manifest: str | os.PathLike[str] | None = None,
        examples: bool = False,
    ) -> pd.DataFrame:
        """Write the report as one self-contained page, and list the files written.

        `figures` is a folder for each figure as SVG, PDF and PNG, with its data as CSV and the manifest.
        `manifest` is a JSON file. `examples` adds each factor's top posts, which makes the page unsafe to share.
        """
        import pandas as pd

        from extremism.report.methods import as_json
        from extremism.store import reloads

        page = paths.destination(output, ".html", ".htm")
        manifests = [] if manifest is None else [paths.destination(manifest, ".json")]
        if figures is not None:
            (folder := Path(figures).expanduser()).mkdir(parents=True, exist_ok=True)
            manifests.append(folder / "manifest.json")
        with self._connect() as conn:
            for path in manifests:
                reloads.protect(conn, path)
        report = self._report()
        top = None
        if examples:
            factors = report.facts.model.factors if report.facts.model and report.facts.counted else []
            top = {factor.name: self.search(factor=factor.name, k=EXAMPLES) for factor in factors}
        files = {page: report.html(top).encode()} | dict.fromkeys(
            manifests, as_json(report.manifest).encode()
        )
        if figures is not None:
            files |= {folder / name: content for name, content in report.files()}
            if older := sorted(path.name for path in folder.glob("*.svg") if path not in files):
                log.warning(
                    "%s also holds figures that are not from this report: %s", folder, ", ".join(older)
                )
        for path, content in files.items():
            with paths.written(path) as file:
                file.write(content)
        if examples:
            log.warning(
                "The report quotes posts, whose words can be traced to their authors. Share it with care."
            )
        log.info("Wrote the report. Open %s", page.resolve().as_uri())
        return pd.DataFrame({"file": map(str, files), "bytes": map(len, files.values())})

    def figures(self) -> dict[str, Figure]:
        """The report's figures by name, as matplotlib figures. One that has no data is absent."""
        from extremism.report.drawing import whole

        return {chart.name: whole(chart) for chart in self._report().charts()}

    def manifest(self) -> dict[str, Any]:
        """Input hashes, filters, encoder, items, model, seeds and versions, as plain JSON values."""
        return self._report().manifest

    def _report(self) -> Report:
        from extremism.report.page import Report
        from extremism.store import reporting

        with self._connect() as conn:
            self._freshen(conn)
            return Report.of(reporting.read(conn))
