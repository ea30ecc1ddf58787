"""The benchmark, which scripts/bench runs and explains."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import analysts
import decoding
import explaining
import feed
import layouts
import references
import remote
import scaling
import sources
import speedups
import unloads
import writing
from analysts_queries import QUERIES
from dataset import Dataset
from files import FILES
from lineitem import LINEITEM
from report import hardware, print_table
from session import Session, connect
from timing import Timer

Section = Callable[[Timer, Sequence[Dataset]], None]

SECTIONS: dict[str, Section] = {
    "scan": speedups.SCAN,
    "filter": speedups.FILTER,
    "group": speedups.GROUP,
    "load": speedups.LOAD,
    "unlogged": speedups.UNLOGGED,
    "parallel": speedups.PARALLEL,
    "read": speedups.READ,
    "decode": decoding.report,
    "json": feed.JSON,
    "control": feed.report_control,
    "explain": explaining.report,
    "references": references.report,
    "growth": scaling.report_growth,
    "limit": scaling.report_limit,
    "layouts": layouts.report,
    "unloads": unloads.report,
    "compression": sources.report_compression,
    "remote": remote.report,
    "nodes": sources.NODES,
    "write": writing.report,
}
QUERY_SECTIONS = {"queries": analysts.report, "cores": analysts.report_cores}


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    positive(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", add_help=False)
    parser.add_argument("--scale", type=positive, default=1.0)
    parser.add_argument("--runs", type=count, default=3)
    sections, files = [*SECTIONS, *QUERY_SECTIONS], [*FILES, LINEITEM.name]
    parser.add_argument("--sections", nargs="+", choices=sections)
    parser.add_argument("--files", nargs="+", choices=files, default=files)
    parser.add_argument("--queries", nargs="+", choices=QUERIES, metavar="QUERY")
    parser.add_argument("--explain", action="store_true")
    # A mistyped argument should not have to wait for the build.
    parser.add_argument("--check", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.queries:
        arguments.files = [QUERIES[name].file.name for name in arguments.queries]
    arguments.sections = arguments.sections or (["queries"] if arguments.queries else sections)
    return arguments


def create_servers(session: Session) -> None:
    session.run(
        "CREATE EXTENSION cobol_fdw; CREATE SERVER mainframe FOREIGN DATA WRAPPER cobol_fdw;"
        " CREATE EXTENSION file_fdw; CREATE SERVER csv FOREIGN DATA WRAPPER file_fdw;"
        " CREATE EXTENSION pg_prewarm"
    )


def describe_file(data: Dataset) -> list[object]:
    size = data.data_file.stat().st_size
    columns = len(data.session.columns(data.cobol_table))
    return [
        data.name,
        data.file.record_format,
        f"{data.records:,}",
        f"{size / data.records:,.0f}",
        columns,
        f"{size / 1e6:,.1f}",
    ]


def main() -> None:
    arguments = parse_arguments()
    if arguments.check:
        return
    with connect() as session:
        create_servers(session)
        print(f"# cobol_fdw benchmark\n\n{hardware()}\n\n{session.value('SELECT version()')}")
        print("\nOne core, a warm cache and no JIT, unless a table says otherwise.")
        timer = Timer(session, arguments.runs, arguments.scale)
        folder = Path(os.environ["BENCH_FOLDER"])
        names = dict.fromkeys(arguments.files)
        files = {**FILES, LINEITEM.name: LINEITEM}
        datasets = [Dataset(files[name], arguments.scale, folder, session) for name in names]
        header = ["File", "Format", "Records", "Bytes each", "Columns", "MB"]
        print_table("The files", header, map(describe_file, datasets))
        common = [data for data in datasets if data.name in FILES]
        choice = analysts.Choice(datasets, arguments.queries, arguments.explain)
        for name in dict.fromkeys(arguments.sections):
            if name in QUERY_SECTIONS:
                QUERY_SECTIONS[name](timer, choice)
            elif common:
                SECTIONS[name](timer, common)


if __name__ == "__main__":
    main()
