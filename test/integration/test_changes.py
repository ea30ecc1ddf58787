"""A backend that has just read a table sees each change to it."""

import os
import re
import unittest
from pathlib import Path

from extracts import text
from support import DatabaseTest, wait_until

RECORD = "01 R. 05 A PIC X(2). COPY TAIL."
READ = "SELECT * FROM t"


class Changes(DatabaseTest):
    def setUp(self):
        self.write("r.cpy", RECORD)
        self.write("TAIL.cpy", "05 B PIC 9(2). 05 C PIC 9(2).")
        self.write("data", text("a 07", 6))
        self.create_table("t", copybook="r.cpy", filename="data")
        self.reader = self.connect()
        self.assert_reads("a", "7", None)

    def assert_reads(self, *row):
        self.assertEqual(self.reader.run(READ), [row])

    def assert_reads_after_refresh(self, *row):
        self.assert_fails("22", "cobol_refresh", self.reader.run, READ)
        self.db.run("SELECT cobol_refresh('t')")
        self.assert_reads(*row)

    def test_columns_altered_by_another_session(self):
        self.db.run("ALTER FOREIGN TABLE t ALTER b TYPE numeric(3,1)")
        self.assert_reads("a", "7.0", None)
        self.db.run("ALTER FOREIGN TABLE t ALTER a OPTIONS (trim 'none')")
        self.assert_reads("a ", "7.0", None)
        self.db.run("ALTER FOREIGN TABLE t DROP b, ADD n integer OPTIONS (source 'record_length')")
        self.assert_reads("a ", None, "6")
        self.db.run("ALTER FOREIGN TABLE t ALTER c SET NOT NULL")
        self.assert_fails("23502", 'column "c"', self.reader.run, READ)
        self.db.run("ALTER FOREIGN TABLE t RENAME c TO d")
        self.assert_fails("23502", 'column "d"', self.reader.run, READ)

    def test_more_changes_than_the_server_can_queue(self):
        # While it waits for a program, a backend reads no invalidations.
        wait = f"cd {self.folder}; cat; touch waiting; until [ -e go ]; do sleep 0.05; done"
        self.reader.start(f"COPY (SELECT WHERE false) TO PROGRAM '{wait}'")
        try:
            wait_until((self.folder / "waiting").exists, "the program")
            self.db.run(
                "ALTER FOREIGN TABLE t ALTER b TYPE numeric(3,1);"
                "DO $$BEGIN FOR i IN 1..400 LOOP"
                " CREATE TABLE churn (a text PRIMARY KEY); DROP TABLE churn; END LOOP; END$$"
            )
        finally:
            self.write("go", "")
        self.reader.finish()
        self.assert_reads("a", "7.0", None)

    def test_changes_that_are_rolled_back(self):
        self.reader.run("BEGIN; ALTER FOREIGN TABLE t ALTER b TYPE bytea; SAVEPOINT s")
        self.assert_reads("a", r"\xf0f7", None)
        self.reader.run("ALTER FOREIGN TABLE t ALTER a OPTIONS (SET field 'B')")
        self.assert_reads("7", r"\xf0f7", None)
        self.reader.run("ROLLBACK TO s")
        self.assert_reads("a", r"\xf0f7", None)
        self.reader.run("ROLLBACK")
        self.assert_reads("a", "7", None)

    def test_options_of_the_table_and_of_its_server(self):
        self.db.run("ALTER SERVER mainframe OPTIONS (trim 'none')")
        self.addCleanup(self.db.run, "ALTER SERVER mainframe OPTIONS (DROP trim)")
        self.assert_reads("a ", "7", None)
        self.write("other", text("b 0809", 6))
        self.db.run("ALTER FOREIGN TABLE t OPTIONS (SET filename 'other')")
        self.assert_reads("b ", "8", "9")

    def test_a_copybook_or_member_of_the_same_size_and_time(self):
        def replace(name, content):
            before = (self.folder / name).stat()
            self.assertEqual(len(content), before.st_size)
            os.utime(self.write(name, content), ns=(before.st_atime_ns, before.st_mtime_ns))

        replace("TAIL.cpy", "05 C PIC 9(2). 05 B PIC 9(2).")
        self.assert_reads_after_refresh("a", None, "7")
        self.write("data", text("01023x", 6))
        replace("r.cpy", "01 R. COPY TAIL. 05 A PIC X(2).")
        self.assert_reads_after_refresh("3x", "2", "1")
        (self.folder / "r.cpy").unlink()
        self.assert_fails("58P01", "r.cpy", self.reader.run, READ)

    def test_an_unreadable_member_matters_only_while_it_is_copied(self):
        inner = self.write("INNER.cpy", "05 B PIC 9(2). 05 C PIC 9(2).")
        self.write("TAIL.cpy", "COPY INNER.")
        self.create_table("twin", copybook="r.cpy", filename="data")
        self.reader.run(f"{READ}; TABLE twin")
        inner.chmod(0)
        self.assert_fails("42501", "INNER.cpy", self.reader.run, READ)
        self.write("TAIL.cpy", "05 C PIC 9(2). 05 B PIC 9(2).")
        self.assert_reads_after_refresh("a", None, "7")

    def test_an_owner_who_loses_usage(self):
        self.db.run(
            "CREATE ROLE keeper; GRANT USAGE ON FOREIGN SERVER mainframe TO keeper;"
            "ALTER FOREIGN TABLE t OWNER TO keeper"
        )
        self.addCleanup(self.db.run, "DROP OWNED BY keeper; DROP ROLE keeper")
        self.assert_reads("a", "7", None)
        self.db.run("REVOKE USAGE ON FOREIGN SERVER mainframe FROM keeper")
        self.assert_fails("42501", "foreign server mainframe", self.reader.run, READ)

    def test_an_open_cursor_keeps_the_copybook_that_it_began_with(self):
        self.reader.run(f"BEGIN; DECLARE earlier CURSOR FOR {READ}")
        self.write("TAIL.cpy", "05 C PIC 9(2). 05 B PIC 9(2).")
        self.assert_fails("22", "cobol_refresh", self.db.run, READ)
        self.assertEqual(self.reader.run("FETCH earlier"), [("a", "7", None)])

    def test_a_statement_reads_one_version_of_a_file(self):
        self.create_table("twin", copybook="r.cpy", filename="dat*")
        for second in ["t", "twin", "cobol_read(NULL::t, './data')"]:
            with self.subTest(second):
                self.write("data", text("a 07", 6))
                self.reader.run(
                    f"BEGIN; DECLARE c CURSOR FOR {READ} UNION ALL SELECT * FROM {second}; FETCH c"
                )
                self.write("new", text("b 08", 6)).replace(self.folder / "data")
                self.assert_fails("22", "changed", self.reader.run, "FETCH c; ROLLBACK")

    def test_a_statement_sees_one_list_of_files(self):
        self.write("days/1", text("a 07", 6))
        self.create_table("t", copybook="r.cpy", filename="days")
        self.reader.run(f"BEGIN; DECLARE c CURSOR FOR {READ} UNION ALL {READ}; FETCH c")
        self.write("days/2", text("b 08", 6))
        self.assertEqual(self.reader.run("FETCH ALL FROM c; COMMIT"), [("a", "7", None)])

    @unittest.skipIf("ASAN_OPTIONS" in os.environ, "the sanitizer holds on to freed memory")
    def test_a_backend_keeps_only_so_much(self):
        def private_mebibytes():
            status = Path(f"/proc/{self.reader.pid}/status").read_text()
            return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024

        # Each takes 2 MiB or so, and all of a kind would take 100.
        self.write("COMMENT.cpy", f"*> {'.' * (2 << 20)}\n")
        self.write("CODES.cpy", "88 C VALUE " + "1 2 3 4 5 6 7 8 9 0\n" * 100 + ".\n")
        self.write("NAMES.cpy", "88 N VALUE 1.\n" * 250)
        for statements in ["COPY COMMENT.\n", "COPY CODES.\n" * 10, "COPY NAMES.\n" * 10]:
            before = private_mebibytes()
            for number in range(50):
                self.write(f"{number}.cpy", f"01 R{number}.\n05 A PIC X(6).\n{statements}")
                self.create_table(f"t{number}", "a text", copybook=f"{number}.cpy", filename="data")
                self.assertEqual(self.reader.value(f"TABLE t{number}"), "a 07")
            self.assertLess(private_mebibytes() - before, 48, statements)
