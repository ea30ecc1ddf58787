#include "generator.hpp"

#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <random>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::probe {
namespace {

enum class Kind { Text, Zoned, Packed, Binary };
enum class Format { Fixed, Padded, Variable, Blocked, Lines, Computed };

struct Field {
  Kind kind;
  size_t digits;  // or characters
  bool is_signed;

  size_t size() const {
    if (kind == Kind::Packed) return digits / 2 + 1;
    if (kind == Kind::Binary) return digits < 5 ? 2 : digits < 10 ? 4 : 8;
    return digits;
  }
};
using Fields = std::vector<Field>;

constexpr size_t kMaxElements = 5;

std::string converted(const std::string& bytes, const char* from, const char* to) {
  std::string out(bytes.size(), '\0');
  UErrorCode status = U_ZERO_ERROR;
  ucnv_convert(to, from, out.data(), static_cast<int32_t>(out.size()), bytes.data(),
               static_cast<int32_t>(bytes.size()), &status);
  return out;
}

std::string big_endian(uint64_t value, size_t size) {
  std::string bytes;
  for (size_t i = size; i-- > 0;) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

std::string reversed(const std::string& bytes) {
  return {bytes.rbegin(), bytes.rend()};
}

size_t size_of(const Fields& fields) {
  size_t size = 0;
  for (const Field& field : fields) size += field.size();
  return size;
}

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {
    format_ = static_cast<Format>(below(6));
    out_.ebcdic = below(3) > 0;
    is_little_ = !out_.ebcdic && below(2) == 0;
    style_ = format_ == Format::Blocked ? 0 : below(5);
    common_ = make_fields();
    if (format_ == Format::Computed || below(4) == 0) {
      element_ = make_fields();
      if (below(2) == 0) tail_ = make_fields();
      slides_ = format_ == Format::Computed || below(3) > 0;
    } else if (below(3) == 0) {
      views_ = {make_fields(), make_fields(), make_fields()};
    }
  }

  Specimen make() {
    write_copybook();
    for (size_t count = 5 + below(60); count > 0; --count) out_.records.push_back(make_record());
    write_file();
    if (!tail_.empty()) out_.options["odo"] = slides_ ? "slide" : "max";
    return out_;
  }

  DisplacedSpecimen make_displaced() {
    format_ = below(3) == 0 ? Format::Variable : Format::Fixed;
    common_ = make_fields();
    while (common_.size() < 4 || below(2) == 0) common_.push_back(make_fields().front());
    views_.clear();
    element_.clear();
    write_copybook();

    const size_t boundary = 1 + below(common_.size() - 1);
    const size_t offset = size_of({common_.begin(), common_.begin() + static_cast<int>(boundary)});
    const auto name = [](size_t number) { return concat("field \"F", number, "\""); };
    const bool adds = below(2) == 0;
    const bool cuts_before = !adds && below(2) == 0;
    const size_t room = adds ? 8 : cuts_before ? offset : size_of(common_) - offset;
    const size_t count = 1 + below(std::min<size_t>(room, 8));
    DisplacedSpecimen out{out_.copybook, "", static_cast<int>(adds ? count : -count), {}};
    out.places = {cuts_before ? "at the end of " + name(boundary) : "after " + name(boundary)};
    // Where a field has lost bytes, it is as true to name the field before it.
    if (cuts_before && count <= common_[boundary - 1].size()) {
      const std::string before = boundary > 1 ? "after " + name(boundary - 1) : "at the start";
      out.places.push_back(concat(before, ", in ", name(boundary)));
      out.places.push_back(concat(before, ", which is all of ", name(boundary)));
    }

    const size_t filling = below(6);
    for (size_t records = 5 + below(60); records > 0; --records) {
      std::string record = values_of(common_);
      adds ? record.insert(offset, added_bytes(filling, count))
           : record.erase(cuts_before ? offset - count : offset, count);
      out.shows_bad_value = out.shows_bad_value || has_bad_number(record);
      out.file += format_ == Format::Variable ? with_descriptor(record) : record;
    }
    return out;
  }

 private:
  std::string added_bytes(size_t filling, size_t count) {
    if (filling == 0) return text(std::string(count, ' '));
    if (filling == 1) return std::string(count, '\0');
    if (filling == 2) return words(count);
    if (filling == 3) return value_of({Kind::Zoned, count, false});
    if (filling == 4) return value_of({Kind::Packed, 2 * count - 1, true});
    return big_endian(random_(), count);
  }

  // Whether a zoned or packed field has a byte that is no digit before its last, or is cut short.
  bool has_bad_number(const std::string& record) const {
    size_t at = 0;
    for (const Field& field : common_) {
      const std::string bytes = record.substr(std::min(at, record.size()), field.size());
      at += field.size();
      if (field.kind == Kind::Text || bytes.empty()) continue;
      if (bytes.size() < field.size()) return true;
      const std::string hex = to_hex(as_bytes(bytes));
      if (field.kind == Kind::Packed && (hex.find_first_of("ABCDEF") != hex.size() - 1))
        return true;
      const size_t wrong = bytes.find_first_not_of(text(std::string("0123456789 ")) + '\0');
      if (field.kind == Kind::Zoned && wrong < bytes.size() - (field.is_signed ? 1 : 0))
        return true;
    }
    return false;
  }

  size_t below(size_t limit) { return random_() % limit; }

  Fields make_fields() {
    Fields fields;
    for (size_t count = 1 + below(5); count > 0; --count) {
      const auto kind = static_cast<Kind>(below(format_ == Format::Lines ? 2 : 5) % 4);
      fields.push_back({kind, 1 + below(kind == Kind::Text ? 30 : 15), below(2) == 0});
    }
    return fields;
  }

  void declare(const Fields& fields, int level) {
    constexpr std::array kUsages = {"", "", " COMP-3", " COMP"};
    for (const Field& field : fields) {
      const char* symbol = field.kind == Kind::Text ? "X" : field.is_signed ? "S9" : "9";
      out_.copybook +=
          concat("           ", level, " F", ++names_, " PIC ", symbol, "(", field.digits, ")",
                 kUsages.at(static_cast<size_t>(field.kind)), ".\n");
    }
  }

  void write_copybook() {
    out_.copybook = "       01 REC.\n";
    declare(common_, 10);
    for (size_t i = 0; i < views_.size(); ++i) {
      out_.copybook += concat("           10 V", i, i > 0 ? " REDEFINES V0" : "", ".\n");
      declare(views_[i], 20);
    }
    if (element_.empty()) return;
    out_.copybook += concat("           10 N PIC 99.\n           10 T OCCURS 0 TO ", kMaxElements,
                            " DEPENDING ON N.\n");
    declare(element_, 20);
    declare(tail_, 10);
  }

  std::string text(const std::string& ascii) const {
    return out_.ebcdic ? converted(ascii, "latin1", "cp037") : ascii;
  }

  std::string words(size_t size) {
    constexpr std::array kWords = {"SMITH",    "Main St.", "42", "OPEN",
                                   "de Vries", "A-17",     "N",  "usd"};
    std::string value;
    for (size_t count = below(4); count > 0; --count) {
      value += concat(kWords.at(below(kWords.size())), " ");
    }
    value.resize(size, ' ');
    return text(value);
  }

  std::string value_of(const Field& field) {
    if (field.kind == Kind::Text) return words(field.digits);
    std::string digits(field.digits, '0');
    for (size_t i = below(field.digits); i < digits.size(); ++i) {
      digits[i] = static_cast<char>('0' + below(10));
    }
    const bool is_negative = field.is_signed && below(4) == 0;
    if (field.kind == Kind::Zoned) {
      const size_t last = digits.back() - '0';
      if (field.is_signed && out_.ebcdic) {
        digits.back() = (is_negative ? "}JKLMNOPQR" : "{ABCDEFGHI")[last];
      } else if (is_negative) {
        digits.back() = "pqrstuvwxy"[last];
      }
      return text(digits);
    }
    out_.has_opaque_values = true;
    if (field.kind == Kind::Packed) {
      const char* sign = !field.is_signed ? "F" : is_negative ? "D" : "C";
      return big_endian(std::stoull(digits + sign, nullptr, 16), field.size());
    }
    out_.options["byte_order"] = is_little_ ? "little" : "big";
    const uint64_t value = std::stoull(digits);
    const std::string bytes = big_endian(is_negative ? -value : value, field.size());
    return is_little_ ? reversed(bytes) : bytes;
  }

  std::string values_of(const Fields& fields) {
    std::string bytes;
    for (const Field& field : fields) bytes += value_of(field);
    return bytes;
  }

  std::string make_record() {
    std::string record = values_of(common_);
    if (!views_.empty()) record += values_of(views_[below(views_.size())]);
    if (element_.empty()) return record;
    const size_t count = below(kMaxElements + 1);
    record += text(concat("0", count));
    for (size_t i = 0; i < count; ++i) record += values_of(element_);
    if (!slides_) record += text(std::string((kMaxElements - count) * size_of(element_), ' '));
    return record + values_of(tail_);
  }

  size_t layout_length() const {
    size_t longest_view = 0;
    for (const Fields& view : views_) longest_view = std::max(longest_view, size_of(view));
    const size_t table = element_.empty() ? 0 : 2 + kMaxElements * size_of(element_);
    return size_of(common_) + longest_view + table + size_of(tail_);
  }

  // In the order ibm, gnucobol, zowe, cobrix, little_endian.
  std::string with_descriptor(const std::string& data) const {
    const std::string zeros(2, '\0');
    const std::string length = big_endian(data.size(), 2);
    const std::array descriptors = {big_endian(data.size() + 4, 2) + zeros, length + zeros,
                                    zeros + length, zeros + reversed(length),
                                    reversed(length) + zeros};
    return descriptors.at(style_) + data;
  }

  void write_file() {
    const size_t length = layout_length() + (format_ == Format::Padded ? 1 + below(40) : 0);
    const std::string line_end = out_.ebcdic ? "\x15" : below(2) == 0 ? "\n" : "\r\n";
    std::string block;
    for (const std::string& record : out_.records) {
      if (format_ == Format::Fixed || format_ == Format::Padded) {
        out_.file += record + text(std::string(length - record.size(), ' '));
      } else if (format_ == Format::Variable) {
        out_.file += with_descriptor(record);
      } else if (format_ == Format::Blocked) {
        block += with_descriptor(record);
        if (below(4) == 0 || &record == &out_.records.back()) {
          out_.file += with_descriptor(block);
          block.clear();
        }
      } else {
        out_.file += format_ == Format::Lines ? record + line_end : record;
      }
    }
  }

  std::mt19937_64 random_;
  Specimen out_;
  Format format_;
  size_t style_;
  bool is_little_;
  bool slides_ = true;
  Fields common_;
  std::vector<Fields> views_;
  Fields element_;
  Fields tail_;
  int names_ = 0;
};

}  // namespace

Specimen make_specimen(uint64_t seed) {
  return Generator(seed).make();
}

DisplacedSpecimen make_displaced_specimen(uint64_t seed) {
  return Generator(seed).make_displaced();
}

std::string transferred_as_text(const Specimen& specimen, const std::string& line_end) {
  std::string file;
  for (const std::string& record : specimen.records) {
    file += converted(record, "cp037", "latin1") + line_end;
  }
  return file;
}

}  // namespace cobol_fdw::probe
