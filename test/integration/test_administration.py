"""A DBA's routine: backups, upgrades, standbys, partitions, views and encodings."""

from extracts import SALE_COPYBOOK, sale, sales, text
from postgres_server import BINDIR, Server
from support import FORCE_WORKERS, DatabaseTest, options, run_command, wait_until

SCHEMA = """
    CREATE FOREIGN TABLE sales () SERVER mainframe OPTIONS (copybook 'sale.cpy', filename 'sales');
    CREATE FOREIGN TABLE altered () SERVER mainframe
      OPTIONS (copybook 'sale.cpy', filename 'sales', include 'record_number');
    ALTER FOREIGN TABLE altered DROP COLUMN dept;
    ALTER FOREIGN TABLE altered RENAME COLUMN amount TO "Total Price";
    ALTER FOREIGN TABLE altered ALTER COLUMN id TYPE text, ALTER COLUMN id OPTIONS (picture 'X(9)');
    IMPORT FOREIGN SCHEMA anything FROM SERVER mainframe INTO public
      OPTIONS (copybook 'sale.cpy', filename 'sales');
    CREATE TABLE history (amount integer, id integer) PARTITION BY RANGE (id);
    CREATE FOREIGN TABLE recent PARTITION OF history FOR VALUES FROM (0) TO (1000)
      SERVER mainframe OPTIONS (copybook 'sale.cpy', filename 'sales');
    CREATE VIEW totals AS SELECT dept, sum(amount) FROM sales GROUP BY 1;
    CREATE MATERIALIZED VIEW snapshot AS SELECT * FROM sales WITH NO DATA;
    CREATE TABLE notes AS SELECT 'kept' AS note;
    ANALYZE sales"""
CONTENTS = """
    SELECT * FROM altered; SELECT * FROM sale; SELECT * FROM history; SELECT * FROM notes;
    SELECT * FROM totals ORDER BY 1"""
COLUMNS = """
    SELECT ftrelid::regclass::text, ftoptions, attname, format_type(atttypid, atttypmod),
           ARRAY(SELECT unnest(attfdwoptions) ORDER BY 1), col_description(attrelid, attnum)
      FROM pg_foreign_table
      JOIN pg_attribute ON attrelid = ftrelid AND attnum > 0 AND NOT attisdropped
     ORDER BY 1, attnum"""


class Copies(DatabaseTest):
    """A database is copied to where its files are absent, and reads them once they arrive."""

    def setUp(self):
        self.bring_files()

    def bring_files(self):
        self.write("sale.cpy", SALE_COPYBOOK)
        self.write("sales", sales(10))

    def take_files_away(self):
        for name in ["sale.cpy", "sales"]:
            (self.folder / name).unlink()

    def fill(self, session):
        """Returns what a copy must have too."""
        session.run(SCHEMA)
        contents = session.run(CONTENTS)
        self.assertEqual(contents[1], ("000000001", "1", "1"))
        return session.run(COLUMNS), contents

    def assert_is_copy(self, session, original):
        self.assertEqual(session.run(COLUMNS), original[0])
        self.assert_fails("58P01", "sale.cpy", session.run, "SELECT * FROM sales")
        self.bring_files()
        self.assertEqual(session.run(CONTENTS), original[1])

    def new_server(self):
        server = Server(self.addCleanup).initialize().start()
        session = self.connect("postgres", server.host)
        self.install(session)
        return server, session

    def test_dump_and_restore(self):
        original = self.fill(self.db)
        dump = self.folder / "dump"
        for form, restore in [
            ("custom", ["pg_restore", "--jobs=4", "--exit-on-error", dump]),
            ("plain", ["psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", dump]),
        ]:
            with self.subTest(form):
                self.take_files_away()
                run_command("pg_dump", f"--format={form}", f"--file={dump}", self.database)
                copy = self.create_database(f"restored_{form}")
                run_command(*restore, "-d", copy)
                self.assert_is_copy(self.connect(copy), original)

    def test_upgrade(self):
        old, session = self.new_server()
        original = self.fill(session)
        old.stop()
        self.take_files_away()
        new = Server(self.addCleanup).initialize()
        run_command(
            "pg_upgrade",
            "-b",
            BINDIR,
            "-B",
            BINDIR,
            "-d",
            old.data,
            "-D",
            new.data,
            "--socketdir",
            new.host,
            cwd=new.host,
        )
        session = self.connect("postgres", new.start().host)
        self.assert_is_copy(session, original)
        self.assertEqual(
            session.run(
                "CREATE FOREIGN TABLE later () SERVER mainframe"
                " OPTIONS (copybook 'sale.cpy', filename 'sales');"
                "SELECT * FROM later LIMIT 1"
            ),
            [("0", "D0", "1")],
        )

    def test_hot_standby(self):
        primary, session = self.new_server()
        standby = self.connect(
            "postgres", Server(self.addCleanup).follow(primary.host).start().host
        )
        original = self.fill(session)
        self.take_files_away()
        wait_until(lambda: standby.value("SELECT to_regclass('notes')"), "the standby to catch up")
        self.assertEqual(standby.value("SELECT pg_is_in_recovery()"), "t")
        self.assert_is_copy(standby, original)
        self.assertEqual(
            standby.run(
                f"{FORCE_WORKERS}; SELECT sum(id) FROM sales;"
                "SELECT count(*) FROM cobol_check('sales')"
            ),
            [("45",), ("0",)],
        )


