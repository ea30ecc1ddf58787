#include "cobol_fdw/probe/candidates.hpp"

#include <algorithm>
#include <set>

#include "cobol_fdw/probe/rhythm.hpp"
#include "cobol_fdw/records/descriptor.hpp"
#include "cobol_fdw/records/diagnosis.hpp"
#include "cobol_fdw/records/text_framer.hpp"
#include "cobol_fdw/scan/expectations.hpp"

namespace cobol_fdw::probe {
namespace {

using layout::Item;
using layout::Layout;
using records::DescriptorFormat;
using records::kDescriptorBytes;
using storage::Head;

constexpr size_t kLongestHeader = 1024;

// A length may or may not count the descriptor's own four bytes.
constexpr DescriptorFormat kDescriptorFormats[] = {
    {RdwStyle::Ibm},          {RdwStyle::Gnucobol},        {RdwStyle::Zowe},
    {RdwStyle::Zowe, -4},     {RdwStyle::Cobrix},          {RdwStyle::Cobrix, -4},
    {RdwStyle::LittleEndian}, {RdwStyle::LittleEndian, -4}};

// These are tried only where they form a chain from the first byte on.
constexpr RdwStyle kUnblockedStyles[] = {RdwStyle::Microfocus, RdwStyle::Fujitsu,
                                         RdwStyle::Halfword};

// Only the length of a vb record can stand in for a counter.
bool needs_descriptors(const Layout& layout) {
  return std::ranges::any_of(layout.items(), [](const Item& item) {
    return item.in_record && item.has_depending_on() && item.size_varies() &&
           item.counter == nullptr;
  });
}

class Lister {
 public:
  Lister(const Convention& convention, const Head& head, const RecordOptions& ends)
      : convention_(convention),
        layout_(convention.table.layout()),
        head_(head),
        ends_(ends),
        is_whole_(head.is_whole) {
    bytes_ = as_bytes(head.bytes).subspan(std::min<uint64_t>(ends.header_bytes, head.bytes.size()));
    if (!head.size) return;
    size_ = *head.size - std::min(*head.size, ends.header_bytes + ends.trailer_bytes);
    bytes_ = bytes_.first(std::min<uint64_t>(*size_, bytes_.size()));
  }

  std::vector<Candidate> list() {
    add_variable();
    if (needs_descriptors(layout_)) return candidates_;
    // A packed or binary field may hold the byte that ends a line.
    const bool prefers_lines = scan::find_opaque_field(layout_) == nullptr;
    if (prefers_lines) add_text();
    add_fixed();
    if (!prefers_lines) add_text();
    if (!layout_.variable_items().empty() || convention_.own.shape.rules) {
      add(RecordFormat::Computed);
    }
    add_length_fields();
    return candidates_;
  }

 private:
  RecordOptions& add(RecordFormat format) {
    RecordOptions& options = candidates_.emplace_back(Candidate{&convention_, ends_}).records;
    options.format = format;
    return options;
  }

  records::Opening opening() const { return {bytes_, is_whole_}; }

  void add_variable() {
    const uint64_t longest = 4 * uint64_t{layout_.length()} + 80;
    for (const RdwStyle style : kUnblockedStyles) {
      if (opens_with_chain(opening(), {style}, longest) != records::Answer::Yes) continue;
      RecordOptions& options = add(RecordFormat::Variable);
      options.rdw = style;
      options.blocked = Blocked::No;
    }
    if (bytes_.size() < kDescriptorBytes) return;
    for (const DescriptorFormat format : kDescriptorFormats) {
      const bool is_blocked =
          opens_with_blocks(opening(), format, format, layout_.length()) == records::Answer::Yes ||
          opens_with_blocks(opening(), {}, format, layout_.length()) == records::Answer::Yes;
      for (const Blocked blocked : {Blocked::No, Blocked::Yes}) {
        if (blocked == Blocked::Yes ? !is_blocked : !format.record_at(bytes_.data())) continue;
        RecordOptions& options = add(RecordFormat::Variable);
        options.rdw = format.style;
        options.length_adjustment = format.adjustment;
        options.blocked = blocked;
      }
    }
  }

