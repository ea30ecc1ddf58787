"""Queries whose values seldom repeat, or do not fit in work_mem, against a heap table."""

import random
from collections import Counter
from datetime import datetime, timedelta

from extracts import packed, text
from support import DatabaseTest

COPYBOOK = """01 R. 05 ACCOUNT PIC S9(5) COMP-3. 05 BRANCH PIC S9(3) COMP-3.
  05 AMOUNT PIC S9(7)V99 COMP-3. 05 NOTE PIC X(40). 05 POSTED PIC X(26)."""
COLUMNS = """account integer, branch integer, amount numeric(9, 2), note text, posted timestamp,
  record_number bigint OPTIONS (source 'record_number')"""
WORDS = ["Rent", "refund", "FEE", "ii", "Zürich", "ÉTÉ", " ", "%", "a_b", "reref"]
RATES = """CREATE TABLE rates AS
  SELECT nullif(n / 2, 3) AS branch, 'area ' || n % 3 AS area, n % 4 AS weight,
         nullif(n % 5 * 0.125, 0)::numeric(4, 3) AS rate,
         CASE n WHEN 4 THEN 'Infinity' ELSE 1.5 END::numeric AS unbounded
    FROM generate_series(1, 30) AS n"""


def record(rng):
    posted = datetime(1999, 12, 20) + timedelta(days=80 * rng.random())
    note = " ".join(rng.choices(WORDS, k=rng.randint(0, 5)))
    return b"".join(
        [
            packed(rng.randrange(9000), 5),
            packed(rng.randrange(20), 3),
            packed(rng.randint(-5000, 90000), 9) if rng.random() < 0.9 else text("", 5),
            text(note, 40) if rng.random() < 0.9 else bytes(40),
            text(f"{posted:%Y-%m-%d-%H.%M.%S.%f}" if rng.random() < 0.9 else "", 26),
        ]
    )


