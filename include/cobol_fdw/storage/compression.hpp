#pragma once

#include <functional>

#include "cobol_fdw/base/bytes.hpp"
#include "cobol_fdw/options/options.hpp"
#include "cobol_fdw/storage/byte_source.hpp"

namespace cobol_fdw::storage {

// What an object is compressed with: the option if it is set, or else what the name's ending says.
Compression compression_of(const std::string& name, std::optional<Compression> option);

// The zero bytes that follow the last member are added to `padding`, if that is given.
std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source, Compression compression,
                                       uint64_t* padding = nullptr);

// Makes one member, which may follow others in a file. Without compression, the bytes just pass.
class Compressor {
 public:
  using Sink = std::function<void(Bytes)>;

  Compressor() = default;
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  virtual ~Compressor() = default;

  virtual void write(Bytes bytes) = 0;
  virtual void finish() = 0;
};

std::unique_ptr<Compressor> make_compressor(Compression compression, Compressor::Sink sink);

}  // namespace cobol_fdw::storage
