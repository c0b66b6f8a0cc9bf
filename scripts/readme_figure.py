"""Redraw the README's figure from the bundled demo, with the default encoder and the built-in model.

python -m scripts.readme_figure
"""

from dataclasses import replace
from pathlib import Path

from extremism import Study, data, encoders
from extremism.report import drawing

FIGURE = Path(__file__).parents[1] / "docs" / "demo_heat_map.png"


def main() -> None:
    study = Study("readme-figure", encoder=encoders.DEFAULT.name)
    study.run(data.DEMO)
    (chart,) = (chart for chart in study._report().charts() if chart.name == "forum_heat_map")
    chart = replace(chart, title="Mean scores of the demo's six synthetic, model-written forums")
    FIGURE.write_bytes(drawing.render(drawing.whole(chart), "png"))


if __name__ == "__main__":
    main()
