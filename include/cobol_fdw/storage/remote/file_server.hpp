#pragma once

#include "cobol_fdw/storage/remote/protocol.hpp"

namespace cobol_fdw::storage::remote {

// What SFTP and FTP have in common, since libcurl takes the same options for both.
class FileServer : public Protocol {
 public:
  Request download(const std::string& path, const Stamp& stamp, ByteRange range) const override;
  std::optional<ByteRange> range_in(const Reply& reply, const Stamp& stamp,
                                    ByteRange asked) const override;

 protected:
  FileServer(Site site, bool has_cheap_ranges)
      : Protocol(std::move(site), {.proof = Proof::AfterReading,
                                   .ranges_in_flight = 1,  // each would take a login
                                   .has_cheap_ranges = has_cheap_ranges,
                                   .has_real_folders = true,
                                   .has_coarse_versions = true}) {}

  // A request with the credentials, for what follows the host in a URL.
  virtual Request request_for(const std::string& target) const = 0;

  std::optional<Answer> describe(const std::string& path) const;
  Request listing(const std::string& path) const;
  virtual std::string fetch_listing(const Request& request) const;
  virtual void check_listing(const Reply& /*reply*/) const {}

  std::vector<FolderItem> list_folder(const std::string& path,
                                      const std::string& prefix) const override;
};

}  // namespace cobol_fdw::storage::remote
