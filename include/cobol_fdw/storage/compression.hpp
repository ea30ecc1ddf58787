#pragma once

#include "cobol_fdw/options/options.hpp"
#include "cobol_fdw/storage/byte_source.hpp"

namespace cobol_fdw::storage {

// What an object is compressed with: the option if it is set, or else what the name's ending says.
Compression compression_of(const std::string& name, std::optional<Compression> option);

std::unique_ptr<ByteSource> decompress(std::unique_ptr<ByteSource> source, Compression compression);

}  // namespace cobol_fdw::storage
