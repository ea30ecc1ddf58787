"""Analysts' queries beside a heap table and DuckDB, and on two cores."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from statistics import geometric_mean
from typing import NamedTuple

from analysts_queries import ON_TWO_CORES, QUERIES, SMALL_TABLES
from dataset import Dataset, reload
from duck import connect_to_duckdb, create_parquet_view, in_spelling_of
from report import at_least, duration, print_table
from session import Session
from timing import Side, Timer, check_same


class Choice(NamedTuple):
    """What the command line asks for."""

    datasets: Sequence[Dataset]
    names: Sequence[str] | None
    explains: bool

    def by_file(self, default: Sequence[str]) -> Iterator[tuple[Dataset, list[str]]]:
        for data in self.datasets:
            names = [name for name in self.names or default if QUERIES[name].file is data.file]
            if names:
                yield data, names


@cache
def create_small_tables(session: Session) -> None:
    for name, query in SMALL_TABLES.items():
        session.run(f"CREATE TABLE {name} AS {query}; ANALYZE {name}")


def measure(timer: Timer, duckdb: Session | None, data: Dataset, name: str) -> list[float]:
    """The seconds of cobol_fdw, the heap table and, if it is there, DuckDB."""
    sides = [(timer.session, data.cobol_table), (timer.session, data.frozen_table)]
    if duckdb:
        sides.append((duckdb, data.name))
    answers: dict[str, list[str]] = {}

    def answer(session: Session, table: str) -> None:
        answers[table] = session.run(QUERIES[name].on(table))

    seconds = timer.best(*(Side(partial(answer, *side)) for side in sides))
    ours, heap, *parquet = answers.values()
    check_same(name, ours, heap, *(in_spelling_of(ours, rows) for rows in parquet))
    return seconds


def query_rows(timer: Timer, duckdb: Session | None, choice: Choice) -> Iterator[list[str]]:
    ratios: dict[str, list[float]] = {}
    for data, names in choice.by_file(list(QUERIES)):
        data.heap_table()
        if duckdb:
            create_parquet_view(duckdb, data)
        reload(data.data_file)
        for name in names:
            seconds = measure(timer, duckdb, data, name)
            ratios[name] = [theirs / seconds[0] for theirs in seconds[1:]]
            shown = (f"{ratio:.2f}" for ratio in ratios[name])
            yield [name, data.name, *map(duration, seconds), *shown]

    def summary(title: str, floor: float, heap: float, *parquet: float) -> list[str]:
        no_times = [""] * (3 + len(parquet))
        return [title, *no_times, at_least(heap, floor), *(f"{ratio:.2f}" for ratio in parquet)]

    yield summary("geometric mean", 6, *map(geometric_mean, zip(*ratios.values())))
    slowest = min(ratios, key=ratios.__getitem__)
    yield summary(f"slowest: {slowest}", 1.5, *ratios[slowest])


def report(timer: Timer, choice: Choice) -> None:
    with connect_to_duckdb() as duckdb:
        for session in filter(None, (timer.session, duckdb)):
            create_small_tables(session)
        others = ["Heap table", "DuckDB"] if duckdb else ["Heap table"]
        header = ["Query", "File", "cobol_fdw", *others, *(f"{other} / ours" for other in others)]
        print_table("Analysts' queries", header, query_rows(timer, duckdb, choice))
    if choice.explains:
        print_plans(timer.session, choice)


def print_plans(session: Session, choice: Choice) -> None:
    for data, names in choice.by_file(list(QUERIES)):
        for name in names:
            query = QUERIES[name].on(data.cobol_table)
            plan = session.run(f"EXPLAIN (ANALYZE, TIMING OFF) {query}")
            print(f"\n### {name}\n", "```", *plan, "```", sep="\n")


def report_cores(timer: Timer, choice: Choice) -> None:
    create_small_tables(timer.session)

    def rows() -> Iterator[list[str]]:
        for data, names in choice.by_file(ON_TWO_CORES):
            reload(data.data_file)
            for name in names:
                two, one = timer.on_two_cores_and_one(QUERIES[name].on(data.cobol_table))
                yield [name, data.name, duration(two), duration(one), at_least(one / two, 1.6)]

    header = ["Query", "File", "Two cores", "One", "Times as fast"]
    print_table("Analysts' queries on two cores", header, rows())
