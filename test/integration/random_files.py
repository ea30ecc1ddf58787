"""Realistic files as each system writes them, under random settings.

Nothing here is shared with the extension: the bytes follow the makers' descriptions.
"""

import random
import struct
from dataclasses import dataclass, field

from extracts import described, packed

WORDS = ["Ash", "Oak Mills", "North", "Harbour St", "rent", "Willow", "PO 4471", "Li", "Marsh & Co"]
ACCENTED = ["Zoë", "Müller", "José Peña", "Åsa", "Françoise"]

# Each descriptor style, as the bytes of a record that has this data.
DESCRIPTORS = {
    "ibm": described,
    "gnucobol": lambda data: struct.pack(">Hxx", len(data)) + data,
    "zowe": lambda data: struct.pack(">I", len(data)) + data,
    "cobrix": lambda data: struct.pack("<xxH", len(data)) + data,
    "little_endian": lambda data: struct.pack("<I", len(data)) + data,
    "fujitsu": lambda data: struct.pack("<I", len(data)) + data + struct.pack("<I", len(data)),
    "halfword": lambda data: struct.pack(">H", len(data)) + data,
    "microfocus": lambda data: (struct.pack(">H", 0x4000 | len(data)) + data).ljust(
        max(8, (len(data) + 5) // 4 * 4)
    ),
}
MICROFOCUS_HEADER = bytes.fromhex("307E0000").ljust(36, b"\0") + b"\0\x3e\0\1".ljust(92, b"\0")
LINE_ENDS = {"lf": b"\n", "crlf": b"\r\n", "cr": b"\r"}


@dataclass
class Field:
    name: str
    kind: str  # text, zoned, packed, binary, native or varchar
    size: int  # in characters or digits


@dataclass
class Table:
    counter: Field
    most: int
    fields: list[Field]


@dataclass
class Specimen:
    """A file with its copybook, the settings that describe it, and the rows that it holds."""

    settings: dict[str, str] = field(default_factory=dict)
    items: list[Field | Table] = field(default_factory=list)
    copybook: str = ""
    data: bytes = b""
    records: list[bytes] = field(default_factory=list)
    rows: list[tuple[str | None, ...]] = field(default_factory=list)

    def characters(self):
        """The bytes of the text and zoned fields that lie outside tables."""
        fields = (item.counter if isinstance(item, Table) else item for item in self.items)
        return sum(item.size for item in fields if item.kind in ("text", "zoned"))

    def has_line_of_layout_length(self):
        """Whether every line with a multibyte character before its last field has it, in bytes."""
        fields = []
        for item in self.items:
            is_table = isinstance(item, Table)
            fields += [item.counter] + item.fields * item.most if is_table else [item]
        length = sum(item.size for item in fields)
        lines = self.data.decode().split(LINE_ENDS[self.settings["line_end"]].decode())
        moved = [line for line in lines if not line[: length - fields[-1].size].isascii()]
        return all(len(line.encode()) == length for line in moved)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.specimen = Specimen()
        self.settings = self.specimen.settings
        self.names = (f"F{number}X" for number in range(100))

    def write(self):
        self.choose_settings()
        self.choose_items()
        specimen = self.specimen
        specimen.copybook = "01 REC.\n" + "".join(self.entry(item) for item in specimen.items)
        for _ in range(self.random.choice([3, 12, 40, 150])):
            record, row = self.record()
            specimen.records.append(record)
            specimen.rows.append(row)
        specimen.data = self.frame(specimen.records)
        return specimen

    def choose_settings(self):
        choose, settings = self.random.choice, self.settings
        self.dialect = choose(["ibm", "ibm", "gnucobol", "microfocus"])
        self.encoding = "cp037" if self.dialect == "ibm" else "latin1"
        if self.dialect != "ibm":
            settings["dialect"] = self.dialect
        self.format = settings["record_format"] = choose(["fb", "vb", "vb", "text", "computed"])
        self.rdw = self.dialect
        if self.format == "vb" and self.random.random() < 0.6:
            self.rdw = settings["rdw"] = choose(list(DESCRIPTORS))
        if self.format in ("fb", "vb") and self.rdw == "ibm" and self.random.random() < 0.6:
            settings["blocked"] = "true"
        self.holds_line_feeds = False
        if self.format == "text":
            settings["line_end"] = choose(list(LINE_ENDS))
            self.holds_line_feeds = settings["line_end"] == "crlf" and choose([False, True])
            # Lines from a mainframe have been converted on their way.
            if self.dialect == "ibm":
                self.encoding = "utf-8"
                settings["widths"] = choose(["bytes", "characters"])

    def choose_items(self):
        choose, items = self.random.choice, self.specimen.items
        self.kinds = ["text", "text", "zoned"]
        if self.format != "text":
            self.kinds += ["packed", "binary"] + (["native"] if self.dialect != "ibm" else [])
        items += [self.field() for _ in range(self.random.randint(2, 6))]
        varies = self.format == "computed"
        if self.dialect == "ibm" and self.format != "text" and self.random.random() < 0.45:
            self.settings["varchar"] = choose(["padded", "unpadded"])
            varchar = Field(next(self.names), "varchar", choose([12, 20, 30]))
            items.insert(self.random.randint(1, len(items)), varchar)
        elif varies or self.random.random() < 0.4:
            self.settings["odo"] = choose(["slide", "max"])
            counter = Field(next(self.names), choose(self.kinds[2:]), 2)
            fields = [self.field() for _ in range(self.random.randint(1, 2))]
            items.insert(self.random.randint(1, len(items)), Table(counter, choose([3, 5]), fields))

    def field(self):
        kind = self.random.choice(self.kinds)
        sizes = [1, 4, 10, 15, 25] if kind == "text" else [2, 4, 5, 7, 9]
        return Field(next(self.names), kind, self.random.choice(sizes))

    def entry(self, item, level="05"):
        if isinstance(item, Table):
            return (
                self.entry(item.counter)
                + f"05 ELEMENT OCCURS 0 TO {item.most} DEPENDING ON {item.counter.name}.\n"
                + "".join(self.entry(inner, "10") for inner in item.fields)
            )
        clauses = {
            "text": "PIC X({})",
            "zoned": "PIC 9({})",
            "packed": "PIC S9({}) COMP-3",
            "binary": "PIC S9({}) COMP",
            "native": "PIC S9({}) COMP-5",
            "varchar": ". 49 V-LEN PIC S9(4) COMP. 49 V-TEXT PIC X({})",
        }[item.kind]
        return f"{level} {item.name} {clauses.format(item.size)}.\n"

    def record(self, is_full=False):
        """The bytes of a record, and the values of its columns."""
        data, row = b"", []
        for item in self.specimen.items:
            if isinstance(item, Field):
                piece, values = self.value(item, is_full)
                data += piece
                row += values
                continue
            count = item.most if is_full else self.random.randint(0, item.most)
            data += self.number(item.counter, count)
            row.append(str(count))
            for index in range(item.most):
                for inner in item.fields:
                    piece, values = self.value(inner, is_full)
                    row += values if index < count else [None]
                    if index < count:
                        data += piece
                    elif self.settings["odo"] == "max":
                        data += self.initial(inner)
        return data, tuple(row)

    def initial(self, item):
        return self.padded("", item.size) if item.kind == "text" else self.number(item, 0)

    def value(self, item, is_full):
        if item.kind not in ("text", "varchar"):
            number = self.random.randrange(10 ** self.random.randint(1, item.size))
            if item.kind != "zoned" and self.random.random() < 0.2:
                number = -number
            return self.number(item, number), [str(number)]

        words = ACCENTED if self.random.random() < 0.15 else WORDS
        text = self.random.choice(words)
        if self.holds_line_feeds and self.random.random() < 0.1:
            text = "call\nback"
        while len(text if self.counts_characters() else text.encode(self.encoding)) > item.size:
            text = text[:-1]
        text = text.rstrip() or "Y"
        if item.kind == "text":
            return self.padded(text, item.size), [text]
        is_padded = is_full or self.settings["varchar"] == "padded"
        stored = text.encode(self.encoding).ljust(item.size if is_padded else 0, b"\0")
        return struct.pack(">h", len(text)) + stored, [str(len(text)), text]

    def counts_characters(self):
        return self.settings.get("widths") == "characters"

    def padded(self, text, size):
        if self.counts_characters():
            return text.ljust(size).encode(self.encoding)
        return text.encode(self.encoding).ljust(size, " ".encode(self.encoding))

    def number(self, item, number):
        if item.kind == "zoned":
            return f"{number:0{item.size}}".encode(self.encoding)
        if item.kind == "packed":
            return packed(number, item.size)
        sizes = {"ibm": (2, 4), "gnucobol": (1, 2, 4), "microfocus": (1, 2, 3, 4)}[self.dialect]
        size = next(size for size in sizes if 10**item.size <= 2 ** (8 * size - 1))
        return number.to_bytes(size, "little" if item.kind == "native" else "big", signed=True)

    def frame(self, records):
        space = " ".encode(self.encoding)
        if self.format == "text":
            is_trimmed = self.random.random() < 0.5
            end = LINE_ENDS[self.settings["line_end"]]
            return b"".join((line.rstrip(space) if is_trimmed else line) + end for line in records)
        if self.format == "fb":
            length = len(self.record(is_full=True)[0])
            records = [record.ljust(length, space) for record in records]
        elif self.format == "vb":
            records = [DESCRIPTORS[self.rdw](record) for record in records]
        if "blocked" in self.settings:
            size = self.random.choice([1, 7, 30])
            starts = range(0, len(records), size)
            records = [described(b"".join(records[at : at + size])) for at in starts]
        has_header = self.format == "vb" and self.rdw == "microfocus"
        return (MICROFOCUS_HEADER if has_header else b"") + b"".join(records)


def make_specimen(seed):
    return Writer(seed).write()
