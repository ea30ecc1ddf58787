"""cobol_profile beside a scan, and cobol_inspect in a small file and a large one."""

from collections.abc import Sequence

from dataset import Dataset
from queries import discarded, every_column
from report import at_most, duration, print_table
from session import literal
from timing import Timer

# One call is too quick to time.
INSPECTIONS = 100
SMALL_FILE_RECORDS = 1000


def measure_profile(timer: Timer, data: Dataset) -> list[str]:
    table = data.cobol_table
    profile, scan = timer.best(
        timer.query(f"SELECT count(*) FROM cobol_profile({literal(table)})"),
        timer.query(discarded(every_column(table))),
    )
    return [data.name, duration(profile), duration(scan), at_most(profile / scan, 3)]


def measure_inspect(timer: Timer, data: Dataset) -> list[str]:
    few = min(SMALL_FILE_RECORDS, data.records)
    small = data.data_file.with_suffix(".small")
    with data.data_file.open("rb") as file:
        small.write_bytes(file.read(data.data_file.stat().st_size // data.records * few))

    def last_records(path: object, records: int) -> str:
        return (
            f"SELECT count(*) FROM generate_series(1, {INSPECTIONS}) AS n, cobol_inspect("
            f"{literal(data.cobol_table)}, {records - 1} - n % {few}, {literal(path)})"
        )

    queries = last_records(data.data_file, data.records), last_records(small, few)
    in_large, in_small = (seconds / INSPECTIONS for seconds in timer.small_results(*queries))
    return [data.name, duration(in_large), duration(in_small), at_most(in_large / in_small, 1.3)]


def report(timer: Timer, datasets: Sequence[Dataset]) -> None:
    print_table(
        "cobol_profile",
        ["File", "cobol_profile", "Scan of every column", "Multiple"],
        (measure_profile(timer, data) for data in datasets),
    )
    print_table(
        "cobol_inspect of one of the last records",
        ["File", "Whole file", f"Its first {SMALL_FILE_RECORDS:,} records", "Multiple"],
        (measure_inspect(timer, data) for data in datasets if data.file.record_format == "fb"),
    )
