// Text for a database whose encoding is not UTF-8.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/host.hpp"

namespace cobol_fdw::pg {
namespace {

using decode::Status;

class Transcoder final : public decode::Decoder {
 public:
  explicit Transcoder(DecoderPtr utf8)
      : utf8_(std::move(utf8)), conversion_(call_server(conversion_from_utf8)) {}

  void decode(const decode::Cells& cells, decode::Values& out) override {
    utf8_->decode(cells, out);
    if (out.all_ascii) return;
    call_server([&] {
      for (size_t row = 0; row < out.count; ++row) convert(out, row);
    });
  }

  decode::Explanation explain(Bytes bytes, Status fault) override {
    if (fault != Status::Untranslatable) return utf8_->explain(bytes, fault);
    return {ErrorKind::Untranslatable, "untranslatable character",
            concat("The database's encoding, ", GetDatabaseEncodingName(),
                   ", has no equivalent of one of its characters."),
            "Check the option encoding, or read the file in a UTF8 database."};
  }

  decode::Form form() const override { return decode::Form::Text; }

 private:
  void convert(decode::Values& values, size_t row) {
    const std::string_view text = values.text(row);
    if (std::none_of(text.begin(), text.end(), [](char c) { return IS_HIGHBIT_SET(c); })) return;
    converted_.resize(text.size() * MAX_CONVERSION_GROWTH + 1);
    if (convert_utf8_prefix(conversion_, text, converted_.data()) == text.size()) {
      values.set_text(row, converted_.data());
    } else {
      values.mark(row, Status::Untranslatable);
    }
  }

  DecoderPtr utf8_;
  Oid conversion_;
  std::vector<char> converted_;
};

}  // namespace

DecoderPtr with_transcoding(DecoderPtr decoder) {
  return std::make_unique<Transcoder>(std::move(decoder));
}

}  // namespace cobol_fdw::pg
