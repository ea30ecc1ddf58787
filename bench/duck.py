"""DuckDB on one thread, over the same rows in Parquet."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import isclose
from subprocess import PIPE, Popen

from dataset import Dataset
from session import Session, literal

# DuckDB's averages and quotients are floats, and PostgreSQL's have as few as 16 digits.
TOLERANCE = 1e-9
BOOLEANS = {"true": "t", "false": "f"}


@contextmanager
def connect_to_duckdb() -> Iterator[Session | None]:
    if not shutil.which("duckdb"):
        print('\nDuckDB is skipped: "duckdb", from conda-forge\'s duckdb-cli, is not on PATH.')
        yield None
        return
    command = ["duckdb", "-no-init", "-batch", "-bail", "-list", "-noheader", "-nullvalue", ""]
    with Popen(command, stdin=PIPE, stdout=PIPE, text=True) as client:
        session = Session(client, echo=".print")
        session.run(
            "SET threads = 1; SET integer_division = true; SET autoinstall_known_extensions = false"
        )
        yield session


def create_parquet_view(duckdb: Session, data: Dataset) -> None:
    """The view has the file's name."""
    columns = data.session.columns(data.cobol_table, with_types=True)
    types = ", ".join(": ".join(map(literal, column.split(" ", 1))) for column in columns)
    rows = f"read_csv({literal(data.csv_file)}, auto_detect = false, columns = {{{types}}})"
    path = literal(data.folder / f"{data.name}.parquet")
    duckdb.run(f"COPY (FROM {rows}) TO {path}; CREATE VIEW {data.name} AS FROM {path}")


def in_spelling_of(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """DuckDB's rows, with each value that means the same as PostgreSQL's spelt like it."""

    def respell(our: str, their: str) -> str:
        try:
            return our if isclose(float(our), float(their), rel_tol=TOLERANCE) else their
        except ValueError:
            return BOOLEANS.get(their, their)

    rows = ("|".join(map(respell, a.split("|"), b.split("|"))) for a, b in zip(ours, theirs))
    return [*rows, *theirs[len(ours) :]]
