// The loops have no branches, so that the compiler makes vectors of them.

#include "cobol_fdw/decode/date_kernel.hpp"

#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::decode {
namespace {

using layout::TypeKind;
using Part = int DateParts::*;

// Vectors hold twice as many of these as of ints, and all can multiply them.
using Short = uint16_t;

constexpr Part kShortParts[] = {&DateParts::century, &DateParts::year,        &DateParts::month,
                                &DateParts::day,     &DateParts::day_of_year, &DateParts::hour,
                                &DateParts::minute,  &DateParts::second};

// Calls a function with a part's number of digits as a constant, by which division is quick.
template <size_t kWidth = 1>
void with_width(size_t width, auto function) {
  constexpr size_t kWidest = 6;
  if constexpr (kWidth < kWidest) {
    if (width > kWidth) return with_width<kWidth + 1>(width, function);
  }
  function(std::integral_constant<size_t, kWidth>());
}

// Moves the last digits of some numbers to a part.
template <typename Number>
void take_digits(Number* numbers, size_t count, size_t digits, auto* part) {
  with_width(digits, [=](auto width) {
    constexpr auto kBase = static_cast<Number>(kPowersOfTen[width]);
    for (size_t i = 0; i < count; ++i) {
      const Number rest = numbers[i] / kBase;
      part[i] = numbers[i] - rest * kBase;
      numbers[i] = rest;
    }
  });
}

// Reads a part from the digits that are at one place in each text.
void read_digits(const uint8_t* place, std::span<const TextSpan> texts, size_t digits, auto* part,
                 Short* flaws) {
  with_width(digits, [=](auto width) {
    for (size_t i = 0; i < texts.size(); ++i) {
      uint32_t number = 0;
      uint32_t excess = 0;
#pragma GCC unroll 6
      for (size_t at = 0; at < decltype(width)::value; ++at) {
        const uint32_t digit = place[texts[i].offset + at] - '0';
        number = number * 10 + digit;
        excess |= digit | (digit + 6);
      }
      part[i] = number;
      flaws[i] |= excess >> 4;
    }
  });
}

}  // namespace

struct DateKernel::Block {
  Short* of(Part part) { return parts[std::ranges::find(kShortParts, part) - kShortParts]; }
  void with(Part part, auto function) {
    part == &DateParts::microsecond ? function(+fractions) : function(of(part));
  }

  size_t count;
  Short flaws[kBlockRows];  // not 0 in a row that is not usual
  Short parts[std::size(kShortParts)][kBlockRows];
  uint32_t fractions[kBlockRows];
};

std::optional<DateKernel> DateKernel::of(const DateFormat& format, TypeKind kind,
                                         std::optional<int> first_year, Form form,
                                         size_t least_digits) {
  const bool has_day = format.has(&DateParts::day_of_year) ||
                       (format.has(&DateParts::month) && format.has(&DateParts::day));
  const bool has_date = has_day || format.has(&DateParts::year) || format.has(&DateParts::month) ||
                        format.has(&DateParts::day);
  if ((kind == TypeKind::Time ? has_date : !has_day) || format.has(&DateParts::half_day)) {
    return std::nullopt;
  }
  DateKernel kernel;
  kernel.format_ = format;
  kernel.kind_ = kind;
  for (const DateFormat::Element& element : format.elements()) {
    if (element.part == nullptr && form != Form::Text) return std::nullopt;
    kernel.width_ += element.width;
  }
  for (int year = 0; year < 100; ++year) {
    kernel.full_years_[year] = full_year(year, first_year).value_or(0);
  }
  if (form == Form::Text)
    return kernel.width_ < kBufferMargin ? std::optional(kernel) : std::nullopt;
  constexpr size_t kWordDigits = 18;
  if (form != Form::Integer || kernel.width_ > kWordDigits || least_digits > kernel.width_) {
    return std::nullopt;
  }
  if (least_digits < kernel.width_) kernel.least_number_ = kPowersOfTen[kernel.width_ - 1];
  return kernel;
}

void DateKernel::convert(const Values& fields, Values& out, std::vector<uint32_t>& deferred) const {
  Block block;
  for (size_t first = 0; first < out.count; first += kBlockRows) {
    block.count = std::min(kBlockRows, out.count - first);
    if (fields.form == Form::Text) {
      split_texts(fields, first, block);
    } else {
      split_numbers({&fields.integers[first], block.count}, block);
    }
    int64_t* const values = &out.integers[first];
    if (kind_ != TypeKind::Time) count_days(block, values);
    if (kind_ != TypeKind::Date || format_.has(&DateParts::hour) ||
        format_.has(&DateParts::minute) || format_.has(&DateParts::second) ||
        format_.has(&DateParts::microsecond)) {
      add_times(block, values);
    }

    Short any_flaw = fields.all_ok ? 0 : 1;
    for (size_t i = 0; i < block.count; ++i) any_flaw |= block.flaws[i];
    for (size_t row = first; any_flaw != 0 && row < first + block.count; ++row) {
      if (fields.status[row] != Status::Ok) {
        out.mark(row, fields.status[row]);
      } else if (block.flaws[row - first] == 0) {
        continue;
      } else if (fields.form == Form::Text ? fields.texts[row].size == 0
                                           : fields.integers[row] == 0 && kind_ != TypeKind::Time) {
        // Blanks and zeros, which stand for no date, can be most of a column.
        out.mark(row, Status::Null);
      } else {
        deferred.push_back(row);
      }
    }
  }
}

