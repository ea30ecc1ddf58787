"""Runs the recipes of docs/remote.md against real servers, changing only names and secrets."""

import re
import secrets
import unittest

import file_servers
from extracts import COMPRESSORS, SALE_COPYBOOK, sales
from support import ROOT, DatabaseTest, make_folder, run_command, server_account

RECORDS = 50_000
SECTIONS = dict(
    section.split("\n", 1) for section in (ROOT / "docs/remote.md").read_text().split("\n## ")
)


def block(section, language):
    (code,) = re.findall(rf"```{language}\n(.*?)```", SECTIONS[section], re.S)
    return code


class Remote(DatabaseTest):
    @classmethod
    def setUpClass(cls):
        if server_account().pw_name == "nobody":
            raise unittest.SkipTest("OpenSSH does not let the user nobody log in")
        super().setUpClass()
        cls.write("sales.cpy", SALE_COPYBOOK)
        outgoing = cls.write("outgoing/sales.cpy", SALE_COPYBOOK).parent
        cls.write("outgoing/sales.dat", sales(RECORDS))
        cls.write("outgoing/sales.dat.gz", COMPRESSORS[".gz"](sales(RECORDS)))

        servers = make_folder(cls.addClassCleanup)
        file_servers.unpack(servers)
        for key in ["host_key", "id_ed25519"]:
            run_command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", cls.folder / key)
        fingerprint = run_command("ssh-keygen", "-l", "-f", cls.folder / "host_key.pub").split()[1]
        password = secrets.token_hex()
        sftp = file_servers.start_sftp(
            cls.addClassCleanup, servers, cls.folder / "host_key", cls.folder / "id_ed25519.pub"
        )
        ftp = file_servers.start_ftp(cls.addClassCleanup, servers, outgoing, password)
        cls.local_names = {
            "/etc/extracts": str(cls.folder),
            "sftp://files.example.com/outgoing": f"sftp://{sftp}{outgoing}",
            "ftp://files.example.com": f"ftp://{ftp}",
            "reader:PASSWORD": f"anonymous:{password}",
            "reader:": f"{server_account().pw_name}:",
            "HOST_KEY_FINGERPRINT": fingerprint.removeprefix("SHA256:"),
        }

    def localized(self, code, **changes):
        for name, local_name in (self.local_names | changes).items():
            code = code.replace(name, local_name)
        self.assertNotIn("example.com", code)
        return code

    def configure(self, **changes):
        for section in ["SFTP", "FTP"]:
            self.write(
                f"{section.lower()}.conf",
                self.localized(block(section, "ini"), **changes) + 'noproxy = "*"\n',
            )

    def follow(self, section):
        """Runs a section's SQL, and returns the name of its table."""
        self.configure()
        sql = self.localized(block(section, "sql"))
        table = re.search(r"FOREIGN TABLE (\w+)", sql)[1]
        self.db.run(sql)
        self.addCleanup(self.db.run, f"DROP FOREIGN TABLE {table}")
        return table

    def assert_reads_sales(self, table):
        self.assertEqual(
            self.db.run(f"SELECT count(*), sum(amount), max(id) FROM {table}"),
            [(str(RECORDS), str(RECORDS), "999")],
        )
        self.assertEqual(self.db.run(f"SELECT * FROM {table} LIMIT 1"), [("0", "D0", "1")])

    def assert_curl_fails(self, table, status):
        self.assert_fails(
            "38000", rf"exit code {status}\b", self.db.run, f"SELECT count(*) FROM {table}"
        )

    def test_sftp(self):
        table = self.follow("SFTP")
        self.assert_reads_sales(table)
        self.configure(HOST_KEY_FINGERPRINT="A" * 43)
        self.assert_curl_fails(table, 60)

    def test_ftp(self):
        table = self.follow("FTP")
        self.assert_reads_sales(table)
        self.configure(**{"reader:PASSWORD": "anonymous:wrong"})
        self.assert_curl_fails(table, 67)

    def test_a_missing_file_is_not_an_empty_table(self):
        data = self.folder / "outgoing/sales.dat"
        self.addCleanup(data.rename(self.folder / "elsewhere").rename, data)
        self.assert_curl_fails(self.follow("SFTP"), 78)

    def test_a_remote_copybook(self):
        table = self.follow("A remote copybook")
        self.assert_reads_sales(table)
        self.assertIn(
            SALE_COPYBOOK.strip(),
            self.db.value(
                f"SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = '{table}'::regclass"
            ),
        )

    def test_the_untested_recipes_say_so_and_create_their_tables(self):
        for section in ["z/OS FTP", "HDFS", "S3"]:
            self.assertRegex(SECTIONS[section], r"^\s*Untested")
            # Creating a table does not run its program.
            self.assertEqual(
                self.db.value(
                    f"BEGIN; {block(section, 'sql')}"
                    "SELECT count(*) FROM pg_foreign_table; ROLLBACK"
                ),
                "1",
            )
