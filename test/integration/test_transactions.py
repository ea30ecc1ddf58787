"""Writers that meet each other, readers, and failures.

WRITING_SECONDS says how long writers and readers run side by side (2).
"""

import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from unittest import mock

from postgres_server import Server
from support import FORCE_WORKERS, DatabaseTest, Session, SqlError, options, wait_until

SECONDS = float(os.environ.get("WRITING_SECONDS", 2))
COPYBOOK = "01 R. 05 WHO PIC 9(4). 05 TURN PIC 9(7) COMP-3. 05 N PIC 9(9) COMP."


class WritingTest(DatabaseTest):
    @classmethod
    def install(cls, session):
        super().install(session)
        session.run("ALTER SERVER mainframe OPTIONS (ADD updatable 'true')")

    @classmethod
    def add_table(cls, session, name, filename, **values):
        settings = options(copybook_text=COPYBOOK, filename=filename, **values)
        session.run(f"DROP FOREIGN TABLE IF EXISTS {name};"
                    f"CREATE FOREIGN TABLE {name} () SERVER mainframe {settings}")

    def setUp(self):
        for name in "ab":
            self.add_table(self.db, name, name, record_format="fb")
        self.db.run("TRUNCATE a, b")

    def drafts(self):
        return list(self.folder.glob(".*"))


class Concurrency(WritingTest):
    def start_waiting(self, session, sql):
        session.start(sql)
        waits = f"SELECT count(*) FROM pg_locks WHERE pid = {session.pid} AND NOT granted"
        wait_until(lambda: self.db.value(waits) == "1", "the writer to wait")

    def test_writers_wait_through_any_table_and_database(self):
        first, second = self.connect(), self.connect(self.create_database("elsewhere"))
        self.install(second)
        (self.folder / "here").symlink_to(".")
        self.addCleanup((self.folder / "here").unlink)
        self.add_table(second, "same", "here/a")
        first.run("BEGIN; INSERT INTO a VALUES (1, 1, 1)")
        self.start_waiting(second, "INSERT INTO same VALUES (2, 2, 2)")
        self.assertEqual(self.db.run("TABLE a"), [])
        first.run("COMMIT")
        second.finish()
        self.assertEqual(self.db.column("SELECT who FROM a"), ["1", "2"])

    def test_a_wait_can_be_cancelled_and_ends_with_a_savepoint(self):
        first, second = self.connect(), self.connect()
        first.run("BEGIN; SAVEPOINT s; INSERT INTO a VALUES (1, 1, 1)")
        self.start_waiting(second, "INSERT INTO a VALUES (2, 2, 2)")
        self.db.run(f"SELECT pg_cancel_backend({second.pid})")
        self.assert_fails("57014", "cancel", second.finish)
        self.start_waiting(second, "INSERT INTO a VALUES (3, 3, 3)")
        first.run("ROLLBACK TO s")
        second.finish()
        first.run("INSERT INTO a VALUES (4, 4, 4); COMMIT")
        self.assertEqual(self.db.column("SELECT who FROM a"), ["3", "4"])

    def test_a_deadlock_is_reported(self):
        first, second = self.connect(), self.connect()
        first.run("SET deadlock_timeout = '1h'; BEGIN; INSERT INTO a VALUES (1, 1, 1)")
        second.run("SET deadlock_timeout = 10; BEGIN; INSERT INTO b VALUES (2, 2, 2)")
        self.start_waiting(first, "INSERT INTO b VALUES (1, 1, 1); COMMIT")
        self.assert_fails("40P01", "deadlock", second.run, "INSERT INTO a VALUES (2, 2, 2)")
        first.finish()
        self.assertEqual(self.db.column("SELECT who FROM a UNION ALL SELECT who FROM b"), ["1", "1"])

    def test_a_statement_keeps_its_version_through_a_commit(self):
        self.db.run("INSERT INTO a SELECT 1, 1, n FROM generate_series(1, 5) n")
        reader = self.connect()
        reader.run("BEGIN; DECLARE c CURSOR FOR SELECT (SELECT count(*) FROM a WHERE n >= g)"
                   " FROM generate_series(1, 2) g")
        self.assertEqual(reader.value("FETCH c"), "5")
        self.db.run("INSERT INTO a VALUES (2, 2, 2)")
        self.assertEqual(reader.value("FETCH c"), "4")
        self.assertEqual(reader.value("SELECT count(*) FROM a"), "6")

    def test_a_serialization_failure_leaves_the_file(self):
        self.db.run("CREATE TABLE skew (n int)")
        first, second = self.connect(), self.connect()
        for session in first, second:
            session.run("BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO skew SELECT count(*) FROM skew")
        second.run("INSERT INTO a VALUES (1, 1, 1)")
        first.run("COMMIT")
        self.assert_fails("40001", "serialize", second.run, "COMMIT")
        self.assertEqual(self.db.run("TABLE a"), [])

    def test_many_statements_share_one_draft_and_memory_stays_flat(self):
        writer = self.connect()

        def peak_after(rows):
            writer.run(f"INSERT INTO a SELECT 1, 1, generate_series(1, {rows})")
            status = Path(f"/proc/{writer.pid}/status").read_text()
            return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0])

        before = peak_after(50_000)
        self.assertLess(peak_after(600_000) - before, 2048)
        writer.run("BEGIN; INSERT INTO a VALUES (2, 2, 2)")
        drafts = self.drafts()
        writer.run("DO $$ BEGIN FOR n IN 1..100 LOOP BEGIN INSERT INTO a VALUES (2, 2, n);"
                   " INSERT INTO a VALUES (2, 2, -n); EXCEPTION WHEN data_exception THEN END;"
                   " INSERT INTO a VALUES (3, 3, n); END LOOP; END $$")
        self.assertEqual((len(drafts), self.drafts()), (1, drafts))
        writer.run("COMMIT")
        self.assertEqual(self.db.run("SELECT who, count(*) FROM a GROUP BY 1 ORDER BY 1"),
                         [("1", "650000"), ("2", "1"), ("3", "100")])

    def test_eight_writers_and_eight_readers(self):
        rows_in_turn = 60
        self.add_table(self.db, "a", "a", record_format="vb", blocked="true")
        deadline = time.monotonic() + SECONDS
        pause = 0.02 * min(SECONDS, 10)

        def write(who):
            random, turns = Random(who), 0
            with Session(self.database) as session:
                while time.monotonic() < deadline:
                    half = f"INSERT INTO a SELECT {who}, {turns}, generate_series(1, {rows_in_turn // 2});"
                    commits = random.random() < 0.8
                    session.run(f"BEGIN; {half} SAVEPOINT s; {half} ROLLBACK TO s; {half}"
                                + ("COMMIT" if commits else "ROLLBACK"))
                    turns += commits
                    time.sleep(random.random() * pause)
            return turns

        def read(who):
            """A reader sees only whole turns, all of those before them, and never fewer."""
            seen = 0
            with Session(self.database) as session:
                session.run(FORCE_WORKERS if who == 0 else "")
                while time.monotonic() < deadline:
                    turns = session.run(
                        "SELECT count(*), max(turn) + 1, min(rows), max(rows) FROM (SELECT who, turn,"
                        " count(*) AS rows FROM a GROUP BY 1, 2) turns GROUP BY who")
                    for count, last, *sizes in turns:
                        self.assertEqual([count, *sizes], [last] + [str(rows_in_turn)] * 2)
                    total = sum(int(count) for count, *_ in turns)
                    self.assertGreaterEqual(total, seen)
                    seen = total
                    time.sleep(4 * pause)

        with ThreadPoolExecutor(16) as pool:
            readers, writers = pool.map(read, range(8)), pool.map(write, range(8))
            turns = list(writers)
            list(readers)
        counts = dict(self.db.run("SELECT who, count(*) FROM a GROUP BY 1"))
        self.assertEqual([int(counts.get(str(who), 0)) for who in range(8)],
                         [rows_in_turn * count for count in turns])
        self.assertGreater(sum(turns), 0)
        self.assertEqual(self.drafts(), [])