  void add_text() {
    if (!records::has_line_feed(bytes_, convention_.ebcdic) &&
        std::ranges::count(bytes_, '\r') == 0) {
      return;
    }
    for (const std::optional<LineEscape> escape : line_escapes()) {
      for (const std::optional<LineEnd> end : line_ends(escape)) {
        for (const std::optional<Widths> widths : line_widths()) {
          RecordOptions& options = add(RecordFormat::Text);
          options.line_escape = escape;
          options.line_end = end;
          options.widths = widths;
        }
      }
    }
  }

  std::vector<std::optional<LineEscape>> line_escapes() const {
    const bool must_be_set =
        scan::find_opaque_field(layout_) != nullptr || convention_.own.records.line_escape;
    std::vector<std::optional<LineEscape>> escapes = {must_be_set ? std::optional(LineEscape::None)
                                                                  : std::nullopt};
    if (convention_.ebcdic || std::ranges::count(bytes_, 0) == 0) return escapes;
    // A zero before every control character can only be an escape.
    if (cuts_into_lines({}, LineEscape::Null) && records::find_escapes(bytes_)) escapes.clear();
    escapes.emplace_back(LineEscape::Null);
    return escapes;
  }

  std::vector<std::optional<LineEnd>> line_ends(std::optional<LineEscape> escape) const {
    std::vector<std::optional<LineEnd>> ends;
    if (convention_.own.records.line_end) ends.push_back(convention_.own.records.line_end);
    if (cuts_into_lines({}, escape)) ends.emplace_back();
    const std::string_view text = as_text(bytes_);
    const auto returns = std::ranges::count(text, '\r');
    const auto feeds = std::ranges::count_if(bytes_, [this](const uint8_t& byte) {
      return records::has_line_feed({&byte, 1}, convention_.ebcdic);
    });
    if (returns > 0 && feeds > returns) ends.emplace_back(LineEnd::Crlf);
    if (feeds > 0 && returns > 2 * feeds) ends.emplace_back(LineEnd::Cr);
    if (ends.empty()) ends.emplace_back();
    return ends;
  }

  std::vector<std::optional<Widths>> line_widths() const {
    const auto is_ascii = [](uint8_t byte) { return byte < 0x80; };
    if (convention_.ebcdic || std::ranges::all_of(bytes_, is_ascii)) return {std::nullopt};
    // The head may end within a character.
    const Bytes lines = bytes_.first(as_text(bytes_).find_last_of("\r\n") + 1);
    std::u16string units;
    const bool is_valid =
        decode::CodePage::named(multibyte_encoding(convention_.own)).to_utf16(lines, units);
    // A few bad bytes do not hide that the rest are UTF-8.
    const auto leads = std::ranges::count_if(bytes_, [](uint8_t byte) { return byte >= 0xC2; });
    size_t pairs = 0;
    for (size_t at = 1; at < bytes_.size(); ++at) {
      pairs += bytes_[at - 1] >= 0xC2 && (bytes_[at] & 0xC0) == 0x80;
    }
    if (!is_valid && 2 * pairs <= static_cast<size_t>(leads)) return {std::nullopt};
    return {Widths::Bytes, Widths::Characters};
  }

