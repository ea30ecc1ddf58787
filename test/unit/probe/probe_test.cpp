#include "cobol_fdw/probe/probe.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "cobol_fdw/base/converter.hpp"
#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/scan/input.hpp"
#include "generator.hpp"

namespace cobol_fdw::probe {
namespace {

constexpr uint64_t kSpecimens = 300;

// The suggestions for a file.
struct Advice {
  Settings settings;                          // with those that name the copybook and the file
  std::map<std::string, std::string> values;  // empty for "cannot tell"
  std::string text;

  bool has_framing() const { return !values.at("record_format").empty(); }
  bool is_complete() const {
    return std::none_of(values.begin(), values.end(),
                        [](const auto& entry) { return entry.second.empty(); });
  }
};

class Probe : public testing::Test {
 protected:
  ~Probe() override { std::filesystem::remove(path_); }

  Advice probe(const std::string& copybook, const std::string& file) const {
    std::ofstream(path_, std::ios::binary) << file;
    Advice advice{{{"copybook_text", copybook}, {"filename", path_}}, {}, copybook};
    for (const Suggestion& row : probe_table(table_options({}, advice.settings))) {
      advice.text += concat(row.option, " '", row.value, "': ", row.reason, "\n");
      advice.values[row.option] = row.value;
      if (!row.value.empty()) advice.settings.push_back({row.option, row.value});
    }
    return advice;
  }

