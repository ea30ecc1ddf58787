"""INSERT into a mainframe file, beside COPY of the same rows to a CSV file."""

import os
from collections.abc import Sequence
from functools import partial

from dataset import Dataset
from queries import digest, every_column
from report import at_most, duration, print_table
from scaling import MEMORY_CEILING
from session import literal, peak_memory
from speedups import Speedup
from timing import Side, Timer, check_same

STATEMENTS = 1000


def create_target(data: Dataset) -> str:
    """A table with the columns of the dataset's own, on a server that may be written."""
    folder = data.folder / "outbox"
    folder.mkdir(exist_ok=True)
    os.chown(folder, os.stat(os.environ["PGHOST"]).st_uid, -1)
    name = f"{data.name}_written"
    columns = data.column_list
    options = {**data.options, "filename": name}
    listed = ", ".join(f"{option} {literal(value)}" for option, value in options.items())
    data.session.run(
        "SET client_min_messages = warning;"
        " CREATE SERVER IF NOT EXISTS outbox FOREIGN DATA WRAPPER cobol_fdw"
        f" OPTIONS (directory {literal(folder)}, updatable 'true');"
        f" CREATE FOREIGN TABLE IF NOT EXISTS {name} ({columns}) SERVER outbox OPTIONS ({listed})"
    )
    return name


def measure_insert(timer: Timer, data: Dataset) -> list[float]:
    run = timer.session.run
    heap, target = data.heap_table(), create_target(data)
    csv = data.folder / "outbox" / "copied.csv"
    seconds = timer.best(
        Side(partial(run, f"INSERT INTO {target} TABLE {heap}"), partial(run, f"TRUNCATE {target}")),
        Side(partial(run, f"COPY {heap} TO {literal(csv)} (FORMAT csv)"), partial(csv.unlink, missing_ok=True)),
    )
    check_same(f"writing {data.name}", *(run(digest(every_column(table))) for table in (target, heap)))
    csv.unlink()
    return seconds


def measure_growth(timer: Timer, data: Dataset) -> list[object]:
    heap, target = data.heap_table(), create_target(data)
    # The rows come from a file, since the heap table's buffers would count as resident.
    insert = f"INSERT INTO {target} TABLE {data.cobol_table}"
    tenth, whole = (peak_memory(f"TRUNCATE {target}", f"{insert} LIMIT {rows}") for rows in (data.records // 10, data.records))

    def append(count: int) -> Side:
        one_row = f"INSERT INTO {target} TABLE {heap} LIMIT 1;"
        return timer.query(f"DO $$ BEGIN FOR n IN 1..{count} LOOP {one_row} END LOOP; END $$")

    seconds = timer.best(append(1), append(STATEMENTS))
    timer.session.run(f"TRUNCATE {target}")
    return [data.name, f"{tenth:.2f}", at_most(whole, MEMORY_CEILING), *map(duration, seconds)]


INSERT = Speedup("Write a heap table's rows", ("INSERT", "COPY to CSV"), measure_insert, 1.5)


def report(timer: Timer, datasets: Sequence[Dataset]) -> None:
    INSERT(timer, datasets)
    print_table(
        "What writing takes as the file grows",
        ["File", "Peak MiB for a tenth", "For all rows", "One row appended", f"{STATEMENTS:,} INSERTs of one"],
        (measure_growth(timer, data) for data in datasets),
    )
