#pragma once

#include <memory>

#include "cobol_fdw/records/framer.hpp"

// Micro Focus's variable-format record sequential files.
namespace cobol_fdw::records {

constexpr size_t kMicrofocusAlignment = 4;

// Types 1 to 3 are system and deleted records. Those above 4 occur only in indexed files.
constexpr int kMicrofocusUserRecord = 4;

// Offsets in the file's header.
constexpr size_t kOrganizationAt = 39;
constexpr size_t kCompressionAt = 41;
constexpr size_t kIndexFormatAt = 43;
constexpr size_t kLongestRecordAt = 54;

// Throws an Error that names no file where the header is that of a file which cannot be read.
std::unique_ptr<Framer> make_microfocus_framer(Bytes header);

}  // namespace cobol_fdw::records
