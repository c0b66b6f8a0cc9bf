"""One `ingest`: each table is read and prepared here while a second thread stores the batch before."""

import logging
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import Any

import psycopg
from tqdm import tqdm

from extremism.errors import ExtremismError
from extremism.sources.columns import Columns, shown
from extremism.sources.finding import naming
from extremism.sources.inputs import Inputs
from extremism.sources.records import RecordReader
from extremism.sources.table import DamagedFile, Rows, Table
from extremism.sources.values import attribute, author_name
from extremism.store import loads, reloads
from extremism.store.load_options import Options
from extremism.store.loading import OTHER_TEXT, STORED, TextSettings
from extremism.store.posts import Post, Preparer, key_fields, numbers_its_rows, without_name
from extremism.store.pseudonyms import Pseudonyms
from extremism.text.filters import Filter

log = logging.getLogger(__name__)

# A file that is mostly bad is given up at its end or, so as not to list millions, at this many bad rows.
GIVE_UP_AT = 10_000
PREVIEW_ROWS = 3
PREVIEW_CHARACTERS = 200


class Ingest:
    def __init__(
        self, conn: psycopg.Connection, options: Options, reader: RecordReader, filter: Filter
    ) -> None:
        self._conn, self._options, self._filter = conn, options, filter
        self._text = TextSettings.settle(conn, keep_names=options.keep_names, keep_quotes=options.keep_quotes)
        self._pseudonyms = replace(Pseudonyms.of(conn), keep_names=self._text.keep_names)
        self._reader = replace(reader, pseudonym=self._pseudonyms.pseudonym)

    def load(self, inputs: Inputs) -> list[dict[str, Any]]:
        """A row of counts for each table. One that fails does not stop the rest, but raises at the end."""
        results, failures, added = [], [], 0
        for table, columns in inputs:
            self._announce(table, columns)
            load = loads.Load(
                self._conn, table, shown(table, columns), self._recorded(), self._text, self._options.replace
            )
            reloads.check(load, key_fields(_sample(table, columns, "id"), scoped="scope" in columns))
            error = self._fill(load, self._batches(table, columns))
            load.finish(error)
            counts = load.counts
            added += counts.total()
            results.append({"file": table.name, **_totals(counts)})
            if error:
                failures.append(f"{table.name}: {error} {_what_was_kept(counts)}")
            _warn(table.name, counts, load.replace)
        loads.analyze(self._conn, added)
        if failures:
            others = len(results) - len(failures)
            raise ExtremismError(
                "\n".join([*failures, *[f"Other files loaded in full: {others}."] * bool(others)])
            )
        return results

    def preview(self, inputs: Inputs) -> Iterator[tuple[str, str, str, Any]]:
        """(file, part, name, value) for the columns, the first rows and the counts. Stores nothing."""
        for table, columns in inputs:
            self._announce(table, columns)
            counts: Counter[str] = Counter()
            examples: list[Post] = []
            rejected: list[tuple[int, str]] = []
            with naming(table.name):
                for rows, posts in self._batches(table, columns):
                    counts += rows.skipped + Counter(post.exclusion or STORED for post in posts)
                    counts += Counter({loads.BAD_ROW: len(rows.rejected)})
                    examples = sorted(examples + posts, key=lambda post: bool(post.exclusion))[:PREVIEW_ROWS]
                    rejected = sorted(rejected + rows.rejected)[:PREVIEW_ROWS]
            parts: list[tuple[str, dict[str, Any]]] = [("columns", shown(table, columns))]
            parts += [(f"line {post.line}", _example(post)) for post in examples]
            parts += [(f"line {line}", {loads.BAD_ROW: reason}) for line, reason in rejected]
            for part, values in [*parts, ("counts", _totals(counts))]:
                yield from ((table.name, part, name, value) for name, value in values.items())

    def _fill(self, load: loads.Load, batches: Iterator[tuple[Rows, list[Post]]]) -> str | None:
        """Returns what is wrong with the file, if anything."""
        writing: Future[None] | None = None
        error = None
        with ThreadPoolExecutor(1) as writer:
            try:
                try:
                    for rows, posts in batches:
                        if writing:
                            writing.result()
                        writing = writer.submit(load.write, rows, posts)
                except DamagedFile as damage:
                    error = str(damage)
                if writing:
                    writing.result()
            except KeyboardInterrupt:
                # The writer may be waiting for a lock, for as long as another command holds it.
                self._conn.cancel_safe()
                raise
        return error

    def _batches(self, table: Table, columns: Columns) -> Iterator[tuple[Rows, list[Post]]]:
        numbered = numbers_its_rows(_sample(table, columns, "id"))
        preparer = Preparer(self._pseudonyms, self._filter, self._text.keep_quotes, table.path, numbered)
        read, bad, first_bad = 0, 0, None
        with tqdm(unit=" rows", unit_scale=True, leave=False, disable=None, delay=1) as progress:
            for rows in self._reader.read(table, columns):
                yield rows, preparer.prepare(rows)
                count = len(rows) + len(rows.rejected) + rows.skipped.total()
                progress.update(count)
                read, bad = read + count, bad + len(rows.rejected)
                first_bad = first_bad or min(rows.rejected, default=None)
                if bad >= GIVE_UP_AT and bad > read / 2:
                    break
        if first_bad and bad > read / 2:
            raise DamagedFile(
                f"{bad:,} of {read:,} rows are bad, the first at line {first_bad[0]:,}: {first_bad[1]}. "
                "Repair them, or name the right columns with --column."
            )

    def _announce(self, table: Table, columns: Columns) -> None:
        # A file of one author's posts is often named after them.
        authors = {author_name(attribute(name)) for name in _sample(table, columns, "author")} - {None}
        if len(authors) == 1 and len(author := authors.pop() or "") > 2 and not self._text.keep_names:
            table.name = without_name(table.name, author, self._pseudonyms.pseudonym(author))
        mapping = ", ".join(f"{name}={column}" for name, column in shown(table, columns).items())
        log.info("Reading %s as %s: %s", table.name, table.format, mapping)

    def _recorded(self) -> dict[str, Any]:
        """The options, naming no one."""
        options, reader, selection = self._options, self._reader, self._reader.selection
        recorded = {
            **asdict(self._text),
            "corpus": reader.corpus,
            "forum": reader.forum and self._pseudonyms.forum(reader.forum),
            "min_words": self._filter.min_words,
            "language": ",".join(sorted(self._filter.languages or ["any"])),
            "only_forum": selection.forums and sorted(map(self._pseudonyms.forum, selection.forums)),
            "only_authors": selection.authors and f"{len(selection.authors)} authors",
            "since": selection.since and selection.since.isoformat(),
            "until": selection.until and selection.until.isoformat(),
            **{name: getattr(options, name) for name in ("date_order", "timezone", "encoding", "replace")},
        }
        if selection.sample:
            recorded |= {"sample": selection.sample, "sample_by": selection.sample_by, "seed": selection.seed}
        return {name: value for name, value in recorded.items() if value is not None and value != frozenset()}


