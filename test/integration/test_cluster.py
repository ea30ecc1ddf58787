"""A coordinator and two nodes, set up as scripts/cluster does it."""

import json
import subprocess
import time

from extracts import COMPRESSORS, SALE_COPYBOOK, described, sale
from postgres_server import Server
from support import ROOT, DatabaseTest, Session, literal, options

RECORDS = 30_000
QUERY = """SELECT dept, sum(rows), sum(subtotal)
             FROM (SELECT slice, dept, count(*) AS rows, sum(amount) AS subtotal
                     FROM {} GROUP BY 1, 2) AS slices
            GROUP BY 1 ORDER BY 1"""


class Cluster(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        coordinator, *cls.nodes = (
            Server(cls.addClassCleanup).initialize().start() for _ in range(3)
        )
        for node in cls.nodes:
            with Session(host=node.host) as session:
                cls.install(session)
        subprocess.run(
            [
                "psql",
                "-Xq",
                "-h",
                coordinator.host,
                "-v",
                "ON_ERROR_STOP=1",
                "-v",
                f"nodes={{{','.join(str(node.host) for node in cls.nodes)}}}",
                "-f",
                ROOT / "scripts/lib/cluster.sql",
            ],
            check=True,
        )
        cls.coordinator = Session(host=coordinator.host)
        cls.addClassCleanup(cls.coordinator.close)

        records = [sale(number, number - 99) for number in range(RECORDS)]
        cls.write("fb", b"".join(records))
        cls.write("vb.gz", COMPRESSORS[".gz"](b"".join(map(described, records))))
        for name, filename in [("fb", "fb"), ("vb", "vb.gz")]:
            values = {"copybook_text": SALE_COPYBOOK, "filename": filename, "record_format": name}
            cls.coordinator.run(f"CALL cluster.spread('{name}', {literal(json.dumps(values))})")
            cls.create_table(name, include="slice", **values)

    def test_two_nodes_give_the_answer_of_one(self):
        groups = [range(dept - 99, RECORDS - 99, 7) for dept in range(7)]
        expected = [
            (f"D{dept}", str(len(group)), str(sum(group))) for dept, group in enumerate(groups)
        ]
        for table in ["fb", "vb"]:
            self.assertEqual(self.db.run(QUERY.format(table)), expected)
            self.assertEqual(self.coordinator.run(QUERY.format(table)), expected)
            self.assertEqual(
                self.coordinator.column(f"SELECT DISTINCT slice FROM {table} ORDER BY 1"),
                ["1", "2"],
            )

    def test_each_node_aggregates_inside_its_scan(self):
        plan = self.coordinator.column(f"EXPLAIN (VERBOSE) {QUERY.format('fb')}")
        self.assertEqual(sum("Async Foreign Scan" in line for line in plan), 2, plan)
        remote = [line.partition("Remote SQL: ")[2] for line in plan if "Remote SQL: " in line]
        for node, sql in zip(self.nodes, remote, strict=True):
            # postgres_fdw reads through a cursor, which is planned for a fast start.
            node_plan = self.connect("postgres", node.host).column(
                f"EXPLAIN DECLARE c CURSOR FOR {sql}"
            )
            self.assertIn("Pushed Down Aggregates: count(*), sum(amount)", "\n".join(node_plan))

    def test_a_file_that_one_node_alone_sees_is_whole_or_absent(self):
        for day in range(1, 9):
            for node in range(2):
                self.write(f"node{node}/{day}", b"".join(sale(day) for _ in range(10 * day)))
        for node, server in enumerate(self.nodes):
            self.connect("postgres", server.host).run(
                "CREATE FOREIGN TABLE days () SERVER mainframe "
                + options(
                    copybook_text=SALE_COPYBOOK,
                    filename=self.folder / f"node{node}",
                    slice=f"{node + 1}/2",
                    include="slice",
                )
            )
        self.coordinator.run(
            "CREATE TABLE days (slice integer, id integer) PARTITION BY LIST (slice);"
            + "".join(
                f"CREATE FOREIGN TABLE days_{n} PARTITION OF days FOR VALUES IN ({n})"
                f" SERVER node{n} OPTIONS (table_name 'days');"
                for n in [1, 2]
            )
        )
        for late in [20, 21]:
            self.write(f"node0/0{late}", b"".join(sale(late) for _ in range(10 * late)))
        rows = self.coordinator.run("SELECT id, count(*) FROM days GROUP BY 1 ORDER BY 1")
        self.assertEqual(len(rows), 9)
        self.assertEqual([int(count) for _, count in rows], [10 * int(day) for day, _ in rows])

    def test_a_file_replaced_between_the_nodes_is_an_error(self):
        path = self.folder / "fb"
        self.coordinator.run(
            "BEGIN; SET LOCAL enable_async_append = off; DECLARE c CURSOR FOR SELECT id FROM fb"
        )
        self.addCleanup(self.coordinator.run, "ROLLBACK")
        self.coordinator.run("FETCH c")
        self.write("new", path.read_bytes()).replace(path)
        self.addCleanup(time.sleep, 0.05)  # for a tick of the file system's clock
        self.assert_fails("40001", "since the transaction", self.coordinator.run, "MOVE ALL IN c")

    def test_a_stopped_node_is_an_error(self):
        self.coordinator.run(QUERY.format("fb"))
        self.nodes[1].stop()
        self.addCleanup(self.nodes[1].start)
        self.assert_fails("08", "node2", self.coordinator.run, QUERY.format("fb"))
