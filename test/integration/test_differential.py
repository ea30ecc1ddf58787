"""The plan never changes the answer: random queries over random layouts, in every mode.

COBOL_FDW_SEEDS=100-300 tries other seeds than the usual ones.
"""

import itertools
import os
import random
import re
from collections import Counter, namedtuple

from random_expressions import PICKY_FUNCTION, SHAPES, ExpressionQuery
from random_queries import AGGREGATES, FILTERS, IDENTITY_FUNCTION, JUNCTIONS, OPERANDS, Query
from random_tables import RandomTable
from support import FORCE_WORKERS, DatabaseTest, SqlError, literal

QUERIES_PER_TABLE = 8
POLICIES = ["stop", "null", "skip"]
# The framing, and whether there are parents. Eighteen seeds in a row try each with each policy.
KINDS = [
    ("fb", False),
    ("vb", False),
    ("blocked", False),
    ("fb", True),
    ("vb", True),
    ("spanned", False),
]

Mode = namedtuple("Mode", "pushdown simd workers")
MODES = [Mode(*choice) for choice in itertools.product(["on", "off"], ["on", "off"], [0, 2])]
# The rows are None if the query fails.
Outcome = namedtuple("Outcome", "rows notices")


def seeds():
    first, last = os.environ.get("COBOL_FDW_SEEDS", "1-18").split("-")
    return range(int(first), int(last) + 1)


