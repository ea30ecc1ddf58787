"""Random elementary items, and values for them.

GnuCOBOL 3.1 lacks DBCS and UTF-8 items, and garbles external floats and packed numbers with P, so
those are left out. Only the default dialect has what GnuCOBOL does not store as IBM does: national
items, pointers, COMP-5 of one or two digits, and the usages that IBM lacks.
"""

import string
from dataclasses import dataclass
from decimal import Decimal
from typing import Callable

PRINTABLE = string.ascii_letters + string.digits + " .,-+*/#"


@dataclass
class Kind:
    clauses: str
    draw: Callable  # returns what a program stores, and what SQL should then give
    can_align: bool = False  # whether GnuCOBOL and IBM have the same SYNC boundary for it
    statement: str = "MOVE {value} TO {item}"


def run(random, symbol, count):
    """A symbol so many times, spelt in either way."""
    return symbol * count if count < random.choice([1, 6]) else f"{symbol}({count})"


class Kinds:
    def __init__(self, random, dialect):
        self.random = random
        self.dialect = dialect

    def any(self):
        if self.dialect.is_default and self.random.random() < 0.25:
            return self.random.choice([self.pointer, self.sized_binary, self.national,
                                       lambda: self.binary("COMP-5")])()
        return self.random.choices(
            [self.text, self.edited_text, self.zoned, self.packed, self.binary, self.binary_bytes,
             self.edited, self.floating, self.index], [8, 1, 8, 8, 8, 1, 8, 2, 1])[0]()

    def unedited(self):
        """For a group with a SIGN clause, under which GnuCOBOL garbles edited numbers."""
        return self.random.choice([self.text, self.zoned, self.zoned, self.packed, self.binary])()

    def text(self):
        random = self.random
        size = random.randint(1, 24)
        symbol, alphabet = random.choice([("X", PRINTABLE)] * 3 + [("A", string.ascii_letters)])
        justified = random.random() < 0.2

        def draw():
            value = "".join(random.choices(alphabet, k=random.randint(1, size)))
            if justified:
                value = value.rstrip() or "J"  # in SQL, trailing spaces do not count
            return f'"{value}"', (value.rjust(size) if justified else value).rstrip()

        return Kind(f"PIC {run(random, symbol, size)}" + " JUSTIFIED RIGHT" * justified, draw)

    def edited_text(self):
        picture = "X" + "".join(self.random.choices("XXB0/", k=self.random.randint(1, 8)))

        def draw():
            value = self.random.choices(string.ascii_letters, k=picture.count("X"))
            letters = iter(value)
            shown = (next(letters) if symbol == "X" else symbol.replace("B", " ")
                     for symbol in picture)
            return f'"{"".join(value)}"', "".join(shown).rstrip()

        return Kind(f"PIC {picture}", draw)

    def numbers(self, digits, scale, signed):
        """Draws numbers of any size up to these digits, and favours the extremes."""
        def draw():
            most = 10 ** digits - 1
            size = self.random.choice([0, most, self.random.randint(0, most)]
                                      + [self.random.randint(0, most) // 10 ** dropped
                                         for dropped in self.random.choices(range(digits), k=4)])
            minus = signed and size > 0 and self.random.random() < 0.5
            value = Decimal(f"{'-' * minus}{size}E{-scale}")
            written = f"{value:f}"
            # A literal's leading zero would count towards its 38 digits.
            if scale > 0 and abs(value) < 1:
                written = written.replace("0.", ".", 1)
            return self.dialect.punctuate(written), value

        return draw

    def number(self, most_digits, suffix, least_digits=1, signed=None, may_scale=True):
        random = self.random
        if signed is None:
            signed = random.random() < 0.6
        digits = random.randint(least_digits, random.choice([4, 9, 18, most_digits]))
        zeros = min(random.randint(1, 4), most_digits - digits)
        if may_scale and zeros > 0 and random.random() < 0.15:
            nines, places = run(random, "9", digits), run(random, "P", zeros)
            picture, scale = random.choice([(nines + places, -zeros),
                                            ("V" + places + nines, digits + zeros),
                                            (places + nines, digits + zeros)])
        else:
            scale = random.choice([0, random.randint(0, digits)])
            picture = run(random, "9", digits - scale) if scale < digits else ""
            picture += "V" + run(random, "9", scale) if scale else ""
        kind = Kind(f"PIC {'S' * signed}{picture} {suffix}", self.numbers(digits, scale, signed))
        if "P" in picture:
            kind.statement = "COMPUTE {item} = {value}"  # GnuCOBOL's MOVE can hang on these
        return kind, digits

    def sign_clause(self):
        return (self.random.choice(["SIGN IS LEADING", "SIGN TRAILING", "LEADING"])
                + self.random.choice(["", " SEPARATE", " SEPARATE CHARACTER"]))

    def zoned(self):
        if self.random.random() < 0.4:
            return self.number(38, self.sign_clause(), signed=True)[0]
        if self.random.random() < 0.1:
            digits = self.random.randint(1, 18)
            places = "V99" * self.dialect.is_default  # GnuCOBOL gives this V a byte, unlike IBM
            return Kind(f"PIC 9({digits}){places} BLANK WHEN ZERO",
                        self.numbers(digits + places.count("9"), places.count("9"), False))
        return self.number(38, self.random.choice(["", "USAGE DISPLAY"]))[0]

    def packed(self, usage=None):
        if usage is None:
            usage = self.random.choice(["COMP-3", "COMP-3", "USAGE IS PACKED-DECIMAL", "COMP-6"])
        return self.number(38, usage, may_scale=False)[0]

    def binary(self, usage=None):
        if usage is None:
            usage = self.random.choice(["COMP", "BINARY", "COMPUTATIONAL-4", "COMP-5", "COMP-X"]
                                       + ["COMP-N"] * self.dialect.is_default)
        narrow_is_same = usage != "COMP-5" or self.dialect.binary_size != "2-4-8"
        kind, digits = self.number(18, usage, least_digits=1 if narrow_is_same else 3,
                                   signed=False if usage in ("COMP-X", "COMP-N") else None)
        kind.can_align = digits <= 9 and usage != "COMP-X" and self.dialect.binary_size != "1-8"
        return kind

    def binary_bytes(self):
        size = self.random.randint(1, 7)
        usage = self.random.choice(["COMP-X", "COMP-5"]) if self.dialect.is_default else "COMP-X"
        return Kind(f"PIC X({size}) {usage}", self.numbers(len(str(256 ** size)) - 1, 0, False))

    def edited(self):
        random = self.random
        digits, scale = random.randint(1, 9), random.choice([0, 0, 1, 2, 4])
        filler = random.choice("9ZZ*$+-")
        leading = random.randint(1, digits)
        positions = filler * leading + "9" * (digits - leading)
        if random.random() < 0.5:
            positions = ",".join(positions[max(end - 3, 0):end]
                                 for end in reversed(range(digits, 0, -3)))
        elif digits - leading >= 2 and random.random() < 0.4:
            positions = positions[:-1] + random.choice("B0/") + "9"
        picture = (filler if filler in "$+-" else random.choice(["", "", "$"])) + positions
        if scale:
            is_all_filled = leading == digits and filler != "$" and random.random() < 0.5
            picture += random.choice("...V") + (filler if is_all_filled else "9") * scale
        if filler not in "+-":
            # GnuCOBOL garbles a sign that stands next to a currency symbol.
            signs = ["{}", "{}", "{}CR", "{}BDB"]
            signs += ["+{}", "-{}"] * (picture[0] != "$") + ["{}+", "{}-"] * (picture[-1] != "$")
            picture = random.choice(signs).format(picture)
        signed = any(symbol in picture for symbol in "+-CD")
        may_blank = filler != "*" and (self.dialect.is_default or not set(picture) <= set("9V"))
        blank = " BLANK WHEN ZERO" * (may_blank and random.random() < 0.15)
        return Kind(f"PIC {self.dialect.punctuate(picture)}{blank}",
                    self.numbers(digits + scale, scale, signed))

    def floating(self):
        def draw():
            value = self.random.randint(-2 ** 20, 2 ** 20) / 8  # exact in binary and in decimal
            return self.dialect.punctuate(str(value)), value

        usages = ["COMP-1", "USAGE COMP-2"] + ["FLOAT-SHORT", "FLOAT-LONG"] * self.dialect.is_default
        return Kind(self.random.choice(usages), draw, can_align=True)

    def sized_binary(self):
        name, size = self.random.choice([("CHAR", 1), ("SHORT", 2), ("LONG", 4), ("DOUBLE", 8)])
        sign = self.random.choice(["", "SIGNED", "UNSIGNED"])
        least = 0 if sign == "UNSIGNED" else -256 ** size // 2
        most = least + 256 ** size - 1

        def draw():
            value = self.random.choice([least, most, self.random.randint(least, most)])
            return value, Decimal(value)

        return Kind(f"BINARY-{name} {sign}", draw, statement="COMPUTE {item} = {value}")

    def national(self):
        size = self.random.randint(1, 12)

        def draw():
            value = "".join(self.random.choices(string.ascii_letters, k=self.random.randint(1, size)))
            return f'"{value}"', value

        return Kind(f"PIC {run(self.random, 'N', size)}", draw)

    def pointer(self):
        def draw():
            value = self.random.randint(1, 99999999)
            return value, "\\x" + value.to_bytes(8, "little").hex()

        return Kind("USAGE POINTER", draw, statement="SET {item} TO NULL SET {item} UP BY {value}")

    def index(self):
        def draw():
            value = self.random.randint(1, 99999)
            return value, "\\x" + value.to_bytes(4, "little").hex()

        return Kind("USAGE INDEX", draw, can_align=True, statement="SET {item} TO {value}")
