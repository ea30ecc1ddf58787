"""Files that are very large, very many, unreadable, or changed while they are read."""

import os
import struct

from extracts import COMPRESSORS, SALE_COPYBOOK, described, sale, sales, text
from support import FORCE_WORKERS, DatabaseTest, Session, SqlError, wait_until

FOUR_GIB = 1 << 32


class LargeInputs(DatabaseTest):
    def test_fixed_records_past_four_gibibytes(self):
        length = 10_000
        count = FOUR_GIB // length + 100
        marked = [
            0,
            FOUR_GIB // 2 // length + 1,
            FOUR_GIB // length,
            FOUR_GIB // length + 1,
            count - 1,
        ]
        self.write_sparse(
            "fb", count * length, [(number * length, text(number, 9)) for number in marked]
        )
        self.create_table(
            "t",
            copybook_text="01 R. 05 MARK PIC X(9).",
            filename="fb",
            record_length=length,
            include="record_number, record_offset",
        )
        self.assertEqual(self.db.value("SELECT count(*) FROM t"), str(count))
        self.assertEqual(
            self.db.run("SELECT * FROM t WHERE mark IS NOT NULL ORDER BY 2"),
            [(str(number), str(number), str(number * length)) for number in marked],
        )

    def test_variable_records_past_four_gibibytes(self):
        length = 1 << 20
        count = FOUR_GIB // length + 3
        offsets = [number * (length + 4) for number in range(count)]
        self.write_sparse(
            "vb",
            count * (length + 4),
            [
                (offset, struct.pack(">I", length) + text(number, 9))
                for number, offset in enumerate(offsets)
            ],
        )
        self.create_table(
            "t",
            copybook_text="01 R. 05 MARK PIC X(9).",
            filename="vb",
            record_format="vb",
            rdw="zowe",
            record_length=length,
            include="record_number, record_offset",
        )
        self.assertEqual(
            self.db.run("SELECT * FROM t ORDER BY 2"),
            [(str(number), str(number), str(offset + 4)) for number, offset in enumerate(offsets)],
        )

    def test_more_records_than_32_bits_can_count(self):
        count = FOUR_GIB + 1000
        self.write_sparse("bytes", count, [(count - 1, text("Z", 1))])
        self.create_table(
            "t", copybook_text="01 R. 05 MARK PIC X.", filename="bytes", include="record_number"
        )
        self.assertEqual(self.db.value("SELECT count(*) FROM t"), str(count))
        self.db.run("ALTER FOREIGN TABLE t OPTIONS (slice '1000/1000')")
        self.assertEqual(
            self.db.value("SELECT record_number FROM t WHERE mark = 'Z'"), str(count - 1)
        )

    def test_ten_thousand_files_need_one_descriptor(self):
        for number in range(10_000):
            self.write(f"many/{number:04}", sale(number))
        self.create_table("t", copybook_text=SALE_COPYBOOK, filename="many")
        session = self.connect()
        session.run("BEGIN; DECLARE scan CURSOR FOR SELECT id FROM t")
        for first in range(0, 10_000, 1000):
            self.assertEqual(
                session.column("FETCH 1000 FROM scan"),
                [str(number) for number in range(first, first + 1000)],
            )
            self.assertLessEqual(len(self.open_files(session)), 1)
        self.assertEqual(session.run("FETCH scan"), [])
        self.assertEqual(self.open_files(session), [])

        session.run(f"COMMIT; {FORCE_WORKERS}")
        self.assertEqual(
            session.run("SELECT count(DISTINCT id), count(*) FROM t"), [("10000", "10000")]
        )


def overwrite(path, data):
    with path.open("r+b") as file:
        file.write(data)


