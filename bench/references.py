"""The grouped sum beside a COBOL program that computes it, and beside merely reading the file."""

import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from dataset import Dataset, read_through, reload
from queries import grouped_sum
from report import at_most, duration, print_table
from timing import Side, Timer, check_same


def compile_cobol(data: Dataset) -> Callable[[], list[str]]:
    """Return a function that runs the program, and gives its rows as the query's are printed."""
    (data.folder / "record.cpy").write_text(data.file.copybook)
    program = data.folder / "grouped_sum"
    command: list[str | Path] = ["cobc", "-x", "-O2", "-I", data.folder, "-o", program]
    path = data.data_file
    if data.file.record_format == "vb":
        command.append("-DVB")
        path = data.write(path.with_suffix(".gnucobol"), counted_in_length=0)
    if "COMP" not in data.file.item("AMOUNT").kind.clauses:
        command.append("-DZONED")
    subprocess.run([*command, Path(__file__).with_name("grouped_sum.cob")], check=True)
    pool = data.file.item("REGION").kind.pool
    regions = {int.from_bytes(value.stored, "big"): value.csv for value in pool}

    def run() -> list[str]:
        totals = map(str.split, subprocess.check_output([program, path], text=True).splitlines())
        return [f"{regions[int(region)]}|{int(count)}|{amount}" for region, count, amount in totals]

    return run


def measure(timer: Timer, data: Dataset) -> list[str]:
    query, run_cobol = grouped_sum(data.cobol_table), compile_cobol(data)
    reload(data.data_file)
    check_same(query, sorted(timer.session.run(query)), sorted(run_cobol()))
    ours, reading, cobol = timer.best(
        timer.query(query), Side(partial(read_through, data.data_file)), Side(run_cobol)
    )
    seconds = map(duration, (ours, reading, cobol))
    return [data.name, *seconds, at_most(ours / reading, 2), f"{cobol / ours:.2f}"]


def report(timer: Timer, datasets: Sequence[Dataset]) -> None:
    print_table(
        "The grouped sum beside read() and GnuCOBOL",
        ["File", "cobol_fdw", "read()", "cobc -O2", "Multiple of read()", "Times as fast as COBOL"],
        (measure(timer, data) for data in datasets),
    )
