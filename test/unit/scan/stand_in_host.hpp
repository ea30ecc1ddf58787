#pragma once

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/scan/host.hpp"

namespace cobol_fdw::scan {

// It leaves as text what the server would parse.
class StandInHost final : public Host {
 public:
  std::unique_ptr<decode::Decoder> complete(const table::Column&,
                                            std::unique_ptr<decode::Decoder> decoder) override {
    return decoder;
  }

  std::string sha1(Bytes bytes) override { return concat("hash of ", hex_excerpt(bytes)); }
  std::string json_string(std::string_view text) override { return quote(text); }
  std::string_view condition_name(ErrorKind) override { return "data_exception"; }
};

}  // namespace cobol_fdw::scan
