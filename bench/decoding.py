"""cobol_decode on records that a table holds as bytea."""

from collections.abc import Sequence
from itertools import chain, islice

from dataset import Dataset
from fields import stored_records
from report import print_table
from session import literal
from timing import Timer, check_same

# Decoding a record at a time is slow, so it gets only a part of each file.
SHARE_OF_RECORDS = 10


def measure(timer: Timer, data: Dataset) -> list[str]:
    run, count = timer.session.run, data.records // SHARE_OF_RECORDS
    records = islice(chain.from_iterable(stored_records(data.file.items, data.records)), count)
    path = data.folder / "messages.txt"
    with path.open("w") as output:
        output.writelines(f"\\\\x{record.hex()}\n" for record in records)
    run(f"CREATE UNLOGGED TABLE messages (body bytea); COPY messages FROM {literal(path)}")

    query = f"SELECT sum(amount) FROM messages, cobol_decode(NULL::{data.cobol_table}, body)"
    expected = f"SELECT sum(amount) FROM (SELECT amount FROM {data.cobol_table} LIMIT {count}) AS t"
    check_same(query, run(query), run(expected))
    seconds = timer.best(timer.query(query), timer.query("SELECT sum(length(body)) FROM messages"))
    run("DROP TABLE messages")
    path.unlink()
    return [data.name, *(f"{1e6 * each / count:.2f}" for each in seconds)]


def report(timer: Timer, datasets: Sequence[Dataset]) -> None:
    print_table(
        "Microseconds for each record held in a table",
        ["File", "With cobol_decode", "Without"],
        (measure(timer, data) for data in datasets),
    )
