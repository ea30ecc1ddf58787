#include "cobol_fdw/pg/table/host.hpp"

#include <array>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/values/json_writer.hpp"

namespace cobol_fdw::pg {

DecoderPtr ServerHost::complete(const table::Column& column, DecoderPtr decoder) {
  const bool needs_parsing = decoder->needs_server();
  if (!database_takes_utf8() && (needs_parsing || column.type.kind == layout::TypeKind::Text)) {
    decoder = with_transcoding(std::move(decoder));
  }
  if (!needs_parsing) return decoder;
  return with_parsing(std::move(decoder), column, table_.value_type(column.index), memory_);
}

std::string ServerHost::sha1(Bytes bytes) {
  std::array<uint8_t, SHA1_DIGEST_LENGTH> digest{};
  call_server([&] {
    pg_cryptohash_ctx* hash = pg_cryptohash_create(PG_SHA1);
    if (pg_cryptohash_init(hash) < 0 ||
        pg_cryptohash_update(hash, bytes.data(), bytes.size()) < 0 ||
        pg_cryptohash_final(hash, digest.data(), digest.size()) < 0) {
      ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("could not compute a SHA-1 hash"));
    }
    pg_cryptohash_free(hash);
  });
  return to_lower(to_hex(digest));
}

std::string ServerHost::json_string(std::string_view text) {
  const std::string terminated(text);
  StringInfoData buffer;
  call_server([&] {
    initStringInfo(&buffer);
    escape_json(&buffer, terminated.c_str());
  });
  std::string json(buffer.data, buffer.len);
  pfree(buffer.data);
  return json;
}

std::string_view ServerHost::condition_name(ErrorKind kind) {
  return pg::condition_name(kind);
}

std::unique_ptr<scan::JsonWriter> ServerHost::json_writer(const table::Column& column,
                                                          const scan::JsonNode& root) {
  return make_json_writer(column, root, memory_);
}

}  // namespace cobol_fdw::pg
