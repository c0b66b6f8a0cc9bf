"""What ships with the package: the items, the paper's Table 4, the built-in models and model-written texts."""

import csv
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent
DEMO = FOLDER / "demo.jsonl"


@dataclass(frozen=True)
class Item:
    """One wording of one questionnaire item."""

    item_id: str
    scale: str
    text: str
    reverse_keyed: bool = False
    wording_source: str = "user"
    citation: str | None = None


def rows(name: str) -> list[dict[str, str]]:
    """The rows of a bundled CSV file."""
    with (FOLDER / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def items() -> list[Item]:
    """The 89 items, in the paper's order."""
    return [
        Item(
            r["item_id"],
            r["scale"],
            r["text"],
            r["reverse_keyed"] == "true",
            r["wording_source"],
            r["citation"],
        )
        for r in rows("items.csv")
    ]
