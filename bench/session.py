"""A connection to a database, through its command-line client."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen

END_OF_RESULT = "end-of-result"


def literal(value: object) -> str:
    return "'" + str(value).replace("'", "''") + "'"


class Session:
    def __init__(self, client: Popen[str], echo: str = "\\echo") -> None:
        assert client.stdin and client.stdout
        self.commands, self.results, self.echo = client.stdin, client.stdout, echo

    def run(self, sql: str) -> list[str]:
        """Return the rows, with "|" between their values."""
        print(f"{sql};\n{self.echo} {END_OF_RESULT}", file=self.commands, flush=True)
        rows: list[str] = []
        for line in self.results:
            if line.rstrip() == END_OF_RESULT:
                return rows
            rows.append(line.rstrip("\n"))
        raise SystemExit(f"bench: this failed: {sql}")

    def value(self, sql: str) -> str:
        (row,) = self.run(sql)
        return row

    def columns(self, table: str, with_types: bool = False) -> list[str]:
        column_type = " || ' ' || format_type(atttypid, atttypmod)" if with_types else ""
        return self.run(
            f"SELECT quote_ident(attname){column_type} FROM pg_attribute"
            f" WHERE attrelid = {literal(table)}::regclass AND attnum > 0 ORDER BY attnum"
        )

    def create_cobol_table(self, name: str, **options: object) -> str:
        listed = ", ".join(f"{option} {literal(value)}" for option, value in options.items())
        self.run(f"CREATE FOREIGN TABLE {name} () SERVER mainframe OPTIONS ({listed})")
        return name


@contextmanager
def connect() -> Iterator[Session]:
    command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1"]
    with Popen(command, stdin=PIPE, stdout=PIPE, text=True) as psql:
        yield Session(psql)


def peak_memory(*queries: str) -> float:
    """The most that a new backend has resident while it runs the queries, in MiB."""
    with connect() as session:
        for query in queries:
            session.run(query)
        status = Path(f"/proc/{session.value('SELECT pg_backend_pid()')}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) / 1024
