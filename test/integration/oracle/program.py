"""One COBOL program that writes a file for each of many copybooks, or reads those files."""

import os
import shutil
import subprocess
from dataclasses import dataclass, field

from oracle.copybook import LONGEST, Copybook, subscripted
from support import PATIENCE


@dataclass
class Extract:
    """A file, what goes into it, and what GnuCOBOL then says of its lengths."""

    copybook: Copybook
    is_variable: bool
    records: list  # the first has every table at its full size
    item_lengths: dict = field(default_factory=dict)
    record_lengths: list = field(default_factory=list)

    @property
    def is_padded(self):
        """Whether records that vary are written with spaces up to a fixed length."""
        return not self.is_variable and bool(self.copybook.counters)

    def options(self):
        name = self.copybook.name
        return {"copybook": f"{name}.cpy", "filename": f"{name}.dat",
                "record_format": "vb" if self.is_variable else "fb",
                "record_length": LONGEST if self.is_padded else None}


def file_description(extract):
    name = extract.copybook.name
    varying = f"RECORD VARYING FROM 1 TO {LONGEST}"
    if extract.is_padded:
        # The record is put together in the area of a file that is never opened.
        return [f"FD {name}-FILE.", f"01 {name}-PADDED PIC X({LONGEST}).",
                f"FD {name}-AREA {varying}.", f'COPY "{name}.cpy".']
    return [f"FD {name}-FILE {varying * extract.is_variable}.", f'COPY "{name}.cpy".']


def procedure(extract):
    name = extract.copybook.name
    yield f"OPEN OUTPUT {name}-FILE"
    for record in extract.records:
        # Slack bytes, and those beyond a short view, would keep what the last record left there.
        for item, _, _ in extract.copybook.root.walk():
            if item.counter:
                yield f"MOVE {item.occurs} TO {item.counter.name}"
        yield f"MOVE SPACES TO {name}"
        yield from record.statements
        yield f"WRITE {name}" + f"-PADDED FROM {name}" * extract.is_padded
        yield f'DISPLAY "{name} RECORD " FUNCTION BYTE-LENGTH ({name})'
        if record is extract.records[0]:
            for item, _, tables in extract.copybook.root.walk():
                first = subscripted(item, ["1"] * len(tables))
                yield f'DISPLAY "{name} {item.name} " FUNCTION BYTE-LENGTH ({first})'
    yield f"CLOSE {name}-FILE."


def reading(extract):
    name = extract.copybook.name
    yield f"OPEN INPUT {name}-FILE"
    for _ in extract.records:
        yield f'READ {name}-FILE DISPLAY "{name} " FUNCTION BYTE-LENGTH ({name})'
    yield f'READ {name}-FILE AT END DISPLAY "{name} 0" END-READ'
    yield f"CLOSE {name}-FILE"


def source(extracts, dialect):
    lines = ["IDENTIFICATION DIVISION.", "PROGRAM-ID. WRITER.", "ENVIRONMENT DIVISION."]
    if dialect.decimal_point == "comma":
        lines += ["CONFIGURATION SECTION.", "SPECIAL-NAMES. DECIMAL-POINT IS COMMA."]
    lines += ["INPUT-OUTPUT SECTION.", "FILE-CONTROL."]
    for extract in extracts:
        name = extract.copybook.name
        lines += [f'SELECT {name}-{file} ASSIGN TO "{name}.dat".'
                  for file in ["FILE"] + ["AREA"] * extract.is_padded]
    lines += ["DATA DIVISION.", "FILE SECTION."]
    lines += [line for extract in extracts for line in file_description(extract)]
    lines += ["WORKING-STORAGE SECTION.", "01 TASK PIC X(4).", "PROCEDURE DIVISION."]
    lines += ["ACCEPT TASK FROM COMMAND-LINE", 'IF TASK = "read"']
    lines += [line for extract in extracts if extract.is_variable for line in reading(extract)]
    lines += ["STOP RUN", "END-IF."]
    lines += [line for extract in extracts for line in procedure(extract)]
    return "\n".join([*lines, "STOP RUN.", ""])


def run(dialect, folder, *command):
    # cobc needs the C compiler that it was installed with, and not one that came with a server.
    path = os.pathsep.join([os.path.dirname(shutil.which("cobc") or ""), os.defpath])
    environment = os.environ | dialect.environment() | {"PATH": path}
    result = subprocess.run(command, cwd=folder, env=environment,
                            capture_output=True, text=True, check=False, timeout=PATIENCE)
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


def write_extracts(extracts, dialect, folder):
    """Puts the copybooks and their files in the folder, and fills in the extracts' lengths."""
    for extract in extracts:
        (folder / f"{extract.copybook.name}.cpy").write_text(extract.copybook.text())
    (folder / "writer.cob").write_text(source(extracts, dialect))
    run(dialect, folder, "cobc", "-x", "-free", "-w", "-O0", *dialect.compiler_flags(), "writer.cob")

    by_name = {extract.copybook.name: extract for extract in extracts}
    for name, item, length in map(str.split, run(dialect, folder, "./writer").splitlines()):
        if item == "RECORD":
            by_name[name].record_lengths.append(int(length))
        else:
            by_name[name].item_lengths[item] = int(length)


def read_extracts(dialect, folder):
    """Has the last program read its variable files. Gives each record's length, then a 0."""
    lines = run(dialect, folder, "./writer", "read").splitlines()
    return [(name, int(length)) for name, length in map(str.split, lines)]
