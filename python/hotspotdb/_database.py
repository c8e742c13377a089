"""The commands that a notebook needs, on one database file."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Union, overload

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ._flags import to_flags
from ._program import Error, Outcome, run, tell
from ._report import Report

StrPath = Union[str, "os.PathLike[str]"]


def open(path: StrPath | None = None) -> Database:
    """The database at `path`, else at `$HOTSPOTDB`, else `hotspots.db`. `ingest` makes the file."""
    return Database(path or os.environ.get("HOTSPOTDB") or "hotspots.db")


class Database:
    """Each method runs the command of its name, whose flags are keywords.

    `dry_run=True` is `--dry-run`, `from_="x"` is `--from x`, a list repeats its flag, a dict gives
    `NAME=VALUE` pairs, and `None` or `False` gives nothing. Notes become `hotspotdb.Note` warnings,
    and a failure raises `hotspotdb.Error`. No file stays open between calls.
    """

    def __init__(self, path: StrPath) -> None:
        self.path = Path(_expanded(path)).absolute()

    def __repr__(self) -> str:
        return f"hotspotdb.open({str(self.path)!r})"

    def _command(self, *words: str, flags: dict[str, object]) -> list[str]:
        if flags.get("help") and words[0] != "query":
            raise Error(run([words[0], "--help"]).output.decode())
        return [*words, *to_flags({"db": self.path}), *to_flags(flags)]

    def ingest(self, *paths: StrPath | Iterable[StrPath], **flags: object) -> pd.DataFrame | None:
        """Loads reports, or folders of them. With `dry_run`, it returns each file's run instead."""
        command = self._command("ingest", "--format=parquet", flags=flags)
        lists = ([given] if isinstance(given, (str, os.PathLike)) else given for given in paths)
        outcome = run([*command, "--", *(_expanded(path) for group in lists for path in group)])
        tell(outcome.sentence)
        return _frame(outcome) if outcome.output else None

    def features(self, path: StrPath, **flags: object) -> None:
        """Loads a table of the instances' features."""
        tell(run([*self._command("features", flags=flags), "--", _expanded(path)]).sentence)

    def rename(
        self, *, instance: tuple[str, str] | None = None, config: tuple[str, str] | None = None
    ) -> None:
        """Gives an instance or a config another name, as in `config=("default", "baseline")`."""
        words = []
        for flag, names in (("--instance", instance), ("--config", config)):
            if names is None:
                continue
            if not isinstance(names, (tuple, list)) or len(names) != 2:
                raise Error(f"`{flag[2:]}` takes the old and the new name, and not {names!r}")
            words += [flag, *map(str, names)]
        tell(run([*self._command("rename", flags={}), *words]).sentence)

    def exclude(self, **flags: object) -> pd.DataFrame | None:
        """Leaves runs out of every answer, until `undo=True`. With `dry_run`, it returns them."""
        outcome = run(self._command("exclude", "--format=parquet", flags=flags))
        tell(outcome.sentence)
        return _frame(outcome) if outcome.output else None

    def status(self, **flags: object) -> pd.DataFrame:
        """What is loaded and what went wrong; with `runs`, the planned runs that are not done."""
        return _frame(run(self._command("status", "--format=parquet", flags=flags)))

    @overload
    def query(  # type: ignore[overload-overlap]
        self, question: StrPath, *, show_sql: Literal[True], **flags: object
    ) -> str: ...

    @overload
    def query(self, question: StrPath | None = None, **flags: object) -> pd.DataFrame: ...

    def query(self, question: StrPath | None = None, **flags: object) -> pd.DataFrame | str:
        """Answers a canned question, SQL, or a file of SQL. With none, it lists the questions.

        It gives all rows, unless `limit` says how many.
        `param={"name": value}` binds `:name` in SQL.
        The verdict that some answers start with is printed, and kept as `attrs["conclusion"]`.
        Its first line is the headline.
        With `show_sql` or `help`, the result is that text.
        `compare`, `history` and `speedup` default to `by="name"`.
        Give that to `top` too before you join their rows.
        """
        words, sql = _asked(question)
        outcome = run(self._command("query", *words, "--format=parquet", flags=flags), sql)
        if flags.get("show_sql") or flags.get("help"):
            return outcome.output.decode()
        tell(outcome.sentence)
        return _frame(outcome)

    def report(self, output: StrPath | None = None, **flags: object) -> Report:
        """The page in which to explore the campaign. With `output`, it is also written there."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(_expanded(output) if output else Path(folder, "report.html"))
            run(self._command("report", flags={"output": path, **flags}))
            return Report(path.read_text(encoding="utf-8"))


def _expanded(path: StrPath) -> str:
    return os.path.expanduser(path)  # noqa: PTH111, since Path would take "" for "."


def _asked(question: StrPath | None) -> tuple[list[str], str]:
    """The arguments that name a question, and the SQL for standard input, where any length fits."""
    if question is None:
        return [], ""
    text = os.fspath(question)
    if isinstance(question, os.PathLike) or (text.endswith(".sql") and "\n" not in text):
        return [str(Path(_expanded(text)).absolute())], ""
    is_name = text.split() == [text] and not text.startswith("-")
    return ([text], "") if is_name else (["-"], text)


def _frame(outcome: Outcome) -> pd.DataFrame:
    table = pq.ParquetFile(pa.BufferReader(outcome.output)).read()
    frame: pd.DataFrame = table.to_pandas()
    for name, column in zip(table.column_names, table.columns):
        # Otherwise one missing value would turn whole numbers into floats.
        if column.null_count and pa.types.is_integer(column.type):
            frame[name] = column.to_pandas(types_mapper=lambda _: pd.Int64Dtype())
    frame.attrs.update(conclusion=outcome.sentence or None, notes=outcome.notes)
    return frame
