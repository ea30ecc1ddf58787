"""Holds the manual to the product.

A page's "sql" blocks run in order, each in its own session, and must print the "text" block that
directly follows, or else nothing. A block that begins "-- On NODE" runs in that node's database.
"sh" blocks run too, if they begin by going to the data directory.
"""

import os
import re
import shutil
import subprocess

from support import PATIENCE, ROOT, DatabaseTest, SqlError, literal, make_folder

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DIRECTORY = "/srv/extracts"
NODES = ("node1", "node2")
SETUP = f"""CREATE EXTENSION cobol_fdw;
CREATE SERVER mainframe FOREIGN DATA WRAPPER cobol_fdw OPTIONS (directory '{DIRECTORY}');"""
EXAMPLE = re.compile(r"^```(sql|sh)\n(.*?)^```\n(?:```text\n(.*?)^```\n)?", re.M | re.S)


def tidy(output):
    return "".join(line.rstrip() + "\n" for line in output.rstrip().splitlines())


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Examples(DatabaseTest):
    def run_block(self, language, code, database, folder):
        code = code.replace(DIRECTORY, str(folder))
        code = re.sub(r"host '(\w+)', dbname '\w+'",
                      rf"host {literal(os.environ['PGHOST'])}, dbname '{database}_\1'", code)
        if node := re.match(r"-- On (\w+)\n", code):
            database += "_" + node[1]
        command = ["sh", "-e"] if language == "sh" else ["psql", "-Xq", "-d", database]
        result = subprocess.run(
            command, input=code, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False,
            encoding="utf-8", timeout=PATIENCE,
            env=os.environ | {"LC_ALL": "C.UTF-8", "PGCLIENTENCODING": "UTF8"})
        return tidy(result.stdout)

    def run_page(self, page):
        """Yields each example with what it printed."""
        text = page.read_text()
        examples = [example for example in EXAMPLE.finditer(text)
                    if example[1] == "sql" or example[2].startswith(f"cd {DIRECTORY}\n")]
        if not examples:
            return
        folder = make_folder(self.addCleanup)
        for file in (ROOT / "examples").glob("*.*"):
            shutil.copyfile(file, folder / file.name)
        for role in re.findall(r"^CREATE ROLE (\w+)", text, re.M):
            self.addClassCleanup(self.db.run, f"DROP ROLE IF EXISTS {role}")
        database = self.create_database("docs_" + page.stem.lower())
        for node in NODES:
            if f"-- On {node}\n" in text:
                self.create_database(f"{database}_{node}")
        if "CREATE EXTENSION cobol_fdw;" not in text:
            self.assertEqual(self.run_block("sql", SETUP, database, folder), "")
        for example in examples:
            yield example, self.run_block(example[1], example[2], database, folder)

    def test_examples_print_what_the_pages_show(self):
        for page in PAGES:
            if page.name in ("README.md", "remote.md"):  # the recipes need servers of their own
                continue
            for example, printed in self.run_page(page):
                with self.subTest(page=page.name, example=example[2]):
                    self.assertEqual(printed, example[3] or "")

    def test_readme_sums_the_departments(self):
        ((_, printed),) = self.run_page(ROOT / "README.md")
        # Each record has DEPT-NO at byte 9 and ends in SALE-PRICE, both packed.
        data = (ROOT / "examples/sales.dat").read_bytes()
        cents = {}
        for start in range(0, len(data), 50):
            department, price = data[start + 9:start + 11].hex(), data[start + 45:start + 50].hex()
            amount = int(price[:-1]) * (-1 if price[-1] == "d" else 1)
            cents[department[:-1]] = cents.get(department[:-1], 0) + amount
        rows = re.findall(r"^ *(\d+) \| *(\d+)\.(\d\d)$", printed, re.M)
        self.assertEqual({key: int(whole + part) for key, whole, part in rows}, cents)


class Reference(DatabaseTest):
    """The validator's hints list what the option table declares."""

    STATEMENTS = {
        "server": "ALTER SERVER mainframe OPTIONS (ADD {} {})",
        "table": "ALTER FOREIGN TABLE t OPTIONS (ADD {} {})",
        "column": "ALTER FOREIGN TABLE t ALTER a OPTIONS (ADD {} {})",
    }

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.create_table("t", "a text", copybook_text="01 A PIC X.")
        rows = re.findall(r"^\| `(\w+)` \| ((?:server|table|column)[a-z, ]*) \| (.*?) \|",
                          (ROOT / "docs/options.md").read_text(), re.M)
        cls.documented = {name: (scopes.split(", "), re.findall(r"`(.*?)`", values))
                          for name, scopes, values in rows}

    def offered(self, scope, name, value):
        """The words that the validator offers in place of a setting, if any."""
        try:
            self.db.run("BEGIN;" + self.STATEMENTS[scope].format(name, literal(value)))
        except SqlError as error:
            if hint := re.search(r"^HINT:  Valid .* are: (.*)\.$", str(error), re.M):
                return hint[1].split(", ")
        finally:
            self.db.run("ROLLBACK")
        return []

    def test_every_option_is_listed_where_it_is_allowed(self):
        for scope in self.STATEMENTS:
            with self.subTest(scope):
                listed = [name for name, (scopes, _) in self.documented.items() if scope in scopes]
                self.assertTrue(listed)
                self.assertCountEqual(listed, self.offered(scope, "nonesuch", "x"))

    def test_every_keyword_is_listed(self):
        for name, (scopes, keywords) in self.documented.items():
            with self.subTest(name):
                self.assertCountEqual(keywords, self.offered(scopes[0], name, "nonesuch"))

    def test_settings_in_the_prose_are_valid(self):
        for page in PAGES:
            for name, value in re.findall(r"`([a-z0-9_]+) '([^'`]*)'`", page.read_text()):
                with self.subTest(page=page.name, name=name, value=value):
                    self.assertIn(name, self.documented)
                    self.assertEqual(self.offered(self.documented[name][0][0], name, value), [])

    def test_every_function_has_a_heading(self):
        functions = self.db.column(
            "SELECT DISTINCT proname FROM pg_proc WHERE proname ~ '^cobol_(?!fdw)'")
        headings = "".join(re.findall(r"^## .*\n", (ROOT / "docs/functions.md").read_text(), re.M))
        self.assertCountEqual(re.findall(r"cobol_\w+", headings), functions)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))
