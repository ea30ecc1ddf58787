"""Slices hold each row once, and read no more than their share."""

import itertools
import random
import re

from extracts import (
    COMPRESSORS,
    RECORD_FORMATS,
    SALE_COPYBOOK,
    SALE_LENGTH,
    frame,
    sale,
    sales,
    text,
    unsigned,
)
from support import FORCE_WORKERS, DatabaseTest

COPYBOOK = """
       01 HEAD.
          05 KIND   PIC X.
          05 BATCH  PIC 9(6).
       01 DETAIL.
          05 FILLER PIC X.
          05 ID     PIC 9(6).
          05 USED   PIC 99.
          05 NOTE   PIC X(20) OCCURS 0 TO 20 DEPENDING ON USED.
"""
LENGTH = 409
RULES = "HEAD WHEN KIND = 'H'; DETAIL WHEN KIND = 'D'"


def random_file(rng, count, first_id):
    """Records, with a label at each end, and the id, record number and batch of each detail."""
    label = text("D99999900", 9)
    records, rows, batch = [label], [], None
    for number in range(1, count + 1):
        serial = first_id + number
        # In the second half a parent is far from its children.
        if rng.random() < 0.05 and number < count / 2:
            records.append(text("H", 1) + unsigned(serial, 6))
            batch = str(serial)
        else:
            used = rng.randint(0, 20)
            records.append(text(f"D{serial:06}{used:02}{'note' * 5 * used}", 0))
            rows.append((str(serial), str(number), batch))
    return records + [label], rows


class Slices(DatabaseTest):
    def write_files(self, rng, name, framing, counts, endings):
        """Writes a folder of files, and returns the rows in them."""
        rows = []
        for number, (count, ending) in enumerate(zip(counts, endings)):
            records, file_rows = random_file(rng, count, number * 10_000)
            self.write(
                f"{name}/{number}{ending}", COMPRESSORS[ending](frame(framing, records, LENGTH))
            )
            rows += file_rows
        return rows

    def rows_of_slices(self, count, columns):
        return self.db.run(
            ";".join(
                f"ALTER FOREIGN TABLE t OPTIONS (SET slice '{number}/{count}');"
                f"SELECT {columns} FROM t"
                for number in range(1, count + 1)
            )
        )

    def check_slices(self, name, framing, rows, slice_counts):
        for parent in [None, "HEAD"]:
            self.create_table(
                "t",
                copybook_text=COPYBOOK,
                filename=name,
                encoding="cp037",
                record_format=RECORD_FORMATS[framing],
                rules=RULES,
                layout="DETAIL",
                parent=parent,
                include="record_number",
                slice="1/1",
                header_records=1,
                trailer_records=1,
            )
            columns = ["id", "record_number", "batch"][: 3 if parent else 2]
            expected = sorted(row[: len(columns)] for row in rows)
            for count in slice_counts:
                with self.subTest(name, parent=parent, slices=count):
                    found = sorted(self.rows_of_slices(count, ", ".join(columns)))
                    self.assertTrue(found == expected, set(found) ^ set(expected) or "rows repeat")

    def test_slices_together_hold_each_row_once(self):
        rng = random.Random(1)
        compressions = itertools.cycle([".gz", ".zst", ".bz2"])
        for framing in RECORD_FORMATS:
            cases = {
                "one": ([1500], [""]),
                "one-compressed": ([400], [next(compressions)]),
                "several": ([300, 0, 3, 40, 700, 41], [""] * 6),
                "several-compressed": ([30, 300, 0, 3, 31], [".bz2", ".gz", ".zst", "", ".gz"]),
            }
            for case, (counts, endings) in cases.items():
                name = f"{framing}-{case}"
                self.check_slices(
                    # Only a file that is named alone is divided.
                    name if len(counts) > 1 else f"{name}/0{endings[0]}",
                    framing,
                    self.write_files(rng, name, framing, counts, endings),
                    range(1, 10),
                )

    def test_workers_share_a_slice(self):
        rng = random.Random(2)
        self.db.run(FORCE_WORKERS)
        self.addCleanup(self.db.run, "RESET ALL")
        for framing in ["fb", "vb", "spanned"]:
            name = f"{framing}-workers"
            rows = self.write_files(rng, name, framing, [9000, 5, 2500], ["", "", ".gz"])
            first_rows = [row for row in rows if int(row[0]) < 10_000]
            self.check_slices(name + "/0", framing, first_rows, [3])
            self.check_slices(name, framing, rows, [3])
            self.assertIn("Parallel Foreign Scan", str(self.db.run("EXPLAIN SELECT id FROM t")))

    def bytes_read_by_backend(self):
        return int(
            re.search(r"rchar: (\d+)", self.db.value("SELECT pg_read_file('/proc/self/io')"))[1]
        )

    def test_a_slice_reads_what_precedes_it_only_for_record_numbers(self):
        self.db.run("SET max_parallel_workers_per_gather = 0")
        self.addCleanup(self.db.run, "RESET ALL")
        for framing in ["vb", "text"]:
            records = [sale(7)] * 400_000
            records[-5] = sale(8)[:-1] + b"\x11"
            size = self.write(framing, frame(framing, records, SALE_LENGTH)).stat().st_size
            self.create_table(
                "t",
                copybook_text=SALE_COPYBOOK,
                filename=framing,
                record_format=framing,
                line_escape="none" if framing == "text" else None,
                encoding="cp037",
                include="record_number",
                slice="4/4",
            )
            self.assertEqual(self.db.value("SELECT min(record_number) FROM t"), "300000")
            self.assertEqual(self.db.value("SELECT record_number FROM t WHERE id = 8"), "399995")
            self.assert_fails("22", "record 399995 ", self.db.run, "SELECT sum(amount) FROM t")
            before = self.bytes_read_by_backend()
            self.assertEqual(self.db.value("SELECT count(id) FROM t"), "100000")
            self.assertLess(self.bytes_read_by_backend() - before, size // 4 + 700_000)

    def test_a_slice_of_a_fixed_file_reads_only_its_share(self):
        records, batch_bytes = 1_008_000, 1024 * SALE_LENGTH
        size = self.write("sales.dat", sales(records)).stat().st_size
        self.create_table("t", copybook_text=SALE_COPYBOOK, filename="sales.dat", slice="1/1")
        self.db.run("SET max_parallel_workers_per_gather = 0")
        self.addCleanup(self.db.run, "RESET ALL")
        for count in [2, 9]:
            for number in range(1, count + 1):
                self.db.run(
                    f"ALTER FOREIGN TABLE t OPTIONS (SET slice '{number}/{count}');"
                    "SELECT sum(amount) FROM t"
                )  # which reads the catalogs
                before = self.bytes_read_by_backend()
                self.assertEqual(self.db.value("SELECT sum(amount) FROM t"), str(records // count))
                self.assertIn(
                    self.bytes_read_by_backend() - before - size // count, range(batch_bytes)
                )
