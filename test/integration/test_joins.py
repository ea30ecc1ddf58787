"""Random joins, unions and partitions give what heap copies give, whatever the scans leave out.

COBOL_FDW_QUERIES=20000 tries more than the usual few hundred.
"""

import os
import random
from collections import Counter

from extracts import packed, text
from support import FORCE_WORKERS, DatabaseTest

COPYBOOK = "05 K PIC S9 COMP-3. 05 J PIC S9 COMP-3. 05 V PIC S999 COMP-3. 05 S PIC X."
# Each has the columns of the copybook. The first three have files.
LARGE = ["low", "high", "empty", "parted", "united"]
SMALL = """
    CREATE TABLE names (k, j, v, s) AS VALUES
      (1, 1, 5, 'a'), (1, 2, NULL, 'b'), (2, 2, 7, 'a'), (6, 3, 0, NULL), (NULL, 1, 2, 'c'),
      (9, 9, 1, 'z');
    CREATE TABLE codes (k, j, v, s) AS VALUES (1, 3, 1, 'a'), (3, 1, 2, 'b'), (6, 6, 3, 'b');
    ANALYZE names, codes"""
PARENTS = """
    CREATE TABLE parted (LIKE low) PARTITION BY RANGE (k);
    CREATE TABLE upper_half PARTITION OF parted FOR VALUES FROM (5) TO (99) PARTITION BY RANGE (k);
    ALTER TABLE upper_half ATTACH PARTITION high FOR VALUES FROM (5) TO (9);
    ALTER TABLE upper_half ATTACH PARTITION empty FOR VALUES FROM (9) TO (99);
    ALTER TABLE parted ATTACH PARTITION low DEFAULT;
    CREATE VIEW united AS SELECT * FROM low
      UNION ALL SELECT j, 2::smallint, v, 'c' FROM high UNION ALL SELECT k, k, v, s FROM empty"""

# Each name in braces is replaced by one of its forms. L is a large table, and S a small one.
FORMS = {
    "L": LARGE,
    "S": ["public.names", "public.codes"],
    "join": ["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"],
    "more": ["", "", "", "AND t.j = o.j", "AND t.v > o.v", "AND o.v > 1", "AND t.v < 0"],
    "from": [
        "{L} t {join} {S} o ON t.k = o.k {more}",
        "{S} o {join} {L} t ON t.k = o.k {more}",
        "{L} t {join} {S} o ON t.k = o.k {join} {S} p ON p.j = {either}.j",
        "{S} p {join} ({L} t {join} {S} o ON t.k = o.k {more}) ON p.j = {either}.j",
        "{L} t CROSS JOIN {S} o",
        "{L} t, (SELECT 1 AS k, 2 AS j, 3 AS v, 'a'::text AS s) o",
    ],
    "either": ["t", "t", "o"],
    "where": [
        "true", "true", "true", "t.v > 0", "t.k = (SELECT 6)", "o.k = 1", "coalesce(t.j, 1) = 1",
        "o.s IS NULL OR t.j = 2", "t.j IN (SELECT j FROM {S})", "t.j NOT IN (SELECT v FROM {S})",
        "NOT EXISTS (SELECT FROM {S} x WHERE x.k = t.j)", "t.k IS NULL",
    ],
    "key": ["t.j", "t.s", "o.s", "o.k", "coalesce(t.s, '-')", "upper(t.s)", "t.j + o.j"],
    "total": [
        "count(*)", "count(t.v)", "count(o.v)", "sum(t.v)", "avg(t.v)", "sum(t.v * o.v)", "sum(1)",
        "sum(coalesce(t.v, 7))", "count(*) FILTER (WHERE t.v > 0)", "min(t.v)", "stddev(t.v)",
        "count(*) FILTER (WHERE t.j IS NULL)", "max(coalesce(t.s, 'z'))", "count(DISTINCT t.j)",
        "count(*) FILTER (WHERE t.j <> ALL (ARRAY[]::smallint[]))",
        "bool_and(t.j IS NOT NULL)", "sum(CASE WHEN o.s = 'a' THEN t.v ELSE 1 END)",
    ],
    "order": ["", "DESC", "DESC NULLS LAST"],
    "set": ["UNION", "INTERSECT", "EXCEPT", "UNION ALL", "EXCEPT ALL"],
    "branch": [
        "SELECT j FROM {L}", "SELECT k + j FROM {L} WHERE v > 400", "SELECT j FROM {S}",
        "SELECT count(*) FROM {L}", "SELECT count(*) OVER () FROM {L}",
        "(SELECT j FROM {L} ORDER BY 1 LIMIT 3)", "({branch} {set} {branch})",
    ],
    "exists": ["EXISTS", "NOT EXISTS"],
}  # fmt: skip

# Each shape of query, and what EXPLAIN says where a scan takes part of it over.
SHAPES = {
    "SELECT {key}, {total}, {total} FROM {from} WHERE {where} GROUP BY 1": "Down Aggregates",
    "SELECT {total}, {total} FROM {from} WHERE {where}": "Down Aggregates",
    "SELECT {key}, {total} FROM {from} GROUP BY ROLLUP (1)": "Down Aggregates",
    "SELECT t.v, {key}, o.v FROM {from} WHERE {where} ORDER BY 1 {order}, 2, 3 LIMIT 9": "Top Rows",
    "SELECT DISTINCT {key}, {key} FROM {from} WHERE {where}": "Down Distinct",
    "SELECT * FROM {S} o WHERE {exists} (SELECT FROM {L} t WHERE t.k = o.k {more})": "Down Distinct",
    "{branch} {set} {branch}": "Down Distinct",
}
SETTINGS = ["enable_hashjoin", "enable_nestloop", "enable_hashagg", "enable_parallel_append"]


