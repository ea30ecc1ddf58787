"""Markdown output."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows appear as they are measured."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |")
    print(f"|---{'|--:' * (len(header) - 1)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def duration(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f} ms"


def at_least(value: float, floor: float) -> str:
    return f"{value:.2f} ({'at least' if value >= floor else 'MISSES'} {floor:g})"


def at_most(value: float, ceiling: float) -> str:
    return f"{value:.2f} ({'at most' if value <= ceiling else 'MISSES'} {ceiling:g})"


def hardware() -> str:
    models = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = " ".join([*models[:1], platform.machine()])
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{processor}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB"
