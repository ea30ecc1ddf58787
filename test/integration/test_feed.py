"""Plays ten nights of the feed in docs/feed.md, with that page's own SQL."""

import os
import re
import shutil
import subprocess
from decimal import Decimal

from extracts import described, packed, text, unsigned
from stand_ins import Hadoop
from support import ROOT, DatabaseTest, options

PAGE = (ROOT / "docs/feed.md").read_text()
PAYMENTS_IN_A_FILE = 20
FIRST_NIGHT_WITH_CURRENCY = 5
LONG_AGO = 1_600_000_000


def blocks(heading, language):
    (section,) = re.findall(rf"^## {heading}\n(.*?)(?=^## |\Z)", PAGE, re.M | re.S)
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", section, re.M | re.S))


def payments_of(night):
    """Each payment's number, cents and currency."""
    currency = "CHF" if night >= FIRST_NIGHT_WITH_CURRENCY else ""
    return [(night * 100 + i, night * 1000 + i * 37, currency) for i in range(PAYMENTS_IN_A_FILE)]


def records_of(night, bad_fees=(), cents_out=0):
    """A header, a batch header, the payments, one refund and the trailer."""
    payments = payments_of(night)
    records = [
        text("HPAYDAILY20250401", 17) + packed(night, 5, "f") + text("EUR", 3),
        text("B", 1) + bytes([0, 1]) + unsigned(7, 5) + text("Bath", 20),
    ]
    for place, (number, cents, currency) in enumerate(payments):
        records.append(
            text("P", 1) + packed(number, 9, "f") + text("", 40) + text("TR", 2)
            + packed(20250401, 8, "f") + text(currency, 0) + packed(cents, 11)
            + (text("N/A", 3) if place in bad_fees else packed(15, 5)) + text("", 30)
        )
    refund = text("R", 1) + packed(1, 9, "f") + packed(2025091, 7, "f") + packed(-250, 11)
    records.append(refund + text("DU", 2))
    total = sum(cents for _, cents, _ in payments) - 250 + cents_out
    trailer = text("T", 1) + unsigned(1, 4) + unsigned(len(payments) + 1, 7) + packed(total, 15)
    return [*records, trailer]


def file_of(records):
    return b"".join(map(described, records))


class TenNights(DatabaseTest):
    def describe_files(self):
        return blocks("Describe the files", "sql").replace("/srv/extracts", str(self.folder))

    def age_files(self):
        """A remote scan would wait for the second in which a file was written to end."""
        for path in self.folder.rglob("*.*"):
            if path.stat().st_mtime > LONG_AGO:
                os.utime(path, (LONG_AGO, LONG_AGO))

    def night(self, files):
        """Delivers files, and returns what became of each: its rows, or why it was refused."""
        for name, content in files.items():
            self.write(f"inbox/2025-04-{name}", content)
        self.age_files()
        outcomes = self.db.run("SELECT filename, loaded, problem FROM load_inbox()")
        self.assertEqual(self.db.run("SELECT * FROM load_inbox()"), [])
        return {
            name.removeprefix("inbox/2025-04-"): int(loaded) if loaded else problem
            for name, loaded, problem in outcomes
        }

    def assert_refused(self, name, content, why):
        self.assertRegex(self.night({name: content})[name], why)

    def test_each_good_record_is_loaded_once(self):
        shutil.copy(ROOT / "examples/payments.cpy", self.folder)
        (self.folder / "inbox").mkdir()
        self.age_files()
        self.db.run(self.describe_files() + blocks("Keep the books", "sql"))
        self.assertEqual(self.db.value("SELECT count(*) FROM payments"), "0")

        self.assertEqual(self.night({"01.dat": file_of(records_of(1))}), {"01.dat": 20})
        self.assert_refused("02.dat", file_of(records_of(2))[:-500], "truncated record")
        # The torn file comes again whole, beside one with two bad records.
        third = records_of(3, bad_fees=(4, 19))
        self.assertEqual(
            self.night({"02.dat": file_of(records_of(2)), "03.dat": file_of(third)}),
            {"02.dat": 20, "03.dat": 18},
        )
        # The fourth is a holiday, on which the next file is still arriving.
        self.assertEqual(self.night({"05.dat.partial": b"\0"}), {})

        script = blocks("A new copybook", "sh").replace("/srv/extracts", str(self.folder))
        subprocess.run(["sh", "-ec", script], check=True)
        self.age_files()
        self.db.run(blocks("A new copybook", "sql"))
        self.assertEqual(self.night({"05.dat": file_of(records_of(5))}), {"05.dat": 20})
        self.assert_refused("06.dat", file_of(records_of(6)[:-1]), "control total is missing")
        self.assert_refused("07.dat", file_of(records_of(7, cents_out=1)), "broken .*TRL-NET-TOTAL")
        self.assert_refused("08.dat", file_of(records_of(5)), "duplicate key")
        self.assert_refused("09.dat", file_of(records_of(9, bad_fees=range(4))), "reject_limit")
        self.assertEqual(self.night({"10.dat": file_of(records_of(10))}), {"10.dat": 20})

        good = [
            (str(number), str(Decimal(cents).scaleb(-2)), currency or None)
            for night in (1, 2, 3, 5, 10)
            for number, cents, currency in payments_of(night)
            if number not in (304, 319)
        ]
        columns = "pay_id, pay_amount, pay_currency"
        self.assertEqual(self.db.run(f"SELECT {columns} FROM ledger ORDER BY 1"), good)
        self.assertEqual(
            self.db.run("SELECT filename, field, encode(record, 'hex') FROM rejects ORDER BY 3"),
            [("inbox/2025-04-03.dat", "PAY-FEE", third[2 + place].hex()) for place in (4, 19)],
        )
        # The files of both copybooks can still be read where they lie.
        loaded = "ARRAY(SELECT filename FROM deliveries WHERE loaded IS NOT NULL)"
        self.assertEqual(
            self.db.run(
                f"SELECT {columns} FROM all_payments WHERE filename = ANY ({loaded}) ORDER BY 1"
            ),
            good,
        )

        listed = self.db.run(
            "SELECT size, extract(epoch FROM modified) FROM cobol_files('payments')"
        )
        self.assertEqual(len(listed), 9)
        self.assertEqual(listed[0], (str(len(file_of(records_of(1)))), f"{LONG_AGO}.000000"))


class TenRemoteNights(TenNights):
    def describe_files(self):
        hadoop = Hadoop(self.addCleanup, self.folder)
        mapping = f"CREATE USER MAPPING FOR PUBLIC SERVER bank {options(user=Hadoop.USER)};"
        sql = blocks("Describe the files", "sql").replace("/srv/extracts", hadoop.directory)
        return sql.replace("CREATE FOREIGN TABLE", mapping + "CREATE FOREIGN TABLE", 1)