def fill(rng, template):
    pieces = template.replace("}", "{").split("{")
    pieces[1::2] = [fill(rng, rng.choice(FORMS[name])) for name in pieces[1::2]]
    return "".join(pieces)


class Joins(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.db.run(f"CREATE SCHEMA heap; CREATE SEQUENCE tickets; {SMALL}")
        rng = random.Random(1)
        cls.make_table(rng, "low", 3000, [1, 2, 3, None])
        cls.make_table(rng, "high", 1500, [5, 6, 7])
        cls.make_table(rng, "empty", 0, [])
        for schema in ["heap", "public"]:
            cls.db.run(f"SET search_path = {schema}; {PARENTS}")
        cls.db.run("ANALYZE low")

    @classmethod
    def make_table(cls, rng, name, count, keys):
        def number(value, digits):
            return b"\x40" * (digits // 2 + 1) if value is None else packed(value, digits)

        values = [None, *range(-200, 500)]
        rows = [
            (rng.choice(keys), rng.choice([1, 2, 3, None]), rng.choice(values), rng.choice("abc"))
            for _ in range(count)
        ]
        records = (number(k, 1) + number(j, 1) + number(v, 3) + text(s, 1) for k, j, v, s in rows)
        cls.write(name, b"".join(records))
        cls.create_table(name, copybook_text=COPYBOOK, filename=name, null_if="spaces")
        cls.db.run(f"CREATE TABLE heap.{name} (LIKE {name})")
        if rows:
            listed = ", ".join(map(repr, rows)).replace("None", "NULL")
            cls.db.run(f"INSERT INTO heap.{name} VALUES {listed}")

    def assert_agrees(self, sql):
        heap, ours = (
            self.db.run(
                "RESET ALL; SET max_parallel_workers_per_gather = 0;"
                f"ALTER SEQUENCE public.tickets RESTART; SET search_path = {schema}; {sql}"
            )
            for schema in ["heap", "public"]
        )
        self.assertEqual(Counter(ours), Counter(heap), sql)

    def test_a_volatile_subquery_runs_for_every_row(self):
        ticket = "(SELECT nextval('public.tickets') + 0 * coalesce(t.k, 0))"
        self.assert_agrees(f"SELECT {ticket} FROM low t UNION SELECT 1")
        self.assert_agrees(f"SELECT DISTINCT {ticket} FROM low t JOIN public.codes USING (k)")
        self.assert_agrees(f"SELECT {ticket} % 2, count(*) FROM parted t GROUP BY 1")
        self.assert_agrees(f"SELECT {ticket} % 2, count(*) FROM low t GROUP BY ROLLUP (1)")

    def test_a_parameterized_join_beneath_an_outer_join(self):
        self.db.run(
            """RESET ALL; CREATE TABLE single AS SELECT 1 AS id;
            CREATE TABLE indexed AS SELECT n AS id, n % 5 AS k FROM generate_series(1, 100000) n;
            CREATE UNIQUE INDEX ON indexed (id); ANALYZE single, indexed"""
        )
        self.assert_agrees(
            "SELECT s.id, sum(v) FROM public.single s"
            " LEFT JOIN (public.indexed i JOIN low USING (k)) ON i.id = s.id GROUP BY 1"
        )

    def test_top_rows_of_a_join_that_workers_could_sort(self):
        sql = """SELECT t.v, coalesce(t.s, '-'), o.v
            FROM low t LEFT JOIN public.codes o ON t.k = o.k LEFT JOIN public.names p ON p.j = t.j
            WHERE coalesce(t.j, 1) = 1 ORDER BY 1, 2, 3 LIMIT 9"""
        self.assert_agrees(f"{FORCE_WORKERS}; SET max_parallel_workers_per_gather = 2; {sql}")

    def test_random_queries(self):
        self.db.run(f"{FORCE_WORKERS}; SET jit = off")
        count = int(os.environ.get("COBOL_FDW_QUERIES", "700"))
        pushed = Counter()
        for seed in range(count):
            rng = random.Random(seed)
            shape = list(SHAPES)[seed % len(SHAPES)]
            sql = fill(rng, shape)
            with self.subTest(seed=seed, sql=sql):
                expected = self.db.run(
                    f"SET max_parallel_workers_per_gather = 0; SET search_path = heap; {sql}"
                )
                self.db.run(
                    f"SET max_parallel_workers_per_gather = {2 * (rng.random() < 0.15)};"
                    + "".join(f"SET {name} = {rng.random() < 0.8};" for name in SETTINGS)
                    + "SET search_path = public"
                )
                self.assertEqual(Counter(self.db.run(sql)), Counter(expected))
                pushed[shape] += SHAPES[shape] in str(self.db.run(f"EXPLAIN VERBOSE {sql}"))
        for shape in SHAPES:
            self.assertGreater(pushed[shape], count / len(SHAPES) / 10, pushed)
