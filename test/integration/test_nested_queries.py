"""Randomly nested queries over tables of different widths give what heap copies give.

COBOL_FDW_QUERIES=20000 tries more than the usual few hundred.
"""

import itertools
import os
import random
from collections import Counter

from extracts import packed, text
from random_queries import IDENTITY_FUNCTION
from support import FORCE_WORKERS, DatabaseTest

# Each table's columns, of which those called n... are integers and those called s... are texts.
TABLES = {
    "one": ["n0"],
    "three": ["s0", "n1", "n2"],
    "nine": ["n0", "n1", "s2", "n3", "s4", "n5", "n6", "s7", "n8"],
    "part_a": ["n0", "s1", "n2"],
    "part_b": ["n2", "n0", "s1"],
}
VIEWS = {
    "plain": "AS SELECT n8 AS n0, s2 AS s1, 2 AS n2 FROM nine WHERE n1 <> 0",
    "barrier": "WITH (security_barrier) AS SELECT n1 AS n0, s0 AS s1, n2 FROM three WHERE n2 < 2",
    "joined": "WITH (security_barrier) AS"
    " SELECT n2 AS n0, s0 AS s1, n1 AS n2 FROM three WHERE n1 IN (SELECT n0 FROM one)",
    "summed": "AS SELECT n3 AS n0, min(s4) AS s1, sum(n5)::integer AS n2 FROM nine GROUP BY 1",
}
RELATIONS = TABLES | dict.fromkeys([*VIEWS, "parted"], ["n0", "s1", "n2"])
NUMBERS = [-2, -1, 0, 1, 2, 3]
TEXTS = ["a", "b", "c"]
SETTINGS = ["cobol_fdw.pushdown", "enable_hashjoin", "enable_partitionwise_aggregate"]


def kind_of(column):
    return column.rpartition(".")[2][0]


class Writer:
    """Writes a SELECT whose columns have given kinds. `outer` are the columns in scope."""

    def __init__(self, rng):
        self.rng = rng
        self.aliases = (f"r{number}" for number in itertools.count())

    def select(self, kinds, depth, outer):
        rng = self.rng
        if depth > 0 and rng.random() < 0.25:
            operator = rng.choice(["UNION ALL"] * 5 + ["UNION", "EXCEPT ALL"])
            return f" {operator} ".join(f"({self.select(kinds, depth - 1, outer)})" for _ in "ab")

        source, own = self.source(depth, outer)
        scope = own + outer
        conditions = [self.condition(depth, scope) for _ in range(rng.choice([0, 0, 1, 1, 2]))]
        tail = f"FROM {source}" + (" WHERE " + " AND ".join(conditions) if conditions else "")
        if rng.random() < 0.2:
            keys = rng.sample(own, min(len(own), rng.randint(0, 2)))
            values = [self.aggregate(kind, own, keys + outer) for kind in kinds]
            tail += f" GROUP BY {', '.join(keys)}" if keys else ""
        else:
            values = [self.value(kind, rng.choice([own, own, scope])) for kind in kinds]
            tail += rng.choice([""] * 8 + [" OFFSET 0"])
        names = (f"{value} AS {kind}{at}" for at, (value, kind) in enumerate(zip(values, kinds)))
        return f"SELECT {', '.join(names)} {tail}"

    def source(self, depth, outer):
        sql, columns = self.relation(depth, outer)
        if depth == 0 or self.rng.random() < 0.5:
            return sql, columns
        other, more = self.relation(depth, outer + columns)
        join = self.rng.choice(["JOIN", "JOIN", "LEFT JOIN"])
        condition = self.rng.choice(["true", self.condition(0, columns + more)])
        return f"{sql} {join} {other} ON {condition}", columns + more

    def relation(self, depth, outer):
        rng = self.rng
        alias = next(self.aliases)
        if depth == 0 or rng.random() < 0.35:
            name = rng.choice(list(RELATIONS))
            return f"{name} {alias}", [f"{alias}.{column}" for column in RELATIONS[name]]
        kinds = rng.choices("nns", k=rng.randint(1, 5))
        columns = [f"{alias}.{kind}{at}" for at, kind in enumerate(kinds)]
        return f"LATERAL ({self.select(kinds, depth - 1, outer)}) {alias}", columns

    def aggregate(self, kind, own, constants):
        columns = [column for column in own if kind_of(column) == kind]
        if not columns or self.rng.random() < 0.3:
            return self.value(kind, constants, whole_rows=False)
        functions = ["min", "max"] + ["sum", "count"] * (kind == "n")
        call = f"{self.rng.choice(functions)}({self.rng.choice(columns)})"
        return call + "::integer" * (kind == "n")

    def value(self, kind, scope, whole_rows=True):
        rng = self.rng
        columns = [column for column in scope if kind_of(column) == kind]
        chance = rng.random()
        if not columns or chance < 0.15:
            return self.constant(kind)
        if chance < 0.25:
            return f"coalesce({rng.choice(columns)}, {self.constant(kind)})"
        if chance < 0.3 and kind == "s" and whole_rows:
            return f"{rng.choice(scope).partition('.')[0]}::text"
        return rng.choice(columns)

    def constant(self, kind):
        rng = self.rng
        if kind == "s":
            forms = ["'{}'::text", "lower('{}')", "public.identity('{}'::text)", "'{}'::char(2)::text"]
            return rng.choice(forms).format(rng.choice(TEXTS))
        number = rng.choice(NUMBERS)
        return rng.choice(
            [
                f"({number})",
                f"x'{number % 2**32:08X}'::integer",
                f"public.identity({number})::smallint",
                f"(SELECT {number})",
                f"hashtext('{rng.choice(TEXTS)}') / 1000000000",
            ]
        )

    def condition(self, depth, scope):
        rng = self.rng
        column = rng.choice(scope)
        kind = kind_of(column)
        chance = rng.random()
        if chance < 0.15:
            return f"({self.condition(0, scope)} OR {self.condition(depth, scope)})"
        if chance < 0.25:
            return f"{column} IS {rng.choice(['', 'NOT'])} NULL"
        if chance < 0.45 and depth > 0:
            inner = self.select(kind, depth - 1, scope)
            return rng.choice(
                [
                    f"{column} IN ({inner})",
                    f"{column} NOT IN ({inner})",
                    f"{rng.choice(['', 'NOT'])} EXISTS ({inner})",
                    f"{column} <= (SELECT max({kind}0) FROM ({inner}) {next(self.aliases)})",
                ]
            )
        other = rng.choice([self.constant(kind), self.value(kind, scope)])
        return f"{column} {rng.choice(['=', '=', '<>', '<', '>='])} {other}"


