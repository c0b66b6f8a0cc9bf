"""Made-up posts, from the demo's texts so that little is encoded, and a reader of the page."""

import json
import random
import re
from collections import defaultdict
from html.parser import HTMLParser

import pandas as pd

from extremism import data

DEMO = [json.loads(line) for line in data.DEMO.read_text(encoding="utf-8").splitlines()]
# The English posts of one chunk.
PLAIN = [post for post in DEMO if " the " in post["text"] and 12 <= len(post["text"].split()) <= 30]
EVERYDAY, IDEOLOGICAL = (
    [post["text"] for post in PLAIN if post["corpus"] == f"synthetic_{kind}"]
    for kind in ("everyday", "ideological")
)
HOSTILE = ["<script>alert(1)</script>", r"$\frac{a$ & \$5", "=1+1", "掲示板" * 30 + "\x1b\uffff"]


def histories(target, home, other, joiners=30, controls=60):
    """Authors who post in `home` monthly, and in month 14 start in `target` or `other`. Joiners sound ideological."""
    rng, rows = random.Random(0), []
    for author in range(joiners + controls):
        for month in range(18):
            angry = rng.random() < (0.8 if author < joiners else 0.1)
            rows.append(
                {
                    "id": f"h{author}_{month}",
                    "author": f"history_user_{author}",
                    "forum": home if month < 14 else target if author < joiners else other,
                    "created_at": f"{2022 + month // 12}-{month % 12 + 1:02}-{rng.randint(10, 20)}T12:00:00Z",
                    "text": rng.choice(IDEOLOGICAL if angry else EVERYDAY),
                    "angry": angry,
                }
            )
    return pd.DataFrame(rows)


def forum(name, authors, posts, created_at=None):
    return pd.DataFrame(
        {
            "id": f"{name}_{n}",
            "author": f"sundry_user_{n % authors}" if authors else None,
            "forum": name,
            "created_at": created_at,
            "text": EVERYDAY[(n + len(name)) % len(EVERYDAY)],
        }
        for n in range(posts)
    )


def sundry():
    """Hostile names, and cells on either side of each rule for withholding."""
    return pd.concat(
        [
            *(forum(name, 6, 60) for name in HOSTILE),
            forum("five_authors", 5, 5, "2020-01-15"),
            forum("four_authors", 4, 70, "2020-02-15"),
            forum("twenty_unsigned", 0, 20),
            forum("nineteen_unsigned", 0, 19),
            forum("u_profile_owner", 8, 70),
        ]
    )


def numbers(text):
    return [
        float(found.replace("−", "-").replace(",", ""))
        for found in re.findall(r"[+−]?\d[\d,]*(?:\.\d+)?", text)
    ]


class Page(HTMLParser):
    """`text` holds each section's words, and `tables` each table's rows as dicts by column."""

    def __init__(self, path):
        super().__init__()
        self.html, self.text, self.tags = path.read_text(encoding="utf-8"), defaultdict(str), set()
        self._rows, self._section, self._in_cell = {}, "header", False
        self.feed(self.html)
        self.text = {name: " ".join(text.split()) for name, text in self.text.items()}
        self.tables = {
            name: [dict(zip(head, row, strict=True)) for row in body]
            for name, (head, *body) in self._rows.items()
        }

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "section":
            self._section = dict(attributes)["id"]
        elif tag == "table":
            self._table = self._rows[dict(attributes)["id"].removeprefix("table-")] = []
        elif tag == "tr":
            self._table.append([])
        elif tag in ("td", "th"):
            self._table[-1].append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, text):
        self.text[self._section] += text
        if self._in_cell:
            self._table[-1][-1] += text
