"""A Db2 unload whose VARCHARs are not padded, against the same rows with their padding."""

from collections.abc import Iterator, Sequence
from random import Random
from string import ascii_uppercase

from dataset import RDW_LENGTH, Dataset, write_records
from fields import CHUNK_RECORDS, CODE_PAGE, POOL_SIZE
from files import NARROW
from queries import every_column
from report import at_most, duration, print_table
from timing import Timer

VARCHARS = {"NAME": 30, "STREET": 30, "TOWN": 20, "EMAIL": 40}
NULLABLE = ("STREET", "EMAIL")
# An unload's records are about this many times as long as those of the narrow file.
RELATIVE_LENGTH = 5
REGIONS = 12


def dclgen() -> str:
    columns = [
        f"{name} VARCHAR({size}){'' if name in NULLABLE else ' NOT NULL'},"
        for name, size in VARCHARS.items()
    ]
    pairs = [
        f"10 {name}.\n49 {name}-LEN PIC S9(4) COMP.\n49 {name}-TEXT PIC X({size})."
        for name, size in VARCHARS.items()
    ]
    return "\n".join(
        [
            "EXEC SQL DECLARE CLIENT TABLE (CLIENT_NO INTEGER NOT NULL,",
            *columns,
            "REGION SMALLINT NOT NULL, BALANCE DECIMAL(9, 2) NOT NULL) END-EXEC.",
            "01 DCLCLIENT.\n10 CLIENT-NO PIC S9(9) COMP.",
            *pairs,
            "10 REGION PIC S9(4) COMP.\n10 BALANCE PIC S9(7)V99 COMP-3.",
        ]
    )


def make_record(random: Random, is_padded: bool) -> bytes:
    record = random.randrange(10**9).to_bytes(4, "big")
    for name, size in VARCHARS.items():
        is_null = name in NULLABLE and random.random() < 0.1
        length = 0 if is_null else random.randint(size // 4, size)
        text = "".join(random.choices(ascii_uppercase, k=length)).encode(CODE_PAGE)
        if name in NULLABLE:
            record += b"\xff" if is_null else b"\0"
        record += length.to_bytes(2, "big") + text.ljust(size if is_padded else 0, b"\0")
    record += random.randrange(REGIONS).to_bytes(2, "big")
    record += bytes.fromhex(f"{random.randrange(10**9):09}C")
    return ((RDW_LENGTH + len(record)) << 16).to_bytes(RDW_LENGTH, "big") + record


def create_table(data: Dataset, varchar: str) -> str:
    """Both kinds of file draw the same rows."""
    random = Random(dclgen())
    pool = [make_record(random, varchar == "padded") for _ in range(POOL_SIZE)]
    records = max(NARROW.records_at(data.scale) // RELATIVE_LENGTH, 1)
    chunks = (
        random.choices(pool, k=min(CHUNK_RECORDS, records - first))
        for first in range(0, records, CHUNK_RECORDS)
    )
    return data.session.create_cobol_table(
        f"{varchar}_unload",
        copybook_text=dclgen(),
        copybook_format="free",
        filename=write_records(data.folder / f"{varchar}_unload.dat", chunks),
        record_format="vb",
        null_indicators="before",
        varchar=varchar,
    )


def sum_by_region(table: str) -> str:
    return f"SELECT region, sum(balance) FROM {table} GROUP BY region ORDER BY region"


def report(timer: Timer, datasets: Sequence[Dataset]) -> None:
    tables = [create_table(datasets[0], varchar) for varchar in ("unpadded", "padded")]

    def row(work: str, unpadded: float, padded: float) -> list[str]:
        return [work, duration(unpadded), duration(padded), at_most(unpadded / padded, 1.5)]

    def rows() -> Iterator[list[str]]:
        yield row("Read every column", *timer.large_results(*map(every_column, tables)))
        yield row("Sum the last column", *timer.small_results(*map(sum_by_region, tables)))

    print_table("A Db2 unload", ["Work", "Unpadded", "Padded", "Multiple"], rows())
