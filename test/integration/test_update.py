"""A database that release 1.0 made works with this one: as it is, updated, and from its dump."""

import os
import shutil
import subprocess
import unittest
from contextlib import contextmanager
from pathlib import Path

from extracts import SALE_COPYBOOK, sales
from support import ROOT, DatabaseTest, Session, run_command

RELEASE = "062db2d"
SCHEMA = """
    CREATE FOREIGN TABLE sales () SERVER mainframe OPTIONS (copybook 'sale.cpy', filename 'sales');
    CREATE FOREIGN TABLE altered () SERVER mainframe
      OPTIONS (copybook 'sale.cpy', filename 'sales', include 'record_number', on_error 'null');
    ALTER FOREIGN TABLE altered DROP dept, ALTER id TYPE text, ALTER id OPTIONS (picture 'X(9)');
    CREATE FOREIGN TABLE listed (amount numeric, dept uuid) SERVER mainframe
      OPTIONS (copybook 'sale.cpy', filename 'sales');
    CREATE VIEW totals WITH (security_barrier) AS SELECT dept, sum(amount) FROM sales GROUP BY 1;
    CREATE VIEW items AS SELECT * FROM cobol_layout('altered');
    CREATE VIEW inline AS SELECT * FROM cobol_copybook('05 A PIC S9(5) COMP-3.');
    CREATE VIEW bad AS SELECT filename, record_number, field, value FROM cobol_check('listed');
    CREATE VIEW advice AS SELECT option, value FROM cobol_probe('sales') WHERE option = 'encoding';
    CREATE VIEW decoded AS SELECT * FROM cobol_decode(NULL::sales, '\\xF0F0F0F0F0F0F0F0F1C1');
    CREATE VIEW other AS SELECT * FROM cobol_read(NULL::sales, 'sales')"""
CONTENTS = """
    TABLE sales; TABLE altered; SELECT amount FROM listed; SELECT * FROM totals ORDER BY 1;
    TABLE items; TABLE inline; TABLE bad; TABLE advice; TABLE decoded; TABLE other"""
MEMBERS = """
    SELECT pg_describe_object(classid, objid, 0), obj_description(objid, classid::regclass::name),
           (SELECT pg_get_functiondef(oid) || coalesce(proacl::text, '') FROM pg_proc
             WHERE oid = objid),
           (SELECT (evtevent, evtfoid::regproc, evtenabled, evttags)::text FROM pg_event_trigger
             WHERE oid = objid)
      FROM pg_depend JOIN pg_extension ON refobjid = oid
     WHERE extname = 'cobol_fdw' AND deptype = 'e' ORDER BY 1"""
VERSION = "SELECT extversion FROM pg_extension WHERE extname = 'cobol_fdw'"


def build_release(server_version):
    """Builds the release from the repository's history, once for each server."""
    folder = Path(os.environ.get("BUILD_DIR", ROOT)) / f"build/release-{RELEASE}-{server_version}"
    if (folder / "cobol_fdw.so").exists():
        return folder
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE], capture_output=True)
    if archive.returncode != 0 and "CI" not in os.environ:
        raise unittest.SkipTest(f"this checkout does not have commit {RELEASE}")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    subprocess.run(
        ["make", "-s", "-C", folder, f"-j{os.cpu_count()}", "EXTRA_CXXFLAGS=-O0 -g0", "WERROR="],
        check=True,
    )
    for name in folder.glob("build/**/*.d"):
        name.unlink()  # or the checkout's Makefile would take them for its own
    return folder


@contextmanager
def installed_instead(new, old):
    """The tests' PostgreSQL is a private copy, so its files may be swapped for a while."""
    aside = new.with_name(new.name + ".aside")
    new.rename(aside)
    try:
        shutil.copy(old, new)
        yield
    finally:
        aside.replace(new)


class Update(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        release = build_release(cls.db.value("SHOW server_version_num"))
        folders = dict(cls.db.run("SELECT name, setting FROM pg_config"))
        library = Path(folders["PKGLIBDIR"]) / "cobol_fdw.so"
        control = Path(folders["SHAREDIR"]) / "extension/cobol_fdw.control"
        cls.write("sale.cpy", SALE_COPYBOOK)
        cls.write("sales", sales(10))

        cls.original = cls.create_database("release_1_0")
        with (
            installed_instead(library, release / library.name),
            installed_instead(control, release / control.name),
            Session(cls.original) as session,
        ):
            cls.install(session)
            session.run(SCHEMA)
            cls.contents = session.run(CONTENTS)
            cls.dump = run_command("pg_dump", cls.original)

    def copy_of_original(self, name):
        self.db.run(f"CREATE DATABASE {name} TEMPLATE {self.original}")
        self.addCleanup(self.db.run, f"DROP DATABASE {name} WITH (FORCE)")
        return self.connect(name)

    def test_the_new_library_alone(self):
        session = self.copy_of_original("library_alone")
        self.assertEqual(session.value(VERSION), "1.0")
        self.assertEqual(self.contents[1], ("1", "D1", "1"))
        self.assertEqual(session.run(CONTENTS), self.contents)

    def test_an_update(self):
        session = self.copy_of_original("updated")
        session.run("ALTER EXTENSION cobol_fdw UPDATE")
        self.assertEqual(session.value(VERSION), self.db.value(VERSION))
        self.assertEqual(session.run(CONTENTS), self.contents)
        self.assertEqual(session.run(MEMBERS), self.db.run(MEMBERS))

        # A view that 1.0 made over cobol_check now ends with its LIMIT.
        session.run("ALTER FOREIGN TABLE listed OPTIONS (DROP filename, ADD program 'yes')")
        session.run("ALTER FOREIGN TABLE listed OPTIONS (ADD encoding 'cp037')")
        self.assertEqual(session.column("SELECT field FROM bad LIMIT 2"), ["AMOUNT", "DEPT"])
        session.run("ALTER FOREIGN TABLE listed OPTIONS (DROP program, ADD filename 'sales')")

        # The first refresh brings no dropped column back, and makes the others notice an edit.
        self.assertEqual(
            session.column("SELECT column_name FROM cobol_refresh('altered')"), ["id", "amount"]
        )
        self.assertEqual(session.run(CONTENTS), self.contents)
        self.write("sale.cpy", SALE_COPYBOOK.replace("S9(7)", "S9(5)V99"))
        self.addCleanup(self.write, "sale.cpy", SALE_COPYBOOK)
        self.assert_fails("22", "cobol_refresh", session.run, "TABLE altered")

    def test_its_dump(self):
        restored = self.create_database("restored_1_0")
        run_command("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", restored, stdin=self.dump)
        self.assertEqual(self.connect(restored).run(CONTENTS), self.contents)
