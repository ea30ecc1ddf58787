"""Cancels, time-outs and errors at every stage of a scan leave the session sound."""

import itertools

from extracts import COMPRESSORS, SALE_COPYBOOK, described, sale, sales
from support import FORCE_WORKERS, DatabaseTest, SqlError, wait_until

BLANK_COPYBOOK = "01 R. 05 MARK PIC X(4). 05 AMOUNT PIC S9(7) COMP-3."


def with_timeout(milliseconds, sql):
    """Both go as one message, so that the time-out cannot outlive the statement."""
    return f"SET LOCAL statement_timeout = {milliseconds} \\; {sql}"


class Interruptions(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write("sales", sales(100_000))
        cls.create_table("sound", copybook_text=SALE_COPYBOOK, filename="sales")

    def setUp(self):
        self.session = self.connect()

    def assert_sound(self):
        self.assertEqual(self.open_files(self.session), [])
        self.assertEqual(self.db.run("SELECT * FROM pg_stat_progress_copy"), [])
        self.assertEqual(self.session.value("SELECT sum(amount) FROM sound"), "100000")
        self.assertEqual(self.session.notices, [])

    def test_every_long_loop_can_be_stopped(self):
        # A terabyte each, so that a loop which ignores the time-out outlasts the test.
        self.write_sparse("zeros", 1 << 40)
        self.write("zeros.zst", COMPRESSORS[".zst"](bytes(1 << 26)) * (1 << 14))
        total = "SELECT max(mark) FROM t"
        cases = [
            ({}, "SELECT * FROM t WHERE mark = 'A'"),
            ({}, "SELECT * FROM t WHERE lower(mark) = 'a'"),
            ({}, "SELECT mark, count(*) FROM t GROUP BY 1"),
            ({"on_error": "skip"}, "SELECT * FROM cobol_read(NULL::t, 'zeros.zst')"),
            ({"null_if": "low_values"}, "SELECT * FROM cobol_check('t')"),
            ({"on_error": "skip"}, "SELECT * FROM t"),
            ({"rules": "R WHEN MARK = 'A'; SKIP WHEN OTHER", "layout": "R"}, total),
            ({"record_format": "computed", "slice": "2/2"}, total),
            ({"record_format": "vb", "rdw": "zowe", "blocked": "false"}, total),
            ({"filename": "zeros.zst"}, "SELECT count(*) FROM t"),
            ({"filename": "zeros.zst", "header_bytes": 1 << 39}, total),
            ({"filename": "zeros.zst", "header_records": 1 << 36}, total),
            ({"filename": "zeros.zst", "on_error": "null"}, "ANALYZE t"),
            ({"filename": None, "program": "sleep 600"}, total),
        ]
        for (options, sql), workers in itertools.product(cases, [0, 2]):
            with self.subTest(sql, workers=workers, **options):
                self.create_table(
                    "t", copybook_text=BLANK_COPYBOOK, **{"filename": "zeros"} | options
                )
                self.session.run(f"SET max_parallel_workers_per_gather = {workers}")
                self.assert_fails("57014", "timeout", self.session.run, with_timeout(50, sql))
                self.assert_sound()

    def test_a_timeout_at_any_moment(self):
        """Ever later time-outs fall into parsing, planning, starting workers and scanning."""
        conditions = "".join(f"88 IS-{number} VALUE {number}.\n" for number in range(3000))
        self.write("long.cpy", SALE_COPYBOOK + conditions)
        for number, ending in zip(range(200), itertools.cycle(["", ".gz", ".bz2"])):
            self.write(
                f"parts/{number}{ending}", COMPRESSORS[ending](described(sale(number)) * 500)
            )
        self.create_table("t", copybook="long.cpy", filename="parts", record_format="vb")
        self.session.run(FORCE_WORKERS)
        statements = {
            "SELECT sum(amount) FROM t WHERE dept < 'E'": [("100000",)],
            "SELECT count(*) FROM (SELECT DISTINCT t.* FROM t) AS rows": [("200",)],
            "SELECT count(*) FROM cobol_layout('t') WHERE level = 5": [("3",)],
            "ANALYZE t": [],
        }
        for sql, expected in statements.items():
            with self.subTest(sql):
                for step in itertools.count():
                    try:
                        rows = self.session.run(with_timeout(step + int(1.3**step), sql))
                        break
                    except SqlError as error:
                        self.assertEqual(error.sqlstate, "57014", error)
                        self.assert_sound()
                self.assertEqual(rows, expected)

    def test_an_error_at_each_stage(self):
        good = sales(100_000)
        self.write("cut", good[:-1])
        self.write("cut.gz", COMPRESSORS[".gz"](good)[:-9])
        self.write("late", good + b"\xee" * 16)
        self.write("chain", described(sale(1)) * 50_000 + bytes(4) + described(sale(1)) * 50_000)
        total = "SELECT sum(amount) FROM t"
        cases = [
            ("22", "copybook", {"copybook_text": "01 R. 05 AMOUNT PIC Q."}, total),
            ("42703", "amount", {"copybook_text": "01 R. 05 OTHER-NAME PIC X."}, total),
            ("58P01", "absent", {"filename": "absent"}, total),
            ("22", "cut", {"filename": "cut"}, total),
            ("22", "cut.gz", {"filename": "cut.gz"}, total),
            ("22", "descriptor", {"filename": "chain", "record_format": "vb"}, total),
            ("22", "AMOUNT", {"filename": "late"}, total),
            ("22", "AMOUNT", {"filename": "late"}, "SELECT 1 FROM t WHERE amount = 0"),
            ("22", "AMOUNT", {"filename": "late"}, "ANALYZE t"),
            ("22012", "zero", {}, "SELECT 1 FROM t WHERE amount = 1 / (SELECT 0)"),
            ("22012", "zero", {}, "SELECT 1 FROM t WHERE 1 / (amount - 1) = 0"),
            ("22012", "zero", {}, "SELECT 1 / (amount - 1) FROM t"),
        ]
        self.session.run(f"{FORCE_WORKERS}; SET default_statistics_target = 1000")
        for (sqlstate, pattern, options, sql), workers in itertools.product(cases, [0, 2]):
            with self.subTest(sql, workers=workers, **options):
                self.create_table(
                    "t",
                    "amount integer",
                    **{"copybook_text": SALE_COPYBOOK, "filename": "sales"} | options,
                )
                self.session.run(f"SET max_parallel_workers_per_gather = {workers}")
                self.assert_fails(sqlstate, pattern, self.session.run, sql)
                self.assert_sound()

    def test_a_cursor_outlives_the_savepoint_of_its_first_fetch(self):
        self.session.run(
            "BEGIN; DECLARE scan CURSOR FOR SELECT id FROM sound; SAVEPOINT s; FETCH scan"
        )
        self.assert_fails(
            "22012", "zero", self.session.run, "SELECT 1 / id FROM sound; ROLLBACK TO s"
        )
        self.assertEqual(
            self.session.value("MOVE 99998 IN scan; FETCH ALL FROM scan; COMMIT"), "999"
        )
        self.assert_sound()

    def test_a_killed_worker_is_an_error_and_holds_nobody_up(self):
        self.write_sparse("zeros", 1 << 40)
        workers = f"SELECT pid FROM pg_stat_activity WHERE leader_pid = {self.session.pid}"
        # Workers take turns in a file of variable records.
        for options in [{}, {"record_format": "vb", "rdw": "zowe", "blocked": "false"}]:
            self.create_table("t", copybook_text=BLANK_COPYBOOK, filename="zeros", **options)
            for function, sqlstate in [
                ("pg_terminate_backend", "57P01"),
                ("pg_cancel_backend", "57014"),
            ]:
                with self.subTest(function, **options):
                    self.session.start("SELECT max(mark) FROM t")
                    victim, *_ = wait_until(
                        lambda: self.db.column(f"{workers} AND state = 'active'"), "a worker"
                    )
                    self.db.run(f"SELECT pg_sleep(0.05), {function}({victim})")
                    self.assert_fails(sqlstate, "due to", self.session.finish)
                    wait_until(lambda: not self.db.run(workers), "the other workers to end")
                    self.assert_sound()
