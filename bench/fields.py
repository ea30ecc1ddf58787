"""Copybook items with seeded values, each as a mainframe stores it and as CSV spells it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import cycle
from random import Random
from typing import NamedTuple, TypeVar

CODE_PAGE = "cp037"
# Records draw each item's value from a pool, which is many times quicker than encoding it anew.
POOL_SIZE = 2**14
CHUNK_RECORDS = 10_000
# Over 10 MB of any file: too far apart for a branch predictor or a compressor to see a repeat.
VALUES_BEFORE_REPEATING = 2_500_000

Spelling = TypeVar("Spelling")


class Value(NamedTuple):
    stored: bytes
    csv: str


@dataclass(frozen=True)
class Kind:
    """A data description, and how to make a value of it."""

    clauses: str
    make: Callable[[Random], Value]

    @cached_property
    def pool(self) -> list[Value]:
        random = Random(self.clauses)
        return [self.make(random) for _ in range(POOL_SIZE)]


class Item(NamedTuple):
    name: str
    kind: Kind


def describe(items: Sequence[Item], level: int = 5) -> str:
    return "".join(f"           {level:02}  {name} {kind.clauses}.\n" for name, kind in items)


def draw(
    items: Sequence[Item],
    count: int,
    spell: Callable[[Value], Spelling],
    join: Callable[[Iterable[Spelling]], Spelling],
) -> Iterator[list[Spelling]]:
    """Yield chunks of records. The values depend on the items alone."""
    random = Random(describe(items))
    # Repeated, so that any 16 bits pick a value.
    pools = {
        kind: [spell(value) for value in kind.pool] * (2**16 // POOL_SIZE)
        for kind in {item.kind for item in items}
    }

    def column(item: Item) -> Iterator[Spelling]:
        picks = memoryview(random.randbytes(2 * min(count, CHUNK_RECORDS))).cast("H")
        return map(pools[item.kind].__getitem__, picks)

    chunks = (
        list(map(join, zip(*map(column, items))))
        for _ in range(0, VALUES_BEFORE_REPEATING, len(items) * CHUNK_RECORDS)
    )
    for start, chunk in zip(range(0, count, CHUNK_RECORDS), cycle(chunks)):
        yield chunk[: count - start]


def stored_records(items: Sequence[Item], count: int) -> Iterator[list[bytes]]:
    return draw(items, count, lambda value: value.stored, b"".join)


def csv_text(items: Sequence[Item], count: int) -> Iterator[str]:
    for chunk in draw(items, count, lambda value: value.csv, ",".join):
        yield "\n".join(chunk) + "\n"


def text(length: int, choose: Callable[[Random], str]) -> Kind:
    def make(random: Random) -> Value:
        value = choose(random)[:length].rstrip()
        return Value(value.ljust(length).encode(CODE_PAGE), value)

    return Kind(f"PIC X({length})", make)


def number(
    clauses: str, digits: int, scale: int, store: Callable[[int], bytes], among: range | None
) -> Kind:
    """Without `among`, values vary in length, and a tenth of the signed ones are negative."""

    def make(random: Random) -> Value:
        if among:
            value = random.choice(among)
        else:
            value = random.randrange(10 ** random.randint(scale + 1, digits))
            if clauses.startswith(("PIC S", "PIC -")) and random.random() < 0.1:
                value = -value
        return Value(store(value), f"{Decimal(value).scaleb(-scale):f}")

    return Kind(clauses, make)


def picture(digits: int, scale: int, signed: bool = True) -> str:
    return f"PIC {'S' if signed else ''}9({digits - scale})" + (f"V9({scale})" if scale else "")


def sign_nibble(value: int, signed: bool) -> str:
    return "F" if not signed else "D" if value < 0 else "C"


def packed(digits: int, scale: int = 0, signed: bool = True, among: range | None = None) -> Kind:
    def store(value: int) -> bytes:
        return bytes.fromhex(f"{abs(value):0{digits | 1}}{sign_nibble(value, signed)}")

    return number(f"{picture(digits, scale, signed)} COMP-3", digits, scale, store, among)


def zoned(digits: int, scale: int = 0, signed: bool = True) -> Kind:
    def store(value: int) -> bytes:
        zones = "F" * (digits - 1) + sign_nibble(value, signed)
        return bytes.fromhex("".join(map("".join, zip(zones, f"{abs(value):0{digits}}"))))

    return number(picture(digits, scale, signed), digits, scale, store, None)


def sign_separate(digits: int, scale: int) -> Kind:
    def store(value: int) -> bytes:
        return f"{value:+0{digits + 1}}".encode(CODE_PAGE)

    return number(f"{picture(digits, scale)} SIGN LEADING SEPARATE", digits, scale, store, None)


def binary(digits: int, scale: int = 0, usage: str = "COMP", among: range | None = None) -> Kind:
    def store(value: int) -> bytes:
        return value.to_bytes(2 if digits < 5 else 4 if digits < 10 else 8, "big", signed=True)

    return number(f"{picture(digits, scale)} {usage}", digits, scale, store, among)


def edited(digits: int) -> Kind:
    def store(value: int) -> bytes:
        units, cents = divmod(abs(value), 100)
        return f"{'-' if value < 0 else ' '}{units:{digits - 2}}.{cents:02}".encode(CODE_PAGE)

    return number(f"PIC -Z({digits - 3})9.99", digits, 2, store, None)


def hex_float(length: int) -> Kind:
    bits = 8 * length - 8

    def make(random: Random) -> Value:
        # An IEEE double holds 53 bits of the fraction; with no more, nothing is rounded.
        fraction = random.randrange(2 ** (bits - 4), 2**bits, 2 ** max(bits - 53, 0))
        negative, exponent = random.random() < 0.1, random.randint(-1, 6)
        value = (-fraction if negative else fraction) * 2.0 ** (4 * exponent - bits)
        stored = bytes([128 * negative + 64 + exponent]) + fraction.to_bytes(length - 1, "big")
        return Value(stored, repr(value))

    return Kind("COMP-1" if length == 4 else "COMP-2", make)


def counted_table(counter: str, name: str, most: int, element: Sequence[Item]) -> Item:
    """A counter and the table that depends on it, drawn as one."""

    def make(random: Random) -> Value:
        count = random.randint(0, most)
        values = [random.choice(item.kind.pool) for item in list(element) * count]
        unused = [""] * ((most - count) * len(element))
        return Value(
            count.to_bytes(2, "big") + b"".join(value.stored for value in values),
            ",".join([str(count), *(value.csv for value in values), *unused]),
        )

    table = f"           05  {name} OCCURS 0 TO {most} DEPENDING ON {counter}.\n"
    entries = f"PIC S9(4) COMP.\n{table}{describe(element, 10)}"
    return Item(counter, Kind(entries.removesuffix(".\n"), make))


def drawn_together(clauses: Mapping[str, str], choose: Callable[[Random], list[Value]]) -> Item:
    """Neighbouring fields whose values depend on each other. `clauses` is keyed by their names."""

    def make(random: Random) -> Value:
        stored, csv = zip(*choose(random))
        return Value(b"".join(stored), ",".join(csv))

    entries = ".\n           05  ".join(map(" ".join, clauses.items()))
    first_name, rest = entries.split(" ", 1)
    return Item(first_name, Kind(rest, make))
