"""A coordinator and two nodes, set up as scripts/cluster does it."""

import json
import subprocess

from extracts import COMPRESSORS, SALE_COPYBOOK, described, sale
from postgres_server import Server
from support import ROOT, DatabaseTest, Session, literal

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
            options = {"copybook_text": SALE_COPYBOOK, "filename": filename, "record_format": name}
            cls.coordinator.run(f"CALL cluster.spread('{name}', {literal(json.dumps(options))})")
            cls.create_table(name, include="slice", **options)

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

    def test_a_stopped_node_is_an_error(self):
        self.coordinator.run(QUERY.format("fb"))
        self.nodes[1].stop()
        self.addCleanup(self.nodes[1].start)
        self.assert_fails("08", "node2", self.coordinator.run, QUERY.format("fb"))
