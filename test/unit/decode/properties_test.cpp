// Seeded random values, put through encoders that share nothing with the decoders. Each property
// holds for the scalar references and for the kernels of every instruction set that the CPU has.

#include <unicode/ucnv.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <random>

#include "cobol_fdw/base/strings.hpp"
#include "test/unit/decode/column.hpp"
#include "test/unit/decode/instruction_sets.hpp"

namespace cobol_fdw::decode {
namespace {

// A number as its digits, which is how the encoders take it.
struct Number {
  std::string digits;
  bool negative = false;

  std::string printed(size_t scale) const {
    const std::string all = "0" + digits;
    const size_t point = all.size() - scale;
    const size_t first = all.find_first_not_of('0');
    const size_t start = std::min(first, point - 1);
    return concat(negative && first != all.npos ? "-" : "", all.substr(start, point - start),
                  scale > 0 ? "." : "", all.substr(point));
  }
};

std::string encode_packed(const Number& number, std::string_view sign) {
  const std::string nibbles = concat(number.digits, sign);
  return from_hex(nibbles.size() % 2 == 0 ? nibbles : "0" + nibbles);
}

std::string encode_zoned(const Number& number, const layout::Field& field, bool ebcdic) {
  std::string bytes = number.digits;
  for (char& byte : bytes) byte = ebcdic ? static_cast<char>(byte - '0' + 0xF0) : byte;
  if (field.sign_separate) {
    const char sign = (ebcdic ? "\x4E\x60" : "+-")[number.negative ? 1 : 0];
    return field.sign_leading ? sign + bytes : bytes + sign;
  }
  char& byte = field.sign_leading ? bytes.front() : bytes.back();
  if (ebcdic && field.is_signed) byte = static_cast<char>(byte - (number.negative ? 0x20 : 0x30));
  if (!ebcdic && number.negative) byte = byte % 2 == 0 ? byte + 0x40 : "}JKLMNOPQR"[byte - '0'];
  return bytes;
}

// Schoolbook arithmetic in base 256.
std::string encode_binary(const Number& number, size_t size, bool little_endian) {
  std::string bytes(size, 0);
  for (const char digit : number.digits) {
    int carry = number.negative ? '0' - digit : digit - '0';
    for (char& byte : bytes) {
      carry += static_cast<uint8_t>(byte) * 10;
      byte = static_cast<char>(carry & 0xFF);
      carry >>= 8;
    }
  }
  if (!little_endian) std::reverse(bytes.begin(), bytes.end());
  return bytes;
}

// For the picture --,---,--9.99.
std::string encode_edited(const Number& number) {
  std::string text = Number{number.digits}.printed(2);
  for (int comma = static_cast<int>(text.size()) - 6; comma > 0; comma -= 3)
    text.insert(comma, ",");
  if (number.negative) text.insert(0, "-");
  return std::string(13 - text.size(), ' ') + text;
}

std::string convert(const char* to, const char* from, const std::string& text) {
  std::string out(4 * text.size() + 8, 0);
  UErrorCode status = U_ZERO_ERROR;
  out.resize(ucnv_convert(to, from, out.data(), out.size(), text.data(), text.size(), &status));
  return out;
}

class Property : public testing::Test {
 protected:
  size_t below(size_t limit) { return random_() % limit; }