class ManyValues(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        rng = random.Random(1)
        cls.write("t.dat", b"".join(record(rng) for _ in range(20_000)))
        cls.create_table("t", COLUMNS, copybook_text=COPYBOOK, filename="t.dat", null_if="spaces")
        cls.db.run(
            f"""{RATES}; SET cobol_fdw.simd = off; CREATE TABLE heap AS TABLE t; RESET ALL;
            ANALYZE rates, heap; SET jit = off; SET max_parallel_workers_per_gather = 0"""
        )

    def check(self, sql, *marks):
        """Returns the plan, which must have the marks."""
        with self.subTest(sql):
            rows, expected = (Counter(self.db.run(sql.format(name))) for name in ["t", "heap"])
            self.assertTrue(expected)
            self.assertEqual(list(rows - expected)[:3], list(expected - rows)[:3])
            plan = "\n".join(self.db.column(f"EXPLAIN (ANALYZE, BUFFERS) {sql.format('t')}"))
            for mark in marks:
                self.assertRegex(plan, mark)

    def test_groups_that_do_not_fit_go_through_a_file(self):
        self.addCleanup(self.db.run, "RESET work_mem")
        self.db.run("SET work_mem = 64")
        spills = r"Pushed Down Aggregates: .*\n(.*\n)* *Buffers: .*temp read"
        for keys in ["account", "note, branch", "amount * 1e20", "posted"]:
            self.check(
                f"""SELECT {keys}, count(*), avg(amount), max(note COLLATE "C"), stddev(branch),
                           sum(CASE WHEN branch < 9 THEN amount ELSE 0 END)
                      FROM {{}} GROUP BY {keys}""",
                spills,
            )
            self.check(
                f"""SELECT {keys}, count(*) + 1, avg(amount), avg(branch), min(note COLLATE "C"),
                           sum(amount * (1 - amount)), sum(account) FILTER (WHERE amount > 0)
                      FROM {{}} GROUP BY {keys} HAVING max(branch) > (SELECT 2)""",
                spills,
                "^Foreign Scan",
            )

    def test_a_key_that_returns_a_set(self):
        key = "generate_series(1, branch / 5)"
        for rest in ["count(*)", "count(DISTINCT account)"]:
            for grouping in [key, f"ROLLUP ({key})"]:
                self.check(f"SELECT {key}, {rest} FROM {{}} GROUP BY {grouping}")

    def test_quotients_have_the_digits_of_the_server(self):
        for quotient in ["amount / 1000", "account / nullif(amount, 0)", "0.001 / (account - 0.5)",
                         "amount * branch / -7.125", "record_number / 3.0"]:  # fmt: skip
            self.check(f"SELECT account, sum({quotient}) FROM {{}} GROUP BY 1", "Down Aggregates")
            self.check(f"SELECT floor({quotient}), count(*) FROM {{}} GROUP BY 1", "Down Group Key")

    def test_a_key_that_the_planner_dissolves(self):
        key = "(branch = 1 OR amount > 0)"
        self.check(f"SELECT count(*) > 9000 OR {key}, count(*) FROM {{}} GROUP BY {key}")
        self.check("SELECT count(*) FROM {} WHERE left(note, 1) = 'R' GROUP BY left(note, 1)")

    def test_the_scan_counts_distinct_values(self):
        self.addCleanup(self.db.run, "RESET work_mem")
        counts = """count(DISTINCT account), count(DISTINCT note), sum(1e37 * amount),
            count(DISTINCT posted) FILTER (WHERE amount > 0), count(*)"""
        pushed = r"Pushed Down Aggregates: count\(DISTINCT"
        for work_mem in [64, 65536]:
            self.db.run(f"SET work_mem = {work_mem}")
            self.check(f"SELECT {counts} FROM {{}}", pushed)
            self.check("SELECT count(DISTINCT note) FROM {} WHERE branch = 99", pushed)
            self.check("SELECT account, count(DISTINCT branch) FROM {} GROUP BY 1", pushed)
            for key in ["branch / 3", "left(note, 2)", "extract(month FROM posted)"]:
                self.check(f"SELECT {key}, {counts} FROM {{}} GROUP BY 1", pushed)

    def test_distinct_values_of_keys_that_are_equal_without_being_identical(self):
        key = "CASE WHEN branch < 9 THEN 1.0 ELSE 1.00 END"
        self.check(f"SELECT count(DISTINCT account) FROM {{}} GROUP BY {key}")
        self.check(f"SELECT count(DISTINCT {key}), count(DISTINCT -0.0::float8 * (branch - 9)) FROM {{}}")

    def test_a_spill_that_is_left_unread_is_closed(self):
        self.addCleanup(self.db.run, "RESET ALL; SET max_parallel_workers_per_gather = 0")
        self.db.run(
            """SET work_mem = 64; SET enable_hashagg = off; SET enable_mergejoin = off;
            SELECT count(*) FROM t JOIN rates ON account = weight AND area = 'none' GROUP BY area"""
        )
        self.assertEqual(self.db.notices, [])
        self.assertEqual(self.db.column("SELECT name FROM pg_ls_tmpdir()"), [])

    def test_text_functions(self):
        collations = ["C"] + self.db.column(
            "SELECT collname FROM pg_collation WHERE collname IN ('en-x-icu', 'tr-x-icu')"
        )
        functions = [
            "left(@, 0)", "left(@, 3)", "left(@, -2)", "right(@, 4)", "right(@, -1)",
            "substr(@, 3)", "substr(@, 2, 6)", "substr(@, 0, 3)", "substring(@ FROM 39 FOR 9)",
            "trim(@)", "ltrim(left(@, 5))", "rtrim(left(@, 5))", "length(@)", "upper(@)",
            "lower(right(@, 3))", "initcap(left(@, 7)) || length(@)",
        ]  # fmt: skip
        for collation in collations:
            for function in functions:
                key = function.replace("@", f'note COLLATE "{collation}"')
                self.check(f"SELECT {key}, count(*) FROM {{}} GROUP BY 1", "Pushed Down Group Key")

    def test_patterns(self):
        patterns = [
            "", "%", "Rent", "re%", "%ii", "%refund%", "%ref%ref%", "R%t%t", "%fee%zürich",
            "%II%", r"%\%%", "%a_b", "%%ÉTÉ%", "Rent%Rent",
        ]  # fmt: skip
        for pattern in patterns:
            tests = ", ".join(
                f"count(*) FILTER (WHERE note {operator} '{pattern}')"
                for operator in ["LIKE", "ILIKE", "NOT ILIKE"]
            )
            self.check(f"SELECT {tests} FROM {{}}", "Pushed Down Aggregates")
        self.check("SELECT note FROM {} WHERE note ILIKE '%fee%fee%'", "Pushed Down Filter")

    def test_functions_of_timestamps(self):
        keys = [
            "posted::date", "date_trunc('week', posted)", "date_trunc('hour', posted)",
            "date_trunc('second', posted)", "extract(dow FROM posted) * 1.5",
            "extract(minute FROM posted)", "to_char(posted, 'YYYY-MM-DD')",
            "to_char(posted, 'DD MI')", "extract(hour FROM posted)::integer", "posted::date - '2000-01-01'",
            "date_part('year', posted) + branch",
        ]  # fmt: skip
        for key in keys:
            self.check(f"SELECT {key}, count(*) FROM {{}} GROUP BY 1", "Pushed Down Group Key")

    def test_aggregates_that_read_both_sides_of_a_join(self):
        aggregates = [
            "sum(amount * rate)", "avg((1 - rate) * amount)", "sum(weight)", "avg(rate)",
            "count(rate)", "sum(amount * unbounded)", "sum(t.branch + weight)",
            "sum(CASE WHEN weight > 1 THEN amount ELSE 0 END)",
            "sum(CASE weight WHEN 1 THEN 1 WHEN 2 THEN t.branch END)",
            "sum(amount) FILTER (WHERE rate > 0.2)", "count(*) FILTER (WHERE weight = t.branch)",
        ]  # fmt: skip
        for join in ["JOIN", "LEFT JOIN"]:
            for aggregate in aggregates:
                self.check(
                    f"""SELECT area, left(note, 1), {aggregate}, count(*)
                          FROM {{}} AS t {join} rates USING (branch) GROUP BY 1, 2""",
                    "Pushed Down Group Key",
                )

    def test_variances_and_calendar_keys_beneath_a_join_or_a_rollup(self):
        spreads = ", ".join(
            f"{function}({argument})"
            for function in ["stddev", "stddev_pop", "variance", "var_pop"]
            for argument in ["amount", "account", "t.branch", "amount * 0.001"]
        )
        self.check(
            f"SELECT account, {spreads} FROM {{}} AS t WHERE account < 900 GROUP BY ROLLUP (1)",
            "Pushed Down Group Key",
        )
        self.check(
            f"""SELECT area, to_char(posted::date, 'YYYY'), {spreads}
                  FROM {{}} AS t JOIN rates USING (branch) GROUP BY 1, 2""",
            "Pushed Down Group Key: .*to_char",
        )

    def test_join_keys_and_record_numbers_narrow_the_scan(self):
        for test in [
            "branch IN (SELECT branch FROM rates WHERE weight = 1)",
            "EXISTS (SELECT FROM rates WHERE weight = t.account)",
        ]:
            self.check(f"SELECT * FROM {{}} AS t WHERE {test}", "Pushed Down Join Keys")
        self.check("SELECT * FROM {} WHERE record_number BETWEEN 7000 AND 7002", r"Read: \d\n")
