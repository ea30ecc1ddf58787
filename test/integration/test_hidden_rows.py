"""Nothing that a reader sees depends on the values in rows that are hidden from it."""

import random

from extracts import packed, text
from support import FORCE_WORKERS, DatabaseTest, SqlError

COPYBOOK = """05 DEPT PIC X. 05 SALARY PIC S9(3) COMP-3. 05 GRADE PIC S9(3) COMP-3.
              05 BONUS PIC S9(3) COMP-3. 05 AGE PIC S9(3) COMP-3."""
COLUMNS = "dept text, salary integer, grade integer, bonus integer, age adult"
FIELDS = ["salary", "grade", "bonus", "age"]
SETUP = """
    CREATE FUNCTION is_adult(age integer) RETURNS boolean LANGUAGE plpgsql AS $$
      BEGIN IF age < 18 THEN RAISE 'aged %', age; END IF; RETURN true; END $$;
    CREATE DOMAIN adult AS integer CHECK (is_adult(VALUE));
    CREATE TABLE shown AS SELECT 'A' AS dept;
    CREATE ROLE onlooker; GRANT SELECT ON shown TO onlooker"""

# Each shows department A alone.
VIEWS = {
    "simple": "SELECT * FROM staff WHERE dept = 'A'",
    "costly": "SELECT * FROM staff WHERE lower(lower(lower(dept))) = 'a'",
    "by_grade": "SELECT * FROM staff WHERE grade < 900 AND dept = 'A'",
    "by_subquery": "SELECT * FROM staff WHERE dept = (SELECT dept FROM shown)",
    "by_join": "SELECT staff.* FROM staff JOIN shown USING (dept)",
    "by_in": "SELECT * FROM staff WHERE dept IN (SELECT dept FROM shown)",
    "by_exists": "SELECT * FROM staff s WHERE EXISTS (SELECT FROM shown WHERE dept = s.dept)",
    "by_self": "SELECT a.dept, a.salary, b.grade, b.bonus, b.age FROM staff a"
    " JOIN staff b USING (dept) WHERE dept || '' IN (SELECT dept FROM shown)",
    "by_union": "SELECT * FROM staff WHERE lower(dept) = 'a' UNION ALL SELECT * FROM simple",
    "by_group": "SELECT min(dept) AS dept, salary, max(grade) AS grade, max(bonus) AS bonus,"
    " max(age) AS age FROM staff GROUP BY salary, dept HAVING min(dept) = 'A'",
    "nested": "SELECT * FROM everybody WHERE lower(dept) = 'a'",
    "partitioned": "SELECT * FROM secured WHERE lower(dept) = 'a'",
}
POLICIES = ["dept = 'A'", "dept IN (SELECT dept FROM shown)", "grade = salary OR dept = 'A'"]
QUERIES = [
    "SELECT * FROM {0} WHERE salary > 730",
    "SELECT bonus FROM {0} WHERE salary = 731",
    "SELECT count(age), count(bonus) FROM {0} WHERE salary > 730 AND grade <= 731",
    "SELECT dept FROM {0} WHERE salary > 730 AND (bonus > 5 OR age > 5)",
    "SELECT dept FROM {0} WHERE salary < 731 AND bonus > 0 AND age > 0 ORDER BY 1 LIMIT 1",
    "SELECT x, (SELECT sum(bonus) FROM {0} WHERE salary > x) FROM generate_series(729, 732) x",
    "SELECT grade FROM shown, {0} WHERE salary > 730 UNION ALL SELECT age FROM {0} WHERE grade > 730",
]


def record(dept, values, bad_fields, rng):
    """A bad age is one that its domain refuses."""
    data = text(dept, 1)
    for name, value in zip(FIELDS, values):
        if name not in bad_fields:
            data += packed(value, 3)
        else:
            data += packed(rng.randrange(18), 3) if name == "age" else packed(value, 3, "1")
    return data


