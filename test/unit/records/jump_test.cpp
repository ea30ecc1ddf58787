// A slice of a file whose records vary in length, which starts without reading what precedes it.

#include <algorithm>
#include <set>

#include "cobol_fdw/records/descriptor.hpp"
#include "generator.hpp"

namespace cobol_fdw::records {
namespace {

constexpr size_t kFileBytes = 2'000'000;

std::string framed(const std::string& data, Segment segment = Segment::Whole) {
  const size_t length = data.size() + kDescriptorBytes;
  return std::string{static_cast<char>(length >> 8), static_cast<char>(length),
                     static_cast<char>(segment), '\0'} +
         data;
}

std::string repeated(const std::string& bytes, size_t times) {
  std::string all;
  while (times-- > 0) all += bytes;
  return all;
}

class JumpTest : public FolderTest {
 protected:
  std::unique_ptr<Reader> open(Slice slice, const Framing& framing) const {
    Input file = input("a");
    file.slice = slice;
    return open_reader(file, framing);
  }

  const Framing variable_ = framing_of(RecordFormat::Variable, 96);
};

TEST_F(JumpTest, SlicesKeepTheirRecordsAndNumbers) {
  for (uint32_t seed = 0; seed < 8; ++seed) {
    Generator generator(seed < 4 ? Shape::Variable : Shape::Text, seed);
    Records expected;
    write("a", generator.make_file(0, kFileBytes, expected));
    Records found;
    for (uint32_t number = 1; number <= 3; ++number) {
      const Records part = read_all(*open({number, 3}, generator.framing()));
      found.insert(found.end(), part.begin(), part.end());
    }
    EXPECT_TRUE(found == expected) << "seed " << seed;
  }
}

// The middle of the file is 100,000 bytes after a line of 450,000, in which the jump lands.
TEST_F(JumpTest, ABoundaryMayLieFarIntoTheLanding) {
  const std::string line = std::string(99, 'x') + '\n';
  write("a", repeated(line, 4'500) + std::string(449'999, 'y') + '\n' + repeated(line, 11'000));
  Framing framing = framing_of(RecordFormat::Text, 99);
  framing.ebcdic = false;
  const Records records = read_all(*open({2, 2}, framing));
  ASSERT_EQ(records.size(), 10'000);
  EXPECT_EQ(records.front(), (Record{0, 5'501, 1'000'000, std::string(99, 'x')}));
}

TEST_F(JumpTest, DamageBeforeASliceMattersOnlyToItsNumbers) {
  std::string bytes = repeated(framed(std::string(96, 'x')), 20'000);
  bytes[300'003] = 'x';
  write("a", bytes);
  EXPECT_TRUE(fails(
      [&] {
        open({1, 2}, variable_)->count_remaining();
      },
      ErrorKind::Framing, {"record 3000 at offset 300000"}));
  EXPECT_EQ(open({2, 2}, variable_)->count_remaining(), 10'000);
  EXPECT_TRUE(fails(
      [&] {
        read_all(*open({2, 2}, variable_));
      },
      ErrorKind::Framing, {"record 3000 at offset 300000"}));
}

TEST_F(JumpTest, AFaultHasItsTrueNumber) {
  std::string bytes = repeated(framed(std::string(96, 'x')), 20'000);
  bytes[1'500'003] = 'x';
  write("a", bytes);
  EXPECT_TRUE(fails(
      [&] {
        open({2, 2}, variable_)->count_remaining();
      },
      ErrorKind::Framing, {"record 15000 at offset 1500000"}));
}

// Each record's data holds a descriptor that leads to the same place in the next record.
TEST_F(JumpTest, AFalseChainThatNeverEndsIsNotFollowed) {
  const std::string data = "real" + framed(std::string(96, 'x')).substr(0, 92);
  const std::string bytes = repeated(framed(data), 20'000);
  EXPECT_FALSE(find_proven_record(as_bytes(bytes).subspan(5, 500'000), {}));
  write("a", bytes);
  const Records records = read_all(*open({2, 2}, variable_));
  ASSERT_EQ(records.size(), 10'000);
  EXPECT_EQ(records.front(), (Record{0, 10'000, 1'000'004, data}));
}

TEST_F(JumpTest, ProgressEndsAtTheTotalWithOrWithoutABoundary) {
  const std::string record = framed(std::string(96, 'x'));
  for (const std::string& bytes :
       {repeated(record, 20'000), repeated(framed(repeated(record, 10)), 2'000)}) {
    write("a", bytes);
    const auto reader = open({2, 2}, variable_);
    EXPECT_EQ(reader->count_remaining(), 10'000);
    EXPECT_EQ(reader->bytes_read(), bytes.size());
  }
}

TEST(ProvenRecord, IsTheStartOfATrueOne) {
  int proofs = 0;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const size_t longest = seed % 4 == 0 ? 65'531 : 300;
    std::string bytes;
    std::set<size_t> starts;
    while (bytes.size() < 600'000) {
      starts.insert(bytes.size());
      const bool is_spanned = random() % 3 == 0;
      for (const Segment segment : {Segment::First, Segment::Middle, Segment::Last}) {
        // Binary fields are mostly zeros, which makes many places look like descriptors.
        std::string data(random() % longest + 1, '\0');
        for (char& byte : data) byte = static_cast<char>(random() % 3 == 0 ? 0 : random());
        bytes += framed(data, is_spanned ? segment : Segment::Whole);
        if (!is_spanned) break;
      }
    }
    const size_t from = random() % 50'000;
    if (const auto found = find_proven_record(as_bytes(bytes).subspan(from, 500'000), {})) {
      EXPECT_TRUE(starts.contains(from + *found)) << "seed " << seed;
      ++proofs;
    }
  }
  EXPECT_GE(proofs, 35);
}

}  // namespace
}  // namespace cobol_fdw::records