class Differential(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.db.run(
            f"{FORCE_WORKERS}; SET plan_cache_mode = force_generic_plan; SET jit = off;"
            f"CREATE SCHEMA heap; {IDENTITY_FUNCTION}; {PICKY_FUNCTION}"
        )
        cls.collations = ["default", "C"] + cls.db.column(
            "SELECT collname FROM pg_collation"
            " WHERE collname IN ('en-x-icu', 'sv-x-icu') ORDER BY 1"
        )

    def load(self, seed):
        """Makes the foreign table t, and heap.t with the rows that it should have."""
        self.rng = random.Random(seed)
        self.table = RandomTable(
            self.rng,
            self.collations,
            POLICIES[seed % len(POLICIES)],
            *KINDS[seed // len(POLICIES) % len(KINDS)],
        )
        for old in self.folder.glob("*.dat"):
            old.unlink()
        for number, data in enumerate(self.table.files):
            self.write(f"{number}.dat", data)
        self.create_table("t", self.table.column_list(True), filename="*.dat", **self.table.options)
        self.db.run(
            f"""
            DROP TABLE IF EXISTS heap.t;
            CREATE UNLOGGED TABLE heap.t ({self.table.column_list(False)});
            COPY heap.t FROM {literal(self.write("rows", self.table.copy_data()))};
            RESET work_mem"""
        )

    def query(self, operands=OPERANDS):
        return Query(self.rng, self.table, self.collations, operands)

    def execute(self, sql, parameters, mode, prefix="", schema="public"):
        types = ", ".join(sql_type for _, sql_type in parameters)
        values = ", ".join(value for value, _ in parameters)
        return self.db.run(
            f"""
            SET cobol_fdw.pushdown = {mode.pushdown}; SET cobol_fdw.simd = {mode.simd};
            SET max_parallel_workers_per_gather = {mode.workers};
            DEALLOCATE ALL; SET search_path = {schema};
            PREPARE query {f"({types})" if parameters else ""} AS {sql};
            {prefix} EXECUTE query {f"({values})" if parameters else ""};
            RESET search_path"""
        )

    def outcome(self, sql, parameters, mode):
        try:
            return Outcome(Counter(self.execute(sql, parameters, mode)), self.db.notices)
        except SqlError as error:
            self.assertRegex(str(error), r"^ERROR:  22.*field")
            return Outcome(None, [])

    def plan(self, sql, parameters=(), mode=MODES[0], explain="EXPLAIN"):
        return "\n".join(line for (line,) in self.execute(sql, parameters, mode, explain))

    def assert_same_rows(self, rows, expected, what):
        missing, extra = list(expected - rows), list(rows - expected)
        self.assertFalse(missing or extra, f"{what}\nlacks {missing[:3]}\nand adds {extra[:3]}")

    def check(self, sql, parameters=()):
        """Asserts that the modes agree with each other and the heap, and returns their outcome."""
        expected = Counter(self.execute(sql, parameters, MODES[0], schema="heap"))
        outcomes = [self.outcome(sql, parameters, mode) for mode in MODES]
        for mode, outcome in zip(MODES, outcomes):
            what = f"{mode}: {sql} with {parameters}"
            self.assertEqual(outcome.rows is None, outcomes[0].rows is None, what)
            self.assertEqual(outcome.notices, outcomes[0].notices, what)
            if outcome.rows is not None:
                self.assert_same_rows(outcome.rows, expected, what)
        return outcomes[0]

    def check_reading(self, columns, sql):
        """The same for a query that reads these columns of every record: its faults are known."""
        outcome = self.check(sql)
        policy = self.table.options["on_error"]
        faults = (
            self.table.invalid_records
            if policy == "skip"
            else sum(column.invalid_values for column in columns)
        )
        self.assertEqual(outcome.rows is None, policy == "stop" and faults > 0, sql)
        self.assertEqual(
            [int(re.search(r"(\d+) invalid", notice)[1]) for notice in outcome.notices],
            [faults] if faults and policy != "stop" else [],
            sql,
        )

    def check_random_query(self):
        self.db.run(
            f"SET work_mem = {self.rng.choice([64, 4096])};"
            f"SET parallel_leader_participation = {self.rng.choice(['on', 'off'])}"
        )
        query = self.query()
        sql = query.any()
        if self.check(sql, query.parameters).rows is None:
            self.assertEqual(self.table.options["on_error"], "stop", sql)
            self.assertTrue(any(column.invalid_values for column in query.columns), sql)

    def test_random_queries(self):
        for seed in seeds():
            with self.subTest(seed=seed):
                self.load(seed)
                columns = self.table.columns
                digest = "sum(hashtext(t::text))"
                self.check_reading(columns, f"SELECT count(*), {digest} FROM t")
                column = self.rng.choice(columns)
                self.check_reading([column], f"SELECT count(*) FROM t WHERE {column.name} IS NULL")
                self.assertRegex(
                    self.plan(
                        "SELECT max(record_number) FROM t",
                        mode=Mode("on", "on", 2),
                        explain="EXPLAIN ANALYZE",
                    ),
                    r"(?s)Workers Launched: [12].*Parallel Foreign Scan",
                )
                for _ in range(QUERIES_PER_TABLE):
                    self.check_random_query()

    def check_expressions(self, sql):
        """The same for a query that may itself raise, which must then do so in every mode."""
        try:
            self.execute(sql, (), MODES[0], schema="heap")
        except SqlError as error:
            self.assertRegex(str(error), "^ERROR:  22", sql)
        else:
            self.check(sql)
            return
        for mode in MODES:
            with self.assertRaisesRegex(SqlError, "^ERROR:  22", msg=f"{mode}: {sql}"):
                self.execute(sql, (), mode)

    def test_random_expressions(self):
        pushed = Counter()
        for seed in seeds():
            self.load(seed)
            self.db.run("ANALYZE heap.t")
            for name, (template, mark) in SHAPES.items():
                query = ExpressionQuery(self.rng, self.table, self.collations)
                sql = query.fill(template, self.rng.randint(0, 2))
                with self.subTest(sql, seed=seed):
                    self.db.run(f"SET work_mem = {self.rng.choice([64, 4096])}")
                    pushed[name] += mark in self.plan(sql)
                    self.check_expressions(sql)
        for name in SHAPES:
            self.assertGreater(pushed[name], len(seeds()) / 3, f"{name} in {pushed}")

    def assert_filter_is_pushed(self, query, condition):
        sql = f"SELECT record_number FROM t WHERE {condition}"
        with self.subTest(sql):
            plan = self.plan(sql, query.parameters)
            self.assertIn("Pushed Down Filter", plan)
            self.assertNotRegex(plan, r"(?m)^ *(Row )?Filter")
            self.assertNotIn("Pushed Down", self.plan(sql, query.parameters, Mode("off", "on", 0)))

    def test_each_kind_of_filter_is_pushed_down(self):
        self.load(1)
        for operand, family in itertools.product(OPERANDS, ["number", "text", "date"]):
            for kind in FILTERS[family]:
                query = self.query([operand])
                self.assert_filter_is_pushed(query, query.filter(query.column(family), kind))
            for word in JUNCTIONS:
                query = self.query([operand])
                self.assert_filter_is_pushed(
                    query,
                    query.junction(word, lambda: query.filter(query.column(family), "between")),
                )

    def test_each_kind_of_aggregate_is_pushed_down(self):
        self.load(1)
        query = self.query()
        calls = ["count(*)"] + [
            query.aggregate(query.column(family), function)
            for family in ["number", "text", "date"]
            for function in AGGREGATES[family]
        ]
        groupings = [""] + [
            f"GROUP BY {query.column(family).name}" for family in ["number", "text", "date"]
        ]
        for call, grouping, workers in itertools.product(calls, groupings, [0, 2]):
            sql = f"SELECT {call} FROM t {grouping}"
            with self.subTest(sql, workers=workers):
                plan = self.plan(sql, mode=Mode("on", "on", workers))
                self.assertIn(f"Pushed Down Aggregates: {call.partition('(')[0]}(", plan)
                self.assertEqual("Pushed Down Group Key" in plan, bool(grouping))
                self.assertEqual("Parallel Foreign Scan" in plan, workers > 0)

    def test_sums_and_averages_are_exact_to_the_digit(self):
        for seed in [1, 5]:
            self.load(seed)
            numbers = [column for column in self.table.columns if column.family == "number"]
            sql = f"SELECT {', '.join(f'sum({c.name}), avg({c.name})' for c in numbers)} FROM t"
            self.assertIn("Pushed Down Aggregates", self.plan(sql))
            self.check_reading(numbers, sql)

    def test_more_groups_than_fit_in_work_mem(self):
        self.load(4)
        self.db.run("SET work_mem = 64")
        query = self.query()
        calls = [
            query.aggregate(query.column("number"), "avg"),
            query.aggregate(query.column("text"), "max"),
        ]
        sql = f"SELECT record_number, {', '.join(calls)} FROM t GROUP BY 1"
        self.assertIn("Pushed Down Group Key", self.plan(sql))
        self.assertGreater(len(self.check(sql).rows), 2000)

    def test_a_rescan_takes_the_new_parameter(self):
        self.load(4)
        for column in self.table.columns[:6]:
            self.check(
                f"""
                SELECT wanted, (SELECT count(*) FROM t WHERE {column.name} <= wanted)
                  FROM (SELECT {column.name} AS wanted FROM heap.t
                         ORDER BY record_number, 1 LIMIT 4) AS outer_rows"""
            )

    def test_a_nondeterministic_collation_decides_what_is_equal(self):
        if "en-x-icu" not in self.collations:
            self.skipTest("this PostgreSQL was built without ICU")
        self.load(1)
        self.db.run(
            "CREATE COLLATION blind (provider = icu, deterministic = false,"
            " locale = '@colStrength=primary')"
        )
        name = f"{self.query().column('text').name} COLLATE public.blind"
        self.check(f"SELECT count(*) FROM t WHERE {name} IN ('A', 'e')")
        self.check(f"SELECT count(*), min(record_number) FROM t GROUP BY {name}")
