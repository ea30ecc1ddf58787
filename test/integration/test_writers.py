"""Files that GnuCOBOL's own run-time library has framed."""

import os
import shutil
import subprocess

from support import PATIENCE, DatabaseTest

COPYBOOK = "01 PART. 05 QUANTITY PIC 9(4) COMP. 05 PART-NAME PIC X(12)."

# The quantities go through every byte value, line ends among them.
PROGRAM = f"""
IDENTIFICATION DIVISION. PROGRAM-ID. WRITER.
ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
  SELECT VARYING-FILE ASSIGN TO "varying.dat" ORGANIZATION SEQUENTIAL.
  SELECT LINE-FILE ASSIGN TO "lines.dat" ORGANIZATION LINE SEQUENTIAL.
DATA DIVISION. FILE SECTION.
FD VARYING-FILE RECORD VARYING 3 TO 14 DEPENDING ON USED.
01 VARYING-RECORD PIC X(14).
FD LINE-FILE.
01 LINE-RECORD PIC X(14).
WORKING-STORAGE SECTION.
01 USED PIC 99.
01 LETTERS PIC X(12) VALUE "abcdefghijkl".
{COPYBOOK}
PROCEDURE DIVISION.
  OPEN OUTPUT VARYING-FILE LINE-FILE
  PERFORM VARYING QUANTITY FROM 0 BY 1 UNTIL QUANTITY = 3500
    COMPUTE USED = 3 + FUNCTION MOD(QUANTITY, 12)
    MOVE LETTERS(1:USED - 2) TO PART-NAME
    WRITE VARYING-RECORD FROM PART
    WRITE LINE-RECORD FROM PART
  END-PERFORM
  CLOSE VARYING-FILE LINE-FILE
  STOP RUN.
"""
ROWS = [(str(number), "abcdefghijkl"[: 1 + number % 12]) for number in range(3500)]


class GnucobolFraming(DatabaseTest):
    @classmethod
    def run_in_folder(cls, *command, **variables):
        # cobc needs the C compiler that it was installed with.
        path = os.pathsep.join([os.path.dirname(shutil.which("cobc") or ""), os.defpath])
        environment = os.environ | variables | {"PATH": path}
        subprocess.run(command, cwd=cls.folder, env=environment, check=True, timeout=PATIENCE)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.write("writer.cob", PROGRAM)
        cls.run_in_folder("cobc", "-x", "-free", "-w", "-O0", "writer.cob")

    def read(self, filename, **values):
        self.create_table(
            "t", copybook_text=COPYBOOK, filename=filename, dialect="gnucobol", **values
        )
        return self.db.run("SELECT * FROM t")

    def test_each_variable_format(self):
        for number, rdw in enumerate([None, "zowe", "little_endian", "halfword"]):
            with self.subTest(rdw):
                self.run_in_folder("./writer", COB_VARSEQ_FORMAT=str(number))
                self.assertEqual(self.read("varying.dat", record_format="vb", rdw=rdw), ROWS)

    def test_lines_with_escapes(self):
        self.run_in_folder("./writer", COB_LS_NULLS="true")
        self.assertEqual(self.read("lines.dat", record_format="text", line_escape="null"), ROWS)
        self.assert_fails("22", "line_escape", self.read, "lines.dat", record_format="text")
