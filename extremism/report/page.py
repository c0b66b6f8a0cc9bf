"""Put the sections together, as one page or as files of figures."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import jinja2
import pandas as pd

from extremism import tables
from extremism.report import analyses, drawing, factors, methods, months, posts, profiles, validation, words
from extremism.report.parts import Chart, Section
from extremism.store.reporting import Facts

log = logging.getLogger(__name__)
MOST_INPUTS = 200


@dataclass(frozen=True)
class Report:
    facts: Facts
    sections: list[Section]
    manifest: dict[str, Any]

    @classmethod
    def of(cls, facts: Facts) -> "Report":
        sections = [
            posts.section(facts),
            profiles.corpora(facts),
            profiles.forums(facts),
            months.section(facts),
            analyses.comparisons(facts),
            analyses.trajectories(facts),
            analyses.forecasts(facts),
            factors.model_section(facts.model),
            factors.loadings_section(facts.model),
            validation.section(facts),
        ]
        return cls(facts, sections, methods.manifest(facts))

    def charts(self) -> list[Chart]:
        return [chart for section in self.sections for block in section.blocks for chart in block.charts]

    def html(self, examples: Mapping[str, pd.DataFrame] | None = None) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, ""),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        inputs = self.manifest["inputs"]
        return environment.get_template("page.html").render(
            facts=self.facts,
            sections=self.sections + ([] if examples is None else [posts.examples(examples)]),
            has_examples=examples is not None,
            factors=factors,
            paper=methods.PAPER,
            methods=methods.paragraph(self.facts, self.manifest),
            manifest=self.manifest,
            manifest_json=methods.as_json(self.manifest | {"inputs": inputs[:MOST_INPUTS]}),
            inputs_left_out=max(0, len(inputs) - MOST_INPUTS),
            small=profiles.SMALL,
            words=words,
            drawing=drawing,
        )

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Each figure in three formats, with its data."""
        for chart in self.charts():
            figure = drawing.whole(chart)
            drawn = {kind: drawing.render(figure, kind) for kind in ("svg", "pdf", "png")}
            if drawing.beyond_font(drawn["svg"].decode()):
                log.warning("The font of %s's PDF and PNG lacks some characters. Use its SVG.", chart.name)
            yield from ((f"{chart.name}.{kind}", content) for kind, content in drawn.items())
            yield f"{chart.name}.csv", tables.as_csv(chart.data).encode()
