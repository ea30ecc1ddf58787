#include "cobol_fdw/storage/remote/file_server.hpp"

namespace cobol_fdw::storage::remote {

Request FileServer::download(const std::string& path, const Stamp& stamp, ByteRange range) const {
  Request request = request_for(encoded(path));
  request.options[CURLOPT_FILETIME] = 1L;
  // A range with an end is aborted there, which costs FTP its connection.
  if (range.end == stamp.size) range.end = kUnknownEnd;
  if (range.begin > 0 || range.end != kUnknownEnd)
    request.options[CURLOPT_RANGE] = range_text(range);
  return request;
}

std::optional<ByteRange> FileServer::range_in(const Reply& reply, const Stamp& stamp,
                                              ByteRange asked) const {
  const Stamp now = stamp_by_time(-1, reply.modified_seconds);
  const bool differs = !version_of(now).empty() && now.version != stamp.version;
  return differs ? std::nullopt : std::optional(asked);
}

std::optional<Protocol::Answer> FileServer::describe(const std::string& path) const {
  Request request = request_for(encoded(path));
  request.options[CURLOPT_NOBODY] = request.options[CURLOPT_FILETIME] = 1L;
  return fetch(request);
}

Request FileServer::listing(const std::string& path) const {
  const std::string target = encoded(path);
  Request request = request_for(target.ends_with('/') ? target : target + '/');
  request.options[CURLOPT_DIRLISTONLY] = 1L;
  return request;
}

std::string FileServer::fetch_listing(const Request& request) const {
  const std::optional<Answer> answer = fetch(request);
  if (!answer) return "";
  check_listing(answer->reply);
  return answer->data;
}

// The format of a long listing is each server's own, so only the names are taken from one.
std::vector<FolderItem> FileServer::list_folder(const std::string& path,
                                                const std::string& /*prefix*/) const {
  std::vector<FolderItem> items;
  for (const std::string& line : lines_of(fetch_listing(listing(path)))) {
    // Some servers put the folder before a name, or a slash after that of a folder.
    const std::string name = line.substr(0, line.find_last_not_of('/') + 1);
    items.push_back({name.substr(name.rfind('/') + 1)});
  }
  return items;
}

}  // namespace cobol_fdw::storage::remote
