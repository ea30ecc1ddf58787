"""Rules and unnesting, each against a plain file of the same size that gives the same rows."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random

from dataset import Dataset, write_records
from fields import CODE_PAGE, Item, describe, stored_records
from files import NARROW
from queries import every_column
from report import at_most, duration, print_table
from timing import Timer

RECORD_TYPES = "ABCDE"
WANTED_TYPE = "C"
OCCURRENCES = 5


def length_of(items: Sequence[Item]) -> int:
    return sum(len(item.kind.pool[0].stored) for item in items)


def filler(length: int) -> str:
    return f"           05  FILLER PIC X({length}).\n"


def create_table(
    data: Dataset, name: str, copybook: str, chunks: Iterable[Iterable[bytes]], **options: str
) -> str:
    path = write_records(data.folder / f"{name}.dat", chunks)
    return data.session.create_cobol_table(
        name, copybook_text=copybook, filename=path, fillers="drop", **options
    )


def record_type_queries(data: Dataset) -> tuple[str, str]:
    items, rows = NARROW.items, NARROW.records_at(data.scale) // len(RECORD_TYPES)
    padding = bytes((len(RECORD_TYPES) - 1) * (1 + length_of(items)))

    def layout(kind: str) -> str:
        return f"       01  RECORD-{kind}.\n           05  KIND-{kind} PIC X.\n{describe(items)}"

    def mixed() -> Iterator[list[bytes]]:
        random = Random(RECORD_TYPES)
        for chunk in stored_records(items, rows):
            kinds = [kind.encode(CODE_PAGE) for kind in RECORD_TYPES]
            records = [kind + record for kind in kinds for record in chunk]
            random.shuffle(records)
            yield records

    def padded() -> Iterator[list[bytes]]:
        kind = WANTED_TYPE.encode(CODE_PAGE)
        for chunk in stored_records(items, rows):
            yield [kind + record + padding for record in chunk]

    mixed_table = create_table(
        data,
        "five_types",
        "".join(map(layout, RECORD_TYPES)),
        mixed(),
        rules="; ".join(f"RECORD-{kind} WHEN KIND-{kind} = '{kind}'" for kind in RECORD_TYPES),
        layout=f"RECORD-{WANTED_TYPE}",
    )
    plain = create_table(data, "one_type", layout(WANTED_TYPE) + filler(len(padding)), padded())
    return every_column(mixed_table), every_column(plain)


def unnest_queries(data: Dataset) -> tuple[str, str]:
    head, element = NARROW.items[:2], NARROW.items[2:]
    records = NARROW.records_at(data.scale) // OCCURRENCES
    # The flat file repeats the head in each record, so the nested one is padded to its size.
    padding = bytes((OCCURRENCES - 1) * length_of(head))
    size = length_of(element)
    start = f"       01  SALE.\n{describe(head)}"
    table = f"           05  SALE-LINE OCCURS {OCCURRENCES}.\n{describe(element, 10)}"

    def chunks() -> Iterator[Iterator[tuple[bytes, bytes]]]:
        tables = stored_records(list(element) * OCCURRENCES, records)
        return (zip(*pair) for pair in zip(stored_records(head, records), tables))

    nested = create_table(
        data,
        "nested",
        start + filler(len(padding)) + table,
        ([first + padding + rest for first, rest in chunk] for chunk in chunks()),
        unnest="SALE-LINE",
    )
    lines = [slice(n * size, (n + 1) * size) for n in range(OCCURRENCES)]
    flat = create_table(
        data,
        "flat",
        start + describe(element),
        ([first + rest[line] for first, rest in chunk for line in lines] for chunk in chunks()),
    )
    return f"SELECT {', '.join(data.session.columns(flat))} FROM {nested}", every_column(flat)


def report(timer: Timer, datasets: Sequence[Dataset]) -> None:
    comparisons = {"One record type of five": record_type_queries, "Unnest": unnest_queries}

    def rows() -> Iterator[list[str]]:
        for work, queries in comparisons.items():
            ours, plain = timer.large_results(*queries(datasets[0]))
            yield [work, duration(ours), duration(plain), at_most(ours / plain, 1.5)]

    print_table("Rules and unnesting", ["Work", "Time", "Plain scan", "Multiple"], rows())
