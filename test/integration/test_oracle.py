"""GnuCOBOL writes files with random copybooks, and SQL must give back what went into them. From
the same values INSERT must write the same bytes, which GnuCOBOL must read.

ORACLE_COPYBOOKS says how many copybooks each test tries (100), and ORACLE_SEED which (1).
"""

import os
from decimal import Decimal
from random import Random

from oracle.copybook import Copybook
from oracle.dialect import IBM_DIALECTS, DefaultDialect
from oracle.program import Extract, read_extracts, write_extracts
from support import DatabaseTest, options

COPYBOOKS = int(os.environ.get("ORACLE_COPYBOOKS", 100))
SEED = os.environ.get("ORACLE_SEED", "1")
COPYBOOKS_IN_A_PROGRAM = 25


def draw_extract(number, dialect):
    random = Random(f"{SEED} {number}")
    copybook = Copybook(f"R{number}", random, dialect)
    return Extract(copybook, random.random() < 0.5,
                   [copybook.draw_record(is_full=index == 0) for index in range(3)])


def parsed_like(expected, text):
    if text is None or expected is None or isinstance(expected, str):
        return text
    return Decimal(text) if not isinstance(expected, float) else float(text)


class OracleTest(DatabaseTest):
    def test_gnucobol_storing_as_ibm_does(self):
        self.check_copybooks(IBM_DIALECTS)

    def test_gnucobol_in_its_default_dialect(self):
        self.check_copybooks([DefaultDialect()])

    def check_copybooks(self, dialects):
        for program, first in enumerate(range(0, COPYBOOKS, COPYBOOKS_IN_A_PROGRAM)):
            dialect = dialects[program % len(dialects)]
            numbers = range(first, min(first + COPYBOOKS_IN_A_PROGRAM, COPYBOOKS))
            extracts = [draw_extract(number, dialect) for number in numbers]
            write_extracts(extracts, dialect, self.folder)
            signs = "cp037" if dialect.sign == "EBCDIC" else None
            self.db.run("DROP SERVER IF EXISTS outbox CASCADE;"
                        "CREATE SERVER outbox FOREIGN DATA WRAPPER cobol_fdw "
                        + options(directory=self.folder, updatable="true", zoned_signs=signs))
            for extract in extracts:
                with self.subTest(f"{dialect}\n{extract.copybook.text()}"):
                    self.create_table("t", include="record_number, record_length",
                                      **dialect.options(), **extract.options())
                    self.check_lengths(extract)
                    self.check_values(extract)
                    self.check_writing(extract, dialect)
            self.assertEqual(read_extracts(dialect, self.folder),
                             [(extract.copybook.name, length) for extract in extracts
                              if extract.is_variable for length in [*extract.record_lengths, 0]])

    def check_writing(self, extract, dialect):
        path = self.folder / extract.options()["filename"]
        expected = path.read_bytes()
        self.db.run("DROP FOREIGN TABLE t; CREATE FOREIGN TABLE t () SERVER outbox "
                    + options(**dialect.writing_options(), **extract.options()))
        insertions = "".join(record.insertion("t") for record in extract.records)
        self.db.run(f"BEGIN; TRUNCATE t; {insertions} COMMIT")
        written = path.read_bytes()
        at = len(os.path.commonprefix([written, expected]))
        self.assertEqual(written, expected, f"from {written[max(at - 12, 0):at + 12]!r}"
                         f" and {expected[max(at - 12, 0):at + 12]!r} at byte {at}")

    def check_lengths(self, extract):
        items = self.db.run("SELECT path, length FROM cobol_layout('t')")
        self.assertEqual({path.split(".")[-1]: int(length) for path, length in items},
                         extract.item_lengths)
        lengths = [int(length) for length in self.db.column("SELECT record_length FROM t")]
        self.assertEqual(len(lengths), len(extract.records))
        if not extract.is_padded:
            self.assertEqual(lengths, extract.record_lengths)

    def check_values(self, extract):
        for number, record in enumerate(extract.records):
            # A real is printed with no more digits than it takes to tell it from others.
            columns = (column + "::float8" * isinstance(value, float)
                       for column, value in record.values.items())
            (row,) = self.db.run(
                f"SELECT {', '.join(columns)} FROM t WHERE record_number = {number}")
            found = {column: parsed_like(value, text)
                     for (column, value), text in zip(record.values.items(), row)}
            self.assertEqual(found.items() - record.values.items(), set(),
                             f"expected {record.values.items() - found.items()}")