def _sample(table: Table, columns: Columns, field: str) -> list[Any]:
    return table.sample.get(columns[field][0], []) if field in columns else []


def _totals(counts: Counter[str]) -> dict[str, int]:
    reasons = {reason: count for reason, count in counts.most_common() if reason != STORED}
    return {"read": counts.total(), STORED: counts[STORED], "excluded": sum(reasons.values()), **reasons}


def _example(post: Post) -> dict[str, Any]:
    fields = {"id": post.source_id, "author": post.author, "forum": post.forum, "created_at": post.created_at}
    fields |= {
        "corpus": post.corpus,
        "excluded": post.exclusion,
        "text": post.text and post.text[:PREVIEW_CHARACTERS],
    }
    return {name: value for name, value in (fields | (post.kept or {})).items() if value}


def _what_was_kept(counts: Counter[str]) -> str:
    if not counts:
        return "Nothing from it was stored."
    return (
        f"Of the {counts.total():,} rows read, {counts[STORED]:,} were stored as new posts and are kept; "
        "loading it again will add only what is missing."
    )


def _warn(name: str, counts: Counter[str], replaced: bool) -> None:
    if bad := counts[loads.BAD_ROW]:
        log.warning("%s: bad rows skipped: %s. The rejected_rows view lists them.", name, f"{bad:,}")
    if changed := counts[OTHER_TEXT]:
        log.warning(
            "%s: rows left out because their id also stands for other text: %s. The rejected_rows view lists them. "
            "%s If these are different posts, give them their own --corpus, or load afresh with --column id=.",
            name,
            f"{changed:,}",
            "The last text was kept."
            if replaced
            else "The stored text was kept; --replace takes the new one.",
        )
