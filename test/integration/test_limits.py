"""Input past a limit is refused, and input within it is read, under caps on memory and time."""

import re
import struct

from extracts import COMPRESSORS, text
from support import DatabaseTest, options, run_command

MIB = 1 << 20
MEMORY_CAP = 1024 * MIB
# Far more than anything here takes, and far less than it would if its cost were quadratic.
SECONDS_CAP = 60


def entries(count, name="F{}"):
    return "01 R.\n" + "".join(f"05 {name.format(number)} PIC X.\n" for number in range(count))


def nested_tables(depth, occurs):
    groups = "".join(f"{level + 2:02} G{level} OCCURS {occurs}.\n" for level in range(depth))
    return f"01 R.\n{groups}49 F0 PIC X.\n"


class Limits(DatabaseTest):
    def setUp(self):
        self.session = self.connect()
        self.session.run(
            f"LOAD 'cobol_fdw'; SET statement_timeout = '{SECONDS_CAP}s';"
            "SET max_parallel_workers_per_gather = 0; SET jit = off"
        )
        self.cap_memory(MEMORY_CAP)

    def cap_memory(self, allowance):
        status = self.session.value("SELECT pg_read_file('/proc/self/status')")
        in_use = int(re.search(r"VmSize:\s*(\d+) kB", status)[1]) * 1024
        run_command("prlimit", f"--pid={self.session.pid}", f"--as={in_use + allowance}:")

    def read(self, copybook, data=b"", columns="f0 text", sql="SELECT count(*) FROM t", **options):
        self.write("book.cpy", copybook)
        self.write("data", data)
        self.create_table("t", columns, **{"copybook": "book.cpy", "filename": "data"} | options)
        return self.session.run(sql)

    def assert_refused(self, cases, **options):
        for name, copybook in cases.items():
            with self.subTest(name):
                self.assert_fails("54", "limit|more than|too ", self.read, copybook, **options)

    def test_copybooks_that_are_too_long(self):
        self.assert_refused(
            {
                "entries": entries(200_001),
                "bytes": entries(1) + "*> padding\n" * MIB,
                "one word": "01 " + "A" * 9 * MIB,
            }
        )
        self.assert_fails(
            "54",
            "8 MiB",
            self.session.run,
            "SELECT cobol_copybook(repeat('05 A PIC X. ', 1000000))",
        )

    def test_copybooks_just_within_the_limits(self):
        count = 199_990
        chain = "".join(f"05 F{number + 1} REDEFINES F{number} PIC X.\n" for number in range(count))
        cases = {
            "distinct names": entries(count),
            "one name": entries(count, "F0"),
            "fillers": entries(1) + "05 FILLER PIC X.\n" * count,
            "one line": entries(count).replace("\n", " "),
            "views": entries(1) + chain,
            "records": "".join(f"01 F{number} PIC X.\n" for number in range(count)),
            "conditions": entries(1) + "".join(f"88 C{n} VALUE 'A'.\n" for n in range(count)),
            "renames": entries(1) + "".join(f"66 N{n} RENAMES F0.\n" for n in range(count)),
            "counters": entries(1)
            + "05 N PIC 9.\n"
            + "".join(f"05 T{n} PIC X OCCURS 0 TO 1 DEPENDING N.\n" for n in range(150_000)),
            "a counter in each record": entries(1)
            + "01 R. 05 N PIC 9. 05 T PIC X OCCURS 1 DEPENDING N. 66 M RENAMES N.\n" * 49_000,
        }
        for name, copybook in cases.items():
            with self.subTest(name):
                self.assertEqual(self.read(copybook), [("0",)])

    def test_pictures_that_multiply(self):
        self.assert_refused(
            {
                name: f"01 R. 05 F0 PIC {picture}."
                for name, picture in {
                    "one byte over": f"X({16 * MIB + 1})",
                    "32 bits": f"X({(1 << 32) + 1})",
                    "64 bits": f"X({(1 << 64) + 1})",
                    "national": f"N({9 * MIB})",
                    "many parts": f"X({MIB})" * 5000,
                    "edited": f"XB({1 << 31})",
                }.items()
            }
            | {"many fields": "01 R.\n" + f"05 F0 PIC X({16 * MIB}).\n" * 1000}
        )

    def test_tables_that_multiply(self):
        self.assert_refused(
            {
                "2 ** 25": nested_tables(5, 32),
                "2 ** 32": nested_tables(2, 1 << 16),
                "2 ** 64": nested_tables(4, 1 << 16),
                "10 ** 63": nested_tables(7, 10**9),
            }
        )

    def test_a_table_that_fills_the_largest_record(self):
        copybook, data = nested_tables(3, 256), text("A", 1) * 16 * MIB
        self.assertEqual(
            self.read(
                copybook, data, "f0 text OPTIONS (field 'F0(256, 256, 256)')", "SELECT * FROM t"
            ),
            [("A",)],
        )
        self.session.run(
            "CREATE FOREIGN TABLE generated () SERVER mainframe"
            " OPTIONS (copybook 'book.cpy', filename 'data')"
        )
        self.assertEqual(self.session.value("SELECT pg_typeof((NULL::generated).f0)"), "text[]")
        self.cap_memory(128 * MIB)
        self.assertEqual(
            self.read(copybook, data, sql="SELECT count(f0) FROM t", unnest="G2"),
            [(str(16 * MIB),)],
        )

    def test_the_most_columns(self):
        self.cap_memory(512 * MIB)
        table = options(copybook_text=nested_tables(1, 1600))
        self.session.run(f"CREATE FOREIGN TABLE widest () SERVER mainframe {table}")
        self.assertEqual(
            self.session.run(r"SELECT f0, f0_1599 FROM cobol_decode(NULL::widest, '\xC1')"),
            [("A", None)],
        )

    def write_members(self, prefix, depth, copies, last):
        for level in range(1, depth):
            self.write(f"{prefix}{level}.cpy", f"COPY {prefix}{level + 1}.\n" * copies)
        self.write(f"{prefix}{depth}.cpy", last)
        return f"01 R. 05 F0 PIC X.\nCOPY {prefix}1.\n"

    def test_copy_that_multiplies(self):
        self.assertEqual(self.read(self.write_members("DEEP", 16, 1, "05 A PIC X.")), [("0",)])
        self.assert_refused(
            {
                "too deep": self.write_members("DEEPER", 17, 1, "05 A PIC X."),
                "entries": self.write_members("WIDE", 15, 10, "05 A PIC X."),
                "nothing": self.write_members("EMPTY", 15, 10, ""),
                "comments": self.write_members("TALK", 15, 10, "*> words\n" * 1000),
            }
        )

    def test_replacing_and_types_that_multiply(self):
        self.write("SEEDS.cpy", "       SEED\n" * 100_000)
        types = "01 T0 TYPEDEF PIC X.\n" + "".join(
            f"01 T{level + 1} TYPEDEF.\n" + f"05 A TYPE T{level}.\n" * 10 for level in range(20)
        )
        self.assert_refused(
            {
                "replacing": "01 R.\nCOPY SEEDS REPLACING ==SEED== BY ==\n"
                + "05 A PIC X.\n" * 9999
                + "==.",
                "types": types + "01 F0 TYPE T20.",
            }
        )

    def test_conditions_that_nest(self):
        def read(condition):
            return self.read(
                entries(1), text("AB", 2), rules=f"R WHEN {condition}; SKIP WHEN OTHER", layout="R"
            )

        self.assertEqual(read("(" * 60 + "F0 = 'A'" + ")" * 60), [("1",)])
        self.assertEqual(read(" OR ".join(["F0 = 'A'"] * 50_000)), [("1",)])
        for condition in ["(" * 65 + "F0 = 'A'" + ")" * 65, "(" * MIB, "NOT (" * 100_000]:
            self.assert_fails("54", "64", read, condition)

    def test_records_that_are_too_long(self):
        self.cap_memory(256 * MIB)
        self.write_sparse("line", 1 << 36)
        self.write_sparse(
            "descriptor", 1 << 36, [(0, struct.pack(">I", 1 << 30) + text("data", 4))]
        )
        segment = struct.pack(">HBx", 32_000, 3) + bytes(31_996)
        self.write(
            "spanned.zst",
            COMPRESSORS[".zst"](b"\0\5\1\0A") + COMPRESSORS[".zst"](segment * 1000) * 1000,
        )
        for options in [
            {"filename": "line", "record_format": "text"},
            {"filename": "descriptor", "record_format": "vb", "rdw": "zowe"},
            {"filename": "spanned.zst", "record_format": "vb"},
            {"record_length": 16 * MIB + 1},
        ]:
            with self.subTest(**options):
                self.assert_fails("54", "16 MiB", self.read, entries(1), **options)

    def test_memory_does_not_grow_with_the_file(self):
        self.cap_memory(64 * MIB)
        self.write("large.zst", COMPRESSORS[".zst"](text("A", 256) * 16_384) * 128)
        for sql in ["SELECT count(f0) FROM t", "SELECT count(lower(f0)) FROM t"]:
            self.assertEqual(
                self.read("01 F0 PIC X(256).", sql=sql, filename="large.zst"),
                [(str(16_384 * 128),)],
            )

    def test_analyze_keeps_fewer_rows_where_they_are_long(self):
        self.cap_memory(180 * MIB)
        for length, count in [(30_000, 20_000), (MIB, 400), (16 * MIB, 20)]:
            self.write("long.zst", COMPRESSORS[".zst"](bytes(length)) * count)
            self.write_sparse("long", length * count)
            for filename in ["long", "long.zst"]:
                with self.subTest(length=length, filename=filename):
                    sql = "ANALYZE t; SELECT reltuples FROM pg_class WHERE oid = 't'::regclass"
                    copybook = f"01 F0 PIC X({length})."
                    rows = self.read(copybook, columns="f0 bytea", sql=sql, filename=filename)
                    self.assertEqual(rows, [(str(count),)])

    def test_values_that_a_type_refuses_leave_no_memory_behind(self):
        self.cap_memory(32 * MIB)
        count = 60_000
        self.assertEqual(
            self.read(
                "01 F0 PIC X(4).",
                text("nope", 4) * count,
                "f0 uuid",
                "SELECT count(*) FROM cobol_check('t')",
            ),
            [(str(count),)],
        )

    def test_running_out_of_memory_is_only_an_error(self):
        copybook = entries(199_000)
        for allowance in range(2 * MIB, 40 * MIB, 3 * MIB):
            self.cap_memory(allowance)
            self.assert_fails("53200", "out of memory", self.read, copybook)
        self.assertEqual(self.read(entries(1), text("AB", 2)), [("2",)])
