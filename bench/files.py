"""The four files. Each has a REGION (12 values in two bytes), a BRANCH (100) and an AMOUNT."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from random import Random
from string import ascii_uppercase, digits
from typing import NamedTuple

from fields import (
    Item,
    binary,
    counted_table,
    describe,
    edited,
    hex_float,
    packed,
    sign_separate,
    text,
    zoned,
)

WORDS = """account annual bakery books card central charge deposit direct express fee foods garage
hardware hotel insurance interest invoice market monthly motors north online order payment pharmacy
purchase refund rent salary services standing station store supply transfer""".title().split()
CITIES = """Aberdeen Antwerp Boston Chicago Cork Denver Dublin Geneva Hamburg Leeds Lisbon Lyon
Madrid Málaga Milan Oslo Ottawa Porto Rotterdam Seattle Sydney Toronto Vienna Zürich""".split()
REGION_CODES = "AT BE CH DE DK ES FI FR IE IT NL PT".split()
REGIONS = range(10, 130, 10)
BRANCHES = range(100, 200)
DATES = range(250101, 250129)
# With fewer, the filter could find no row.
FEWEST_RECORDS = 1000


class File(NamedTuple):
    name: str
    records: int
    items: Sequence[Item]
    record_format: str = "fb"
    date_columns: Sequence[str] = ()
    is_numbered: bool = False  # its tables end with a record_number column

    @property
    def copybook(self) -> str:
        return f"       01  BENCH-RECORD.\n{describe(self.items)}"

    def records_at(self, scale: float) -> int:
        return max(round(self.records * scale), FEWEST_RECORDS)

    def item(self, name: str) -> Item:
        return next(item for item in self.items if item.name == name)


def code(length: int, alphabet: str = ascii_uppercase + digits) -> Callable[[Random], str]:
    return lambda random: "".join(random.choices(alphabet, k=length))


def phrase(most_words: int) -> Callable[[Random], str]:
    return lambda random: " ".join(random.choices(WORDS, k=random.randint(1, most_words)))


def timestamp(random: Random) -> str:
    moment = datetime(2025, 1, 1) + timedelta(days=365 * random.random())
    return f"{moment:%Y-%m-%d-%H.%M.%S.%f}"


NARROW = File(
    "narrow",
    5_000_000,
    [
        Item("BRANCH", packed(3, among=BRANCHES)),
        Item("SALE-DATE", packed(7, among=DATES)),
        Item("ITEM-CODE", text(8, code(8))),
        Item("REGION", packed(3, among=REGIONS)),
        Item("QUANTITY", packed(9)),
        Item("AMOUNT", packed(11, 2)),
    ],
)

TEXT = File(
    "text",
    600_000,
    [
        Item("TRANSACTION-ID", text(16, code(16))),
        Item("REGION", text(2, lambda random: random.choice(REGION_CODES))),
        Item("BRANCH", text(4, lambda random: f"B{random.choice(BRANCHES)}")),
        Item("CHANNEL", text(10, phrase(1))),
        Item("NARRATIVE", text(100, phrase(14))),
        Item("AMOUNT", zoned(11, 2)),
        Item("FEE", zoned(7, 2)),
        Item("MERCHANT-NO", zoned(9, signed=False)),
        Item("MERCHANT-NAME", text(50, phrase(5))),
        Item("MERCHANT-CITY", text(50, lambda random: random.choice(CITIES))),
        Item("POSTCODE", text(10, code(6))),
        Item("CARD-NO", text(16, code(16, digits))),
        Item("ENTERED-AT", text(26, timestamp)),
        Item("POSTED-AT", text(26, timestamp)),
        Item("PAYMENT-REF", text(13, code(11))),
    ],
)

ORDER_LINE = [
    Item("ITEM-CODE", text(8, code(8))),
    Item("QUANTITY", packed(5)),
    Item("UNIT-PRICE", packed(9, 2)),
]
VARIABLE = File(
    "variable",
    1_500_000,
    [
        Item("ORDER-NO", zoned(9, signed=False)),
        Item("ORDER-DATE", packed(7, among=DATES)),
        Item("REGION", packed(3, among=REGIONS)),
        Item("BRANCH", packed(3, among=BRANCHES)),
        Item("CUSTOMER", text(30, phrase(4))),
        Item("AMOUNT", packed(13, 2)),
        counted_table("LINE-COUNT", "ORDER-LINE", 8, ORDER_LINE),
    ],
    "vb",
)

NUMERIC_KINDS = [
    zoned(13, 2),
    zoned(9, signed=False),
    sign_separate(9, 2),
    packed(7),
    packed(13, 2),
    packed(17, 2),
    packed(25, 4),
    binary(4),
    binary(9),
    binary(18, 2),
    binary(9, usage="COMP-5"),
    hex_float(4),
    hex_float(8),
    edited(9),
]
WIDE = File(
    "wide",
    100_000,
    [
        Item("ACCOUNT-NO", packed(9, signed=False)),
        Item("REGION", binary(4, among=REGIONS)),
        Item("BRANCH", binary(4, among=BRANCHES)),
        Item("AMOUNT", packed(13, 2)),
        *(Item(f"FIGURE-{n}", kind) for n, kind in enumerate(NUMERIC_KINDS * 14, 1)),
    ],
)

FILES = {file.name: file for file in (NARROW, TEXT, VARIABLE, WIDE)}
