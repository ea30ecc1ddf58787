"""What a scan shows in pg_stat_progress_copy."""

from extracts import COMPRESSORS, SALE_COPYBOOK, sales
from support import FORCE_WORKERS, DatabaseTest, wait_until


class Progress(DatabaseTest):
    def setUp(self):
        self.session = self.connect()

    def progress(self, columns="relid::regclass, type, bytes_total"):
        return self.db.run(
            f"SELECT {columns} FROM pg_stat_progress_copy WHERE pid = {self.session.pid}"
        )

    def test_bytes_rise_to_the_total_of_all_files(self):
        data = sales(100_000)
        files = [
            self.write(f"sales/1{ending}", COMPRESSORS[ending](data)) for ending in ["", ".gz"]
        ]
        total = sum(file.stat().st_size for file in files)
        self.create_table("t", copybook_text=SALE_COPYBOOK, filename="sales")
        self.session.run("BEGIN; DECLARE scan CURSOR FOR SELECT id FROM t")
        processed = []
        for rows in [1, 50_000, 149_999]:
            self.session.run(f"MOVE {rows} IN scan")
            self.assertEqual(self.progress(), [("t", "FILE", str(total))])
            processed.append(int(self.progress("bytes_processed")[0][0]))
        self.assertTrue(
            0 < processed[0] < len(data) / 2 <= processed[1] < processed[2] == total, processed
        )
        self.session.run("MOVE ALL IN scan")
        self.assertEqual(self.progress(), [])

    def test_the_report_outlasts_the_rollback_for_a_refused_value(self):
        size = self.write("pairs", b"(1,x)" + b"(1,2)" * 50_000).stat().st_size
        self.create_table(
            "t", copybook_text="01 A PIC X(5).", filename="pairs", encoding="ascii", on_error="null"
        )
        self.session.run(
            "BEGIN; CREATE TYPE pair AS (x int, y int); ALTER FOREIGN TABLE t ALTER a TYPE pair;"
            " DECLARE scan CURSOR FOR TABLE t; MOVE 40000 IN scan"
        )
        self.assertEqual(self.progress("bytes_total"), [(str(size),)])
        self.session.run("ROLLBACK")
        self.assertEqual(self.progress(), [])

    def test_a_program_has_no_total(self):
        self.create_table(
            "t", copybook_text=SALE_COPYBOOK, program=f"cat {self.write('s', sales(99))}"
        )
        self.session.run("BEGIN; DECLARE scan CURSOR FOR SELECT id FROM t; FETCH scan")
        self.assertEqual(self.progress(), [("t", "PROGRAM", "0")])
        self.session.run("CLOSE scan")
        self.assertEqual(self.progress(), [])

    def test_a_parallel_scan_is_one_row_that_goes_with_a_cancel(self):
        size = 1 << 38
        self.write_sparse("endless", size)
        self.create_table("t", copybook_text="01 R. 05 MARK PIC X(8).", filename="endless")
        self.session.start(f"{FORCE_WORKERS}; SELECT max(mark) FROM t")
        wait_until(lambda: self.progress("bytes_processed > 10e6") == [("t",)], "progress")
        self.assertEqual(
            self.db.column("SELECT bytes_total FROM pg_stat_progress_copy"), [str(size)]
        )
        self.db.run(f"SELECT pg_cancel_backend({self.session.pid})")
        self.assert_fails("57014", "user request", self.session.finish)
        self.assertEqual(self.progress(), [])

    def test_copy_keeps_its_own_report(self):
        self.write("s", sales(3))
        self.create_table("t", copybook_text=SALE_COPYBOOK, filename="s")
        output = self.folder / "copied"
        self.session.run(
            "COPY (SELECT id, (SELECT command FROM pg_stat_progress_copy WHERE id >= 0)"
            f" FROM t) TO '{output}'"
        )
        self.assertEqual(output.read_text(), "0\tCOPY TO\n1\tCOPY TO\n2\tCOPY TO\n")
