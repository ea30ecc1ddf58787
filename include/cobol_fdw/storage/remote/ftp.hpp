#pragma once

#include "cobol_fdw/storage/remote/file_server.hpp"

namespace cobol_fdw::storage::remote {

// FTP and FTPS, which the data sets of z/OS build on.
class Ftp : public FileServer {
 public:
  explicit Ftp(Site site) : FileServer(std::move(site), false) {}

  std::optional<Stamp> find_file(const std::string& path) const override;
  std::optional<ByteRange> range_in(const Reply& reply, const Stamp& stamp,
                                    ByteRange asked) const override;
  Failure failure_of(const Reply& reply) const override;

 protected:
  Request request_for(const std::string& target) const override;
  void check_listing(const Reply& reply) const override;
  std::optional<Node> find(const std::string& path) const override;
  std::vector<FolderItem> list_folder(const std::string& path,
                                      const std::string& prefix) const override;
  std::string fetch_listing(const Request& request) const override;
  std::optional<Request> follow_up(const Request& request, const Reply& reply) const override;
  bool is_folder(const std::string& path) const override;

 private:
  void check_is_absent(const std::string& path) const;
};

}  // namespace cobol_fdw::storage::remote