def overwrite_keeping_times(path, data):
    before = path.stat()
    overwrite(path, data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace(path, data):
    new = path.with_name(".new")
    new.write_bytes(data)
    new.replace(path)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def cut(path, _data):
    os.truncate(path, path.stat().st_size // 2)


def remove(path, _data):
    path.unlink()


class ChangingFiles(DatabaseTest):
    RECORDS = 200_000

    def content(self, record_format, ending, amount):
        if record_format == "vb":
            return COMPRESSORS[ending](described(sale(1, amount)) * self.RECORDS)
        return COMPRESSORS[ending](sales(self.RECORDS, amount))

    def assert_old_rows_or_error(self, finish, expected):
        """Returns whether it was the rows."""
        try:
            self.assertEqual(finish(), expected)
        except SqlError as error:
            self.assertRegex(str(error), r"^ERROR:  (22.*changed while|58P01)")
            return False
        return True

    def test_a_scan_gives_the_old_rows_or_an_error(self):
        for record_format, ending in [("fb", ""), ("vb", ""), ("fb", ".gz")]:
            old, new = (self.content(record_format, ending, amount) for amount in [1, 2])
            self.create_table(
                "t",
                copybook_text=SALE_COPYBOOK,
                filename=f"sales-?{ending}",
                record_format=record_format,
            )
            for change in [overwrite, overwrite_keeping_times, replace, append, cut, remove]:
                for victim in ["open", "next"]:
                    with (
                        self.subTest(record_format + ending, change=change.__name__, victim=victim),
                        Session(self.database) as session,
                    ):
                        paths = {
                            "open": self.write(f"sales-1{ending}", old),
                            "next": self.write(f"sales-2{ending}", old),
                        }
                        session.run(
                            "BEGIN; DECLARE scan CURSOR FOR SELECT amount FROM t"
                            " WHERE amount <> 1 OR random() < 0.001; FETCH scan"
                        )
                        change(paths[victim], new)
                        succeeded = self.assert_old_rows_or_error(
                            lambda: set(session.column("FETCH ALL FROM scan")), {"1"}
                        )
                        if change in (replace, remove) and victim == "open":
                            self.assertTrue(succeeded)
                        elif change in (cut, remove) and victim == "next":
                            self.assertFalse(succeeded)

    def test_workers_never_mix_two_versions_of_a_file(self):
        versions = [self.content("vb", "", amount) for amount in [1, 2]]
        path = self.write("sales", versions[0])
        self.create_table("t", copybook_text=SALE_COPYBOOK, filename="sales", record_format="vb")
        session = self.connect()
        session.run(FORCE_WORKERS)
        for turn in range(20):
            session.start("SELECT count(*), max(amount) - min(amount) FROM t")
            for swap in range(turn % 5 + 1):
                replace(path, versions[(turn + swap) % 2])
            self.assert_old_rows_or_error(session.finish, [(str(self.RECORDS), "0")])

    def test_a_running_scan_keeps_its_copybook_and_a_cached_plan_does_not(self):
        copybook = self.write("sale.cpy", SALE_COPYBOOK)
        self.write("sales", sales(self.RECORDS, 100))
        self.create_table("t", "amount numeric", copybook="sale.cpy", filename="sales")
        session = self.connect()
        session.run("PREPARE total AS SELECT sum(amount) FROM t")
        self.assertEqual(session.value("EXECUTE total"), str(self.RECORDS * 100))
        session.run("BEGIN; DECLARE scan CURSOR FOR SELECT amount FROM t; FETCH scan")

        overwrite(copybook, SALE_COPYBOOK.replace("S9(7) COMP-3", "S9(5)V99 COMP-3").encode())
        self.assertEqual(set(session.column("FETCH ALL FROM scan")), {"100"})
        self.assertEqual(session.value("COMMIT; EXECUTE total"), f"{self.RECORDS}.00")
        self.write("sales", sale(1, 250))
        self.assertEqual(session.value("EXECUTE total"), "2.50")

    def test_workers_never_mix_two_versions_of_a_copybook(self):
        copybook = self.write("sale.cpy", SALE_COPYBOOK)
        self.write("sales", sales(self.RECORDS, 100))
        self.create_table("t", "amount numeric", copybook="sale.cpy", filename="sales")
        session = self.connect()
        # The leader has read the copybook when its subquery waits, and the workers start later.
        self.db.run("SELECT pg_advisory_lock(1)")
        session.run(
            f"""{FORCE_WORKERS}; SET parallel_leader_participation = off;
            CREATE FUNCTION pause() RETURNS integer PARALLEL SAFE LANGUAGE sql
              AS 'SELECT pg_advisory_xact_lock(1); SELECT 0'"""
        )
        session.start("SELECT sum(amount) FROM t WHERE amount > (SELECT pause())")
        wait_until(lambda: self.db.run("SELECT 1 FROM pg_locks WHERE NOT granted"), "the leader")
        replace(copybook, SALE_COPYBOOK.replace("S9(7) COMP-3", "S9(5)V99 COMP-3").encode())
        self.db.run("SELECT pg_advisory_unlock(1)")
        self.assert_fails("22", "copybook .* changed", session.finish)


class UnreadableFiles(DatabaseTest):
    def test_what_the_server_may_not_read_is_named(self):
        self.write("books/sale.cpy", "COPY MEMBER.")
        self.write("books/MEMBER.cpy", SALE_COPYBOOK)
        for name in ["1", "2"]:
            self.write(f"data/{name}", sales(10))
        for filename in ["data", "d*/*"]:
            self.create_table("t", copybook="books/sale.cpy", filename=filename)
            for name in ["books/sale.cpy", "books/MEMBER.cpy", "books", "data/2", "data"]:
                with self.subTest(filename, unreadable=name):
                    path = self.folder / name
                    path.chmod(0)
                    try:
                        self.assert_fails(
                            "42501",
                            f"{name}.*Permission denied",
                            self.db.run,
                            "SELECT count(*) FROM t",
                        )
                    finally:
                        path.chmod(0o755)
                    self.assertEqual(self.db.value("SELECT count(*) FROM t"), "20")
                    self.assertEqual(self.open_files(self.db), [])

    def test_a_named_pipe_is_refused_without_waiting_for_a_writer(self):
        os.mkfifo(self.folder / "pipe")
        self.create_table("t", copybook_text=SALE_COPYBOOK, filename="pipe")
        self.assert_fails("42809", "regular file", self.db.run, "SELECT * FROM t")
        self.assert_fails(
            "42809", "regular file", self.create_table, "t", copybook="pipe", filename="pipe"
        )
