"""A random layout with its files, and the rows that they hold, worked out without the extension."""

from dataclasses import dataclass

from extracts import RECORD_FORMATS, frame, packed, text
from random_fields import packed_field, random_fields
from support import options

# Workers share a file in pieces of 256 KiB.
DATA_BYTES = 700_000
MOST_ELEMENTS = 3
_INVALID = object()


@dataclass
class Column:
    name: str
    sql_type: str
    family: str
    options: dict
    samples: list  # values to compare it with
    collate: str = ""
    invalid_values: int = 0


class RandomTable:
    """Detail records of random fields, of which one may be an OCCURS DEPENDING ON table, and
    perhaps header records that are their parents."""

    def __init__(self, rng, collations, on_error, framing, has_parent):
        self._rng = rng
        self._encoding = rng.choice(["cp037", "cp037", "latin1"])
        self._fields = random_fields(rng, self._encoding, collations)
        self._varying = rng.choice(self._fields) if framing != "fb" or rng.random() < 0.3 else None
        self._header = packed_field(rng, self._encoding) if has_parent else None
        self._fault_rates = [rng.choice([0, 0, 0.0005, 0.02]) for _ in self._fields]
        self._length = 2 + sum(
            len(field.values[0][0]) * self._occurs(field) for field in self._fields
        )

        self.options = {
            "copybook_text": self._copybook(),
            "encoding": self._encoding,
            "record_format": RECORD_FORMATS[framing],
            "on_error": on_error,
        }
        if has_parent:
            self.options |= {
                "rules": "HEAD WHEN KIND = 'H'; DETAIL WHEN KIND = 'D'",
                "layout": "DETAIL",
                "parent": "HEAD",
            }
        self.columns = self._columns()
        self.rows = []
        self.invalid_records = 0
        # A file with parents is never split, so workers need several.
        count = rng.randint(2, 3) if has_parent else rng.choice([1, 1, 2])
        self.files = [
            frame(framing, self._records(DATA_BYTES // self._length // count), self._length)
            for _ in range(count)
        ]

    def column_list(self, with_options):
        return ", ".join(
            f"{column.name} {column.sql_type} {options(**column.options) * with_options}"
            f" {column.collate}"
            for column in self.columns
        )

    def copy_data(self):
        """The rows in the text format of COPY."""
        return "".join(
            "\t".join(r"\N" if value is None else str(value).replace("\\", r"\\") for value in row)
            + "\n"
            for row in self.rows
        )

    def _occurs(self, field):
        return MOST_ELEMENTS if field is self._varying else 1

    def _copybook(self):
        lines = ["01 REC.", "05 KIND PIC X.", "05 DETAIL.", "10 USED PIC S9 COMP-3."]
        for number, field in enumerate(self._fields):
            occurs = f"OCCURS 0 TO {MOST_ELEMENTS} DEPENDING ON USED" * (field is self._varying)
            lines.append(f"10 F{number} {field.clauses} {occurs}.")
        if self._header:
            lines[:3] = [
                "01 HEAD.",
                "05 KIND PIC X.",
                f"05 BATCH {self._header.clauses}.",
                "01 DETAIL.",
                "10 FILLER PIC X.",
            ]
        return "\n".join(lines)

    def _columns(self):
        def of_field(name, reference, field):
            return Column(
                name,
                field.sql_type,
                field.family,
                field.options | {"field": reference},
                [value for _, value in field.values if value is not None],
                field.collate,
            )

        def of_source(source):
            return Column(
                source,
                "bigint",
                "number",
                {"source": source},
                ["0", "1", "1023", "1024", "2500", "4000"],
            )

        columns = []
        for number, field in enumerate(self._fields):
            if field is self._varying:
                columns += [
                    of_field(f"f{number}_{element}", f"F{number}({element})", field)
                    for element in range(1, MOST_ELEMENTS + 1)
                ]
            else:
                columns.append(of_field(f"f{number}", f"F{number}", field))
        columns.append(of_source("record_number"))
        if self._header:
            columns += [of_field("batch", "BATCH", self._header), of_source("parent_record_number")]
        return columns

    def _records(self, count):
        """Makes the records of one file, and adds their rows."""
        records = []
        parent = [None, None] if self._header else []
        for number in range(count):
            if self._header and self._rng.random() < 0.01:
                data, value = self._rng.choice(self._header.values)
                records.append(text("H", 1, self._encoding) + data)
                parent = [value, number]
            else:
                data, values = self._detail()
                records.append(data)
                self._add_row(values + [number] + parent)
        return records

    def _detail(self):
        rng = self._rng
        used = rng.randint(0, MOST_ELEMENTS)
        cells = []
        for field, fault_rate in zip(self._fields, self._fault_rates):
            for element in range(self._occurs(field)):
                if field is self._varying and element >= used:
                    cells.append((b"", None))
                elif field.invalid and rng.random() < fault_rate:
                    cells.append((rng.choice(field.invalid), _INVALID))
                else:
                    cells.append(rng.choice(field.values))
        data, values = zip(*cells)
        return text("D", 1, self._encoding) + packed(used, 1) + b"".join(data), list(values)

    def _add_row(self, values):
        if _INVALID in values:
            self.invalid_records += 1
            for at, column in enumerate(self.columns):
                if values[at] is _INVALID:
                    values[at] = None
                    column.invalid_values += 1
            if self.options["on_error"] == "skip":
                return
        self.rows.append(values)
