"""The ways in which GnuCOBOL can be told to store records, and our options for each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    binary_size: str = "2-4-8"
    byte_order: str = "mixed"
    sign: str = "ASCII"
    decimal_point: str = "period"
    rdw: str = "gnucobol"

    is_default = False

    def compiler_flags(self):
        return ["-std=ibm", "-fbinary-size=" + self.binary_size.replace("1-8", "1--8"),
                "-fbinary-byteorder=" + ("native" if self.byte_order == "little" else "big-endian"),
                f"-fsign={self.sign}", "-fodoslide"]

    def environment(self):
        return {"COB_VARSEQ_FORMAT": str(["gnucobol", "zowe", "little_endian"].index(self.rdw))}

    def options(self):
        return {"encoding": "ascii", "float_format": "ieee", "binary_size": self.binary_size,
                "byte_order": self.byte_order, "rdw": self.rdw,
                "decimal_point": self.decimal_point}

    def writing_options(self):
        """A reader takes any signs and any editing, but a writer must be told whose they are."""
        return self.options() | {"dialect": "gnucobol", "odo": "slide"}

    def punctuate(self, text):
        """A picture or a number, with the period and comma in this dialect's roles."""
        return text.translate(str.maketrans(".,", ",.")) if self.decimal_point == "comma" else text


@dataclass(frozen=True)
class DefaultDialect(Dialect):
    """GnuCOBOL as it comes, which the one option `dialect` must describe."""

    binary_size: str = "1-2-4-8"
    is_default = True

    def compiler_flags(self):
        # This only allows what would be an error. Nothing here knows which view is the largest.
        return ["-flarger-redefines-ok"]

    def environment(self):
        return {}

    def options(self):
        return {"dialect": "gnucobol"}

    def writing_options(self):
        return self.options()


IBM_DIALECTS = [
    Dialect(),
    Dialect(sign="EBCDIC", decimal_point="comma", rdw="zowe"),
    Dialect(binary_size="1-2-4-8", byte_order="little", rdw="little_endian"),
    Dialect(binary_size="1-8"),
]