class Failures(WritingTest):
    """Each step of a commit fails in each way, in a server of its own."""

    STEPS = ["copy_file_range", "pwrite", "ftruncate", "fchmod", "fsync", "renameat2", "folder"]

    def test_the_file_is_the_old_one_or_the_whole_new_one(self):
        server = Server(self.addCleanup).initialize()
        library, plan = server.host / "faults.so", server.host / "plan"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("faults.c")], check=True)
        with mock.patch.dict(os.environ, LD_PRELOAD=str(library), FAULT_PLAN=str(plan)):
            server.start()

        def restarts():
            return (server.host / "log").read_text().count("ready to accept connections")

        session = self.connect("postgres", server.host)
        self.install(session)
        self.add_table(session, "a", "a", record_format="fb")
        self.add_table(session, "hidden", ".*", allow_empty="true")
        old, new = bytes.fromhex("F0F0F0F1 0000001F 00000001"), bytes.fromhex("F0F0F0F2 0000002F 00000002")
        for fault in ["full", "cancel", "kill"]:
            for step in self.STEPS:
                with self.subTest(fault=fault, step=step):
                    path = self.write("a", old)
                    plan.write_text(f"{step} {fault} {self.folder.resolve()}")
                    before = restarts()
                    try:
                        session.run("INSERT INTO a SELECT 2, 2, 2 FROM generate_series(1, 30000)")
                        outcome = "committed"
                    except SqlError as error:
                        outcome = error.sqlstate
                    except ConnectionError:
                        outcome = "killed"
                        wait_until(lambda: restarts() > before, "the server to recover")
                        session = self.connect("postgres", server.host)
                    self.assertFalse(plan.exists())

                    # Copying falls back on reading, and a cancel comes too late once the file is replaced.
                    goes_on = (fault, step) in [("full", "copy_file_range"), ("cancel", "renameat2"), ("cancel", "folder")]
                    failure = {"full": "53100", "cancel": "57014", "kill": "killed"}[fault]
                    self.assertEqual(outcome, "committed" if goes_on else failure)
                    self.assertTrue(path.read_bytes() == old + new * 30000 * (goes_on or step == "folder"))
                    self.assertEqual(len(self.drafts()), fault == "kill" and step != "folder")
                    self.assertEqual(session.run("TABLE hidden"), [])
