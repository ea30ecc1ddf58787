#include "support.hpp"

#include <fstream>

namespace cobol_fdw::records {

void PrintTo(const Record& record, std::ostream* out) {
  *out << "file " << record.file << " record " << record.number << " at " << record.offset << ": "
       << hex_excerpt(as_bytes(record.data)) << (record.is_first ? ", first" : "")
       << (record.is_last ? ", last" : "");
}

void collect(const Batch& batch, Records& into) {
  ASSERT_GT(batch.size(), 0);
  ASSERT_LE(batch.size(), kMaxBatchRecords);
  ASSERT_EQ(batch.lengths.size(), batch.size());
  for (size_t i = 0; i < batch.size(); ++i) {
    const Bytes record = batch.record(i);
    if (record.size() < batch.shortest || record.size() > batch.longest) FAIL() << "bounds";
    // A sanitizer objects if the margins are missing.
    const volatile uint8_t* bytes = record.data();
    static_cast<void>(*(bytes - kBufferMargin) + bytes[record.size() + kBufferMargin - 1]);
    into.push_back({batch.file, batch.first_number.value() + i, batch.offset(i),
                    std::string(as_text(record)), batch.opens_file && i == 0,
                    batch.closes_file && i + 1 == batch.size()});
  }
}

Records read_all(Reader& reader) {
  Records records;
  while (const Batch* batch = reader.next()) {
    if (!batch->is_context) collect(*batch, records);
  }
  return records;
}

Strings data_of(const Records& records) {
  Strings data;
  for (const Record& record : records) data.push_back(record.data);
  return data;
}

std::string from_hex(std::string_view hex) {
  std::string digits(hex);
  std::erase(digits, ' ');
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(digits.substr(i, 2), nullptr, 16));
  }
  return bytes;
}

Framing framing_of(std::optional<RecordFormat> format, uint32_t longest) {
  Framing framing;
  framing.options.format = format;
  framing.longest = longest;
  framing.ebcdic = format != RecordFormat::Text;
  return framing;
}

testing::AssertionResult fails(const std::function<void()>& action, ErrorKind kind,
                               const Strings& words) {
  try {
    action();
  } catch (const Error& error) {
    const std::string text = error.message + "\nDETAIL: " + error.detail +
                             "\nEVIDENCE: " + error.evidence + "\nHINT: " + error.hint +
                             "\nCONTEXT: " + error.context;
    if (error.kind != kind) return testing::AssertionFailure() << "another kind: " << text;
    for (const std::string& word : words) {
      if (text.find(word) == std::string::npos) {
        return testing::AssertionFailure() << "no \"" << word << "\" in: " << text;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "no error";
}

FolderTest::FolderTest() {
  std::string name = std::filesystem::temp_directory_path() / "cobol_fdw.XXXXXX";
  folder_ = mkdtemp(name.data());
  std::filesystem::create_directory(folder_ / "data");
}

FolderTest::~FolderTest() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void FolderTest::write(const std::string& name, const std::string& bytes) const {
  std::filesystem::create_directories(path(name).parent_path());
  std::ofstream(path(name), std::ios::binary) << bytes;
}

Input FolderTest::input(const std::string& pattern) const {
  Input input{storage::make_local_storage(directory()), {}};
  input.files = input.storage->list(pattern);
  return input;
}

Strings FolderTest::read(const std::string& bytes, const Framing& framing,
                         const std::string& name) const {
  write(name, bytes);
  return data_of(read_all(*open_reader(input(name), framing)));
}

testing::AssertionResult FolderTest::refuses(const std::string& bytes, const Framing& framing,
                                             const Strings& words, const std::string& name) const {
  Strings all = words;
  all.push_back('"' + name + '"');
  return fails([&] { read(bytes, framing, name); }, ErrorKind::Framing, all);
}

}  // namespace cobol_fdw::records
