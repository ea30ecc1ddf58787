"""A mainframe file shaped like TPC-H's lineitem. Its values follow that benchmark's rules."""

from datetime import date, timedelta
from random import Random

from fields import CODE_PAGE, Item, Value, binary, drawn_together, packed, text
from files import File, phrase

ORDERS = range(1, 50_001)
PARTS = range(1, 20_001)
FIRST_ORDER_DATE = date(1992, 1, 1)
ORDER_DAYS = 2406
CURRENT_DATE = date(1995, 6, 17)
INSTRUCTIONS = ["DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"]
MODES = ["REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"]
DATES = ["L-SHIPDATE", "L-COMMITDATE", "L-RECEIPTDATE"]


def letter(value: str) -> Value:
    return Value(value.encode(CODE_PAGE), value)


def packed_date(day: date) -> Value:
    return Value(bytes.fromhex(f"0{day:%Y%m%d}F"), day.isoformat())


def delivery(random: Random) -> list[Value]:
    """A line's flags follow from its dates."""
    ordered = FIRST_ORDER_DATE + timedelta(random.randrange(ORDER_DAYS))
    shipped = ordered + timedelta(random.randint(1, 121))
    committed = ordered + timedelta(random.randint(30, 90))
    received = shipped + timedelta(random.randint(1, 30))
    return [
        letter(random.choice("RA") if received <= CURRENT_DATE else "N"),
        letter("O" if shipped > CURRENT_DATE else "F"),
        *map(packed_date, (shipped, committed, received)),
    ]


LINEITEM = File(
    "lineitem",
    2_000_000,
    [
        Item("L-ORDERKEY", binary(9, among=ORDERS)),
        Item("L-PARTKEY", binary(9, usage="COMP-4", among=PARTS)),
        Item("L-SUPPKEY", binary(8, among=range(1, 1001))),
        Item("L-LINENUMBER", binary(4, among=range(1, 8))),
        Item("L-QUANTITY", packed(15, 2, among=range(100, 5001, 100))),
        Item("L-EXTENDEDPRICE", packed(13, 2, among=range(90_000, 10_500_000))),
        Item("L-DISCOUNT", packed(5, 2, among=range(11))),
        Item("L-TAX", packed(3, 2, among=range(9))),
        drawn_together(
            {
                "L-RETURNFLAG": "PIC X",
                "L-LINESTATUS": "PIC X",
                **dict.fromkeys(DATES, "PIC 9(8) COMP-3"),
            },
            delivery,
        ),
        Item("L-SHIPINSTRUCT", text(25, lambda random: random.choice(INSTRUCTIONS))),
        Item("L-SHIPMODE", text(10, lambda random: random.choice(MODES))),
        Item("L-COMMENT", text(44, phrase(6))),
    ],
    date_columns=[name.lower().replace("-", "_") for name in DATES],
    is_numbered=True,
)
