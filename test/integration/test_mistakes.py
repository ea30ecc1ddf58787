"""The mistakes that new users make with the example files, each of which must name its fix."""

from support import ROOT, DatabaseTest

PAYMENT = {"rules": "PAYMENT WHEN IS-PAYMENT; SKIP WHEN OTHER", "layout": "PAYMENT"}


def example(name):
    return (ROOT / "examples" / name).read_bytes()


def records_of(name):
    data = example(name + ".dat")
    if name == "sales":
        return [data[start:start + 50] for start in range(0, len(data), 50)]
    records = []
    while data:
        length = int.from_bytes(data[:2], "big")
        records.append(data[4:length])
        data = data[length:]
    return records


def as_text_transfer(name, line_end):
    return b"".join(record.decode("cp037").encode("latin1") + line_end
                    for record in records_of(name))


class Mistakes(DatabaseTest):
    def assert_advice(self, advice, copybook, data, **values):
        self.write("t.cpy", copybook)
        self.write("t.dat", data)
        self.create_table("t", copybook="t.cpy", filename="t.dat", **values)
        return self.assert_fails("22", advice, self.db.run, "SELECT * FROM t")

    def test_ascii_for_ebcdic(self):
        self.assert_advice("encoding to 'cp037'", example("sales.cpy"), example("sales.dat"),
                           encoding="latin1")

    def test_another_files_copybook(self):
        for copybook, data, record_format in (("orders", "sales", "fb"), ("sales", "orders", "vb"),
                                              ("orders", "payments", "vb")):
            with self.subTest(copybook=copybook, data=data):
                self.assert_advice("HINT:  Check (that )?the copybook", example(copybook + ".cpy"),
                                   example(data + ".dat"), record_format=record_format)

    def test_another_files_copybook_with_rules(self):
        self.assert_advice("check the copybook", example("payments.cpy"), example("orders.dat"),
                           record_format="vb", rules="PAYMENT WHEN IS-PAYMENT", layout="PAYMENT")

    def test_descriptors_left_in(self):
        self.assert_advice("Set record_format 'vb'", example("orders.cpy"), example("orders.dat"))

    def test_descriptors_stripped(self):
        for record_format in (None, "vb"):
            with self.subTest(record_format):
                self.assert_advice("record_format 'computed'", example("orders.cpy"),
                                   b"".join(records_of("orders")), record_format=record_format)

    def test_text_mode_transfer(self):
        for name, values in (("sales", {}), ("orders", {}), ("payments", PAYMENT)):
            for line_end in (b"\n", b"\r\n"):
                for record_format in (None, "vb"):
                    with self.subTest(name, line_end=line_end, record_format=record_format):
                        self.assert_advice("text-mode transfer", example(name + ".cpy"),
                                           as_text_transfer(name, line_end),
                                           record_format=record_format, **values)

    def test_text_mode_transfer_read_as_text(self):
        data = as_text_transfer("sales", b"\r\n")
        self.assert_advice("line_escape.*A text-mode transfer ruins", example("sales.cpy"), data,
                           record_format="text")
        self.assert_advice("HINT:  A text-mode transfer ruins packed fields", example("sales.cpy"),
                           data, record_format="text", line_escape="none")

    def test_line_feeds_in_binary_fields_are_no_text_mode_transfer(self):
        data = b"".join(b"Harbour Street" + (n * 7919).to_bytes(8, "big") for n in range(1000))
        error = self.assert_advice("Check the copybook", "05 A PIC X(14). 05 B PIC X(9).", data,
                                   encoding="ascii")
        self.assertNotIn("text-mode", str(error))

    def test_long_lines(self):
        for advice, data in (("spaces added at its end", "AB  \nCD\n"),
                             ("line_end to 'cr'", "AB\rCD\r\n"),
                             ("Check that the copybook", "AB C\n")):
            with self.subTest(data):
                self.assert_advice(advice, "01 A PIC XX.", data, record_format="text")
