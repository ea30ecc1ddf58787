#pragma once

#include <bzlib.h>
#include <zlib.h>
#include <zstd.h>

#include <string>

#include "cobol_fdw/options/options.hpp"

namespace cobol_fdw::records {

inline std::string compressed(const std::string& bytes, Compression method) {
  std::string input = bytes;
  std::string output(bytes.size() + bytes.size() / 8 + 1000, '\0');
  auto size = static_cast<unsigned>(output.size());
  if (method == Compression::Gzip) {
    z_stream stream{};
    deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    stream.next_in = reinterpret_cast<Bytef*>(input.data());
    stream.avail_in = input.size();
    stream.next_out = reinterpret_cast<Bytef*>(output.data());
    stream.avail_out = size;
    deflate(&stream, Z_FINISH);
    size = stream.total_out;
    deflateEnd(&stream);
  } else if (method == Compression::Bzip2) {
    BZ2_bzBuffToBuffCompress(output.data(), &size, input.data(), input.size(), 1, 0, 0);
  } else if (method == Compression::Zstd) {
    ZSTD_CCtx* context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(context, output.data(), size, input.data(), input.size());
    ZSTD_freeCCtx(context);
  } else {
    return bytes;
  }
  return output.substr(0, size);
}

}  // namespace cobol_fdw::records