 private:
  std::string path_ = concat(testing::TempDir(), "cobol_probe_", getpid());
};

// Whether a scan under the advice finds the specimen's records, and reads them as they were meant.
testing::AssertionResult reads_right(const Advice& advice, const Specimen& specimen) {
  check_settings(Scope::Table, advice.settings);
  const table::Table table(table_options({}, advice.settings));
  if (!advice.values.at("encoding").empty() &&
      is_ebcdic(table.options().encoding()) != specimen.ebcdic) {
    return testing::AssertionFailure() << "wrong encoding";
  }
  std::map<std::string, std::string> values = advice.values;
  values.insert({{"odo", "slide"}, {"byte_order", "big"}});
  for (const auto& [option, value] : specimen.options) {
    if (!values.at(option).empty() && values.at(option) != value) {
      return testing::AssertionFailure() << "wrong " << option;
    }
  }
  if (table.options().layout.binary_size != BinarySize::Words) {
    return testing::AssertionFailure() << "wrong binary_size";
  }

  const scan::OpenInput opened = scan::open_input(table, scan::find_files(table.options().input));
  size_t count = 0;
  while (const records::Batch* batch = opened.reader->next()) {
    for (size_t i = 0; i < batch->size(); ++i, ++count) {
      if (!as_text(batch->record(i)).starts_with(specimen.records.at(count))) {
        return testing::AssertionFailure() << "wrong record " << count;
      }
    }
  }
  if (count != specimen.records.size()) return testing::AssertionFailure() << "lost records";
  return testing::AssertionSuccess();
}

TEST_F(Probe, DecidesNineInTenFilesAndIsNeverWrong) {
  uint64_t decided = 0;
  for (uint64_t seed = 0; seed < kSpecimens; ++seed) {
    const Specimen specimen = make_specimen(seed);
    const Advice advice = probe(specimen.copybook, specimen.file);
    if (!advice.has_framing()) continue;
    EXPECT_TRUE(reads_right(advice, specimen)) << "seed " << seed << "\n" << advice.text;
    decided += advice.is_complete();
  }
  RecordProperty("decided", concat(decided));
  EXPECT_GE(decided * 10, kSpecimens * 9);
}

TEST_F(Probe, SuggestsNothingForPackedOrBinaryFieldsTransferredAsText) {
  uint64_t ruined = 0;
  uint64_t named = 0;
  for (uint64_t seed = 0; seed < kSpecimens; ++seed) {
    const Specimen specimen = make_specimen(seed);
    if (!specimen.ebcdic || !specimen.has_opaque_values) continue;
    const Advice advice =
        probe(specimen.copybook, transferred_as_text(specimen, seed % 2 == 0 ? "\n" : "\r\n"));
    EXPECT_EQ(advice.settings.size(), 2U) << "seed " << seed << "\n" << advice.text;
    ++ruined;
    named += advice.text.find("A text-mode transfer") != std::string::npos;
  }
  RecordProperty("named", concat(named, " of ", ruined));
  EXPECT_GT(ruined, 0U);
  EXPECT_GE(named * 10, ruined * 9);
}

// Any text fits a view that is only text, so now and then another copybook fits too.
TEST_F(Probe, RefusesAnotherFilesCopybook) {
  uint64_t tried = 0;
  uint64_t refused = 0;
  uint64_t mended = 0;
  for (uint64_t seed = 0; seed < kSpecimens; ++seed) {
    const Specimen other = make_specimen(seed + kSpecimens);
    if (!other.has_opaque_values) continue;
    ++tried;
    const Advice advice = probe(other.copybook, make_specimen(seed).file);
    refused += !advice.has_framing();
    mended += advice.text.find("would fit") != std::string::npos;
  }
  RecordProperty("refused", concat(refused, " of ", tried));
  EXPECT_GE(refused * 100, tried * 98);
  EXPECT_LE(mended * 100, tried * 2);
}

// COBOL_FDW_SPECIMENS=n tries more files, and lists those whose place is not named first.
TEST_F(Probe, NamesThePlaceOfAddedOrMissingBytesInNineOfTenFiles) {
  const char* asked = std::getenv("COBOL_FDW_SPECIMENS");
  uint64_t bad = 0;
  uint64_t first = 0;
  uint64_t as_rival = 0;
  uint64_t wrong = 0;
  for (uint64_t seed = 0; seed < (asked != nullptr ? std::stoull(asked) : 200); ++seed) {
    const DisplacedSpecimen specimen = make_displaced_specimen(seed);
    if (!specimen.shows_bad_value) continue;
    const std::string text = probe(specimen.copybook, specimen.file).text;
    const std::string size = specimen.bytes > 0
                                 ? concat("has ", count_of(specimen.bytes, "byte"), " more ")
                                 : concat("lacks ", count_of(-specimen.bytes, "byte"), " ");
    const auto says = [&](const std::string& words) { return text.find(words) != text.npos; };
    const bool is_first = std::ranges::any_of(
        specimen.places, [&](const std::string& place) { return says(size + place); });
    const bool is_named = says(size) && std::ranges::any_of(specimen.places, says);
    ++bad;
    first += is_first;
    as_rival += is_named && !is_first;
    wrong += !is_named && says("would fit");
    if (asked != nullptr && !is_first) {
      std::cout << "seed " << seed << ": " << size << specimen.places.front() << "\n" << text;
    }
  }
  std::cout << "Of " << bad << " files with a bad value, the place is named first in " << first
            << ", as a rival in " << as_rival << ", and wrongly in " << wrong << ".\n";
  EXPECT_GE(first * 10, bad * 9);
  EXPECT_LE(wrong * 20, bad);
}

TEST_F(Probe, SaysUpToWhichRecordALongFileIsGood) {
  for (const bool has_descriptors : {false, true}) {
    const std::string descriptor = has_descriptors ? std::string("\0\x14\0\0", 4) : "";
    std::string file;
    // The damage lies past the part that is sampled.
    for (int number = 0; number < 300'000; ++number) {
      const std::string bytes = concat(descriptor, "Shop    ", 1'000'000 + number, ' ');
      file += bytes.substr(number == 290'000 ? 3 : 0);
    }
    const Advice advice = probe("01 R. 05 A PIC X(8). 05 N PIC 9(7). 05 B PIC X.", file);
    EXPECT_NE(advice.text.find("good up to record 289999,"), std::string::npos) << advice.text;
  }
}

TEST_F(Probe, CanBeCancelledWithinARecord) {
  // Only the fields of these views, 100 million in each record, come to so many checks.
  std::string copybook = "01 R. 05 A. 10 X PIC X OCCURS 100000.\n";
  for (int i = 0; i < 1000; ++i) copybook += "05 B REDEFINES A. 10 X PIC X OCCURS 100000.\n";
  struct Cancelled {};
  interrupt_hook = [] {
    static int calls = 0;
    if (++calls == 1'000'000) throw Cancelled();
  };
  EXPECT_THROW(probe(copybook, std::string(100'000, 'a')), Cancelled);
  interrupt_hook = nullptr;
}

// The fields that are weighed are counted by their checks for an interrupt.
TEST_F(Probe, TenTimesTheLayoutsCostNoMoreThanTenTimesTheWork) {
  static int64_t checks = 0;
  const auto work_for = [this](int layouts) {
    std::string copybook;
    for (int i = 0; i < layouts; ++i)
      copybook += concat("01 R", i, ". 05 A PIC X(60). 05 B PIC 9(4).\n");
    std::string file;
    for (int i = 0; i < 5000; ++i) file += concat(std::string(60, 'a' + i % 26), 1000 + i);
    checks = 0;
    interrupt_hook = [] { ++checks; };
    EXPECT_EQ(probe(copybook, file).values.at("record_length"), "64");
    interrupt_hook = nullptr;
    return checks;
  };
  EXPECT_LE(work_for(200), 10 * work_for(20));
}

TEST_F(Probe, NeverTakesWhatIsLeftOfARecordForATrailer) {
  for (uint64_t seed = 0; seed < kSpecimens; ++seed) {
    const Specimen specimen = make_specimen(seed);
    const size_t lost = 1 + seed % specimen.records.back().size();
    const Advice advice =
        probe(specimen.copybook, specimen.file.substr(0, specimen.file.size() - lost));
    for (const Setting& setting : advice.settings) {
      EXPECT_FALSE(setting.name.starts_with("trailer") || setting.name.starts_with("header"))
          << "seed " << seed << "\n"
          << advice.text;
    }
  }
}

}  // namespace
}  // namespace cobol_fdw::probe
