"""Comparisons that are made on each file, most of them with what PostgreSQL offers by itself."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import geometric_mean

from dataset import Dataset, reload
from queries import digest, every_column, grouped_sum, one_percent
from report import at_least, duration, print_table
from session import literal
from timing import Side, Timer, check_same


@dataclass(frozen=True)
class Speedup:
    title: str
    sides: Sequence[str]  # ours, theirs, and any that are only shown
    measure: Callable[[Timer, Dataset], list[float]]
    floor: float
    file_floors: Mapping[str, float] = field(default_factory=dict)

    def __call__(self, timer: Timer, datasets: Sequence[Dataset]) -> None:
        print_table(self.title, ["File", *self.sides, "Times as fast"], self.rows(timer, datasets))

    def rows(self, timer: Timer, datasets: Sequence[Dataset]) -> Iterator[list[str]]:
        ratios = []
        for data in datasets:
            reload(data.data_file)
            seconds = self.measure(timer, data)
            ratios.append(seconds[1] / seconds[0])
            floor = self.file_floors.get(data.name)
            ratio = at_least(ratios[-1], floor) if floor else f"{ratios[-1]:.2f}"
            yield [data.name, *map(duration, seconds), ratio]
        mean = at_least(geometric_mean(ratios), self.floor)
        yield ["geometric mean", *("" for _ in self.sides), mean]


def measure_scan(timer: Timer, data: Dataset) -> list[float]:
    reload(data.csv_file)
    return timer.large_results(every_column(data.cobol_table), every_column(data.csv_table))


def measure_filter(timer: Timer, data: Dataset) -> list[float]:
    return timer.large_results(
        one_percent(data.cobol_table, data), one_percent(data.heap_table(), data)
    )


def measure_group(timer: Timer, data: Dataset) -> list[float]:
    return timer.small_results(grouped_sum(data.cobol_table), grouped_sum(data.heap_table()))


def measure_load(timer: Timer, data: Dataset, is_logged: bool = False) -> list[float]:
    reload(data.csv_file)
    run = timer.session.run
    loads = {
        "loaded": f"SELECT cobol_load({literal(data.cobol_table)}, 'loaded')",
        "copied": f"COPY copied FROM {literal(data.csv_file)} (FORMAT csv)",
        "inserted": f"INSERT INTO inserted {every_column(data.cobol_table)}",
    }
    for table in loads:
        data.create_heap_table(table, is_logged)

    def side(table: str) -> Side:
        # No load should pay for the pages that the one before it left to be written.
        return Side(partial(run, loads[table]), partial(run, f"TRUNCATE {table}; CHECKPOINT"))

    seconds = timer.best(*map(side, loads))
    check_same(f"loading {data.name}", *(run(digest(every_column(table))) for table in loads))
    run(f"DROP TABLE {', '.join(loads)}")
    return seconds


def measure_parallel(timer: Timer, data: Dataset) -> list[float]:
    return timer.on_two_cores_and_one(digest(every_column(data.cobol_table)))


def measure_read(timer: Timer, data: Dataset) -> list[float]:
    call = f"cobol_read(NULL::{data.cobol_table}, {literal(data.data_file)})"
    return timer.small_results(grouped_sum(call), grouped_sum(data.cobol_table))


SCAN = Speedup(
    "Read every column", ("cobol_fdw", "CSV through file_fdw"), measure_scan, 10, {"narrow": 6}
)
FILTER = Speedup("Keep 1% of the rows", ("cobol_fdw", "Heap table"), measure_filter, 4)
GROUP = Speedup(
    "Count and sum in 12 groups", ("cobol_fdw", "Heap table"), measure_group, 6, {"narrow": 12}
)
LOADS = ("cobol_load", "COPY from CSV", "INSERT")
LOAD = Speedup("Load a logged table", LOADS, partial(measure_load, is_logged=True), 2.5)
UNLOGGED = Speedup("Load an unlogged table", LOADS, measure_load, 2.5)
PARALLEL = Speedup("Hash every row in the executor", ("Two cores", "One"), measure_parallel, 1.6)
READ = Speedup("Count and sum through cobol_read", ("cobol_read", "The table"), measure_read, 0.5)
