"""How time and memory follow the amount that is read."""

import shutil
from collections.abc import Sequence

from dataset import Dataset
from queries import discarded, every_column, grouped_sum, one_percent
from report import at_least, at_most, duration, print_table
from session import peak_memory
from timing import Timer, check_same

MEMORY_CEILING = 64
COPIES = 10


def measure_growth(timer: Timer, data: Dataset) -> list[str]:
    larger = data.folder / f"{data.name}_tenfold.dat"
    with larger.open("wb") as output:
        for _ in range(COPIES):
            with data.data_file.open("rb") as original:
                shutil.copyfileobj(original, output)
    tables = [data.cobol_table, data.table_over(larger)]

    run = timer.session.run
    sums = grouped_sum(data.cobol_table)
    multiplied = f"SELECT region, {COPIES} * count, {COPIES} * sum FROM ({sums}) AS sums ORDER BY 1"
    check_same(multiplied, run(multiplied), run(grouped_sum(tables[1])))
    once, tenfold = timer.best(*(timer.query(discarded(every_column(table))) for table in tables))
    peaks = [
        peak_memory(
            discarded(every_column(table)), discarded(one_percent(table, data)), grouped_sum(table)
        )
        for table in tables
    ]
    larger.unlink()
    memory = (at_most(peak, MEMORY_CEILING) for peak in peaks)
    return [data.name, duration(once), duration(tenfold), f"{tenfold / once:.2f}", *memory]


def report_growth(timer: Timer, datasets: Sequence[Dataset]) -> None:
    print_table(
        "Ten times the file",
        ["File", "Every column", "Ten times", "Multiple", "Peak MiB", "Peak MiB, ten times"],
        (measure_growth(timer, data) for data in datasets),
    )


def measure_limit(timer: Timer, data: Dataset) -> list[str]:
    query = every_column(data.cobol_table)
    first, whole = timer.best(timer.query(f"{query} LIMIT 1"), timer.query(discarded(query)))
    ratio = at_least(whole / first, 50) if data.name == "wide" else f"{whole / first:.2f}"
    return [data.name, duration(first), duration(whole), ratio]


def report_limit(timer: Timer, datasets: Sequence[Dataset]) -> None:
    print_table(
        "The first row",
        ["File", "LIMIT 1", "Every row", "Times as fast"],
        (measure_limit(timer, data) for data in datasets),
    )
