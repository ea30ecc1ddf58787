#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cobol_fdw/records/framer.hpp"
#include "cobol_fdw/storage/compression.hpp"
#include "cobol_fdw/storage/draft.hpp"

// Records to bytes, which are added to a draft of a file.
namespace cobol_fdw::records {

// All that decides where the records of a file begin and end. Tables that agree in it can take
// turns to add to a file, without its being read again.
struct FileFormat {
  FileFormat(const Framing& framing, Compression method, std::string measure_name);

  bool operator==(const FileFormat&) const = default;

  RecordOptions options;
  bool ebcdic;
  Compression compression;
  std::string measure;  // tells one Framing::measure from another
};

// What a file holds so far. A copy of it is a state to which a transaction can go back.
struct FileContent {
  std::shared_ptr<storage::Draft> draft;  // null while the file is as it was
  uint64_t size = 0;                      // of the draft
  bool is_truncated = false;              // nothing has been added since it was emptied

  // The rest is known only under a format.
  std::shared_ptr<const FileFormat> format;
  uint64_t records = 0;
  uint64_t data_bytes = 0;  // before compression
  std::optional<DescriptorFormat> blocks;
  std::string line_end;
  size_t microfocus_descriptor = 0;  // its bytes
  uint32_t microfocus_longest = 0;   // the longest record that the file's header allows
};

// A record that a file's format cannot hold.
struct Unframable {
  size_t record;
  std::optional<uint32_t> byte;  // the one at fault
  Error why;
};

// Adds one run of records to a file. The content is a whole file again once the run is sealed.
class Appender {
 public:
  enum class Start { AtEnd, Afresh };

  // Reads the file through if its format is not yet known, and so throws for a framing error.
  Appender(const storage::DestinationFile& destination, FileContent& content,
           const Framing& framing, std::shared_ptr<const FileFormat> format,
           bool compression_is_set, Start start);

  std::optional<Unframable> check(const Batch& batch) const;
  // The records must have passed check().
  void write(const Batch& batch);
  void seal();

 private:
  std::optional<storage::Object> current_object() const;
  void start_afresh();
  std::string survey(const storage::Object& file);
  void carry_over(const storage::Object& file, uint64_t stored_bytes, bool must_recompress);
  void check_opening() const;

  std::optional<Unframable> check_line(Bytes line, bool is_first) const;
  uint64_t longest_record() const;
  bool may_span() const;
  uint64_t block_room() const;

  void write_line(Bytes line);
  void write_variable(Bytes record);
  void write_microfocus(Bytes record);
  void make_room_in_block(size_t bytes);
  void end_block();
  uint8_t* extend(size_t bytes);
  void add(Bytes bytes) { std::copy(bytes.begin(), bytes.end(), extend(bytes.size())); }
  void flush();

  const storage::DestinationFile& destination_;
  FileContent& content_;
  const Framing& framing_;
  std::shared_ptr<const FileFormat> format_;
  bool compression_is_set_;
  DescriptorFormat descriptors_;
  bool opening_may_change_ = true;

  std::unique_ptr<storage::Compressor> compressor_;
  std::vector<uint8_t> buffer_;
  size_t used_ = 0;
  std::optional<size_t> block_start_;  // in the buffer
  bool is_broken_ = false;             // a write has failed part of the way through
};

}  // namespace cobol_fdw::records
