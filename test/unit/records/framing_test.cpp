#include "cobol_fdw/base/limits.hpp"
#include "support.hpp"

namespace cobol_fdw::records {
namespace {

using FramingTest = FolderTest;

std::string repeated(const std::string& text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += text;
  return all;
}

Framing fixed(uint32_t length) {
  return framing_of(std::nullopt, length);
}

Framing variable(RdwStyle style = RdwStyle::Ibm, int32_t adjustment = 0) {
  Framing framing = framing_of(RecordFormat::Variable, 8);
  framing.options.rdw = style;
  framing.options.length_adjustment = adjustment;
  return framing;
}

Framing blocked(Blocked choice) {
  Framing framing = variable();
  framing.options.blocked = choice;
  return framing;
}

// The first byte is a digit that gives the record's length.
Framing computed() {
  Framing framing = framing_of(RecordFormat::Computed, 1);
  framing.measure = [](const Remainder& rest) -> size_t {
    const Bytes bytes = rest.bytes;
    if (bytes[0] < '0' || bytes[0] > '9') throw Error(ErrorKind::InvalidValue, "invalid length");
    return bytes[0] - '0';
  };
  return framing;
}

TEST_F(FramingTest, AnEmptyFileHasNoRecords) {
  for (Framing framing : {fixed(3), variable(), computed(), framing_of(RecordFormat::Text, 3)}) {
    framing.options.header_bytes = 2;
    framing.options.trailer_records = 1;
    EXPECT_EQ(read("", framing), Strings{});
    EXPECT_EQ(read(compressed("", Compression::Gzip), framing, "data.gz"), Strings{});
    for (const char* name : {"data.gz", "data.bz2", "data.zst"}) {
      EXPECT_TRUE(refuses("", framing, {"truncated", "0 bytes"}, name));
    }
  }
}

TEST_F(FramingTest, RaggedFixedFileIsRefusedBeforeAnyRecord) {
  write("data.dat", repeated("\xC1", 21));
  const Strings words = {"not a whole number of records in file \"data.dat\"",
                         "21 bytes",
                         "multiple of 7",
                         "record 3 at offset 18",
                         "computed",
                         "cobol_probe"};
  EXPECT_TRUE(
      fails([&] { open_reader(input("data.dat"), fixed(6))->next(); }, ErrorKind::Framing, words));
  EXPECT_TRUE(fails([&] { open_reader(input("data.dat"), fixed(6))->count_remaining(); },
                    ErrorKind::Framing, words));
  EXPECT_TRUE(refuses(compressed(repeated("\xC1", 21), Compression::Gzip), fixed(6), {"21 bytes"},
                      "data.gz"));
}

TEST_F(FramingTest, FixedFileNamesWhatHappenedToIt) {
  EXPECT_TRUE(
      refuses(from_hex("C1C2C3 0D0A C4C5C6 0D0A"), fixed(3), {"line end", "record_length '5'"}));
  EXPECT_TRUE(refuses(from_hex("C1C2C3 15 C4C5C6 15"), fixed(3), {"record_length '4'"}));
  EXPECT_TRUE(refuses("Ely\nBath\nYork\n", fixed(6), {"text-mode", "record_format 'text'"}));
  EXPECT_TRUE(refuses(from_hex("00060000 C1C2 00050000 C3"), fixed(4), {"record_format 'vb'"}));
  EXPECT_TRUE(refuses(from_hex("00000002 C1C2 00000001 C3"), fixed(4), {"rdw 'zowe'"}));
  EXPECT_TRUE(refuses(compressed("x", Compression::Gzip), fixed(1), {"compression 'gzip'"}));
  EXPECT_TRUE(refuses(compressed("x", Compression::Bzip2), fixed(1), {"compression 'bzip2'"}));
  EXPECT_TRUE(refuses(compressed("x", Compression::Zstd), fixed(1), {"compression 'zstd'"}));
}

TEST_F(FramingTest, LineEndsAreNoticedEvenWhenTheSizeDivides) {
  const std::string bytes = repeated(from_hex("C1C2C3 0A"), 6);
  EXPECT_TRUE(refuses(bytes, fixed(3), {"line ends"}));
  EXPECT_TRUE(refuses(compressed(bytes, Compression::Gzip), fixed(3), {"line ends"}, "data.gz"));
  Framing insistent = fixed(3);
  insistent.options.length = 3;
  EXPECT_EQ(read(bytes, insistent).size(), 8);
}

TEST_F(FramingTest, DescriptorsNeedTheFormatToBeSet) {
  const std::string records = repeated(from_hex("00080000 C1C2C3C4"), 40);
  const std::string blocks = repeated(from_hex("01440000") + records, 3);
  for (const std::string& bytes : {records, blocks}) {
    EXPECT_TRUE(refuses(bytes, fixed(4), {"record_format is not set"}));
  }
  EXPECT_EQ(read(records, framing_of(RecordFormat::Fixed, 4)).size(), records.size() / 4);
}

TEST_F(FramingTest, BinaryNumbersAreNotTakenForDescriptors) {
  for (const char* word : {"00000000", "00000001", "01000000", "00000100", "00140000"}) {
    EXPECT_EQ(read(repeated(from_hex(word), 50'000), fixed(4)).size(), 50'000) << word;
  }
}

TEST_F(FramingTest, UnexpectedAsciiIsJudgedOnTheFirstRecordsByEverySlice) {
  Framing framing = fixed(2);
  framing.options.header_records = 1;
  framing.is_unexpected_ascii = [](const Batch& batch) { return batch.record(0)[0] == 'a'; };
  EXPECT_EQ(read("aabb", framing), Strings{"bb"});
  write("data.dat", "hhaa" + repeated("zz", 9000));
  Input last = input("data.dat");
  last.slice = {3, 3};
  EXPECT_TRUE(fails([&] { open_reader(last, framing)->next(); }, ErrorKind::Framing, {"encoding"}));
}

TEST_F(FramingTest, ReadsEveryDescriptorStyle) {
  const Strings expected = {"ABC", "", "D"};
  EXPECT_EQ(read(from_hex("00070000 414243 00040000 00050000 44"), variable()), expected);
  EXPECT_EQ(read(from_hex("00030000 414243 00000000 00010000 44"), variable(RdwStyle::Gnucobol)),
            expected);
  EXPECT_EQ(read(from_hex("00000003 414243 00000000 00000001 44"), variable(RdwStyle::Zowe)),
            expected);
  EXPECT_EQ(read(from_hex("00000300 414243 00000000 00000100 44"), variable(RdwStyle::Cobrix)),
            expected);
  EXPECT_EQ(
      read(from_hex("03000000 414243 00000000 01000000 44"), variable(RdwStyle::LittleEndian)),
      expected);
  EXPECT_EQ(read(from_hex("00000700 414243 00000400 00000500 44"), variable(RdwStyle::Cobrix, -4)),
            expected);
}

TEST_F(FramingTest, WrongDescriptorStyleNamesTheRightOne) {
  EXPECT_TRUE(
      refuses(repeated(from_hex("00050000 C1C2C3C4C5"), 30), variable(), {"rdw 'gnucobol'"}));
  EXPECT_TRUE(refuses(repeated(from_hex("00000300 C1C2C3"), 3), variable(), {"rdw 'cobrix'"}));
  EXPECT_TRUE(
      refuses(repeated(from_hex("00070000 C1C2C3"), 3), variable(RdwStyle::Zowe), {"rdw 'ibm'"}));
  EXPECT_TRUE(refuses(repeated(from_hex("00000700 C1C2C3"), 3), variable(RdwStyle::Cobrix),
                      {"length_adjustment '-4'"}));
  EXPECT_TRUE(
      refuses(from_hex("C1C2C3C4 C5C6C7C8"), variable(),
              {"stripped", "computed", "EVIDENCE: The descriptor at offset 0 is C1 C2 C3 C4."}));
}

TEST_F(FramingTest, BlocksAreFoundOrAnnounced) {
  const std::string bytes = from_hex("000F0000 00060000 4142 00050000 43  00090000 00050000 44");
  EXPECT_EQ(read(bytes, variable()), (Strings{"AB", "C", "D"}));
  EXPECT_EQ(read(bytes, blocked(Blocked::Yes)), (Strings{"AB", "C", "D"}));
  EXPECT_EQ(read(bytes, blocked(Blocked::No)), (Strings{bytes.substr(4, 11), bytes.substr(19)}));
  EXPECT_EQ(read(from_hex("80000009 00050000 41 80000009 00050000 42"), variable()),
            (Strings{"A", "B"}));
  // Only the first record happens to look like a block.
  EXPECT_EQ(read(from_hex("00090000 00050000 41 00060000 4243"), variable()).back(), "BC");
  EXPECT_TRUE(refuses(from_hex("00090000 4142434445"), blocked(Blocked::Yes), {"blocked 'auto'"}));
}

TEST_F(FramingTest, DamagedBlocksAreNotReadAsRecords) {
  const std::string block = from_hex("000F0000 00060000 4142 00050000 43");
  EXPECT_TRUE(refuses(block + from_hex("000F0000 00060000 4142 00060000 43"), variable(),
                      {"does not fit in its block", "record 3"}));
  EXPECT_TRUE(refuses(block + block.substr(0, 10), variable(), {"truncated block"}));
  EXPECT_TRUE(refuses(block + from_hex("00000000"), variable(), {"invalid block descriptor"}));
}

TEST_F(FramingTest, TheCopybookTellsLoneBlocksFromRecordsWithTheirOwnLength) {
  const std::string bytes = repeated(from_hex("000A0000 00060000 4142"), 3);
  const auto expecting = [](const std::vector<size_t>& lengths, bool opens_with_halfword) {
    Framing framing = variable();
    framing.expected.opens_with_halfword = opens_with_halfword;
    framing.expected.has_layout_length = [=](Bytes record) {
      return std::count(lengths.begin(), lengths.end(), record.size()) > 0;
    };
    return framing;
  };
  EXPECT_EQ(read(bytes, expecting({6}, true)), Strings(3, from_hex("00060000 4142")));
  EXPECT_EQ(read(bytes, expecting({2}, true)), Strings(3, "AB"));
  EXPECT_EQ(read(bytes, expecting({9}, false)), Strings(3, "AB"));
  EXPECT_TRUE(refuses(bytes, expecting({2, 6}, false), {"blocked 'false'"}));
  EXPECT_TRUE(refuses(bytes, expecting({9}, true), {"blocked 'false'"}));
  EXPECT_EQ(read(from_hex("000A0000 00060100 4142 000A0000 00060200 4344"), expecting({6}, true)),
            Strings{"ABCD"});
  Framing decided = expecting({6}, true);
  decided.options.blocked = Blocked::Yes;
  EXPECT_EQ(read(bytes, decided), Strings(3, "AB"));
}

TEST_F(FramingTest, ACopybookThatDescribesTheDescriptorIsRefused) {
  const std::string record = from_hex("00080000 41424344");
  Framing framing = variable();
  framing.expected.lengths_with_descriptor = {8};
  framing.expected.has_layout_length = [](Bytes bytes) { return bytes.size() == 8; };
  EXPECT_TRUE(refuses(record, framing, {"4 bytes shorter", "computed"}));
  EXPECT_TRUE(refuses(repeated(record, 2000), framing, {"computed"}));
  EXPECT_EQ(read(record + from_hex("00050000 41"), framing).size(), 2);
  framing.options.length = 8;
  EXPECT_EQ(read(record, framing), Strings{"ABCD"});
}

TEST_F(FramingTest, FixedRecordsMayBeInBlocks) {
  const std::string bytes = from_hex("00080000 4142 4344 00060000 4546");
  Framing framing = framing_of(RecordFormat::Fixed, 2);
  EXPECT_TRUE(refuses(bytes, framing, {"blocked 'true'"}));
  EXPECT_TRUE(refuses(bytes, fixed(2), {"blocked 'true'"}));
  framing.options.blocked = Blocked::No;
  EXPECT_EQ(read(bytes, framing).size(), 7);
  framing.options.blocked = Blocked::Yes;
  EXPECT_EQ(read(bytes, framing), (Strings{"AB", "CD", "EF"}));
  EXPECT_TRUE(refuses(bytes.substr(0, 6), framing, {"truncated block"}));
  EXPECT_TRUE(refuses(bytes.substr(0, 7), framing, {"truncated block"}));
  EXPECT_TRUE(refuses(bytes.substr(0, 12), framing, {"truncated block"}));
  EXPECT_TRUE(refuses(from_hex("00070000 414243"), framing, {"whole number of records of 2"}));
  Framing unset = fixed(2);
  unset.options.blocked = Blocked::Yes;
  EXPECT_TRUE(refuses(from_hex("000A0000 00060000 4142"), unset, {"record_format 'vb'"}));
  framing.options.rdw = RdwStyle::Cobrix;
  EXPECT_EQ(read(from_hex("00000400 4142 4344"), framing), (Strings{"AB", "CD"}));
  EXPECT_EQ(read(bytes, framing), (Strings{"AB", "CD", "EF"}));
}

std::string microfocus_header(const char* start, size_t changed = 39, char value = 1) {
  std::string header = from_hex(start) + std::string(124, '\0');
  header[changed] = value;
  return header;
}

TEST_F(FramingTest, ReadsMicroFocusFiles) {
  const Framing framing = variable(RdwStyle::Microfocus);
  const std::string header = microfocus_header("307E0000");
  EXPECT_EQ(read("", framing), Strings{});
  EXPECT_EQ(read(header, framing), Strings{});
  // A deleted and a system record, short records with and without their extra padding, and a last
  // record with none.
  EXPECT_EQ(read(header + from_hex("4003 414243 202020  2005 7878787878 00  3002 7878 "
                                   "4001 44 20 20202020  4001 45 00  4005 4647484950"),
                 framing),
            (Strings{"ABC", "D", "E", "FGHIP"}));
  EXPECT_EQ(read(microfocus_header("3000007C") + from_hex("40000005 4142434445 000000 40000001 46"),
                 framing),
            (Strings{"ABCDE", "F"}));

  EXPECT_TRUE(refuses(from_hex("4003 414243 000000"), framing, {"128-byte header"}));
  EXPECT_TRUE(refuses(header.substr(0, 100), framing, {"header"}));
  EXPECT_TRUE(refuses(header + from_hex("4009 4142"), framing, {"truncated record"}));
  EXPECT_TRUE(
      refuses(header + from_hex("0006 414243444546"), framing, {"invalid record descriptor"}));
  EXPECT_TRUE(refuses(header + from_hex("6006 000000000100"), framing, {"indexed", "rebuild"}));
  EXPECT_TRUE(refuses(microfocus_header("307E0000", 39, 3), framing, {"relative"}));
  EXPECT_TRUE(refuses(microfocus_header("307E0000", 41, 1), framing, {"compressed"}));
  EXPECT_TRUE(refuses(header, variable(), {"rdw 'microfocus'"}));
  EXPECT_TRUE(refuses(header, fixed(8), {"record_format 'vb' and rdw 'microfocus'"}));
}

TEST_F(FramingTest, ReadsFujitsuAndHalfwordDescriptors) {
  const std::string fujitsu = from_hex("03000000 414243 03000000  01000000 44 01000000");
  EXPECT_EQ(read(fujitsu, variable(RdwStyle::Fujitsu)), (Strings{"ABC", "D"}));
  EXPECT_TRUE(refuses(fujitsu + from_hex("01000000 45 02000000"), variable(RdwStyle::Fujitsu),
                      {"length after the record", "record 2"}));
  EXPECT_TRUE(refuses(fujitsu.substr(0, 18), variable(RdwStyle::Fujitsu), {"truncated record"}));
  EXPECT_TRUE(refuses(fujitsu, variable(RdwStyle::LittleEndian), {"rdw 'fujitsu'"}));
  EXPECT_TRUE(refuses(fujitsu, fixed(4), {"rdw 'fujitsu'"}));

  const std::string halfword = from_hex("0008 4142434445464748 0004 494A4B4C");
  EXPECT_EQ(read(halfword + from_hex("0000"), variable(RdwStyle::Halfword)),
            (Strings{"ABCDEFGH", "IJKL", ""}));
  EXPECT_EQ(read(from_hex("0003 41 0004 4243"), variable(RdwStyle::Halfword, -2)),
            (Strings{"A", "BC"}));
  EXPECT_TRUE(
      refuses(halfword + "x", variable(RdwStyle::Halfword), {"1 byte into a descriptor of 2"}));
  EXPECT_TRUE(refuses(halfword, variable(), {"rdw 'halfword'"}));
  EXPECT_TRUE(refuses(halfword, fixed(8), {"rdw 'halfword'"}));
  EXPECT_TRUE(refuses(repeated(from_hex("00000002 4142"), 2), variable(RdwStyle::Halfword),
                      {"rdw 'zowe'"}));
  // A full VARCHAR at the start of each fixed record is no descriptor.
  EXPECT_EQ(read(repeated(halfword.substr(0, 10), 40), fixed(10)).size(), 40);
}

TEST_F(FramingTest, JoinsSegments) {
  write("data.dat", from_hex("000F0000 00050000 41 00060100 4243  00090000 00050300 44"
                             "000E0000 00050200 45 00050000 46"));
  EXPECT_EQ(read_all(*open_reader(input("data.dat"), variable())),
            (Records{{0, 0, 8, "A"}, {0, 1, 13, "BCDE"}, {0, 2, 37, "F"}}));
  EXPECT_TRUE(refuses(from_hex("00050100 41"), variable(), {"last segment"}));
  EXPECT_TRUE(refuses(from_hex("00050200 41"), variable(), {"out of sequence"}));
  EXPECT_TRUE(refuses(from_hex("00050100 41 00050000 42"), variable(), {"out of sequence"}));
}

TEST_F(FramingTest, RecordsBeforeAFaultComeFirst) {
  for (const char* fault : {"00020000 41", "00090000 41", "0005", "00050001 41"}) {
    write("data.dat", from_hex("00050000 41 00050000 42") + from_hex(fault));
    const auto reader = open_reader(input("data.dat"), variable());
    EXPECT_EQ(reader->next()->size(), 2);
    EXPECT_TRUE(fails([&] { reader->next(); }, ErrorKind::Framing,
                      {"descriptor", "record 2 at offset 10 of file \"data.dat\""}));
  }
}

TEST_F(FramingTest, RecordsMayHaveSixteenMebibytes) {
  const std::string longest(kMaxRecordBytes, 'x');
  const Framing text = framing_of(RecordFormat::Text, 1);
  EXPECT_TRUE(read(from_hex("01000000") + longest, variable(RdwStyle::Zowe)) == Strings{longest});
  EXPECT_TRUE(read(longest + "\r\n", text) == Strings{longest});

  const std::string spanned =
      from_hex("00040100") + repeated(from_hex("40040300") + longest.substr(0, 16384), 1024);
  EXPECT_TRUE(read(spanned + from_hex("00040200"), variable()) == Strings{longest});
  EXPECT_TRUE(fails([&] { read(spanned + from_hex("00050200 41"), variable()); },
                    ErrorKind::LimitExceeded, {"16 MiB"}));
  EXPECT_TRUE(fails([&] { read(from_hex("01000001 00"), variable(RdwStyle::Zowe)); },
                    ErrorKind::LimitExceeded));
  EXPECT_TRUE(fails([&] { read(longest + "x", text); }, ErrorKind::LimitExceeded, {"line ends"}));
}

TEST_F(FramingTest, TextIsReadAsEditorsSaveIt) {
  Framing text = framing_of(RecordFormat::Text, 4);
  for (const char* bytes : {"ab\ncdef\n", "ab\ncdef", "\uFEFFab\r\n\r\n\ncdef\r\n\x1A",
                            "ab\ncdef\x1A", "ab\r\ncdef\r\n\x1A\r\n"}) {
    EXPECT_EQ(read(bytes, text), (Strings{"ab", "cdef"})) << bytes;
  }
  EXPECT_TRUE(refuses(from_hex("FFFE 6100 0A00"), text, {"UTF-16"}));
  text.ebcdic = true;
  EXPECT_EQ(read(from_hex("41 15 25 4242 25 430A 0D25 44"), text),
            (Strings{"A", "BB", "C\n", "D"}));
}

Framing lines(std::optional<LineEnd> end, std::optional<LineEscape> escape = std::nullopt) {
  Framing framing = framing_of(RecordFormat::Text, 5);
  framing.options.line_end = end;
  framing.options.line_escape = escape;
  return framing;
}

TEST_F(FramingTest, OtherLineEndsThanTheChosenOneAreData) {
  const std::string bytes = "a\rb\nc\r\nd\r";
  EXPECT_EQ(read(bytes, lines(LineEnd::Lf)), (Strings{"a\rb", "c\r", "d\r"}));
  EXPECT_EQ(read(bytes, lines(LineEnd::Crlf)), (Strings{"a\rb\nc", "d\r"}));
  EXPECT_EQ(read(bytes, lines(LineEnd::Cr)), (Strings{"a", "b\nc", "\nd"}));
}

TEST_F(FramingTest, AnUnsetLineEndIsFoundOrAskedFor) {
  EXPECT_EQ(read("a\r\rb\r\x1A", lines({})), (Strings{"a", "b"}));
  EXPECT_TRUE(
      refuses(repeated("abc\r", 20'000) + "\nd\r", lines({}), {"line_end", "record 20000"}));
  EXPECT_EQ(read("abc\nde\r\n", lines({})), (Strings{"abc", "de"}));
  write("data.dat", "first\r\nab\nde\r\n");
  const auto reader = open_reader(input("data.dat"), lines({}));
  EXPECT_EQ(reader->next()->size(), 1);
  EXPECT_TRUE(
      fails([&] { reader->next(); }, ErrorKind::Framing, {"line_end", "record 1 at offset 7"}));
}

TEST_F(FramingTest, EscapedBytesAreData) {
  const Framing escaped = lines({}, LineEscape::Null);
  EXPECT_EQ(read(from_hex("0000 000A 41 0A  42 000D 0A  43 0000 0D0A  001A"), escaped),
            (Strings{from_hex("000A41"), "B\r", from_hex("4300"), "\x1A"}));
  EXPECT_TRUE(refuses(from_hex("0041 0A"), escaped, {"line_escape 'none'"}));
  EXPECT_TRUE(refuses(from_hex("4107 0A"), escaped, {"line_escape 'none'"}));
  EXPECT_TRUE(refuses(from_hex("41 0A 4200"), escaped, {"record 1"}));
  EXPECT_TRUE(refuses(from_hex("41 0009 42 0A"), lines({}), {"line_escape 'null'"}));
  EXPECT_EQ(read(from_hex("41 0000 42 00 0A"), lines({})), Strings{from_hex("4100004200")});
  EXPECT_EQ(read(from_hex("FFFE 0001 0A EFBBBF 0A"), lines({}, LineEscape::None)),
            (Strings{from_hex("FFFE0001"), from_hex("EFBBBF")}));
}

TEST_F(FramingTest, EmptyLinesCountAmongHeaderRecords) {
  Framing framing = lines({});
  framing.options.header_records = 2;
  write("data.dat", "head\n\na\n\nb\n");
  EXPECT_EQ(read_all(*open_reader(input("data.dat"), framing)),
            (Records{{0, 2, 6, "a"}, {0, 3, 9, "b"}}));
}

TEST_F(FramingTest, TrimmedLinesNeedTheFormatToBeSet) {
  Framing framing = fixed(4);
  framing.ebcdic = false;
  framing.expected.is_all_text = true;
  EXPECT_TRUE(refuses("ab\ncdef\ng\nh\n", framing, {"record_format 'text'"}));
  EXPECT_EQ(read("abc\ndef\nghi\n", framing).size(), 3);
  EXPECT_EQ(read("a\nbcdefghijk", framing).size(), 3);
}

TEST_F(FramingTest, AMeasureLearnsWhereItsRecordLies) {
  Framing framing = framing_of(RecordFormat::Computed, 3);
  framing.marks_ends = true;
  framing.options.header_records = 1;
  framing.measure = [](const Remainder& rest) -> size_t {
    return rest.opens_file ? 1 : rest.may_close_file ? 3 : 2;
  };
  EXPECT_EQ(read("hhFaabbLLL", framing), (Strings{"F", "aa", "bb", "LLL"}));
}

TEST_F(FramingTest, FilesThatAreStillArrivingArePassedOver) {
  for (const char* name : {"a", "b.filepart", "c.partial", "d._COPYING_"}) write(name, "x");
  EXPECT_EQ(input(".").files.size(), 1);
  EXPECT_EQ(input("*").files.size(), 1);
  EXPECT_EQ(input("*.partial").files.front().name, "c.partial");
  EXPECT_EQ(input("b.filepart").files.size(), 1);
  EXPECT_TRUE(fails([&] { input("d*"); }, ErrorKind::FileNotFound, {"still arriving"}));
}

TEST_F(FramingTest, ShortLinesAreFollowedBySpaces) {
  write("data.dat", "ab\n\ncdefg\nh\n");
  const auto reader = open_reader(input("data.dat"), framing_of(RecordFormat::Text, 4));
  const Batch& batch = *reader->next();
  EXPECT_EQ(batch.padded_to, 4);
  EXPECT_EQ(as_text({batch.record(0).data(), 4}), "ab  ");
  EXPECT_EQ(as_text(batch.record(1)), "cdefg");
  EXPECT_EQ(as_text({batch.record(2).data(), 4}), "h   ");
  EXPECT_EQ(batch.offset(2), 10);
}

TEST_F(FramingTest, ComputedRecordsAreAsLongAsMeasured) {
  EXPECT_EQ(read("3ab12c", computed()), (Strings{"3ab", "1", "2c"}));
  EXPECT_TRUE(refuses("3ab4c", computed(), {"truncated record", "record 1 at offset 3"}));
  EXPECT_TRUE(refuses("3ab0", computed(), {"zero"}));
  EXPECT_TRUE(fails([&] { read("3abx", computed()); }, ErrorKind::InvalidValue,
                    {"record 1 at offset 3 of file \"data.dat\""}));
}

TEST_F(FramingTest, HeaderAndTrailerBytesMustBeThere) {
  Framing framing = fixed(2);
  framing.options.header_bytes = 3;
  framing.options.trailer_bytes = 2;
  EXPECT_EQ(read("hhhtt", framing), Strings{});
  for (const char* bytes : {"hh", "hhht"}) {
    EXPECT_TRUE(refuses(bytes, framing, {"shorter than its header"}));
    EXPECT_TRUE(refuses(compressed(bytes, Compression::Zstd), framing, {"shorter than its header"},
                        "data.zst"));
  }
}

TEST_F(FramingTest, ATrailerThatMustBeHeldHasALimit) {
  Framing framing = framing_of(RecordFormat::Text, 1);
  framing.options.trailer_records = UINT64_MAX;
  EXPECT_EQ(read("a\nb\n", framing), Strings{});
  EXPECT_TRUE(fails([&] { read(repeated("a\n", 900'000), framing); }, ErrorKind::LimitExceeded,
                    {"trailer_records"}));
  framing.options.trailer_bytes = kMaxRecordBytes + 1;
  EXPECT_TRUE(
      fails([&] { read("", framing, "data.gz"); }, ErrorKind::LimitExceeded, {"trailer_bytes"}));
}

TEST_F(FramingTest, AHeadMayEndInsideARecord) {
  const std::string bytes = repeated(from_hex("000E0000 00050000 41 00050000 42"), 3);
  write("data.gz", compressed(bytes, Compression::Gzip));
  const Input packed = input("data.gz");
  uint64_t bytes_read = 0;
  const auto head_of = [&](size_t most) {
    return read_head(
        *decompress(packed.storage->open(packed.files[0], bytes_read), Compression::Gzip), most);
  };
  const storage::Head head = head_of(25);
  EXPECT_EQ(head.bytes, bytes.substr(0, 25));
  EXPECT_FALSE(head.is_whole || head.size);
  EXPECT_EQ(data_of(read_all(*open_head_reader(head, variable()))), (Strings{"A", "B", "A"}));
  EXPECT_TRUE(head_of(bytes.size()).is_whole);

  EXPECT_EQ(open_head_reader({"aabbc", false, 8}, fixed(2))->count_remaining(), 2);
  EXPECT_TRUE(fails(
      [] {
        open_head_reader({"aabbc", false, 9}, fixed(2))->next();
      },
      ErrorKind::Framing));
  EXPECT_TRUE(fails(
      [] {
        open_head_reader({"aabbc", true, 5}, fixed(2))->next();
      },
      ErrorKind::Framing));
}

}  // namespace
}  // namespace cobol_fdw::records
