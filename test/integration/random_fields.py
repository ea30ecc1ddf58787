"""Random fields, each with a stock of values and the bytes that stand for them."""

import datetime
import struct
from dataclasses import dataclass, field
from decimal import Decimal

from extracts import packed, text, unsigned

WORDS = r"|a|A|a b| a|ab|aB|Ab|abc|b|B|Z|z|0|9|10|é|É|e|f|a%|a_|a\|o'x|-|ß|ss".split("|")


@dataclass
class Field:
    clauses: str
    sql_type: str
    family: str
    values: list  # pairs of bytes and the text of their value, which is None for NULL
    invalid: list = field(default_factory=list)  # bytes that stand for nothing
    options: dict = field(default_factory=dict)
    collate: str = ""


def random_integers(rng, digits, signed):
    """Small ones, that repeat and compare equal, and large ones, up to the picture's limit."""
    most = 10**digits - 1
    numbers = [0, 0, 0, 1, 2, 7, most, most, most - 1]
    numbers += [rng.randrange(10 ** rng.randint(1, digits)) for _ in range(25)]
    return numbers + [-number for number in numbers[::2] if signed]


def number_field(rng, most_digits, usage, encode, signed, digits=None):
    digits = digits or rng.choice([rng.randint(1, 9), rng.randint(1, most_digits), most_digits])
    scale = rng.choice([0, 0, min(2, digits), rng.randint(0, digits)])
    picture = (
        "S" * signed + f"9({digits - scale})" * (digits > scale) + f"V9({scale})" * (scale > 0)
    )
    types = [f"numeric({digits},{scale})"]
    if scale == 0:
        widths = {"smallint": 4, "integer": 9, "bigint": 18}
        types += [name for name, width in widths.items() if digits <= width] * 2
    values = [
        (encode(number, digits), format(Decimal(f"{number}e-{scale}"), "f"))
        for number in random_integers(rng, digits, signed)
    ]
    return Field(f"PIC {picture} {usage}", rng.choice(types + ["numeric"]), "number", values)


def packed_field(rng, _encoding, digits=None):
    validation = rng.choice(["strict", "hardware"])
    plus, minus = ("c", "d") if validation == "strict" else ("acef", "bd")

    def encode(number, digits):
        return packed(
            number,
            digits,
            rng.choice(minus if number < 0 else plus if number > 0 else plus + minus),
        )

    result = number_field(rng, 38, "COMP-3", encode, True, digits)
    size = len(result.values[0][0])
    result.invalid = [bytes(size - 1) + b"\x15", bytes(size - 1) + b"\xac", b"\x40" * size]
    result.values.append((b"\xff" * size, None))
    result.options = {"comp3_validation": validation, "null_if": "high_values"}
    return result


def zoned_field(rng, encoding):
    sign = rng.choice(["", "SIGN LEADING", "SIGN TRAILING", "SIGN LEADING SEPARATE"])
    validation = rng.choice(["standard", "hardware"])
    zones = ([0xC0, 0xF0], [0xD0]) if validation == "standard" else ([0xC0, 0xA0], [0xD0, 0xB0])
    plus, minus = zones if encoding == "cp037" else ([0x30], [0x70])

    def encode(number, digits):
        data = bytearray(unsigned(abs(number), digits, encoding))
        is_negative = number < 0 or (number == 0 and rng.random() < 0.5)
        if "SEPARATE" in sign:
            return text("-" if is_negative else "+", 1, encoding) + data
        if sign:
            at = 0 if "LEADING" in sign else -1
            data[at] = data[at] & 0x0F | rng.choice(minus if is_negative else plus)
        return bytes(data)

    result = number_field(rng, 38, sign, encode, bool(sign))
    sample = result.values[0][0]
    result.invalid = [
        sample[:at] + text("?", 1, encoding) + sample[at + 1 :] for at in range(len(sample))
    ]
    result.values += [(text("", len(sample), encoding), None), (bytes(len(sample)), None)]
    result.options = {"zoned_validation": validation}
    return result


def binary_field(rng, _encoding):
    order = rng.choice(["big", "little"])

    def encode(number, digits):
        return number.to_bytes(2 if digits < 5 else 4 if digits < 10 else 8, order, signed=True)

    result = number_field(rng, 18, "COMP", encode, rng.random() < 0.7)
    result.options = {"byte_order": order}
    return result


def float_field(rng, _encoding):
    # Sums of these are exact, so their order does not matter.
    numbers = [rng.randint(-4000, 4000) / 8 for _ in range(20)] + [0.0]
    return Field(
        "COMP-2",
        "double precision",
        "float",
        [(struct.pack(">d", number), str(number)) for number in numbers],
        options={"float_format": "ieee", "byte_order": "big"},
    )


def text_field(rng, encoding, collations):
    length = rng.choice([1, 2, 3, 7, 8, 9, 16, 17, 33, 70])
    trim = rng.choice(["right", "right", "none", "left", "both"])
    strip = {"right": str.rstrip, "none": str, "left": str.lstrip, "both": str.strip}[trim]
    words = WORDS + ["".join(rng.choices(WORDS, k=rng.randint(2, 40))) for _ in range(15)]
    values = [
        (text(word[:length], length, encoding), strip(word[:length].ljust(length)))
        for word in words
    ]
    sql_type = rng.choice(["text", "text", f"varchar({length})"])
    return Field(
        f"PIC X({length})",
        sql_type,
        "text",
        values + [(bytes(length), None)],
        options={"trim": trim},
        collate=f'COLLATE "{rng.choice(collations)}"',
    )


def date_field(rng, encoding):
    clauses, encode = rng.choice(
        [
            ("PIC 9(8)", lambda digits: unsigned(digits, 8, encoding)),
            ("PIC X(8)", lambda digits: unsigned(digits, 8, encoding)),
            ("PIC S9(8) COMP-3", lambda digits: packed(digits, 8)),
        ]
    )
    days = [
        datetime.date(2000, 2, 29) + datetime.timedelta(rng.randint(-reach, reach))
        for reach in [0, 3, 400, 30000] * 6
    ]
    values = [(encode(int(f"{day:%Y%m%d}")), day.isoformat()) for day in days]
    return Field(
        clauses,
        "date",
        "date",
        values + [(encode(0), None)],
        [encode(19000229), encode(20241301)],
        {"format": "YYYYMMDD"},
    )


def random_fields(rng, encoding, collations):
    """Some of every family, and a number whose sums overflow 128 bits."""
    makers = [
        packed_field,
        zoned_field,
        binary_field,
        date_field,
        lambda *arguments: text_field(*arguments, collations),
    ]
    makers += rng.choices(makers + [float_field], k=rng.randint(1, 7))
    fields = [make(rng, encoding) for make in makers] + [packed_field(rng, encoding, digits=38)]
    rng.shuffle(fields)
    return fields
