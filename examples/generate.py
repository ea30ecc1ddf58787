#!/usr/bin/env python3
"""Write the example data files, the same each time. The copybooks beside them give the layouts.

Amounts are whole cents throughout.
"""

import argparse
import sys
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import NamedTuple

BUSINESS_DATE = date(2025, 3, 31)


class Item(NamedTuple):
    department: int
    code: str
    name: str
    price: int


ITEMS = [
    Item(110, "KT-10442", "Cast iron skillet 26 cm", 3495),
    Item(110, "KT-10587", "Chef's knife 20 cm", 4250),
    Item(110, "KT-11230", "Espresso pot, 6 cups", 2199),
    Item(220, "GD-20118", "Pruning shears", 1875),
    Item(220, "GD-20764", "Garden hose 25 m", 2990),
    Item(220, "GD-21005", "Potting soil 40 l", 649),
    Item(330, "TL-30051", "Cordless drill 18 V", 12900),
    Item(330, "TL-30419", "Wood screws, box of 200", 785),
    Item(440, "LT-40277", "LED bulb E27, 4 pack", 1149),
    Item(440, "LT-40930", "Desk lamp, brass", 5400),
    Item(550, "PT-50362", "Wall paint, white 5 l", 3725),
    Item(550, "PT-50808", "Masking tape 50 m", 329),
]
CUSTOMERS = [
    "Harbour Street Joinery",
    "Millbrook Garden Centre",
    "Northgate Lettings",
    "Old Quarry Builders",
    "Riverside Hotel & Spa",
    "Three Bridges Cafe",
    "Westfield Road School",
]
BRANCHES = [(10400, "München"), (20750, "Besançon"), (31200, "Málaga"), (47010, "Jyväskylä")]
PAYEES = [
    "Bäckerei am Südtor",
    "Café de la Gare, Orléans",
    "Électricité du Vallon",
    "Ferretería La Cigüeña",
    "Hôtel des Trois Rivières",
    "Køge Havn Logistik",
    "Librería del Río, León",
    "Mühlenwerk Lübeck",
    "Padaria São Bento, Évora",
]


def text(value: str, length: int, code_page: str = "cp037") -> bytes:
    assert len(value) <= length
    return value.ljust(length).encode(code_page)


def euro_text(value: str, length: int) -> bytes:
    return text(value, length, "cp1140")


def zoned(value: int, digits: int) -> bytes:
    return text(f"{value:0{digits}}", digits)


def packed(value: int, digits: int, signed: bool = True) -> bytes:
    assert abs(value) < 10**digits
    sign = "F" if not signed else "D" if value < 0 else "C"
    return bytes.fromhex(f"{abs(value):0{digits | 1}}{sign}")


def packed_date(day: date, pattern: str = "%Y%m%d") -> bytes:
    digits = day.strftime(pattern)
    return packed(int(digits), len(digits), signed=False)


def halfword(value: int) -> bytes:
    return value.to_bytes(2, "big", signed=True)


def with_rdw(*fields: bytes) -> bytes:
    data = b"".join(fields)
    return halfword(len(data) + 4) + b"\0\0" + data


def days_ago(days: int) -> date:
    return BUSINESS_DATE - timedelta(days)


def sales(random: Random) -> Iterator[bytes]:
    for number in range(1000):
        item = random.choice(ITEMS)
        quantity = random.choices([1, 2, 3, 6, -1], [70, 17, 7, 3, 3])[0]  # -1 is a return
        percent = random.choices([100, 90, 75], [85, 10, 5])[0]
        yield zoned(random.choice([12, 47, 103, 258]), 4)
        yield packed_date(days_ago(9 - number // 100))
        yield packed(item.department, 3)
        yield text(item.code, 8) + text(item.name, 24)
        yield halfword(quantity)
        yield packed(quantity * (item.price * percent // 100), 9)


def orders(random: Random) -> Iterator[bytes]:
    for number in range(200):
        items = random.sample(ITEMS, random.randint(1, 4))
        lines = [(item, random.choice([1, 2, 5, 10, 24])) for item in items]
        yield with_rdw(
            zoned(25030001 + number, 8),
            packed_date(days_ago(19 - number // 10)),
            text(random.choice(CUSTOMERS), 28),
            text(random.choices("SOC", [75, 20, 5])[0], 1),
            packed(sum(item.price * quantity for item, quantity in lines), 11),
            halfword(len(lines)),
            *(text(item.code, 8) + packed(n, 3) + packed(item.price, 7) for item, n in lines),
        )


def payment(random: Random, number: int, amount: int) -> bytes:
    """Five fees are blank, one fee is text, and one value date is the 30th of February."""
    value_date = packed_date(days_ago(random.randrange(4)))
    fee = packed(random.choice([0, 0, 15, 35, 120]), 5)
    if number % 40 == 17:
        fee = euro_text("", 3)
    if number == 88:
        fee = euro_text("N/A", 3)
    if number == 142:
        value_date = packed(20250230, 8, signed=False)
    references = [
        f"Invoice {random.randint(1000, 9999)}",
        f"Standing order {random.randint(10, 99)}",
        f"Deposit €{amount // 100}.{amount % 100:02}",
    ]
    return with_rdw(
        euro_text("P", 1),
        payment_id(number),
        euro_text(f"{random.randrange(10**10):010}", 10),
        euro_text(random.choice(PAYEES), 30),
        euro_text(random.choice(["CP", "CN", "DD", "TR"]), 2),
        value_date,
        packed(amount, 11),
        fee,
        euro_text(random.choice(references), 30),
    )


def payment_id(number: int) -> bytes:
    return packed(740010000 + number, 9, signed=False)


def refund(random: Random, number: int, amount: int) -> bytes:
    return with_rdw(
        euro_text("R", 1),
        payment_id(number),
        packed_date(BUSINESS_DATE, "%Y%j"),
        packed(amount, 11),
        euro_text(random.choice(["DU", "RT", "DI"]), 2),
    )


def payments(random: Random) -> Iterator[bytes]:
    yield with_rdw(
        euro_text("HPAYDAILY", 9),
        euro_text(f"{BUSINESS_DATE:%Y%m%d}", 8),
        packed(1862, 5, signed=False),
        euro_text("EUR", 3),
    )
    amounts: list[int] = []
    for batch, (branch, city) in enumerate(BRANCHES):
        yield with_rdw(euro_text("B", 1), halfword(batch + 1), zoned(branch, 5), euro_text(city, 20))
        for number in range(50 * batch + 1, 50 * batch + 51):
            amount = random.randint(250, random.choice([5000, 40000, 900000]))
            amounts.append(amount)
            yield payment(random, number, amount)
            if random.random() < 0.07:
                amounts.append(-(amount // random.choice([1, 1, 2])))
                yield refund(random, number, amounts[-1])
    yield with_rdw(
        euro_text("T", 1), zoned(len(BRANCHES), 4), zoned(len(amounts), 7), packed(sum(amounts), 15)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    check = parser.parse_args().check
    for generate in (sales, orders, payments):
        path = Path(__file__).with_name(f"{generate.__name__}.dat")
        data = b"".join(generate(Random(1)))
        if not check:
            path.write_bytes(data)
        elif path.read_bytes() != data:
            sys.exit(f"{path} is not what {Path(__file__).name} writes")


if __name__ == "__main__":
    main()