void DateKernel::split_numbers(std::span<const int64_t> numbers, Block& block) const {
  const size_t count = block.count;
  const uint64_t least = least_number_;
  const uint64_t most = static_cast<uint64_t>(kPowersOfTen[width_]) - 1;
  const auto split = [&](auto* rests) {
    for (size_t i = 0; i < count; ++i) {
      const uint64_t number = numbers[i];
      block.flaws[i] = (number | (number - least) | (most - number)) >> 63;
      rests[i] = number;
    }
    const auto& elements = format_.elements();
    for (size_t i = elements.size() - 1; i > 0; --i) {
      block.with(elements[i].part,
                 [&](auto* part) { take_digits(rests, count, elements[i].width, part); });
    }
    block.with(elements[0].part, [&](auto* part) { std::copy_n(rests, count, part); });
  };
  if (most <= UINT32_MAX) {
    uint32_t rests[kBlockRows];
    split(rests);
  } else {
    uint64_t rests[kBlockRows];
    split(rests);
  }
}

void DateKernel::split_texts(const Values& texts, size_t first, Block& block) const {
  const size_t count = block.count;
  const TextSpan* const spans = &texts.texts[first];
  for (size_t i = 0; i < count; ++i) block.flaws[i] = spans[i].size != width_;

  // The heap's margin follows a text that is too short.
  const auto* place = reinterpret_cast<const uint8_t*>(texts.heap.data());
  for (const DateFormat::Element& element : format_.elements()) {
    if (element.part == nullptr) {
      // Where any mark will do, the block's first text says which is usual.
      const char own = static_cast<char>(place[spans[0].offset]);
      const uint8_t mark = element.mark != 0 ? element.mark : DateFormat::is_mark(own) ? own : '-';
      for (size_t i = 0; i < count; ++i) block.flaws[i] |= place[spans[i].offset] ^ mark;
    } else {
      block.with(element.part, [&](auto* part) {
        read_digits(place, {spans, count}, element.width, part, block.flaws);
      });
    }
    place += element.width;
  }
}

void DateKernel::count_days(Block& block, int64_t* out) const {
  const size_t count = block.count;
  Short* const years = block.of(&DateParts::year);
  if (format_.has(&DateParts::century)) {
    const Short* const centuries = block.of(&DateParts::century);
    for (size_t i = 0; i < count; ++i) years[i] += 1900 + 100 * centuries[i];
  } else if (format_.lacks_century()) {
    for (size_t i = 0; i < count; ++i) years[i] = full_years_[std::min<Short>(years[i], 99)];
  }
  Short* const months = block.of(&DateParts::month);
  const bool is_julian = format_.has(&DateParts::day_of_year);
  const Short* const days = block.of(is_julian ? &DateParts::day_of_year : &DateParts::day);
  if (is_julian) std::fill_n(months, count, 1);
  const Short short_month = is_julian ? 365 - 1 : 30;

  // Years are counted from March, so that a leap day is the last of its year.
  constexpr int kDaysBefore2000 = 730'425;
  Short* const flaws = block.flaws;
  for (size_t i = 0; i < count; ++i) {
    const Short month = months[i];
    const Short length = short_month + ((month + (month >> 3)) & 1) - (month == 2 ? 2 : 0);
    flaws[i] |=
        Short{years[i] == 0} | Short{Short(month - 1) >= 12} | Short{Short(days[i] - 1) >= length};
    const Short is_early = month < 3;
    const Short year = years[i] - is_early;
    const Short centuries = year / 100;
    const Short month_start = Short(979 * (month + (12 & -is_early)) - 2919) >> 5;
    const Short rest = year / 4 - centuries + centuries / 4 + month_start + days[i];
    out[i] = year * 365 + rest - 1 - kDaysBefore2000;
  }
}

void DateKernel::add_times(Block& block, int64_t* out) const {
  const size_t count = block.count;
  const auto part_or_zeros = [&](Part part) {
    if (!format_.has(part)) std::fill_n(block.of(part), count, 0);
    return block.of(part);
  };
  const Short* const hours = part_or_zeros(&DateParts::hour);
  const Short* const minutes = part_or_zeros(&DateParts::minute);
  const Short* const seconds = part_or_zeros(&DateParts::second);
  uint32_t unit = 0;
  for (const DateFormat::Element& element : format_.elements()) {
    if (element.part == &DateParts::microsecond) unit = kPowersOfTen[6 - element.width];
  }
  if (unit == 0) std::fill_n(block.fractions, count, 0);

  constexpr int64_t kSecond = 1'000'000;
  const int64_t day = kind_ == TypeKind::Date ? 1 : kind_ == TypeKind::Time ? 0 : 86'400 * kSecond;
  const bool has_no_time = kind_ == TypeKind::Date;
  for (size_t i = 0; i < count; ++i) {
    const int64_t time = ((hours[i] * 60 + minutes[i]) * 60 + seconds[i]) * kSecond +
                         int64_t{block.fractions[i] * unit};
    block.flaws[i] |= Short{hours[i] > 23} | Short{minutes[i] > 59} | Short{seconds[i] > 59} |
                      Short{has_no_time && time != 0};
    // The values of a flawed row may overflow, which only unsigned numbers can do safely.
    out[i] = static_cast<int64_t>(static_cast<uint64_t>(out[i]) * day + time);
  }
}

}  // namespace cobol_fdw::decode
