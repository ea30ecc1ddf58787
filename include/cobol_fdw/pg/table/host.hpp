#pragma once

#include <memory>

#include "cobol_fdw/pg/table/bound_table.hpp"
#include "cobol_fdw/scan/host.hpp"

namespace cobol_fdw::pg {

using DecoderPtr = std::unique_ptr<decode::Decoder>;

// Does for a scan what only the server can. `memory` must outlast the use of its decoders.
class ServerHost : public scan::Host {
 public:
  ServerHost(const BoundTable& table, MemoryContext memory) : table_(table), memory_(memory) {}

  DecoderPtr complete(const table::Column& column, DecoderPtr decoder) override;
  std::string sha1(Bytes bytes) override;
  std::string json_string(std::string_view text) override;
  std::string_view condition_name(ErrorKind kind) override;
  std::unique_ptr<scan::JsonWriter> json_writer(const table::Column& column,
                                                const scan::JsonNode& root) override;

 private:
  const BoundTable& table_;
  MemoryContext memory_;
};

// Converts a decoder's texts to a database encoding that does not take UTF-8.
DecoderPtr with_transcoding(DecoderPtr decoder);

// Makes values of a column's type from a decoder's texts.
DecoderPtr with_parsing(DecoderPtr decoder, const table::Column& column, const ValueType& type,
                        MemoryContext memory);

}  // namespace cobol_fdw::pg