  bool cuts_into_lines(std::optional<LineEnd> end, std::optional<LineEscape> escape) const {
    records::Framing framing;
    framing.options.format = RecordFormat::Text;
    framing.options.line_end = end;
    framing.options.line_escape = escape;
    framing.longest = layout_.length();
    framing.ebcdic = convention_.ebcdic;
    try {
      records::open_head_reader({std::string(as_text(bytes_)), is_whole_, {}}, framing)
          ->count_remaining();
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void add_fixed() {
    const uint32_t length = layout_.length();
    add_fixed_blocks(length);
    if (convention_.own.records.length > length) add_fixed_blocks(*convention_.own.records.length);

    const uint32_t most = std::max<uint32_t>(length + 2, records::kLongestOrdinaryBlock);
    std::vector<uint32_t> lengths = likely_lengths(bytes_, size_, length + 1, most);
    if (!size_ || *size_ % length == 0) lengths.insert(lengths.begin(), length);
    for (const uint32_t each : lengths) {
      if (!has_foreign_descriptors(head_, each)) add(RecordFormat::Fixed).length = each;
    }
  }

  void add_fixed_blocks(uint32_t length) {
    for (const DescriptorFormat format : kDescriptorFormats) {
      if (opens_with_fixed_blocks(opening(), format, length, 1) != records::Answer::Yes) continue;
      RecordOptions& options = add(RecordFormat::Fixed);
      options.length = length;
      options.blocked = Blocked::Yes;
      options.rdw = format.style;
      options.length_adjustment = format.adjustment;
      return;
    }
  }

  // A length counts the whole record, what follows the field, or what follows a descriptor.
  void add_length_fields() {
    constexpr size_t kMaxFields = 8;
    size_t tried = 0;
    for (const Item& item : layout_.items()) {
      if (item.role != layout::Role::Elementary || !item.in_record || !item.field.is_decimal() ||
          item.field.scale != 0 || item.is_filler() || item.occurs_item || item.slides_with) {
        continue;
      }
      if (++tried > kMaxFields) return;
      const auto end = static_cast<int32_t>(item.offset + item.field.size);
      for (const int32_t adjustment : std::set<int32_t>{0, kDescriptorBytes, end}) {
        if (!leads_on(item, adjustment)) continue;
        RecordOptions& options = add(RecordFormat::Computed);
        options.length_field = layout_.spelling_of(item);
        options.length_adjustment = adjustment;
      }
    }
  }

  // Whether each of the first records gives the place of the next, and they differ in length.
  bool leads_on(const Item& item, int32_t adjustment) const {
    constexpr size_t kConvincingLinks = 8;
    constexpr size_t kMaxLinks = 256;
    std::set<int64_t> lengths;
    size_t at = 0;
    size_t links = 0;
    for (; links < kMaxLinks && at + item.offset + item.field.size <= bytes_.size(); ++links) {
      const int64_t stated = convention_.judge.whole_number(item, bytes_.subspan(at)).value_or(0);
      if (stated <= 0 || stated > int64_t{layout_.length()} - adjustment) return false;
      lengths.insert(stated);
      at += stated + adjustment;
    }
    // A few small numbers can form a chain by chance.
    const bool explains_size = at == size_ && at % layout_.length() != 0;
    return lengths.size() > 1 && (links >= kConvincingLinks || explains_size);
  }

  const Convention& convention_;
  const Layout& layout_;
  const Head& head_;
  RecordOptions ends_;
  Bytes bytes_;
  bool is_whole_;
  std::optional<uint64_t> size_;
  std::vector<Candidate> candidates_;
};

// Adds candidates for the few offsets from which fixed records fit best.
void add_fixed_with_ends(const Convention& convention, const Head& head,
                         std::vector<Candidate>& candidates) {
  constexpr size_t kMaxKept = 3;
  constexpr size_t kMaxWeighed = 4;
  constexpr size_t kMaxBytesPerRecord = size_t{2} << 20;  // over all offsets
  const Bytes bytes = as_bytes(head.bytes);
  const size_t length = convention.table.layout().length();
  const size_t count = bytes.size() / length;
  if (count < 2 || has_foreign_descriptors(head, length)) return;

  std::vector<std::pair<int64_t, size_t>> ranking;
  const size_t offsets = std::min(
      {length, kLongestHeader, kMaxBytesPerRecord / bytes_weighed(convention.table.layout()) + 1});
  for (size_t header = 0; header < offsets; ++header) {
    int64_t score = 0;
    for (size_t i = (count - 1) / 2; i < std::min(count - 1, count / 2 + kMaxWeighed); ++i) {
      score += convention.judge.weigh(bytes.subspan(header + i * length, length)).score;
    }
    ranking.emplace_back(-score, header);
  }
  std::sort(ranking.begin(), ranking.end());
  ranking.resize(std::min(ranking.size(), kMaxKept));
  for (const auto& entry : ranking) {
    Candidate candidate{&convention, {}};
    candidate.records.format = RecordFormat::Fixed;
    candidate.records.length = length;
    candidate.records.header_bytes = entry.second;
    candidate.records.trailer_bytes = head.size ? (*head.size - entry.second) % length : 0;
    if (candidate.skips_bytes()) candidates.push_back(candidate);
  }
}

// Where a chain of descriptors that begins at an offset stops, unless it has only a few links.
std::optional<size_t> end_of_chain(Bytes bytes, size_t at, DescriptorFormat format) {
  constexpr size_t kFewestLinks = 4;
  size_t links = 0;
  for (; at + kDescriptorBytes <= bytes.size(); ++links) {
    const auto descriptor = format.record_at(&bytes[at]);
    if (!descriptor || descriptor->length == 0 ||
        descriptor->length > records::kLongestOrdinaryBlock ||
        at + kDescriptorBytes + descriptor->length > bytes.size()) {
      break;
    }
    at += kDescriptorBytes + descriptor->length;
  }
  return links >= kFewestLinks ? std::optional(at) : std::nullopt;
}

void add_variable_with_ends(const Convention& convention, const Head& head,
                            std::vector<Candidate>& candidates) {
  const Bytes bytes = as_bytes(head.bytes);
  for (const DescriptorFormat format : kDescriptorFormats) {
    for (size_t header = 0; header <= kLongestHeader; ++header) {
      const auto end = end_of_chain(bytes, header, format);
      if (!end) continue;
      RecordOptions ends;
      ends.header_bytes = header;
      ends.trailer_bytes = head.is_whole ? bytes.size() - *end : 0;
      for (const Candidate& candidate : framings(convention, head, ends)) {
        if (candidate.is(RecordFormat::Variable) && candidate.skips_bytes() &&
            candidate.records.rdw == format.style) {
          candidates.push_back(candidate);
        }
      }
      break;
    }
  }
}

}  // namespace

bool has_foreign_descriptors(const Head& head, uint32_t length) {
  const records::Opening opening{as_bytes(head.bytes), head.is_whole};
  if (opens_with_chain(opening, {}) != records::Answer::Yes) return false;
  return DescriptorFormat{}.step(DescriptorFormat{}.record_at(opening.bytes.data())->length) !=
         length;
}

size_t bytes_weighed(const Layout& layout) {
  size_t bytes = 0;
  for (const Item& item : layout.items()) {
    if (item.role != layout::Role::Elementary || !item.in_record) continue;
    size_t occurrences = 1;
    for (const Item* table : layout::occurs_items_of(item)) occurrences *= table->occurs;
    bytes += occurrences * item.field.size;
  }
  return std::max<size_t>(bytes, layout.length());
}

std::vector<Candidate> framings(const Convention& convention, const Head& head,
                                const RecordOptions& ends) {
  return Lister(convention, head, ends).list();
}

std::vector<Candidate> nearby_framings(const Convention& convention, const Head& head,
                                       const RecordOptions& ends) {
  constexpr uint32_t kMaxDifference = 256;
  constexpr size_t kMaxByRhythm = 2;
  const uint32_t length = convention.table.layout().length();
  if (has_foreign_descriptors(head, length) || needs_descriptors(convention.table.layout())) {
    return {};
  }
  const Bytes bytes =
      as_bytes(head.bytes).subspan(std::min<uint64_t>(ends.header_bytes, head.bytes.size()));
  const uint32_t least = std::max(length - std::min(length, kMaxDifference), length / 4 + 1);
  const uint32_t most = length + std::min(length + 8, kMaxDifference);
  std::set<uint32_t> lengths = {length, convention.own.records.length.value_or(length)};
  if (const uint64_t skipped = ends.header_bytes + ends.trailer_bytes; head.size > skipped) {
    for (const uint32_t each : likely_lengths(bytes, *head.size - skipped, least, most)) {
      lengths.insert(each);
    }
  }
  const std::vector<uint32_t> rhythms = likely_lengths(bytes, std::nullopt, least, most);
  lengths.insert(rhythms.begin(),
                 rhythms.begin() + static_cast<int>(std::min(rhythms.size(), kMaxByRhythm)));

  std::vector<Candidate> candidates;
  for (const uint32_t each : lengths) {
    RecordOptions& options = candidates.emplace_back(Candidate{&convention, ends}).records;
    options.format = RecordFormat::Fixed;
    options.length = each;
  }
  return candidates;
}

std::vector<Candidate> framings_with_ends(const Convention& convention, const Head& head) {
  std::vector<Candidate> candidates;
  add_variable_with_ends(convention, head, candidates);
  if (!needs_descriptors(convention.table.layout()))
    add_fixed_with_ends(convention, head, candidates);
  return candidates;
}

}  // namespace cobol_fdw::probe
