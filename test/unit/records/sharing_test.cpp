#include <algorithm>
#include <fstream>
#include <map>
#include <thread>

#include "cobol_fdw/records/sample.hpp"
#include "cobol_fdw/storage/program.hpp"
#include "generator.hpp"

namespace cobol_fdw::records {
namespace {

constexpr size_t kLarge = 700'000;  // three ranges of a parallel scan

// Seeds come in pairs, of which the odd one has headers and trailers.
class SharingTest : public FolderTest, public testing::WithParamInterface<std::tuple<Shape, int>> {
 protected:
  SharingTest() : generator_(std::get<0>(GetParam()), std::get<1>(GetParam())) {}

  // One file, large or small and plain or compressed, or several of each.
  Input make_files() {
    const int seed = std::get<1>(GetParam());
    const int kind = seed / 2 % 4;
    const size_t count = kind < 2 ? 1 : 2 + generator_.pick(7);
    for (size_t file = 0; file < count; ++file) {
      const size_t method = kind == 1 ? 1 + 2 * (seed % 2) : kind == 3 ? generator_.pick(3) : 0;
      const bool is_large = file == count / 2 && method != static_cast<size_t>(Compression::Bzip2);
      const std::string bytes =
          generator_.make_file(file, is_large ? kLarge : generator_.pick(9000), expected_);
      write(std::to_string(file) + std::array{"", ".gz", ".bz2", ".zst"}.at(method),
            compressed(bytes, static_cast<Compression>(method)));
    }
    // A file that is named alone is divided, and those of a directory are not.
    Input files = input(".");
    files.pattern = count == 1 ? files.files.front().name : ".";
    return files;
  }

  std::unique_ptr<Reader> open(const Input& input, SharedCursor* cursor = nullptr) const {
    return open_reader(input, generator_.framing(), cursor);
  }

  void expect_each_once(Records found) const {
    std::sort(found.begin(), found.end());
    const auto [ours, theirs] =
        std::mismatch(found.begin(), found.end(), expected_.begin(), expected_.end());
    if (ours != found.end() && theirs != expected_.end()) {
      EXPECT_EQ(*ours, *theirs);
    }
    EXPECT_EQ(found.size(), expected_.size());
  }

  // Each record must directly follow the one before it in its file, whether that was context or
  // not.
  void read_with_history(Reader& reader, Records& own) const {
    std::optional<size_t> file;
    uint64_t next = 0;
    while (const Batch* batch = reader.next()) {
      if (file != batch->file) next = generator_.framing().options.header_records;
      ASSERT_EQ(batch->first_number.value(), next);
      file = batch->file;
      next += batch->size();
      if (!batch->is_context) collect(*batch, own);
    }
  }

