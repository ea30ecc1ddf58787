"""The SQL that is timed."""

from dataset import Dataset
from session import literal


def every_column(table: str) -> str:
    return f"SELECT * FROM {table}"


def one_percent(table: str, data: Dataset) -> str:
    # In their own order, a heap table's columns would be passed on without being unpacked.
    columns = ", ".join(reversed(data.session.columns(table)))
    branch = data.file.item("BRANCH").kind.pool[0].csv
    return f"SELECT {columns} FROM {table} WHERE branch = {literal(branch)}"


def grouped_sum(table: str) -> str:
    return f"SELECT region, count(*), sum(amount) FROM {table} GROUP BY 1 ORDER BY 1"


def grouped_sum_by_slice(table: str) -> str:
    return (
        "SELECT region, sum(count), sum(sum)"
        f" FROM (SELECT slice, region, count(*), sum(amount) FROM {table} GROUP BY 1, 2)"
        " AS slices GROUP BY 1 ORDER BY 1"
    )


def discarded(query: str) -> str:
    """Makes every row and sends none. EXPLAIN ANALYZE would add its own cost to each."""
    return f"{query} OFFSET {2**62}"


def digest(query: str) -> str:
    """One row that depends on every value of a result, but not on the order of its rows."""
    return f"SELECT count(*), sum(hash_record_extended(result, 0)) FROM ({query}) AS result"
