#include "cobol_fdw/probe/code_page_words.hpp"

#include <algorithm>
#include <bitset>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::probe {
namespace {

using decode::CodePage;
using Pages = std::vector<std::string>;

// Spellings that differ are listed in this order.
Pages likely_pages(const Trial& trial) {
  const Evidence& evidence = trial.evidence;
  if (!trial.candidate.ebcdic())
    return {kAsciiPage, "windows-1252", "windows-1250", "cp850", "cp437"};
  if (evidence[Clue::ShiftedText] > 0) {
    return {"ibm-930", "ibm-939", "ibm-1388", "ibm-937", "ibm-1364"};
  }
  Pages pages = {kEbcdicPage, "cp1047", "cp500", "cp273", "cp277", "cp278", "cp280",
                 "cp284",     "cp285",  "cp297", "cp871", "cp870", "cp1026"};
  // Greek, Cyrillic and Hebrew take the places of the rarer Latin letters.
  if (evidence[Clue::Variant] * 4 > evidence[Clue::Character]) {
    pages.insert(pages.end(), {"cp875", "cp1025", "cp424"});
  }
  return pages;
}

// Keeps the first words that each have a doubtful byte which those before them lack.
class WordPicker {
 public:
  WordPicker(const Pages& pages, uint8_t space) : space_(static_cast<char>(space)) {
    const CodePage& first = CodePage::named(pages.front());
    for (const std::string& name : pages) {
      const CodePage& page = CodePage::named(name);
      for (size_t byte = 0; byte < is_doubtful_.size(); ++byte) {
        const auto& [utf8, size] = page.characters[byte];
        if (utf8 != first.characters[byte].utf8 || (size == 0 && byte > space)) {
          is_doubtful_.set(byte);
        }
      }
    }
    is_doubtful_.reset(0xFF);  // a high-value is no letter
  }

  void add_text(std::string_view text) {
    constexpr size_t kLongestWord = 24;
    while (!text.empty() && !is_full()) {
      const size_t end = std::min(text.find_first_of(std::string{space_, '\0'}), text.size());
      add_word(text.substr(0, std::min(end, kLongestWord)));
      text.remove_prefix(std::min(end + 1, text.size()));
    }
  }

  bool is_full() const { return words_.size() == kMaxWords; }
  const std::vector<std::string>& words() const { return words_; }

 private:
  static constexpr size_t kMaxWords = 4;

  void add_word(std::string_view word) {
    const auto doubtful = [this](uint8_t byte) { return is_doubtful_.test(byte); };
    if (std::ranges::none_of(as_bytes(word), doubtful)) return;
    words_.emplace_back(word);
    for (const uint8_t byte : as_bytes(word)) is_doubtful_.reset(byte);
  }

  char space_;
  std::bitset<256> is_doubtful_;  // and not yet in any word
  std::vector<std::string> words_;
};

}  // namespace

std::string words_in_code_pages(const Trial& trial, const storage::Head& head, size_t window) {
  const Candidate& candidate = trial.candidate;
  const Evidence& evidence = trial.evidence;
  const bool is_in_doubt = candidate.ebcdic()
                               ? evidence[Clue::Variant] + evidence[Clue::ShiftedText] > 0
                               : evidence[Clue::NotUtf8] > 0 && !candidate.records.widths;
  if (!is_in_doubt) return "";

  Pages pages = likely_pages(trial);
  // A euro code page differs from its original in one byte, so the two usually share a line.
  if (pages.front() == kEbcdicPage) {
    for (int number = 1140; number <= 1149; ++number) pages.push_back(concat("cp", number));
  }
  const CodePage& own = CodePage::named(candidate.convention->own.encoding());
  const bool suits = own.ebcdic == candidate.ebcdic() && own.kind != CodePage::Kind::MultiByte;
  if (suits && std::ranges::count(pages, own.name) == 0) pages.push_back(own.name);

  WordPicker picker(pages, CodePage::named(pages.front()).space.front());
  for_each_record(candidate, head, window, [&](Bytes record) {
    std::vector<RecordJudge::PlacedField> fields;
    candidate.convention->judge.weigh(record, 0, record_end_of(candidate), {.placed = &fields});
    for (const RecordJudge::PlacedField& field : fields) {
      const bool is_plain_text = field.item->field.kind == layout::FieldKind::Text &&
                                 !field.item->is_filler() && field.is_in_use && !field.is_odd;
      if (is_plain_text && field.offset < record.size()) {
        picker.add_text(as_text(record).substr(field.offset, field.size));
      }
    }
    return !picker.is_full();
  });

  std::vector<std::pair<std::string, Pages>> spellings;
  for (const std::string& page : pages) {
    std::vector<std::string> words;
    for (const std::string& word : picker.words()) {
      words.push_back(decode::spelling_of(as_bytes(word), page));
    }
    const std::string spelling = join(words, " ");
    const auto found =
        std::ranges::find(spellings, spelling, &std::pair<std::string, Pages>::first);
    (found != spellings.end() ? *found : spellings.emplace_back(spelling, Pages()))
        .second.push_back(page);
  }
  if (spellings.size() < 2) return "";
  std::vector<std::string> lines;
  lines.reserve(spellings.size());
  for (const auto& [spelling, names] : spellings) {
    lines.push_back(concat(quote(spelling), " in ", join(names, ", ")));
  }
  return concat("Some of its words read ", join(lines, "; "), ".");
}

}  // namespace cobol_fdw::probe