  Generator generator_;
  Records expected_;
};

TEST_P(SharingTest, SlicesHoldEachRecordOnce) {
  Input files = make_files();
  EXPECT_TRUE(read_all(*open(files)) == expected_);
  for (uint32_t count = 1; count <= 9; ++count) {
    files.needs_history = generator_.pick(1) == 1;
    Records found;
    for (uint32_t number = 1; number <= count; ++number) {
      files.slice = {number, count};
      const size_t before = found.size();
      const auto reader = open(files);
      if (files.needs_history) {
        read_with_history(*reader, found);
      } else {
        while (const Batch* batch = reader->next()) collect(*batch, found);
      }
      EXPECT_EQ(open(files)->count_remaining(), found.size() - before);
    }
    expect_each_once(std::move(found));
  }
}

TEST_P(SharingTest, ReadersThatTakeTurnsHoldEachRecordOnce) {
  Input files = make_files();
  for (const uint32_t slices : {1, 1, 2}) {
    files.needs_history = generator_.pick(4) == 0;
    Records found;
    for (uint32_t number = 1; number <= slices; ++number) {
      files.slice = {number, slices};
      ThreadCursor cursor;
      std::vector<std::unique_ptr<Reader>> readers(1 + generator_.pick(3));
      for (auto& reader : readers) reader = open(files, &cursor);
      while (!readers.empty()) {
        const auto reader = readers.begin() + generator_.pick(readers.size() - 1);
        const Batch* batch = (*reader)->next();
        if (batch == nullptr) {
          readers.erase(reader);
        } else if (!batch->is_context) {
          collect(*batch, found);
        }
      }
    }
    expect_each_once(std::move(found));
  }
}

TEST_P(SharingTest, ConcurrentReadersFinishWithoutOneThatStalls) {
  const Input files = make_files();
  ThreadCursor cursor;
  const auto stalled = open(files, &cursor);
  Records found;
  if (const Batch* batch = stalled->next()) collect(*batch, found);

  std::vector<Records> parts(3);
  std::vector<std::thread> threads;
  threads.reserve(parts.size());
  for (Records& part : parts) threads.emplace_back([&] { part = read_all(*open(files, &cursor)); });
  for (std::thread& thread : threads) thread.join();

  parts.push_back(read_all(*stalled));
  for (const Records& part : parts) found.insert(found.end(), part.begin(), part.end());
  expect_each_once(std::move(found));
}

TEST_P(SharingTest, AWantedRangeLosesNoneOfItsRecords) {
  Input files = make_files();
  files.needs_history = generator_.pick(4) == 0;
  files.wanted.begin = generator_.pick(1) * generator_.pick(40);
  files.wanted.end = files.wanted.begin + generator_.pick(3000);
  Records found;
  for (uint32_t number = 1; number <= 2; ++number) {
    files.slice = {number, 2};
    ThreadCursor cursor;
    const Records part = read_all(*open(files, generator_.pick(1) == 0 ? &cursor : nullptr));
    found.insert(found.end(), part.begin(), part.end());
  }
  for (Records* records : {&found, &expected_}) {
    std::erase_if(*records, [&](const Record& record) {
      return record.number < files.wanted.begin || record.number >= files.wanted.end;
    });
  }
  expect_each_once(std::move(found));
}

TEST_P(SharingTest, APipeGivesTheSameHoweverItIsFed) {
  write("a", generator_.make_file(0, 20'000, expected_));
  const std::string command = "dd status=none bs=" + std::to_string(3 + generator_.pick(60)) +
                              " <'" + path("a").string() + "'";
  expect_each_once(read_all(*open({storage::make_program_storage(command), {storage::Object{}}})));
}

TEST_P(SharingTest, DamageFailsInParallelAsItDoesSerially) {
  std::string bytes = generator_.make_file(0, kLarge, expected_);
  bytes.erase(generator_.pick(bytes.size() - 1), 1);
  write("a", bytes);
  const auto outcome = [&](SharedCursor* cursor) {
    try {
      return std::to_string(open(input("a"), cursor)->count_remaining());
    } catch (const Error& error) {
      return error.message + error.context;
    }
  };
  ThreadCursor cursor;
  EXPECT_EQ(outcome(&cursor), outcome(nullptr));
}

INSTANTIATE_TEST_SUITE_P(
    EveryFormat, SharingTest,
    testing::Combine(testing::Values(Shape::Fixed, Shape::Variable, Shape::Zowe, Shape::Blocked,
                                     Shape::Spanned, Shape::Text, Shape::Computed,
                                     Shape::FixedBlocks, Shape::Microfocus, Shape::LongMicrofocus,
                                     Shape::Fujitsu, Shape::Halfword, Shape::CrlfText,
                                     Shape::CrText, Shape::EscapedText),
                     testing::Range(0, 8)));

using FilePartTest = FolderTest;

TEST_F(FilePartTest, ASliceOfAFixedFileReadsItsShareAndCountsWithoutReading) {
  constexpr uint64_t kSize = 2'700'000;
  constexpr uint64_t kBatchBytes = 27 * kMaxBatchRecords;
  write("a", std::string(kSize, 'x'));
  Input file = input("a");
  for (uint32_t count = 1; count <= 9; ++count) {
    for (uint32_t number = 1; number <= count; ++number) {
      file.slice = {number, count};
      const auto reader = open_reader(file, framing_of(std::nullopt, 27));
      uint64_t records = 0;
      while (const Batch* batch = reader->next()) records += batch->size();
      EXPECT_LE(reader->bytes_read(), kSize / count + kBatchBytes);
      EXPECT_EQ(reader->bytes_total(), records * 27);

      const auto counter = open_reader(file, framing_of(std::nullopt, 27));
      const size_t first = counter->next()->size();
      EXPECT_EQ(first + counter->count_remaining(), records);
      EXPECT_LE(counter->bytes_read(), 2 * kBatchBytes);
    }
  }
}

TEST_F(FilePartTest, OnlyTheWantedRecordsOfAFixedFileAreRead) {
  write("a", "hdr" + std::string(1'000'000, 'x') + "abcd" + std::string(1'000'000, 'y'));
  Framing framing = framing_of(RecordFormat::Fixed, 2);
  framing.options.header_bytes = 3;
  framing.options.header_records = 5;
  framing.options.trailer_records = 1;
  Input file = input("a");
  file.wanted = {500'000, 500'002};
  const auto reader = open_reader(file, framing);
  EXPECT_EQ(read_all(*reader),
            (Records{{0, 500'000, 1'000'003, "ab"}, {0, 500'001, 1'000'005, "cd"}}));
  EXPECT_LT(reader->bytes_read(), 10'000);

  const auto count = [&](RecordRange wanted) {
    file.wanted = wanted;
    return open_reader(file, framing)->count_remaining();
  };
  EXPECT_EQ(count({0, 7}), 2);
  EXPECT_EQ(count({1'000'000, UINT64_MAX}), 1);
  EXPECT_EQ(count({9, 8}), 0);
  EXPECT_EQ(count({UINT64_MAX, UINT64_MAX}), 0);
  file.needs_history = true;
  EXPECT_EQ(count({0, 7}), 1'000'002 - 6);
}

TEST_F(FilePartTest, AListedFileGoesWholeToASliceThatItsNameAloneDecides) {
  const auto slices_of = [&](const std::string& pattern) {
    std::map<std::string, uint32_t> slices;
    Input files = input(pattern);
    files.pattern = pattern;
    for (uint32_t number = 1; number <= 3; ++number) {
      files.slice = {number, 3};
      for (const Record& record : read_all(*open_reader(files, framing_of(std::nullopt, 1)))) {
        const std::string name = std::filesystem::path(files.files[record.file].name).filename();
        EXPECT_EQ(slices.emplace(name, number).first->second, number) << name;
      }
    }
    return slices;
  };
  for (const char* name : {"east/a", "east/b", "east/c", "east/d", "far/west/c"})
    write(name, "xxxxxx");
  // The byte of "a" is 97, which leaves 1 when it is divided by 3.
  const std::map<std::string, uint32_t> all = {{"a", 2}, {"b", 3}, {"c", 1}, {"d", 2}};
  EXPECT_EQ(slices_of("east"), all);
  EXPECT_EQ(slices_of("east/"), all);
  EXPECT_EQ(slices_of("east/*"), all);
  EXPECT_EQ(slices_of("far/west"), (std::map<std::string, uint32_t>{{"c", 1}}));
  EXPECT_EQ(storage::listed_name("/mnt/in/20*/x/*.dat", "/mnt/in/2025/x/a.dat"), "2025/x/a.dat");
  EXPECT_EQ(storage::listed_name("in/a[1].dat", "in/a[1].dat"), std::nullopt);
}

TEST_F(FilePartTest, OffsetsAndNumbersGoPastFourGibibytes) {
  constexpr uint64_t kRecords = 5'000'000'000;
  write("a", "");
  std::filesystem::resize_file(path("a"), kRecords - 1);
  std::ofstream(path("a"), std::ios::app) << 'z';
  Input file = input("a");
  const Framing framing = framing_of(std::nullopt, 1);
  EXPECT_EQ(open_reader(file, framing)->count_remaining(), kRecords);
  ThreadCursor cursor;
  EXPECT_EQ(open_reader(file, framing, &cursor)->count_remaining(), kRecords);
  file.slice = {1'000'000, 1'000'000};
  EXPECT_EQ(read_all(*open_reader(file, framing)).back(),
            (Record{0, kRecords - 1, kRecords - 1, "z"}));

  Framing lines = framing_of(RecordFormat::Text, 1);
  lines.options.header_bytes = kRecords - 1;
  EXPECT_EQ(read_all(*open_reader(input("a"), lines)), (Records{{0, 0, kRecords - 1, "z"}}));
}

TEST_F(FilePartTest, ASampleIsSpreadOverTheFilesAndReadsLittleElse) {
  Generator generator(Shape::Fixed, 2);
  Records all;
  for (size_t file = 0; file < 3; ++file) {
    write(std::to_string(file), generator.make_file(file, file == 1 ? 0 : kLarge, all));
  }
  const auto sample = open_sample(input("."), generator.framing(), 100, 7);
  ASSERT_TRUE(sample);
  EXPECT_EQ(sample->population, all.size());
  const Records drawn = read_all(*sample->reader);
  EXPECT_EQ(drawn.size(), 100);
  Records matched;
  std::set_intersection(all.begin(), all.end(), drawn.begin(), drawn.end(),
                        std::back_inserter(matched));
  EXPECT_EQ(drawn, matched);
  EXPECT_EQ(std::count_if(drawn.begin(), drawn.end(), [](const Record& r) { return r.file == 0; }),
            50);
  EXPECT_LT(sample->reader->bytes_read(), kLarge / 5);

  EXPECT_TRUE(read_all(*open_sample(input("."), generator.framing(), all.size(), 7)->reader) ==
              all);
  EXPECT_FALSE(open_sample(input("."), framing_of(RecordFormat::Variable, 9), 100, 7));
}

}  // namespace
}  // namespace cobol_fdw::records
