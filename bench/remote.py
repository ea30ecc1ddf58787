"""The grouped sum over S3 and SFTP, from servers on this machine."""

import json
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dataset import Dataset
from queries import grouped_sum
from report import at_most, duration, print_table
from session import literal, peak_memory
from timing import Side, Timer, check_same

SERVERS = Path(__file__).resolve().parents[1] / "test/integration/file_servers.py"
FILE_BYTES = 200e6
MEMORY_CEILING = 96


class Site(NamedTuple):
    server: Mapping[str, str]
    mapping: Mapping[str, str]
    curl: Sequence[str]  # a command that fetches the file


def options(values: Mapping[str, str]) -> str:
    return f"OPTIONS ({', '.join(f'{name} {literal(value)}' for name, value in values.items())})"


def query_through(name: str, site: Site, data: Dataset) -> str:
    files = {"copybook": f"{data.name}.cpy", "filename": data.data_file.name}
    data.session.run(
        f"CREATE SERVER {name} FOREIGN DATA WRAPPER cobol_fdw {options(site.server)};"
        f" CREATE USER MAPPING FOR CURRENT_USER SERVER {name} {options(site.mapping)};"
        f" CREATE FOREIGN TABLE over_{name} () SERVER {name} {options(data.options | files)}"
    )
    return grouped_sum(f"over_{name}")


def against_curl(timer: Timer, local: str, remote: str, site: Site) -> list[str]:
    check_same(remote, *map(timer.session.run, (local, remote)))
    fetch = partial(subprocess.run, [*site.curl, "-o", "/dev/null"], check=True)
    seconds = timer.best(timer.query(remote), timer.query(local), Side(fetch))
    return [
        *map(duration, seconds),
        at_most(seconds[0] / max(seconds[1:]), 1.2),
        at_most(peak_memory(remote), MEMORY_CEILING),
    ]


def with_delay(timer: Timer, queries: Mapping[str, str]) -> Iterator[list[str]]:
    seconds = timer.small_results(queries["delayed"], queries["proxy"])
    yield [
        "S3",
        *map(duration, seconds),
        at_most(seconds[0] / seconds[1], 2),
        at_most(peak_memory(queries["delayed"]), MEMORY_CEILING),
    ]


def report(timer: Timer, datasets: Sequence[Dataset]) -> None:
    first = datasets[0]
    folder = first.folder / "remote"
    folder.mkdir()
    scale = timer.scale * first.scale * FILE_BYTES / first.data_file.stat().st_size
    data = Dataset(first.file, scale, folder, timer.session)
    local = grouped_sum(timer.session.create_cobol_table("over_files", **data.options))
    megabytes = f"{data.data_file.stat().st_size / 1e6:,.0f} MB of the {data.name} file"

    command = [sys.executable, str(SERVERS), str(folder), data.data_file.name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as servers:
        assert servers.stdout
        answer = json.loads(servers.stdout.readline())
        if isinstance(answer, str):
            print(f"\nThe section remote is left out: {answer}.")
            return
        sites = {name: Site(*site) for name, site in answer.items()}
        queries = {name: query_through(name, site, data) for name, site in sites.items()}
        print_table(
            f"The grouped sum over {megabytes}, on loopback",
            ["From", "Remote", "Local", "curl", "Multiple of the slower", "Peak MiB"],
            (
                [name.upper(), *against_curl(timer, local, queries[name], sites[name])]
                for name in ("s3", "sftp")
            ),
        )
        print_table(
            "The same through a proxy that delays each request",
            ["From", "By 20 ms", "By nothing", "Multiple", "Peak MiB"],
            with_delay(timer, queries),
        )
