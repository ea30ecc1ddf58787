"""Times the sides of a comparison, and makes sure that they agree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import NamedTuple

from queries import digest, discarded
from session import Session

# A shared machine has slow spells of seconds, which a quick comparison must outlast. Slow ones vary
# least, so they are repeated less.
LEAST_SECONDS_PER_RUN = 1
MOST_SECONDS_PER_RUN = 3


class Side(NamedTuple):
    run: Callable[[], object]
    prepare: Callable[[], object] = lambda: None


def check_same(what: str, first: object, *others: object) -> None:
    for other in others:
        if other != first:
            raise SystemExit(f"bench: the answers differ for {what}:\n{first}\n{other}")


@dataclass(frozen=True)
class Timer:
    session: Session
    runs: int
    scale: float

    def is_enough(self, runs: int, seconds: float) -> bool:
        if runs < self.runs:
            return seconds > MOST_SECONDS_PER_RUN * self.runs
        return seconds > LEAST_SECONDS_PER_RUN * self.runs * self.scale

    def best(self, *sides: Side) -> list[float]:
        """Each side's least seconds. The sides take turns, so that noise reaches all alike."""
        times: list[list[float]] = [[] for _ in sides]
        began = perf_counter()
        while not times[0] or not self.is_enough(len(times[0]), perf_counter() - began):
            for side, seconds in zip(sides, times):
                side.prepare()
                start = perf_counter()
                side.run()
                seconds.append(perf_counter() - start)
        return [min(seconds) for seconds in times]

    def query(self, sql: str) -> Side:
        return Side(partial(self.session.run, sql))

    def small_results(self, *queries: str) -> list[float]:
        check_same(queries[0], *map(self.session.run, queries))
        return self.best(*map(self.query, queries))

    def on_two_cores_and_one(self, query: str) -> list[float]:
        run = self.session.run
        answers: list[list[str]] = []

        def on_cores(cores: int) -> Side:
            setting = f"SET max_parallel_workers_per_gather = {cores - 1}"
            return Side(lambda: answers.append(run(query)), partial(run, setting))

        seconds = self.best(on_cores(2), on_cores(1))
        run("RESET max_parallel_workers_per_gather")
        check_same(query, *answers)
        return seconds

    def large_results(self, *queries: str) -> list[float]:
        check_same(queries[0], *(self.session.run(digest(query)) for query in queries))
        return self.best(*(self.query(discarded(query)) for query in queries))
