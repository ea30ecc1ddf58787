"""The grouped sum over a compressed file, and across nodes."""

import json
import subprocess
from collections.abc import Sequence
from functools import partial

from dataset import Dataset
from files import FILES
from queries import grouped_sum, grouped_sum_by_slice
from report import at_most, duration, print_table
from scaling import MEMORY_CEILING
from session import literal, peak_memory
from speedups import Speedup
from timing import Side, Timer, check_same

ENDINGS = {"gzip": ".gz", "bzip2": ".bz2", "zstd": ".zst"}


def measure_compression(timer: Timer, data: Dataset, tool: str) -> list[str]:
    path = data.data_file.with_suffix(ENDINGS[tool])
    with path.open("wb") as output:
        subprocess.run([tool, "-c", data.data_file], stdout=output, check=True)
    queries = [grouped_sum(data.table_over(path)), grouped_sum(data.cobol_table)]
    answers: list[list[str]] = []

    def answer(query: str) -> None:
        answers.append(timer.session.run(query))

    compressed, plain, testing = timer.best(
        *(Side(partial(answer, query)) for query in queries),
        Side(partial(subprocess.run, [tool, "-tq", path], check=True)),
    )
    check_same(queries[0], *answers)
    return [
        tool,
        *map(duration, (compressed, plain, testing)),
        at_most(compressed / (plain + testing), 1.3),
        at_most(peak_memory(queries[0]), MEMORY_CEILING),
    ]


def report_compression(timer: Timer, datasets: Sequence[Dataset]) -> None:
    # bzip2 alone would take minutes on all the files.
    data = datasets[0]
    print_table(
        f"The grouped sum over the {data.name} file, compressed",
        ["Format", "Compressed", "Uncompressed", "The tool's -t", "Multiple of both", "Peak MiB"],
        (measure_compression(timer, data, tool) for tool in ENDINGS),
    )


def measure_nodes(timer: Timer, data: Dataset) -> list[float]:
    def query_on(nodes: int) -> str:
        table = f"{data.name}_on_{nodes}"
        options = literal(json.dumps(data.options))
        timer.session.run(f"CALL cluster.spread({literal(table)}, {options}, {nodes})")
        return grouped_sum_by_slice(table)

    return timer.small_results(query_on(2), query_on(1), grouped_sum(data.cobol_table))


NODES = Speedup(
    "The grouped sum across nodes",
    ("Two nodes", "One node", "Without a coordinator"),
    measure_nodes,
    1.6,
    dict.fromkeys(FILES, 1.6),
)
