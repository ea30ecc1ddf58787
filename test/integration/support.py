"""What the integration tests share: sessions, databases, and files that the server can read.

The server is the one in PGHOST, as scripts/test and scripts/with-server start it.
"""

import os
import pwd
import re
import select
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Seconds after which something counts as hung. Nothing should come near it.
PATIENCE = 180

# Makes the planner use workers on a file of any size.
FORCE_WORKERS = (
    "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;"
    "SET min_parallel_table_scan_size = 0"
)

_FIELD_END = "\x1f"
_NULL = "\x1e"
_DONE = b"\x1ddone\n"


def literal(value):
    return "'" + str(value).replace("'", "''") + "'"


def options(**values):
    """An OPTIONS clause of the values that are not None."""
    pairs = (f"{name} {literal(value)}" for name, value in values.items() if value is not None)
    return f"OPTIONS ({', '.join(pairs)})"


def wait_until(condition, what):
    """Returns the first true result of condition()."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return result


class SqlError(Exception):
    """An error from the server. Its text has the detail, hint and context too."""

    def __init__(self, sqlstate, report):
        super().__init__(report)
        self.sqlstate = sqlstate


class Session:
    """One connection, held open by psql. Values come back as text, and NULL as None."""

    def __init__(self, database="postgres", host=None):
        self.notices = []  # those of the last SQL, without their details
        self._messages = tempfile.TemporaryFile(buffering=0)
        self._psql = subprocess.Popen(
            [
                "psql",
                "-XqAt0",
                "-F",
                _FIELD_END,
                "-P",
                f"null={_NULL}",
                "-v",
                "VERBOSITY=verbose",
                "-d",
                database,
                "-h",
                str(host or os.environ["PGHOST"]),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            env=os.environ | {"LC_ALL": "C", "PGCLIENTENCODING": "UTF8"},
        )
        self.pid = int(self.value("SELECT pg_backend_pid()"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._psql.kill()
        self._psql.communicate()
        self._messages.close()

    def start(self, sql):
        """Sends one or more statements without waiting for them; finish() does that."""
        self._messages.seek(0)  # psql shares the position
        self._messages.truncate()
        self._psql.stdin.write(f"{sql}\n;\n\\echo ".encode() + _DONE)
        self._psql.stdin.flush()

    def finish(self):
        """Returns the rows of what was started, as tuples, or raises its first error."""
        output = self._read_output()
        self._messages.seek(0)
        messages = self._messages.read().decode(errors="replace")
        self.notices = re.findall(r"^(?:NOTICE|WARNING):  \w{5}: (.*)", messages, re.M)
        if error := re.search(r"^(?:ERROR|FATAL):  (\w{5}): .*", messages, re.M | re.S):
            raise SqlError(*error.group(1, 0))
        if not output.endswith(_DONE):
            raise ConnectionError(messages)
        return [
            tuple(None if value == _NULL else value for value in row.split(_FIELD_END))
            for row in output[: -len(_DONE)].decode().split("\0")[:-1]
        ]

    def run(self, sql):
        self.start(sql)
        return self.finish()

    def column(self, sql):
        return [value for (value,) in self.run(sql)]

    def value(self, sql):
        (value,) = self.column(sql)
        return value

    def _read_output(self):
        output = bytearray()
        while not output.endswith(_DONE):
            if not select.select([self._psql.stdout], [], [], PATIENCE)[0]:
                raise TimeoutError("the server does not answer")
            if not (chunk := os.read(self._psql.stdout.fileno(), 1 << 16)):
                break
            output += chunk
        return bytes(output)


def server_account():
    """The user that the server runs as, which is another one only if the tests run as root."""
    return pwd.getpwuid(os.stat(os.environ["PGHOST"]).st_uid)


def as_server_user():
    """The arguments with which subprocess runs a command as that user."""
    account = server_account()
    if account.pw_uid == os.geteuid():
        return {}
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def run_command(*command, cwd="/", stdin=""):
    """Runs a command as the server's user, and returns its output."""
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        **as_server_user(),
    )
    if result.returncode != 0:
        raise ChildProcessError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def make_folder(add_cleanup):
    """A new folder that belongs to the server's user. Pass addCleanup or addClassCleanup."""
    folder = Path(tempfile.mkdtemp(prefix="t", dir=Path(os.environ["PGHOST"]).parent))
    add_cleanup(shutil.rmtree, folder)
    os.chown(folder, server_account().pw_uid, -1)
    os.umask(0o022)  # so that it can read what the tests write there
    return folder


class DatabaseTest(unittest.TestCase):
    """Gives a class a database with the extension, a session in it (db), and a foreign server
    "mainframe" whose directory is a new folder."""

    maxDiff = 2000

    @classmethod
    def setUpClass(cls):
        cls.folder = make_folder(cls.addClassCleanup)
        cls.database = cls.create_database(cls.__name__.lower())
        cls.db = Session(cls.database)
        cls.addClassCleanup(cls.db.close)
        cls.install(cls.db)

    @classmethod
    def create_database(cls, name, clauses=""):
        """Creates an empty database, which goes when the class is done, and returns its name."""

        def administer(sql):
            with Session() as session:
                session.run(sql)

        administer(f"CREATE DATABASE {name} TEMPLATE template0 {clauses}")
        cls.addClassCleanup(administer, f"DROP DATABASE {name} WITH (FORCE)")
        return name

    @classmethod
    def install(cls, session):
        session.run(
            "CREATE EXTENSION cobol_fdw; CREATE SERVER mainframe"
            f" FOREIGN DATA WRAPPER cobol_fdw {options(directory=cls.folder)}"
        )

    @classmethod
    def write(cls, name, content):
        """Writes text or bytes to a file beneath the server's directory, and returns its path."""
        path = cls.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    @classmethod
    def create_table(cls, name, columns="", **values):
        """Creates a foreign table with the given options, in place of any of that name."""
        cls.db.run(
            f"DROP FOREIGN TABLE IF EXISTS {name} CASCADE;"
            f"CREATE FOREIGN TABLE {name} ({columns}) SERVER mainframe {options(**values)}"
        )

    @classmethod
    def write_sparse(cls, name, size, pieces=()):
        """Writes a file of zeros that take no room, except for the pairs of offset and bytes."""
        with cls.write(name, b"").open("r+b") as file:
            file.truncate(size)
            for offset, data in pieces:
                file.seek(offset)
                file.write(data)

    def open_files(self, session):
        """The files beneath the server's directory that a backend holds."""
        targets = run_command(
            "find",
            f"/proc/{session.pid}/fd",
            "-ignore_readdir_race",
            "-type",
            "l",
            "-printf",
            r"%l\n",
        )
        return [name for name in targets.splitlines() if name.startswith(str(self.folder))]

    def connect(self, database=None, host=None):
        """Another session, which ends with the test."""
        session = Session(database or self.database, host)
        self.addCleanup(session.close)
        return session

    def assert_fails(self, sqlstate, pattern, action, *arguments, **keywords):
        """Asserts that the call raises an error of this SQLSTATE or class, and returns it."""
        with self.assertRaisesRegex(SqlError, pattern) as caught:
            action(*arguments, **keywords)
        self.assertTrue(caught.exception.sqlstate.startswith(sqlstate), caught.exception)
        return caught.exception
