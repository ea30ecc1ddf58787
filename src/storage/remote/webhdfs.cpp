// Hadoop's file system, through its REST interface.

#include <json-c/json_object.h>
#include <json-c/json_tokener.h>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/remote/http.hpp"

namespace cobol_fdw::storage::remote {
namespace {

using Nature = Failure::Nature;
using Json = std::unique_ptr<json_object, int (*)(json_object*)>;

// Null where the text is not JSON.
Json parse_json(const std::string& text) {
  return {json_tokener_parse(text.c_str()), json_object_put};
}

// Each of these takes null, or a value that is no object, as one without the key.
json_object* member(const json_object* object, const char* key) {
  return json_object_object_get(object, key);
}

std::string text_at(const json_object* object, const char* key) {
  json_object* value = member(object, key);
  if (json_object_is_type(value, json_type_string) == 0) return "";
  return {json_object_get_string(value), static_cast<size_t>(json_object_get_string_len(value))};
}

int64_t number_at(const json_object* object, const char* key) {
  const json_object* value = member(object, key);
  return json_object_is_type(value, json_type_int) != 0 ? json_object_get_int64(value) : -1;
}

Node node_of(const json_object* status) {
  const std::string type = text_at(status, "type");
  const int64_t length = number_at(status, "length");
  if (type == "DIRECTORY") return {Node::Kind::Folder};
  if (type == "SYMLINK") return {Node::Kind::Other};
  if (type != "FILE" || length < 0) throw unreadable_reply("WebHDFS file status");
  const int64_t modified = number_at(status, "modificationTime");
  return {Node::Kind::File,
          make_stamp(length, concat(number_at(status, "fileId"), '@', modified), modified)};
}

class WebHdfs final : public Http {
 public:
  explicit WebHdfs(Site site)
      : Http(std::move(site), {.proof = Proof::AfterOpening,
                               .ranges_in_flight = 4,
                               .has_cheap_ranges = true,
                               .has_real_folders = true,
                               .has_coarse_versions = false}) {}

  std::optional<Stamp> find_file(const std::string& path) const override {
    return stamp_if_file(find(path));
  }

  Request download(const std::string& path, const Stamp& /*stamp*/,
                   ByteRange range) const override {
    return operation(path,
                     concat("OPEN&offset=", range.begin, "&length=", range.end - range.begin));
  }

  std::optional<ByteRange> range_in(const Reply& reply, const Stamp& /*stamp*/,
                                    ByteRange asked) const override {
    if (reply.length < 0 || std::cmp_equal(reply.length, asked.end - asked.begin)) return asked;
    if (std::cmp_less(reply.length, asked.end - asked.begin)) return std::nullopt;
    throw unreadable_reply("range");
  }

  Failure failure_of(const Reply& reply) const override {
    Failure failure = Http::failure_of(reply);
    const Json json = parse_json(reply.complaint);
    const json_object* error = member(json.get(), "RemoteException");
    const std::string exception = text_at(error, "exception");
    if (!exception.empty())
      failure.message += concat(": ", exception, ": ", text_at(error, "message"));
    if (exception == "InvalidToken" || exception == "SecurityException")
      failure.kind = ErrorKind::LoginRefused;
    if (exception == "RetriableException") failure.nature = Nature::Transient;
    if (exception == "StandbyException") failure.hint = "The URL must name the active name node.";
    if (exception == "ParentNotDirectoryException") failure.nature = Nature::Missing;
    if (reply.status == kBadRequest) failure.kind = ErrorKind::NotSupported;
    return failure;
  }

 private:
  static constexpr long kBadRequest = 400;

  bool uses_tls() const { return url().scheme == "swebhdfs"; }

  Url base() const override {
    Url base = url();
    base.scheme = uses_tls() ? "https" : "http";
    if (base.port.empty()) base.port = uses_tls() ? "9871" : "9870";
    base.path = joined_path("webhdfs/v1", base.path);
    return base;
  }

  Request operation(const std::string& path, std::string_view name) const {
    std::string address = address_of(base(), path);
    if (path.empty() && url().path.empty()) address += '/';
    address += concat("?op=", name);
    if (!credentials().token.empty()) {
      address += "&delegation=" + percent_encoded(credentials().token);
    } else if (!user().empty()) {
      address += "&user.name=" + percent_encoded(user());
    }
    return {address};
  }

  // The name node puts in the data node's address whatever that needs to know of the user.
  std::optional<Request> follow_up(const Request& request, const Reply& reply) const override {
    if (!is_redirect(reply)) return std::nullopt;
    if (request.follow_ups > 0 || request.url.find("?op=OPEN&") == std::string::npos) {
      throw refused_redirect(reply, "is not the one to a data node");
    }
    const std::string address = to_lower(reply.location);
    if (!address.starts_with("https://") && (uses_tls() || !address.starts_with("http://"))) {
      throw refused_redirect(reply, uses_tls() ? "would drop TLS" : "does not lead to HTTP");
    }
    return Request{reply.location};
  }

  std::optional<Node> find(const std::string& path) const override {
    const std::optional<Answer> answer = fetch(operation(path, "GETFILESTATUS"));
    if (!answer) return std::nullopt;
    return node_of(member(parse_json(answer->data).get(), "FileStatus"));
  }

  bool is_folder(const std::string& path) const override {
    const std::optional<Node> node = find(path);
    return node && node->kind == Node::Kind::Folder;
  }

  std::vector<FolderItem> list_folder(const std::string& path,
                                      const std::string& /*prefix*/) const override {
    try {
      return list_in_pages(path);
    } catch (const Failure& failure) {
      if (failure.kind != ErrorKind::NotSupported) throw;
    }
    // Before version 2.8, Hadoop has no pages.
    std::vector<FolderItem> items;
    if (const auto answer = fetch(operation(path, "LISTSTATUS")))
      add_items(parse_json(answer->data).get(), items);
    return items;
  }

  std::vector<FolderItem> list_in_pages(const std::string& path) const {
    std::vector<FolderItem> items;
    for (std::string last;;) {
      const auto answer =
          fetch(operation(path, concat("LISTSTATUS_BATCH",
                                       last.empty() ? "" : "&startAfter=", percent_encoded(last))));
      if (!answer && items.empty()) return items;
      if (!answer)
        throw Failure(ErrorKind::FileNotFound, "it was removed while it was being listed");
      const Json json = parse_json(answer->data);
      const json_object* page = member(json.get(), "DirectoryListing");
      add_items(member(page, "partialListing"), items);
      if (number_at(page, "remainingEntries") == 0) return items;
      if (items.empty() || items.back().name == last) throw unreadable_reply("WebHDFS listing");
      last = items.back().name;
    }
  }

  static void add_items(const json_object* listing, std::vector<FolderItem>& items) {
    const json_object* statuses = member(member(listing, "FileStatuses"), "FileStatus");
    if (json_object_is_type(statuses, json_type_array) == 0)
      throw unreadable_reply("WebHDFS listing");
    for (size_t i = 0; i < json_object_array_length(statuses); ++i) {
      const json_object* status = json_object_array_get_idx(statuses, i);
      const Node node = node_of(status);
      // The name node follows a link that is examined by itself.
      items.push_back({text_at(status, "pathSuffix"),
                       node.kind == Node::Kind::Other ? std::nullopt : std::optional(node)});
    }
  }
};

}  // namespace

std::unique_ptr<Protocol> make_webhdfs(Site site) {
  return std::make_unique<WebHdfs>(std::move(site));
}

}  // namespace cobol_fdw::storage::remote