  template <typename Item>
  Item one_of(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

  // Mostly a few rows, and now and then more than a kernel's block.
  size_t row_count() { return below(12) == 0 ? 255 + below(8) : 1 + below(24); }

  Number number(const layout::Field& field) {
    Number result{"", field.is_signed && below(2) == 0};
    const std::string_view digits =
        one_of<std::string_view>({"0123456789", "0000000001", "9", "0"});
    for (int i = 0; i < field.digits; ++i) result.digits += digits[below(digits.size())];
    return result;
  }

  std::string picture(int digits, bool is_signed) {
    const int scale = static_cast<int>(below(2) * below(digits));
    return concat(is_signed ? "S" : "", "9(", digits - scale, ")",
                  scale > 0 ? concat("V9(", scale, ")") : "");
  }

  void expect_everywhere(const Column& column, const Strings& cells, const Strings& expected,
                         bool with_sizes = false) {
    ASSERT_EQ(column.read_all(cells, Kernels::Scalar, with_sizes), expected);
    for_each_instruction_set(
        [&](bool) { ASSERT_EQ(column.read_all(cells, Kernels::Vector, with_sizes), expected); });
  }

  // Damages some cells, which must then mean the same to every kernel, in several column types.
  void expect_agreement(const Column& column, Strings cells) {
    for (std::string& cell : cells) {
      if (below(2) == 0) cell[below(cell.size())] = static_cast<char>(random_());
      if (below(8) == 0)
        std::fill_n(cell.begin(), 1 + below(cell.size()), one_of({0, 0x20, 0x40, 0xFF}));
    }
    const ColumnType other{
        one_of({TypeKind::Bigint, TypeKind::Numeric, TypeKind::Text, TypeKind::Real})};
    const Column retyped = below(2) == 0 ? column : column.as(other);
    expect_everywhere(retyped, cells, retyped.read_all(cells, Kernels::Scalar));
  }

  template <typename Encode>
  void check_numbers(const Column& column, Encode encode) {
    Strings cells;
    Strings expected;
    for (size_t rows = row_count(); rows > 0; --rows) {
      const Number value = number(column.field);
      cells.push_back(encode(value));
      expected.push_back(value.printed(column.field.scale));
    }
    expect_everywhere(column, cells, expected);
    expect_agreement(column, cells);
  }

 private:
  std::mt19937 random_{20};
};

TEST_F(Property, PackedNumbersSurvive) {
  for (int digits = 1; digits <= kMaxDigits; ++digits) {
    for (int mode = 0; mode < 4; ++mode) {
      const With options = With().validation(static_cast<Comp3Validation>(mode));
      check_numbers(Column(picture(digits, true) + " COMP-3", options),
                    [](const Number& n) { return encode_packed(n, n.negative ? "D" : "C"); });
      const bool has_sign = below(2) == 0;
      check_numbers(Column(picture(digits, false) + (has_sign ? " COMP-3" : " COMP-6"), options),
                    [&](const Number& n) { return encode_packed(n, has_sign ? "F" : ""); });
    }
  }
}

TEST_F(Property, ZonedNumbersSurvive) {
  for (int digits = 1; digits <= kMaxDigits; ++digits) {
    for (const std::string_view sign : {"", " SIGN TRAILING", " SIGN LEADING",
                                        " SIGN TRAILING SEPARATE", " SIGN LEADING SEPARATE"}) {
      for (const bool ebcdic : {true, false}) {
        const auto validation = static_cast<ZonedValidation>(below(3));
        const Column column(concat(picture(digits, !sign.empty()), sign),
                            With().encoded(ebcdic ? "cp037" : "ascii").validation(validation));
        check_numbers(column,
                      [&](const Number& n) { return encode_zoned(n, column.field, ebcdic); });
      }
    }
  }
}

TEST_F(Property, BinaryNumbersSurvive) {
  for (int digits = 1; digits <= kMaxDigits; ++digits) {
    for (const bool is_signed : {false, true}) {
      for (const ByteOrder order : {ByteOrder::Big, ByteOrder::Little}) {
        const Column column(picture(digits, is_signed) + one_of({" COMP", " COMP-5"}),
                            With().order(order), sized(static_cast<BinarySize>(below(3))));
        check_numbers(column, [&](const Number& n) {
          return encode_binary(n, column.field.size, order == ByteOrder::Little);
        });
      }
    }
  }
}

TEST_F(Property, EditedNumbersSurvive) {
  for (int round = 0; round < 60; ++round) {
    check_numbers(Column("--,---,--9.99"),
                  [](const Number& n) { return convert("cp037", "UTF-8", encode_edited(n)); });
  }
}

TEST_F(Property, HexFloatsHaveTheirExactValue) {
  for (int round = 0; round < 200; ++round) {
    const auto exponent = static_cast<uint8_t>(below(256));
    const auto fraction = static_cast<int>(below(1 << 24));
    const std::string bytes = {static_cast<char>(exponent), static_cast<char>(fraction >> 16),
                               static_cast<char>(fraction >> 8), static_cast<char>(fraction)};
    const double magnitude = std::ldexp(fraction, 4 * (exponent % 128 - 64) - 24);
    EXPECT_EQ(std::stod(Column("COMP-1").read_bytes(bytes)),
              exponent < 128 ? magnitude : -magnitude);
  }
}

TEST_F(Property, TextSurvives) {
  const std::pair<const char*, const char*> pages[] = {{"cp037", "é"}, {"cp1025", "Ж"},
                                                       {"ascii", "~"}, {"latin1", "ß"},
                                                       {"UTF-8", "€"}, {"ibm-939", "日"}};
  for (const size_t size : {1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 300}) {
    for (const auto& [encoding, letter] : pages) {
      const Trim trim = one_of({Trim::Right, Trim::Right, Trim::None, Trim::Left, Trim::Both});
      const Column column(concat("X(", size, ")"), With().encoded(encoding).trimmed(trim));
      const bool with_sizes = below(4) == 0;
      Strings cells;
      Strings expected;
      for (size_t rows = row_count() % 40; cells.size() <= rows;) {
        std::string text;
        for (size_t length = below(size + 1); length > 0; --length) {
          text += below(4) == 0 ? ' ' : static_cast<char>(' ' + below(95));
        }
        if (below(5) == 0) text.insert(below(text.size() + 1), letter);
        const size_t used = convert(encoding, "UTF-8", text).size();
        if (used > size) continue;
        text.append(with_sizes ? 0 : size - used, ' ');
        cells.push_back(convert(encoding, "UTF-8", text));
        if (trim == Trim::Right || trim == Trim::Both) text.erase(text.find_last_not_of(' ') + 1);
        if (trim == Trim::Left || trim == Trim::Both) text.erase(0, text.find_first_not_of(' '));
        expected.push_back(text);
      }
      expect_everywhere(column, cells, expected, with_sizes);
      if (!with_sizes) expect_agreement(column, cells);
    }
  }
}

TEST_F(Property, EveryByteOfEveryPageMeansTheSameToEachKernel) {
  Strings cells;
  for (int byte = 0; byte < 256; ++byte) cells.emplace_back(1, static_cast<char>(byte));
  for (int i = 0; i < ucnv_countAvailable(); i += 3) {
    const std::string name = ucnv_getAvailableName(i);
    if (name.find(',') != name.npos) continue;
    SCOPED_TRACE(name);
    const Column column("X", With().encoded(name));
    expect_everywhere(column, cells, column.read_all(cells, Kernels::Scalar));
  }
}

TEST_F(Property, TimestampsSurvive) {
  constexpr time_t kYear2000 = 946'684'800;
  for (const auto& [clauses, format, c_format] :
       {std::tuple{"9(14)", "YYYYMMDDHH24MISS", "%Y%m%d%H%M%S"},
        std::tuple{"9(12)", "CYYDDDHH24MISS", "1%y%j%H%M%S"},
        std::tuple{"X(19)", "DD.MM.YYYY HH24:MI:SS", "%d.%m.%Y %H:%M:%S"}}) {
    const Column column =
        Column(clauses, With().encoded("ascii").format(format)).as({TypeKind::Timestamp});
    Strings cells;
    Strings expected;
    for (int row = 0; row < 300; ++row) {
      const time_t time = kYear2000 + static_cast<time_t>(below(3'000'000'000));
      char text[32];
      const size_t size = std::strftime(text, sizeof text, c_format, std::gmtime(&time));
      cells.emplace_back(text, size);
      expected.push_back(std::to_string((time - kYear2000) * 1'000'000));
    }
    expect_everywhere(column, cells, expected);
    expect_agreement(column, cells);
  }
}

TEST_F(Property, TheKernelTakesOnlyDatesAndTimesThatExist) {
  // Each letter of a shape stands for a digit from its range, so that many values are just invalid.
  const std::map<char, std::string_view> digits = {
      {'b', "01"}, {'c', "0123"}, {'s', "0123456"}, {'n', "0123456789"}, {'z', "0000000001"}};
  for (const auto& [clauses, format, shape] : {
           std::tuple{"9(8)", "", "cnnnbncn"},
           {"9(8)", "YYYYMMDD", "zzzzbncn"},
           {"9(7)", "CYYMMDD", "bnnbncn"},
           {"9(6)", "DDMMYY", "cnbnnn"},
           {"9(5)", "YYDDD", "nncsn"},
           {"9(6)", "HH24MISS", "cnsnsn"},
           {"9(8)", "HH24MISSFF2", "zzzzzzzz"},
           {"9(14)", "", "2bnnbncnzzzzzz"},
           {"X(10)", "", "cnnn-bn-cn"},
           {"X(10)", "MM/DD/YYYY", "bn.cn.1nnn"},
           {"X(8)", "", "cn.sn.sn"},
           {"X(26)", "", "1nnn-bn-cn-cn.sn.sn.nnnnnn"},
       }) {
    Strings cells(600, shape);
    for (std::string& cell : cells) {
      for (char& c : cell) c = digits.contains(c) ? digits.at(c)[below(digits.at(c).size())] : c;
      if (below(20) == 0) cell[below(cell.size())] = one_of({' ', '-', ':', '/', 'x'});
    }
    const std::string_view pattern = format;
    const bool is_time = pattern.starts_with("HH") || std::string_view(clauses) == "X(8)";
    for (const TypeKind kind : {TypeKind::Date, TypeKind::Timestamp}) {
      const With options = With().encoded("ascii");
      const Column column =
          Column(clauses, pattern.empty() ? options : With(options).format(format))
              .as({is_time ? TypeKind::Time : kind});
      EXPECT_EQ(column.read_all(cells, Kernels::Vector), column.read_all(cells, Kernels::Scalar))
          << clauses << " " << shape;
    }
  }
}

}  // namespace
}  // namespace cobol_fdw::decode
