// Parses a text as a name, as parents, as a condition and as rules, and tests a record with it.
// The parts of a case are the text and the record.

#include "cobol_fdw/copybook/condition.hpp"

#include "support/case.hpp"
#include "support/reading.hpp"

namespace cobol_fdw::fuzz {
namespace {

constexpr std::string_view kCopybook = R"(
01 R.
  05 K PIC X(2). 88 IS-K VALUE 'A' 'M' THRU 'P' LOW-VALUE.
  05 Z PIC S9(2)V9. 88 IS-Z VALUE -1.5 THRU 7 ZERO.
  05 P PIC S9(3)PP COMP-3.
  05 N PIC 9 COMP.
  05 F COMP-1.
  05 E PIC -Z9.
  05 U PIC N(2).
  05 W PIC S9(37) COMP-3.
  05 A. 10 X PIC X(4).
  05 B REDEFINES A. 10 X PIC 9(4).
  05 T OCCURS 0 TO 3 DEPENDING ON N.
    10 C PIC X. 88 IS-C VALUE 'C'.
    10 D PIC 9 REDEFINES C.
  05 V. 49 V-LEN PIC S9(4) COMP. 49 V-TEXT PIC X(3).
  05 G OCCURS 0 TO 1. 10 O PIC 9.
01 S PIC X(9).
)";

// A reference that is printed for a message means the same when it is read again.
void check_reference(const std::string& text) {
  const std::string printed = to_string(copybook::parse_reference(text, "field"));
  require(succeeds([&] {
            require(to_string(copybook::parse_reference(printed, "field")) == printed,
                    "a printed reference reads as itself");
          }),
          "a printed reference can be read");
}

void check_parents(const std::string& text) {
  const std::vector<copybook::ParentName> names = copybook::parse_parents(text);
  for (size_t i = 0; i < names.size(); ++i) {
    require(!names[i].above || *names[i].above < i, "a view comes after its parent");
  }
}

void read(TableOptions options, const Settings& column_settings, std::string_view record) {
  table::Table table(std::move(options));
  const layout::ColumnType text{layout::TypeKind::Text};
  table.add_column({"x", text, {}, false, false, column_settings});
  table.add_column({"d", {layout::TypeKind::Other}, text, false, false, column_settings});
  table.add_column({"layout", text});
  read_with_both_kernels(table, [&] { return scan::open_record(as_bytes(record)); });
}

}  // namespace

void run(Case input) {
  const std::string text = sql_text(input.part(0));
  TableOptions options = input.options(kCopybook);
  succeeds([&] { check_reference(text); });
  succeeds([&] { check_parents(text); });
  succeeds([&] {
    copybook::parse_condition(text, "null_when");
    read(options, {{"null_when", text}}, input.part(1));
  });
  copybook::parse_rules(text);
  options.shape.rules = text;
  read(options, {}, input.part(1));
}

}  // namespace cobol_fdw::fuzz