class HiddenRows(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.db.run(SETUP)
        cls.addClassCleanup(cls.db.run, "DROP OWNED BY onlooker; DROP ROLE onlooker")
        cls.create_table("staff", COLUMNS, copybook_text=COPYBOOK, filename="staff", on_error="stop")
        cls.db.run(
            f"""CREATE TABLE secured ({COLUMNS}) PARTITION BY LIST (dept);
            ALTER TABLE secured ATTACH PARTITION staff DEFAULT;
            ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
            CREATE POLICY visible ON secured USING (false);
            CREATE VIEW everybody WITH (security_barrier) AS SELECT * FROM staff WHERE dept > '';"""
            + "".join(f"CREATE VIEW {v} WITH (security_barrier) AS {q};" for v, q in VIEWS.items())
            + f"GRANT SELECT ON secured, {', '.join(VIEWS)} TO onlooker"
        )

    def setUp(self):
        self.reader = self.connect()
        self.reader.run("SET ROLE onlooker")

    def write_staff(self, faults, rng):
        """Two visible rows, and a hidden one for each set of bad fields."""
        hidden = []
        for bad_fields in faults:
            salary, grade = rng.sample(range(728, 735), 2)
            values = [salary, grade, rng.randrange(10), rng.randrange(20, 60)]
            hidden.append(record(rng.choice("BC"), values, bad_fields, rng))
        first, last = (record("A", [salary, 1, 7, 30], [], rng) for salary in [100, 800])
        self.write("staff", b"".join([first, *hidden, last]))

    def seen(self, sql):
        try:
            return sorted(self.reader.run(sql), key=str), self.reader.notices
        except SqlError as error:
            return str(error)

    def assert_nothing_shows(self, relations, seed):
        rng = random.Random(seed)
        faults = [rng.sample(FIELDS, rng.randint(0, 1)) for _ in range(rng.randint(1, 2))]
        faults[0] = [FIELDS[seed % len(FIELDS)]]
        policy = ["stop", "null", "skip"][seed % 3]
        self.db.run(f"ALTER FOREIGN TABLE staff OPTIONS (SET on_error '{policy}')")
        queries = [query.format(relation) for relation in relations for query in QUERIES]
        first = None
        for _ in range(4):
            self.write_staff(faults, rng)
            outcomes = [self.seen(sql) for sql in queries]
            first = first or outcomes
            for sql, outcome, expected in zip(queries, outcomes, first):
                self.assertEqual(outcome, expected, f"seed {seed}, {policy}, {faults}: {sql}")

    def test_barrier_views(self):
        for seed in range(12):
            self.assert_nothing_shows(VIEWS, seed)

    def test_row_security(self):
        for policy in POLICIES:
            self.db.run(f"ALTER POLICY visible ON secured USING ({policy})")
            for seed in range(12):
                self.assert_nothing_shows(["secured"], seed)

    def test_a_condition_is_not_derived_from_a_policy_and_a_query(self):
        self.db.run(
            "ALTER POLICY visible ON secured USING (salary = grade);"
            "ALTER FOREIGN TABLE staff OPTIONS (SET on_error 'null')"
        )
        self.write("staff", record("B", [731, 0, 0, 30], ["grade"], None))
        query = "SELECT dept FROM secured WHERE salary = {}"
        self.assertEqual(self.seen(query.format(730)), self.seen(query.format(731)))

    def test_a_view_that_filters_hides_bad_values_too(self):
        self.db.run("ALTER FOREIGN TABLE staff OPTIONS (SET on_error 'stop')")
        self.write_staff([[name] for name in FIELDS], random.Random(0))
        for settings in ["", FORCE_WORKERS]:
            for view in ["simple", "costly", "by_grade", "by_subquery", "partitioned"]:
                with self.subTest(view, settings=settings):
                    sql = f"{settings}; SELECT * FROM {view} WHERE salary > 730"
                    self.assertEqual(self.seen(sql), ([("A", "800", "1", "7", "30")], []))
