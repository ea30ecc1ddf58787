#include "cobol_fdw/query/key_numbers.hpp"

#include <array>
#include <bit>

#include "cobol_fdw/decode/words.hpp"

namespace cobol_fdw::query {
namespace {

using decode::Form;
using decode::Status;
using decode::Values;
using Text = Dictionary::Text;

constexpr int kFirstSlotBits = 10;
constexpr size_t kShortText = sizeof(Text::words);

uint64_t word_at(const char* text) {
  return decode::load_word<std::endian::native>(reinterpret_cast<const uint8_t*>(text));
}

uint64_t mix(uint64_t word) {
  const UInt128 product = UInt128{word} * decode::kGoldenRatio;
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

uint32_t hash_of(uint64_t word) {
  return mix(word) >> 32;
}

// The bits of its two words that a short text of each size has.
constexpr auto kOwnBits = [] {
  static_assert(std::endian::native == std::endian::little);
  std::array<std::array<uint64_t, 2>, kShortText + 1> bits{};
  for (size_t size = 0; size <= kShortText; ++size) {
    bits[size] = {decode::low_bits(8 * size), size > 8 ? decode::low_bits(8 * (size - 8)) : 0};
  }
  return bits;
}();

uint64_t absorb(uint64_t hash, uint64_t first, uint64_t second) {
  return mix(first ^ (second + hash) * decode::kGoldenRatio);
}

// For a long text it gives a key that no text has.
[[gnu::always_inline]] inline Text short_key_of(std::string_view text) {
  const auto [first_bits, second_bits] = kOwnBits[std::min(text.size(), kShortText)];
  const uint64_t first = word_at(text.data()) & first_bits;
  const uint64_t second = word_at(text.data() + 8) & second_bits;
  const auto size = static_cast<uint32_t>(text.size());
  return {{first, second},
          size <= kShortText ? size : UINT32_MAX,
          static_cast<uint32_t>(absorb(size, first, second) >> 32)};
}

[[gnu::always_inline]] inline Text key_of(std::string_view text) {
  if (text.size() <= kShortText) return short_key_of(text);
  uint64_t hash = text.size();
  const char* const last = &text[text.size() - kShortText];
  for (const char* at = text.data(); at < last; at += kShortText) {
    hash = absorb(hash, word_at(at), word_at(at + 8));
  }
  hash = absorb(hash, word_at(last), word_at(last + 8));
  return {{}, static_cast<uint32_t>(text.size()), static_cast<uint32_t>(hash >> 32)};
}

bool are_same_short(const Text& a, const Text& b) {
  return ((a.words[0] ^ b.words[0]) | (a.words[1] ^ b.words[1]) | (a.size ^ b.size)) == 0;
}

// Calls one of two functions with a third, which gives each row's value as a text or as a word.
void with_keys(const Values& values, auto take_texts, auto take_words) {
  if (values.form == Form::Text) {
    take_texts([heap = values.heap.data(), texts = values.texts.data()](size_t row) {
      return std::string_view(heap + texts[row].offset, texts[row].size);
    });
  } else if (values.form == Form::Wide) {
    take_texts([wides = values.wides.data()](size_t row) {
      return std::string_view(reinterpret_cast<const char*>(wides + row), sizeof(Int128));
    });
  } else {
    const void* words = values.form == Form::Float ? static_cast<const void*>(values.floats.data())
                                                   : values.integers.data();
    take_words([words](size_t row) { return word_at(static_cast<const char*>(words) + 8 * row); });
  }
}

}  // namespace

Dictionary::Dictionary()
    : slots_(size_t{1} << kFirstSlotBits), shift_(32 - kFirstSlotBits), words_(1), texts_(1) {}

size_t Dictionary::memory() const {
  return slots_.size() * sizeof(Entry) + words_.size() * sizeof(uint64_t) +
         texts_.size() * sizeof(Text) + long_texts_.size();
}

// The slot that has the value, or the free one where it belongs.
template <typename IsSame>
[[gnu::always_inline]] inline Dictionary::Entry& Dictionary::find(uint32_t hash, IsSame is_same) {
  for (size_t index = hash >> shift_;; index = (index + 1) & (slots_.size() - 1)) {
    Entry& slot = slots_[index];
    if (is_same(slot) | (slot == 0)) return slot;
  }
}

[[gnu::always_inline]] inline Dictionary::Entry& Dictionary::slot_of(uint64_t word) {
  return find(hash_of(word), [&](Entry entry) { return words_[entry] == word; });
}

[[gnu::always_inline]] inline Dictionary::Entry& Dictionary::slot_of(std::string_view text,
                                                                     const Text& key) {
  return find(key.hash, [&](Entry entry) -> bool {
    const Text& known = texts_[entry];
    if (key.size > kShortText) {
      return known.hash == key.hash && known.size == key.size &&
             text == std::string_view(&long_texts_[known.words[0]], key.size);
    }
    return are_same_short(known, key);
  });
}

Dictionary::Entry Dictionary::add(Entry& slot, uint64_t word) {
  words_.push_back(word);
  return fill(slot);
}

Dictionary::Entry Dictionary::add(Entry& slot, std::string_view text, Text key) {
  if (key.size > kShortText) {
    key.words[0] = long_texts_.size();
    long_texts_ += text;
  }
  texts_.push_back(key);
  return fill(slot);
}

Dictionary::Entry Dictionary::fill(Entry& slot) {
  slot = ++size_;
  // A collision costs a mispredicted branch, so a table is kept sparse while it is small.
  constexpr size_t kSmallTable = 8192;
  if (size_ * size_t{slots_.size() < kSmallTable ? 16U : 3U} <= slots_.size()) return size_;
  slots_.assign(slots_.size() * 2, 0);
  --shift_;
  for (Entry entry = 1; entry <= size_; ++entry) {
    const uint32_t hash = texts_.size() > 1 ? texts_[entry].hash : hash_of(words_[entry]);
    if (entry != null_) find(hash, [](Entry) { return false; }) = entry;
  }
  return size_;
}

// Nearly every value is in the first slot that is tried. `guess` looks only there, without a branch
// to be mispredicted, and `search` takes the other rows afterwards.
template <typename Guess, typename Search>
void Dictionary::look_up_each(const Status* status, std::span<uint32_t> codes, Guess guess,
                              Search search) {
  missed_.resize(codes.size());
  uint32_t* missed = missed_.data();
  const auto guess_all = [&, codes](auto entry_of) {
    for (size_t row = 0; row < codes.size(); ++row) {
      const Entry entry = entry_of(row);
      codes[row] = entry - 1;
      *missed = row;
      missed += entry == 0;
    }
  };
  if (status == nullptr) {
    guess_all(guess);
  } else {
    guess_all([=, null = null_](size_t row) {
      const Entry entry = guess(row);
      return entry ^ ((entry ^ null) & -Entry{status[row] != Status::Ok});
    });
  }
  for (const uint32_t row : std::span(missed_.data(), missed)) {
    codes[row] = search(row, status != nullptr && status[row] != Status::Ok) - 1;
  }
}

template <typename WordOf>
void Dictionary::look_up_words(const Status* status, std::span<uint32_t> codes, WordOf word_of) {
  const auto guess = [word_of, slots = slots_.data(), words = words_.data(),
                      shift = shift_](size_t row) {
    const uint64_t word = word_of(row);
    const Entry entry = slots[hash_of(word) >> shift];
    return entry & -Entry{words[entry] == word};
  };
  look_up_each(status, codes, guess, [&](size_t row, bool is_null) {
    Entry& slot = is_null ? null_ : slot_of(word_of(row));
    return slot != 0 || is_closed_ ? slot : add(slot, word_of(row));
  });
}

template <typename TextOf>
void Dictionary::look_up_texts(const Status* status, std::span<uint32_t> codes, TextOf text_of) {
  const auto guess = [text_of, slots = slots_.data(), texts = texts_.data(),
                      shift = shift_](size_t row) {
    const Text key = short_key_of(text_of(row));
    const Entry entry = slots[key.hash >> shift];
    return entry & -Entry{are_same_short(texts[entry], key)};
  };
  look_up_each(status, codes, guess, [&](size_t row, bool is_null) {
    const std::string_view text = text_of(row);
    const Text key = key_of(text);
    Entry& slot = is_null ? null_ : slot_of(text, key);
    return slot != 0 || is_closed_ ? slot : add(slot, text, key);
  });
}

void Dictionary::look_up(const Values& values, std::span<uint32_t> codes) {
  const Status* const status = values.all_ok ? nullptr : values.status.data();
  with_keys(
      values, [&](auto text_of) { look_up_texts(status, codes, text_of); },
      [&](auto word_of) { look_up_words(status, codes, word_of); });
}

void Dictionary::look_up_pairs(const uint32_t* firsts, const uint32_t* seconds,
                               std::span<uint32_t> codes) {
  look_up_words(nullptr, codes,
                [=](size_t row) { return uint64_t{firsts[row]} << 32 | seconds[row]; });
}

void Dictionary::insert(int64_t number) {
  if (Entry& slot = slot_of(number); slot == 0) add(slot, number);
}

void Dictionary::insert(std::string_view text) {
  const Text key = key_of(text);
  if (Entry& slot = slot_of(text, key); slot == 0) add(slot, text, key);
}

void Dictionary::find_each(const Values& values, std::span<uint8_t> found) {
  with_keys(
      values,
      [&](auto text_of) {
        for (size_t row = 0; row < found.size(); ++row) {
          found[row] = slot_of(text_of(row), key_of(text_of(row))) != 0;
        }
      },
      [&](auto word_of) {
        for (size_t row = 0; row < found.size(); ++row) found[row] = slot_of(word_of(row)) != 0;
      });
}

size_t KeyNumbers::memory() const {
  size_t bytes = 0;
  for (const Dictionary& dictionary : of_columns_) bytes += dictionary.memory();
  for (const Dictionary& dictionary : of_pairs_) bytes += dictionary.memory();
  return bytes;
}

void KeyNumbers::close() {
  for (Dictionary& dictionary : of_columns_) dictionary.close();
  for (Dictionary& dictionary : of_pairs_) dictionary.close();
}

std::span<const uint32_t> KeyNumbers::number(ValueColumns columns, size_t row_count) {
  numbers_.resize(row_count);
  codes_.resize(row_count);
  of_columns_.front().look_up(*columns.front(), numbers_);
  for (size_t i = 1; i < columns.size(); ++i) {
    of_columns_[i].look_up(*columns[i], codes_);
    std::swap(numbers_, earlier_numbers_);
    numbers_.resize(row_count);
    of_pairs_[i - 1].look_up_pairs(earlier_numbers_.data(), codes_.data(), numbers_);
  }
  return numbers_;
}

// A NULL is held as zero or as an empty text, so it needs no test.
void hash_rows(ValueColumns columns, uint32_t seed, std::span<uint32_t> hashes) {
  std::ranges::fill(hashes, seed);
  const auto absorb = [hashes](auto word_of) {
    for (size_t row = 0; row < hashes.size(); ++row) {
      hashes[row] = hash_of(mix(word_of(row)) + mix(hashes[row] + 1ULL));
    }
  };
  for (const Values* values : columns) {
    with_keys(
        *values,
        [&](auto text_of) { absorb([&](size_t row) { return key_of(text_of(row)).hash; }); },
        absorb);
  }
}

}  // namespace cobol_fdw::query
