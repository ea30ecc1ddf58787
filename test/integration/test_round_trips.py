"""What is written reads back as the same values, or is an error that leaves the file as it was.

WRITING_CASES says how many random cases each test tries (40).
"""

import os
from decimal import Decimal
from random import Random

from oracle.copybook import Copybook, in_sql
from oracle.dialect import DefaultDialect, Dialect
from random_fields import random_fields
from random_files import make_specimen
from support import DatabaseTest, SqlError, literal, options

CASES = range(int(os.environ.get("WRITING_CASES", 40)))


def values_of(rows):
    return ", ".join(f"({', '.join(map(in_sql, row))})" for row in rows)


class RoundTrips(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.db.run("ALTER SERVER mainframe OPTIONS (ADD updatable 'true')")
        cls.db.run("SET client_min_messages = warning")

    def test_files_of_every_system(self):
        for seed in CASES:
            specimen = make_specimen(seed)
            name = Random(seed).choice(["new", "new", "new.gz", "new.zst", "new.bz2"])
            settings = {"copybook_text": specimen.copybook, **specimen.settings}
            with self.subTest(seed=seed, **settings):
                self.create_table("t", filename=name, **settings)
                self.db.run(f"TRUNCATE t; INSERT INTO t VALUES {values_of(specimen.rows)}")
                self.assertEqual(self.db.run("TABLE t"), specimen.rows)

                self.write("old", specimen.data)
                self.create_table("old", filename="old", include="record", **settings)
                self.create_table("copy", filename="copy", include="record", **settings)
                self.db.run("TRUNCATE copy; INSERT INTO copy TABLE old")
                self.assertEqual(self.db.run("TABLE copy"), self.db.run("TABLE old"))
                # Blocks are filled anew, and a Micro Focus header has the lengths of the records.
                rdw = settings.get("rdw", settings.get("dialect"))
                if "blocked" not in settings and rdw != "microfocus":
                    self.assertEqual((self.folder / "copy").read_bytes(), specimen.data)

                self.create_table("t", filename="old", **settings)
                self.db.run("INSERT INTO t TABLE t")
                self.assertEqual(self.db.run("TABLE t"), specimen.rows * 2)

    def test_values_that_may_not_fit(self):
        refusals = 0
        for seed in CASES:
            rng = Random(seed)
            encoding = rng.choice(["cp037", "latin1"])
            fields = random_fields(rng, encoding, ["C"])
            copybook = "01 R. " + " ".join(f"05 F{n} {f.clauses}." for n, f in enumerate(fields))
            # These types would round or cut nothing themselves.
            types = {"number": "numeric", "text": "text"}
            columns = ", ".join(
                f"f{n} {types.get(field.family, field.sql_type)} {options(**field.options)}"
                for n, field in enumerate(fields)
            )
            rows = [[rng.choice(field.values)[1] for field in fields] for _ in range(30)]
            with self.subTest(seed=seed, copybook=copybook):
                dialect = "gnucobol" if encoding == "latin1" else None
                self.create_table("t", columns, copybook_text=copybook, filename="values",
                                  encoding=encoding, record_format="fb",
                                  dialect=dialect, binary_size="2-4-8")
                self.db.run(f"TRUNCATE t; INSERT INTO t VALUES {values_of(rows)}")
                self.assert_rows(fields, rows)
                for _ in range(6):
                    refusals += self.try_changed_row(rng, fields, rows)
        self.assertGreater(refusals, len(CASES))

    def try_changed_row(self, rng, fields, rows):
        """Appends a good row and a doubtful one, and returns whether they were refused."""
        row = list(rng.choice(rows))
        at = rng.randrange(len(fields))
        value, family = row[at] or "1", fields[at].family
        row[at] = rng.choice({
            "number": [value + "1", value + "0" * 9, "-" + value.lstrip("-"), "0.005", "NaN", None],
            "text": [value.rstrip() + "x", "€", " x", "y" * 71],
            "date": ["infinity", "10000-01-01", "0001-01-01 BC", "0001-01-01"],
            "float": ["1e308", None],
        }[family])
        before = (self.folder / "values").read_bytes()
        try:
            self.db.run(f"INSERT INTO t VALUES {values_of([rows[0], row])}")
        except SqlError as error:
            self.assertRegex(str(error), f'^ERROR:  22...: .* in column "f{at}" of row 2\n')
            self.assertEqual((self.folder / "values").read_bytes(), before)
            return True
        rows += [rows[0], row]
        self.assert_rows(fields, rows)
        return False

    def assert_rows(self, fields, rows):
        parse = {"number": Decimal, "float": float, "text": str.rstrip, "date": str}

        def parsed(row):
            return [value and parse[field.family](value) or (value is None and "NULL") or None
                    for field, value in zip(fields, row)]

        self.assertEqual(list(map(parsed, self.db.run("TABLE t"))), list(map(parsed, rows)))

    def test_nested_tables_and_views(self):
        for seed in CASES:
            rng = Random(seed)
            dialect = rng.choice([Dialect(), Dialect(), DefaultDialect()])
            copybook = Copybook("R", rng, dialect)
            records = [copybook.draw_record(is_full=False) for _ in range(4)]
            settings = {
                "copybook_text": copybook.text(),
                "record_format": rng.choice(["fb", "vb", "computed"]),
                "include": "record, record_number",
            }
            if dialect.is_default:
                settings["dialect"] = "gnucobol"
            else:
                settings["encoding"] = rng.choice(["cp037", "cp273", "cp1047", "ibm-939"])
                settings["byte_order"] = rng.choice(["big", "little"])
                settings["odo"] = rng.choice(["slide", "max"])
            with self.subTest(seed=seed, **settings):
                self.create_table("t", filename="t", **settings)
                self.db.run("TRUNCATE t;" + "".join(record.insertion("t") for record in records))
                written = self.db.column("SELECT record FROM t")
                for number, record in enumerate(records):
                    self.assert_record(record, number)
                if "REDEFINES" not in copybook.text():
                    self.check_rewriting(copybook, records, written, settings)

    def test_a_record_ends_after_the_slack_of_its_last_group(self):
        # GnuCOBOL moves G to offset 2 without N, so the record has four bytes.
        copybook = "01 R. 05 A PIC X. 05 G COMP SYNC. 10 N PIC S9(4)."
        for record_format in ["vb", "computed"]:
            self.create_table("t", copybook_text=copybook, filename="slack", dialect="gnucobol",
                              record_format=record_format, include="record_length")
            self.db.run("TRUNCATE t; INSERT INTO t VALUES ('a', 1), ('b', 2)")
            self.assertEqual(self.db.run("TABLE t"), [("a", "1", "4"), ("b", "2", "4")])

    def check_rewriting(self, copybook, records, written, settings):
        """Any record, written over with another's values, becomes the other, in either form."""
        expected = (self.folder / "t").read_bytes()
        self.create_table("other", filename="other", **settings)
        self.db.run("TRUNCATE other")
        for record, original in zip(records, written[1:] + written[:1]):
            record.values["record"] = original
            self.db.run(record.insertion("other"))
        self.assertEqual((self.folder / "other").read_bytes().hex(" "), expected.hex(" "))

        self.create_table("arrays", filename="t", occurs="arrays", **settings)
        self.create_table("other", filename="other", occurs="arrays", **settings)
        columns = self.db.value(
            "SELECT string_agg(attname, ', ') FROM pg_attribute"
            " WHERE attrelid = 'other'::regclass AND attnum > 0 AND attname <> 'record'"
        )
        for original in ["NULL", literal(written[0])]:
            self.db.run(f"TRUNCATE other; INSERT INTO other ({columns}, record)"
                        f" SELECT {columns}, {original} FROM arrays")
            # A counter that agrees with the original is passed over, and an empty array then
            # clears it, even if that array had elements which were themselves empty.
            counters = [item.name.lower().replace("-", "_") for item in copybook.counters]
            kept = ", ".join(name for name in columns.split(", ")
                             if original == "NULL" or name not in counters)
            self.assertEqual(self.db.run(f"SELECT {kept} FROM other"),
                             self.db.run(f"SELECT {kept} FROM arrays"))

    def assert_record(self, record, number):
        tests = (f"{column} IS NOT DISTINCT FROM {in_sql(value)}"
                 for column, value in record.values.items())
        (row,) = self.db.run(f"SELECT {', '.join(tests)} FROM t WHERE record_number = {number}")
        self.assertEqual([column for column, same in zip(record.values, row) if same != "t"], [])