class NestedQueries(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.db.run(f"{FORCE_WORKERS}; SET jit = off; CREATE SCHEMA heap; {IDENTITY_FUNCTION}")
        rng = random.Random(1)
        for name, columns in TABLES.items():
            cls.make_table(rng, name, columns)
        for schema in ["heap", "public"]:
            cls.db.run(
                f"""SET search_path = {schema};
                CREATE TABLE parted (n0 smallint, s1 text, n2 smallint) PARTITION BY LIST (n0);
                ALTER TABLE parted ATTACH PARTITION part_a FOR VALUES IN (1);
                ALTER TABLE parted ATTACH PARTITION part_b DEFAULT;"""
                + ";".join(f"CREATE VIEW {name} {view}" for name, view in VIEWS.items())
            )

    @classmethod
    def make_table(cls, rng, name, columns):
        def draw(column):
            if name.startswith("part") and column == "n0":
                return 1 if name == "part_a" else rng.choice([-1, 2])
            return rng.choice(TEXTS if column[0] == "s" else NUMBERS + [None])

        def encode(value):
            if value is None:
                return b"\x40"
            return text(value, 1) if isinstance(value, str) else packed(value, 1)

        rows = [[draw(column) for column in columns] for _ in range(4)]
        cls.write(name, b"".join(encode(value) for row in rows for value in row))
        pictures = {"s": "X", "n": "S9 COMP-3"}
        copybook = " ".join(f"05 {column} PIC {pictures[column[0]]}." for column in columns)
        cls.create_table(
            name, copybook_text=copybook, filename=name, encoding="cp037", null_if="spaces"
        )
        values = ", ".join(f"({', '.join(map(repr, row))})" for row in rows).replace("None", "NULL")
        cls.db.run(f"CREATE TABLE heap.{name} (LIKE {name}); INSERT INTO heap.{name} VALUES {values}")

    def test_random_queries(self):
        count = int(os.environ.get("COBOL_FDW_QUERIES", "400"))
        with_rows = 0
        for seed in range(count):
            rng = random.Random(seed)
            sql = Writer(rng).select(rng.choices("nns", k=2), rng.choice([1, 2, 2, 3]), [])
            settings = "".join(f"SET {name} = {rng.random() < 0.7};" for name in SETTINGS)
            with self.subTest(seed=seed, sql=sql):
                expected = self.db.run(
                    f"SET max_parallel_workers_per_gather = 0; SET search_path = heap; {sql}"
                )
                workers = 2 * (rng.random() < 0.1)
                rows = self.db.run(
                    f"SET max_parallel_workers_per_gather = {workers}; {settings}"
                    f"SET search_path = public; {sql}"
                )
                self.assertEqual(Counter(rows), Counter(expected))
                with_rows += bool(rows)
        self.assertGreater(with_rows, count / 2)