class Routine(DatabaseTest):
    def test_partitions_of_files_and_heap_tables(self):
        self.db.run(
            "CREATE TABLE history (id integer, dept text, amount integer)"
            " PARTITION BY RANGE (id);"
            "CREATE TABLE loaded PARTITION OF history DEFAULT;"
            "INSERT INTO history VALUES (2000, 'D0', 7)"
        )
        # Their columns are in other orders than the parent's.
        for first, columns in [(0, ""), (1000, "amount integer, dept text, id integer")]:
            self.write(
                f"from{first}", b"".join(sale(first + number, 2) for number in range(1000)) * 20
            )
            self.create_table(
                f"from{first}", columns, copybook_text=SALE_COPYBOOK, filename=f"from{first}"
            )
            self.db.run(
                f"ALTER TABLE history ATTACH PARTITION from{first}"
                f" FOR VALUES FROM ({first}) TO ({first + 1000})"
            )
        session = self.connect()
        for setting in [
            "ANALYZE history",
            "SET enable_partitionwise_aggregate = on",
            FORCE_WORKERS,
        ]:
            session.run(setting)
            self.assertEqual(
                session.run(
                    "SELECT dept, sum(amount), max(id) FROM history" " WHERE dept = 'D0' GROUP BY 1"
                ),
                [("D0", str(len(range(0, 2000, 7)) * 40 + 7), "2000")],
            )
        self.assertEqual(
            session.column("SELECT DISTINCT tableoid::regclass FROM history WHERE id = 1500"),
            ["from1000"],
        )
        (self.folder / "from0").unlink()
        self.assertEqual(session.value("SELECT count(*) FROM history WHERE id >= 1000"), "20001")

    def test_more_partitions_than_descriptors(self):
        self.write("one", sale(1))
        partitions = "".join(
            f"CREATE FOREIGN TABLE day{day} PARTITION OF days FOR VALUES IN ({day})"
            f" SERVER mainframe {options(copybook_text=SALE_COPYBOOK, filename='one')};"
            for day in range(1200)
        )
        self.db.run(
            f"CREATE TABLE days (id integer, amount integer) PARTITION BY LIST (id); {partitions}"
        )
        self.assertEqual(self.db.value("SET jit = off; SELECT sum(amount) FROM days"), "1200")

    def test_a_view_follows_the_file_and_a_materialized_view_waits_for_a_refresh(self):
        self.write("daily", sales(3))
        self.create_table("daily", copybook_text=SALE_COPYBOOK, filename="daily")
        self.db.run(
            "CREATE VIEW live AS SELECT id, sum(amount) FROM daily GROUP BY 1;"
            "CREATE MATERIALIZED VIEW kept AS TABLE live; CREATE UNIQUE INDEX ON kept (id)"
        )
        totals = "SELECT (SELECT sum(sum) FROM live), (SELECT sum(sum) FROM kept)"
        self.write("daily", sales(4, 10))
        self.assertEqual(self.db.run(totals), [("40", "3")])
        self.assertEqual(
            self.db.run(f"REFRESH MATERIALIZED VIEW CONCURRENTLY kept; {totals}"), [("40", "40")]
        )
        self.write("daily", sales(4)[:-1])
        self.assert_fails("22", "daily", self.db.run, "REFRESH MATERIALIZED VIEW kept")
        self.assertEqual(self.db.value("SELECT sum(sum) FROM kept"), "40")

    def test_a_function_waits_for_a_table_that_is_being_dropped(self):
        self.create_table("doomed", copybook_text=SALE_COPYBOOK)
        dropper, reader = self.connect(), self.connect()
        dropper.run("BEGIN; DROP FOREIGN TABLE doomed")
        reader.start("SELECT cobol_layout('doomed')")
        waiting = f"SELECT FROM pg_locks WHERE pid = {reader.pid} AND NOT granted"
        wait_until(lambda: self.db.value(f"SELECT EXISTS ({waiting})") == "t", "the lock")
        dropper.run("COMMIT")
        self.assert_fails("42P01", "does not exist", reader.finish)

    def database_with_names(self, encoding):
        session = self.connect(self.create_database(encoding.lower(), f"ENCODING '{encoding}'"))
        self.install(session)
        self.write(
            "names", b"".join(text(name, 6, "cp1140") for name in ["Müller", "Zoë", "5 €", "Abel"])
        )
        table = options(
            copybook_text="01 R. 05 NAME PIC X(6). 88 IS-ZOE VALUE 'Zoë'.",
            filename="names",
            encoding="IBM01140",
            include="conditions",
        )
        session.run(f"CREATE FOREIGN TABLE names () SERVER mainframe {table}")
        return session

    def test_a_latin1_database(self):
        session = self.database_with_names("LATIN1")
        self.assert_fails("22P05", "NAME", session.run, "SELECT * FROM names")
        session.run("ALTER FOREIGN TABLE names OPTIONS (on_error 'null')")
        for pushdown in ["on", "off"]:
            session.run(f"SET cobol_fdw.pushdown = {pushdown}")
            self.assertEqual(
                session.run("SELECT name, octet_length(name), is_zoe FROM names"),
                [("Müller", "6", "f"), ("Zoë", "3", "t"), (None, None, "f"), ("Abel", "4", "f")],
            )
            self.assertEqual(
                session.column("SELECT name FROM names WHERE name = 'Zoë' OR name LIKE 'Mü%'"),
                ["Müller", "Zoë"],
            )
            self.assertEqual(
                session.run("SELECT max(name), count(name) FROM names"), [("Zoë", "3")]
            )
            self.assertEqual(len(session.notices), 1)

    def test_an_sql_ascii_database_gets_utf8(self):
        session = self.database_with_names("SQL_ASCII")
        self.assertEqual(
            session.run("SELECT name, octet_length(name), is_zoe FROM names WHERE name <> 'Abel'"),
            [("Müller", "7", "f"), ("Zoë", "4", "t"), ("5 €", "5", "f")],
        )

    def test_a_hostile_search_path(self):
        self.write("path", sales(10))
        session = self.connect(self.create_database("hostile"))
        traps = "".join(
            f"CREATE DOMAIN trap.{name} AS pg_catalog.bool;"
            for name in ["text", "int4", "int8", '"numeric"', "bytea", "jsonb", "regclass"]
        )
        session.run(
            f"""
            CREATE SCHEMA trap; {traps}
            CREATE FUNCTION trap.never(integer, integer) RETURNS boolean
              LANGUAGE sql AS 'SELECT false';
            CREATE OPERATOR trap.= (FUNCTION = trap.never, LEFTARG = integer, RIGHTARG = integer);
            CREATE AGGREGATE trap.sum(integer) (SFUNC = int4larger, STYPE = integer);
            CREATE TABLE trap.t (decoy integer); CREATE TEMPORARY TABLE t (decoy integer);
            SET search_path = trap, public, pg_catalog"""
        )
        self.install(session)
        table = options(copybook_text=SALE_COPYBOOK, filename="path", include="record, errors")
        session.run(
            f"CREATE FOREIGN TABLE public.t () SERVER mainframe {table};"
            f"IMPORT FOREIGN SCHEMA x FROM SERVER mainframe INTO public {table}"
        )
        # The user's own operator and aggregate are not mistaken for the built-in ones.
        self.assertEqual(
            session.run("SELECT count(*) FROM public.t WHERE id = 1; SELECT sum(id) FROM public.t"),
            [("0",), ("9",)],
        )
        self.assertEqual(session.value("SELECT count(*) FROM cobol_layout('public.t')"), "4")
        session.run("RESET search_path")
        for name, types in [
            ("public.t", "integer text integer bytea jsonb"),
            ("trap.t", "integer"),
            ("sale", "integer text integer bytea jsonb"),
            ("pg_temp.t", "integer"),
        ]:
            self.assertEqual(
                session.column(
                    "SELECT atttypid::regtype FROM pg_attribute WHERE attnum > 0"
                    f" AND attrelid = '{name}'::regclass ORDER BY attnum"
                ),
                types.split(),
            )

    def test_drop_extension_leaves_nothing_behind(self):
        self.write("dropped", sales(2))
        session = self.connect(self.create_database("dropped"))
        objects = "SELECT " + ", ".join(
            f"(SELECT count(*) FROM pg_{catalog})"
            for catalog in [
                "class",
                "proc",
                "type",
                "event_trigger",
                "foreign_data_wrapper",
                "depend",
                "description",
            ]
        )
        before = session.run(objects)
        table = options(copybook_text=SALE_COPYBOOK, filename="dropped")
        for _ in range(2):
            self.install(session)
            self.assertEqual(
                session.value(
                    f"CREATE FOREIGN TABLE t () SERVER mainframe {table};" "SELECT count(*) FROM t"
                ),
                "2",
            )
            self.assert_fails("2BP01", "mainframe", session.run, "DROP EXTENSION cobol_fdw")
            session.run("DROP EXTENSION cobol_fdw CASCADE")
            self.assertEqual(session.run(objects), before)
