"""However a scan of a program's output ends, none of its processes is left."""

from pathlib import Path

from extracts import SALE_COPYBOOK, SALE_LENGTH, sales
from support import DatabaseTest, wait_until


def is_running(pid):
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return False
    return state != "Z"


class Programs(DatabaseTest):
    # What a command does once it has written its data.
    ENDINGS = {
        "stalls": "wait",
        "goes on writing": "while :; do cat sales; done",
        "closes its output": "exec >&-; wait",
    }

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write("sales", sales(100_000))
        cls.write("damaged", b"\xee" * SALE_LENGTH + sales(100_000))

    def assert_nothing_is_left(self, scan, data="sales", endings=ENDINGS):
        """Calls scan(session) for each kind of command, all of which ignore polite signals."""
        for name in endings:
            with self.subTest(name):
                pids = self.folder / "pids"
                pids.unlink(missing_ok=True)
                self.create_table(
                    "t",
                    copybook_text=SALE_COPYBOOK,
                    program=(
                        f"cd {self.folder}; trap '' TERM PIPE; sleep 600 >/dev/null & "
                        f"echo $$ $! >pids; cat {data}; {self.ENDINGS[name]}"
                    ),
                )
                scan(self.connect())
                shell, child = pids.read_text().split()
                self.assertFalse(Path(f"/proc/{shell}").exists())
                wait_until(lambda: not is_running(child), "the command's own child to end")

    def wait_for_rows(self, session):
        wait_until(
            lambda: self.db.run(
                "SELECT 1 FROM pg_stat_progress_copy"
                f" WHERE pid = {session.pid} AND bytes_processed > 0"
            ),
            "rows",
        )

    def test_limit(self):
        def scan(session):
            self.assertEqual(session.column("SELECT id FROM t LIMIT 2"), ["0", "1"])

        self.assert_nothing_is_left(scan)

    def test_cancel(self):
        def scan(session):
            session.start("SELECT sum(amount) FROM t")
            self.wait_for_rows(session)
            self.db.run(f"SELECT pg_cancel_backend({session.pid})")
            self.assert_fails("57014", "user request", session.finish)

        self.assert_nothing_is_left(scan)

    def test_terminated_backend(self):
        def scan(session):
            session.start("SELECT sum(amount) FROM t")
            self.wait_for_rows(session)
            self.db.run(f"SELECT pg_terminate_backend({session.pid})")
            self.assert_fails("57P01", "administrator command", session.finish)
            wait_until(lambda: not is_running(session.pid), "the backend to end")

        self.assert_nothing_is_left(scan)

    def test_backend_terminated_outside_a_query_of_the_table(self):
        self.write("few", sales(3))
        pids = self.folder / "pids"
        for statement in ["SELECT cobol_probe('t')", "SELECT cobol_check('t')", "ANALYZE t"]:

            def scan(session, statement=statement):
                session.start(statement)
                wait_until(lambda: pids.exists() and pids.read_text(), "the command to start")
                self.db.run(f"SELECT pg_terminate_backend({session.pid})")
                self.assert_fails("57P01", "administrator command", session.finish)
                wait_until(lambda: not is_running(session.pid), "the backend to end")

            with self.subTest(statement):
                self.assert_nothing_is_left(scan, "few", ["stalls"])

    def test_error_in_the_data(self):
        def scan(session):
            self.assert_fails("22", "AMOUNT", session.run, "SELECT amount FROM t")

        self.assert_nothing_is_left(scan, "damaged")

    def test_error_above_the_scan(self):
        def scan(session):
            self.assert_fails(
                "22012", "division by zero", session.run, "SELECT 1 / (id - 5) FROM t"
            )

        self.assert_nothing_is_left(scan)

    def test_cursor_rolled_back(self):
        def scan(session):
            self.assertEqual(
                session.value(
                    "BEGIN; SAVEPOINT s; DECLARE c CURSOR FOR SELECT id FROM t;"
                    "FETCH c; ROLLBACK TO s"
                ),
                "0",
            )
            session.run("COMMIT")

        self.assert_nothing_is_left(scan)

    def test_a_failure_after_good_rows_gives_its_status(self):
        for ending, report in [
            ("exit 3", "exit code 3"),
            ("kill -KILL $$", "signal 9"),
            ("printf cut; exit 4", "exit code 4"),
        ]:
            with self.subTest(ending):
                self.create_table(
                    "t", copybook_text=SALE_COPYBOOK, program=f"cat {self.folder}/sales; {ending}"
                )
                self.assert_fails("38000", report, self.db.run, "SELECT count(*) FROM t")
