#include "cobol_fdw/query/key_numbers.hpp"

#include <bit>
#include <utility>

#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::query {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;

// With this many slots a few keys seldom collide, which would cost a mispredicted branch a row.
constexpr int kFirstSlotBits = 10;

uint64_t word_at(const char* text) {
  return decode::load_word<std::endian::native>(reinterpret_cast<const uint8_t*>(text));
}

uint64_t mix(uint64_t word) {
  const UInt128 product = UInt128{word} * decode::kGoldenRatio;
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

// A text of at most seven bytes, with its size in the eighth.
uint64_t short_text_word(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  const uint64_t size = text.size();
  return (word_at(text.data()) & ((uint64_t{1} << (8 * size)) - 1)) | size << 56;
}

// For a longer one a hash, whose eighth byte no short text has.
uint64_t long_text_word(std::string_view text) {
  uint64_t hash = text.size();
  const size_t last = text.size() - sizeof(hash);
  for (size_t at = 0; at < last; at += sizeof(hash)) hash = mix(hash ^ word_at(&text[at]));
  return mix(hash ^ word_at(&text[last])) | uint64_t{1} << 63;
}

}  // namespace

Dictionary::Dictionary() : slots_(size_t{1} << kFirstSlotBits), shift_(64 - kFirstSlotBits) {}

size_t Dictionary::memory() const {
  return slots_.size() * sizeof(Slot) + texts_.capacity();
}

// The slot that has the value, or the free one where it belongs.
template <typename IsSame>
inline Dictionary::Slot& Dictionary::find(uint64_t word, IsSame is_same) {
  for (size_t index = mix(word) >> shift_;; index = (index + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[index];
    if ((slot.word == word && slot.code != kNoCode && is_same(slot)) || slot.code == kNoCode) {
      return slot;
    }
  }
}

uint32_t Dictionary::add(Slot& slot, uint64_t word) {
  slot.word = word;
  slot.code = size_++;
  if (size_ * size_t{2} > slots_.size()) {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    --shift_;
    for (const Slot& used : old) {
      if (used.code != kNoCode) find(used.word, [](const Slot&) { return false; }) = used;
    }
  }
  return size_ - 1;
}

inline uint32_t Dictionary::code_of_word(uint64_t word) {
  Slot& slot = find(word, [](const Slot&) { return true; });
  return slot.code != kNoCode ? slot.code : add(slot, word);
}

inline Dictionary::Slot& Dictionary::slot_of_text(std::string_view text, uint64_t word) {
  return find(word, [&](const Slot& candidate) {
    if (text.size() < sizeof(word)) return true;
    const char* known = &texts_[candidate.text];
    return std::string_view(known + sizeof(word), word_at(known)) == text;
  });
}

inline uint32_t Dictionary::code_of_text(std::string_view text) {
  const uint64_t size = text.size();
  if (size < sizeof(size)) return code_of_word(short_text_word(text));

  const uint64_t word = long_text_word(text);
  Slot& slot = slot_of_text(text, word);
  if (slot.code != kNoCode) return slot.code;
  slot.text = texts_.size();
  texts_.append(reinterpret_cast<const char*>(&size), sizeof(size)).append(text);
  return add(slot, word);
}

template <typename CodeOf>
void Dictionary::look_up_each(const Values& values, std::span<uint32_t> codes, CodeOf code_of) {
  for (size_t row = 0; row < codes.size(); ++row) {
    if (values.status[row] == Status::Ok) {
      codes[row] = code_of(row);
    } else {
      if (null_code_ == kNoCode) null_code_ = size_++;
      codes[row] = null_code_;
    }
  }
}

// Nearly every word is in the first slot that is tried, so the inner loop looks no further.
template <typename WordOf>
void Dictionary::look_up_words(std::span<uint32_t> codes, WordOf word_of) {
  for (size_t row = 0; row < codes.size(); ++row) {
    const Slot* const slots = slots_.data();
    const int shift = shift_;
    for (; row < codes.size(); ++row) {
      const uint64_t word = word_of(row);
      const Slot& slot = slots[mix(word) >> shift];
      if (slot.word != word || slot.code == kNoCode) break;
      codes[row] = slot.code;
    }
    if (row < codes.size()) codes[row] = code_of_word(word_of(row));
  }
}

void Dictionary::look_up(const Values& values, std::span<uint32_t> codes) {
  const int64_t* const integers = values.integers.data();
  if (values.form == Form::Text) {
    look_up_each(values, codes, [&](size_t row) { return code_of_text(values.text(row)); });
  } else if (values.form == Form::Wide) {
    look_up_each(values, codes, [&](size_t row) {
      return code_of_text({reinterpret_cast<const char*>(&values.wides[row]), sizeof(Int128)});
    });
  } else if (values.form == Form::Float) {
    look_up_each(values, codes, [&](size_t row) {
      return code_of_word(std::bit_cast<uint64_t>(values.floats[row]));
    });
  } else if (values.all_ok) {
    look_up_words(codes, [=](size_t row) { return integers[row]; });
  } else {
    look_up_each(values, codes, [&](size_t row) { return code_of_word(integers[row]); });
  }
}

void Dictionary::look_up_pairs(std::span<uint32_t> codes, std::span<const uint32_t> others) {
  look_up_words(codes, [=](size_t row) { return uint64_t{codes[row]} << 32 | others[row]; });
}

void Dictionary::insert(int64_t number) {
  code_of_word(number);
}

void Dictionary::insert(std::string_view text) {
  code_of_text(text);
}

void Dictionary::find_each(const Values& values, std::span<uint8_t> found) {
  for (size_t row = 0; row < found.size(); ++row) {
    if (values.form != Form::Text) {
      found[row] = find(values.integers[row], [](const Slot&) { return true; }).code != kNoCode;
      continue;
    }
    const std::string_view text = values.text(row);
    const uint64_t word = text.size() < sizeof(word) ? short_text_word(text) : long_text_word(text);
    found[row] = slot_of_text(text, word).code != kNoCode;
  }
}

size_t KeyNumbers::memory() const {
  size_t bytes = 0;
  for (const Dictionary& dictionary : of_columns_) bytes += dictionary.memory();
  for (const Dictionary& dictionary : of_pairs_) bytes += dictionary.memory();
  return bytes;
}

std::span<const uint32_t> KeyNumbers::number(std::span<const Values* const> columns,
                                             size_t row_count) {
  numbers_.resize(row_count);
  codes_.resize(row_count);
  of_columns_.front().look_up(*columns.front(), numbers_);
  for (size_t i = 1; i < columns.size(); ++i) {
    of_columns_[i].look_up(*columns[i], codes_);
    of_pairs_[i - 1].look_up_pairs(numbers_, codes_);
  }
  return numbers_;
}

}  // namespace cobol_fdw::query
