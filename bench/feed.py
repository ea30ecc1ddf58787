"""What a feed uses: records as jsonb, and loads that check a trailer's totals."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from shutil import copyfile

from dataset import RDW_LENGTH, Dataset, reload
from queries import discarded
from report import at_most, duration, print_table
from speedups import Speedup
from timing import Side, Timer, check_same

TRAILER = """
       01  TRAILER.
           05  TRAILER-MARK   PIC XX.
           05  TRAILER-COUNT  PIC 9(11) COMP-3.
           05  TRAILER-TOTAL  PIC S9(21)V99 COMP-3.
"""
RULES = "TRAILER WHEN TRAILER-MARK = HIGH-VALUES; BENCH-RECORD WHEN OTHER"
CONTROL = "TRAILER-COUNT = COUNT(BENCH-RECORD); TRAILER-TOTAL = SUM(AMOUNT)"


def measure_json(timer: Timer, data: Dataset) -> list[float]:
    run = timer.session.run
    table = timer.session.create_cobol_table(f"{data.name}_json", **data.options, include="json")
    queries = f"SELECT json FROM {table}", f"SELECT to_jsonb(heap) FROM {data.heap_table()} AS heap"
    # The heap table has no arrays, so only the values outside them can be compared.
    totals = "SELECT sum((row->'amount')::numeric), count(DISTINCT row->'branch') FROM ({}) r (row)"
    check_same(queries[0], *(run(totals.format(query)) for query in queries))
    return timer.best(*(timer.query(discarded(query)) for query in queries))


def with_trailer(data: Dataset) -> dict[str, str]:
    """Copies a file and its copybook, with a trailer that has the right totals."""
    cents = int(data.session.value(f"SELECT (100 * sum(amount))::bigint FROM {data.cobol_table}"))
    trailer = bytes.fromhex(f"FFFF{data.records:011}F{abs(cents):023}{'D' if cents < 0 else 'C'}")
    if data.file.record_format == "vb":
        trailer = (len(trailer) + RDW_LENGTH << 16).to_bytes(RDW_LENGTH, "big") + trailer
    else:
        trailer = trailer.ljust(data.data_file.stat().st_size // data.records)
    path = data.folder / "with_trailer.dat"
    copyfile(data.data_file, path)
    with path.open("ab") as file:
        file.write(trailer)
    reload(path)
    return {
        "copybook_text": data.file.copybook + TRAILER,
        "filename": str(path),
        "record_format": data.file.record_format,
        "rules": RULES,
        "layout": "BENCH-RECORD",
    }


def measure_control(timer: Timer, data: Dataset) -> list[str]:
    session, options = timer.session, with_trailer(data)
    tables = (
        session.create_cobol_table("checked", **options, control=CONTROL),
        session.create_cobol_table("unchecked", **options),
    )
    data.create_heap_table("loaded")
    empty = partial(session.run, "TRUNCATE loaded; CHECKPOINT")
    loads = (partial(session.run, f"SELECT cobol_load('{table}', 'loaded')") for table in tables)
    checked, unchecked = timer.best(*(Side(load, empty) for load in loads))
    check_same("the rows loaded", session.value("SELECT count(*) FROM loaded"), str(data.records))
    session.run("DROP TABLE loaded; DROP FOREIGN TABLE checked, unchecked")
    Path(options["filename"]).unlink()
    return [data.name, duration(checked), duration(unchecked), at_most(checked / unchecked, 1.2)]


def report_control(timer: Timer, datasets: Sequence[Dataset]) -> None:
    print_table(
        "Load an unlogged table, and check a COUNT and a SUM",
        ["File", "With control", "Without", "Times as long"],
        (measure_control(timer, data) for data in datasets),
    )


JSON = Speedup("Each record as jsonb", ("cobol_fdw", "to_jsonb of a heap table"), measure_json, 3)
