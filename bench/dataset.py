"""One file's rows in each form that is compared. A form is made when it is first needed."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from fields import csv_text, stored_records
from files import File
from session import Session, literal

RDW_LENGTH = 4
READ_SIZE = 128 * 1024


def read_through(path: Path) -> None:
    buffer = bytearray(READ_SIZE)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass


def reload(path: Path) -> None:
    """Reads a file afresh into the page cache.

    A system may evict part of an idle file. That part comes back in smaller pieces, which are
    slower to copy, and would leave one node or worker with more to do than the other.
    """
    with path.open("rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    read_through(path)


def write_records(path: Path, chunks: Iterable[Iterable[bytes]]) -> Path:
    with path.open("wb") as output:
        output.writelines(map(b"".join, chunks))
    return path


def numbered(chunks: Iterable[str]) -> Iterator[str]:
    lines = (line for chunk in chunks for line in chunk.splitlines())
    return (f"{line},{number}\n" for number, line in enumerate(lines))


class Dataset:
    def __init__(self, file: File, scale: float, folder: Path, session: Session) -> None:
        self.file, self.scale, self.folder, self.session = file, scale, folder, session
        self.name = file.name
        self.records = file.records_at(scale)

    def write(self, path: Path, counted_in_length: int) -> Path:
        """IBM's descriptors count themselves in a record's length, and GnuCOBOL's do not."""

        def framed(record: bytes) -> bytes:
            return ((len(record) + counted_in_length) << 16).to_bytes(RDW_LENGTH, "big") + record

        chunks = stored_records(self.file.items, self.records)
        if self.file.record_format == "vb":
            return write_records(path, (map(framed, chunk) for chunk in chunks))
        return write_records(path, chunks)

    @cached_property
    def data_file(self) -> Path:
        return self.write(self.folder / f"{self.name}.dat", RDW_LENGTH)

    @cached_property
    def csv_file(self) -> Path:
        path = self.folder / f"{self.name}.csv"
        with path.open("w", encoding="utf-8") as output:
            chunks = csv_text(self.file.items, self.records)
            output.writelines(numbered(chunks) if self.file.is_numbered else chunks)
        return path

    @cached_property
    def options(self) -> dict[str, str]:
        copybook = self.folder / f"{self.name}.cpy"
        copybook.write_text(self.file.copybook)
        return {
            "copybook": str(copybook),
            "filename": str(self.data_file),
            "record_format": self.file.record_format,
        }

    def table_over(self, path: Path) -> str:
        """A table like cobol_table, over another file."""
        name = path.name.replace(".", "_")
        self.session.create_cobol_table(name, **{**self.options, "filename": str(path)})
        changes = [f"ALTER {column} TYPE date" for column in self.file.date_columns]
        if self.file.is_numbered:
            changes.append("ADD record_number bigint OPTIONS (source 'record_number')")
        for change in changes:
            self.session.run(f"ALTER FOREIGN TABLE {name} {change}")
        return name

    @cached_property
    def cobol_table(self) -> str:
        return self.table_over(self.data_file)

    @cached_property
    def column_list(self) -> str:
        return ", ".join(self.session.columns(self.cobol_table, with_types=True))

    @cached_property
    def csv_table(self) -> str:
        name = f"{self.name}_csv"
        self.session.run(
            f"CREATE FOREIGN TABLE {name} ({self.column_list}) SERVER csv"
            f" OPTIONS (filename {literal(self.csv_file)}, format 'csv')"
        )
        return name

    def create_heap_table(self, name: str, is_logged: bool = False) -> None:
        """Its rows are never compressed, which would slow both loading and reading."""
        self.session.run(
            f"CREATE {'' if is_logged else 'UNLOGGED'} TABLE {name} ({self.column_list})"
            " WITH (toast_tuple_target = 8160)"
        )

    @cached_property
    def frozen_table(self) -> str:
        name = f"{self.name}_heap"
        self.create_heap_table(name)
        self.session.run(
            f"BEGIN; TRUNCATE {name};"
            f" COPY {name} FROM {literal(self.csv_file)} (FORMAT csv, FREEZE);"
            f" COMMIT; ANALYZE {name}"
        )
        return name

    def heap_table(self) -> str:
        """The frozen table, brought into shared buffers."""
        self.session.run(f"SELECT pg_prewarm({literal(self.frozen_table)})")
        return self.frozen_table
