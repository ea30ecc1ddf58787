"""Random files, each read with one of the settings that describe it left out.

The result must be the right rows or an error. COBOL_FDW_FILES=3000 reads more files than usual, and
prints how each setting fared.
"""

import os
import sys
from collections import Counter

from random_files import make_specimen
from support import DatabaseTest, SqlError

FILES = int(os.environ.get("COBOL_FDW_FILES", "120"))


def why_unseen(specimen, setting):
    """Why the bytes cannot show that this setting is missing, or None if they can."""
    record_format, value = specimen.settings["record_format"], specimen.settings[setting]
    if setting == "dialect" and specimen.characters() < 3:
        return "too little text tells ASCII from EBCDIC, and binary is valid in any order"
    if setting == "varchar" and record_format == "fb":
        return "a padded VARCHAR may hold leftovers, and the fields after it may be blank"
    if setting == "odo" and record_format == "fb":
        return "a fixed record may hold leftovers, in unused elements or after its last field"
    if setting == "odo" and record_format == "text":
        return "a line may lose spaces at its end, or gain them"
    if setting == "widths" and value == "characters" and specimen.has_line_of_layout_length():
        return "a line has lost as many spaces as it has extra bytes"
    return None


class UnsetOptions(DatabaseTest):
    def read(self, specimen, settings):
        self.create_table("t", copybook_text=specimen.copybook, filename="t.dat", **settings)
        return self.db.run("SELECT * FROM t")

    def outcome(self, specimen, setting):
        settings = {name: value for name, value in specimen.settings.items() if name != setting}
        try:
            if self.read(specimen, settings) == specimen.rows:
                return "right"
        except SqlError as error:
            self.assertRegex(error.sqlstate, "^(22|54|HV)", error)
            return "error"
        return "silent: " + (why_unseen(specimen, setting) or "UNEXPLAINED")

    def test_a_missing_setting_gives_the_right_rows_or_an_error(self):
        outcomes = Counter()
        for seed in range(FILES):
            specimen = make_specimen(seed)
            self.write("t.dat", specimen.data)
            with self.subTest(seed=seed, **specimen.settings):
                self.assertEqual(self.read(specimen, specimen.settings), specimen.rows)
                found = [(name, self.outcome(specimen, name)) for name in specimen.settings]
                outcomes.update(found)
                self.assertEqual([name for name, outcome in found if "UNEXPLAINED" in outcome], [])
        if "COBOL_FDW_FILES" in os.environ:
            for (setting, outcome), count in sorted(outcomes.items()):
                print(f"{setting:14} {count:6} {outcome}", file=sys.stderr)

    def test_the_probe_suggests_options_that_give_the_right_rows(self):
        decided = 0
        seeds = range(FILES // 3)
        for seed in seeds:
            specimen = make_specimen(seed)
            self.write("t.dat", specimen.data)
            self.create_table("t", copybook_text=specimen.copybook, filename="t.dat")
            advice = self.db.run("SELECT option, value, reason FROM cobol_probe('t')")
            settings = {option: value for option, value, _ in advice if option is not None}
            if None in settings.values():
                continue
            decided += 1
            with self.subTest(seed=seed, advice=advice, **specimen.settings):
                self.assertEqual(self.read(specimen, settings), specimen.rows)
        if "COBOL_FDW_FILES" in os.environ:
            print(f"cobol_probe decided {decided} of {len(seeds)}", file=sys.stderr)
        self.assertGreaterEqual(decided, len(seeds) * 2 // 3)
