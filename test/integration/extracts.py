"""Writes values and records as a mainframe would."""

import bz2
import gzip
import struct
import subprocess

# A small layout for the tests in which the fields do not matter.
SALE_COPYBOOK = """
       01 SALE.
          05 ID     PIC 9(9).
          05 DEPT   PIC X(3).
          05 AMOUNT PIC S9(7) COMP-3.
"""
SALE_LENGTH = 16

COMPRESSORS = {
    "": bytes,
    ".gz": lambda data: gzip.compress(data, 1),
    ".bz2": lambda data: bz2.compress(data, 1),
    ".zst": lambda data: subprocess.check_output(["zstd", "-cq"], input=data),
}


def packed(number, digits, sign=None):
    sign = sign or ("d" if number < 0 else "c")
    return bytes.fromhex(f"{abs(number):0{digits | 1}}{sign}")


def text(value, length, encoding="cp037"):
    return str(value).ljust(length).encode(encoding)


def unsigned(number, digits, encoding="cp037"):
    return f"{number:0{digits}}".encode(encoding)


def sale(number, amount=1):
    return unsigned(number, 9) + text(f"D{number % 7}", 3) + packed(amount, 7)


def sales(count, amount=1):
    """Sales with the IDs 0 to 999 over and over, so that many are quick to make."""
    cycle = b"".join(sale(number, amount) for number in range(min(count, 1000)))
    return (cycle * (count // 1000 + 1))[: count * SALE_LENGTH]


def described(data, segment=0):
    """The data behind a record, segment or block descriptor."""
    return struct.pack(">HBx", len(data) + 4, segment) + data


def blocks(units, size):
    return b"".join(described(b"".join(units[at : at + size])) for at in range(0, len(units), size))


def spanned(record):
    return [described(record[:2], 1), described(record[2:5], 3), described(record[5:], 2)]


def frame(framing, records, length):
    """The file that holds these records, of which none is longer than the length."""
    if framing == "fb":
        return b"".join(record.ljust(length, b"\0") for record in records)
    if framing == "vb":
        return b"".join(map(described, records))
    if framing == "blocked":
        return blocks([described(record) for record in records], 23)
    if framing == "spanned":
        return blocks([segment for record in records for segment in spanned(record)], 23)
    if framing == "text":
        return b"".join(record + b"\x15" for record in records)
    return b"".join(records)


# The record_format that reads each framing.
RECORD_FORMATS = {
    "fb": "fb",
    "vb": "vb",
    "blocked": "vb",
    "spanned": "vbs",
    "text": "text",
    "computed": "computed",
}
