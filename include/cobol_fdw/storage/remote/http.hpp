#pragma once

#include "cobol_fdw/storage/remote/protocol.hpp"

namespace cobol_fdw::storage::remote {

// Plain HTTP, which S3 and WebHDFS build on.
class Http : public Protocol {
 public:
  Http(Site site, Traits traits) : Protocol(std::move(site), traits) {}

  std::optional<Stamp> find_file(const std::string& path) const override;
  Request download(const std::string& path, const Stamp& stamp, ByteRange range) const override;
  std::optional<ByteRange> range_in(const Reply& reply, const Stamp& stamp,
                                    ByteRange asked) const override;
  Failure failure_of(const Reply& reply) const override;

 protected:
  // The http or https URL that stands for the server's directory.
  virtual Url base() const { return url(); }
  // A GET with the credentials.
  virtual Request request_for(std::string address) const;

  bool is_folder(const std::string& /*path*/) const override { return false; }
  std::vector<FolderItem> list_folder(const std::string& path,
                                      const std::string& prefix) const override;
  std::optional<Request> follow_up(const Request& request, const Reply& reply) const override;

  static bool is_redirect(const Reply& reply);
  // The error does not quote where it leads, since that may hold a token.
  static Failure refused_redirect(const Reply& reply, std::string_view why);
};

// The URL of a path beneath another URL.
std::string address_of(const Url& base, const std::string& path);

// The URL that stands for an S3 server's directory.
Url s3_base(const Url& directory, const RemoteOptions& options);

}  // namespace cobol_fdw::storage::remote
