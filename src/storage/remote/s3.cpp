// Amazon S3, and the services that speak its protocol.

#include <expat.h>

#include <algorithm>
#include <ctime>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/remote/http.hpp"

namespace cobol_fdw::storage::remote {
namespace {

using Nature = Failure::Nature;

constexpr std::string_view kDefaultRegion = "us-east-1";
constexpr std::string_view kSha256OfNothing =
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

// S3's documents have at most two levels of interest beneath their root.
struct Document {
  using Texts = std::map<std::string, std::string>;

  std::string root;
  Texts texts;                // of the root's children
  std::vector<Texts> groups;  // for each of those that has children, theirs
};

class DocumentParser {
 public:
  // Gives a document without a root for text that is not well formed.
  static Document parse(const std::string& xml) {
    const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> expat(XML_ParserCreate(nullptr),
                                                                        XML_ParserFree);
    if (!expat) throw std::bad_alloc();
    DocumentParser parser;
    XML_SetUserData(expat.get(), &parser);
    XML_SetElementHandler(
        expat.get(),
        [](void* self, const char*, const char**) {
          guarded(self, [](DocumentParser& own) { own.open(); });
        },
        [](void* self, const char* name) {
          guarded(self, [&](DocumentParser& own) { own.close(name); });
        });
    XML_SetCharacterDataHandler(expat.get(), [](void* self, const char* text, int size) {
      guarded(self, [&](DocumentParser& own) { own.text_.append(text, size); });
    });
    const XML_Status status = XML_Parse(expat.get(), xml.data(), static_cast<int>(xml.size()), 1);
    if (parser.is_out_of_memory_) throw std::bad_alloc();
    return status == XML_STATUS_OK ? std::move(parser.document_) : Document();
  }

 private:
  // No exception may pass through Expat.
  template <typename Action>
  static void guarded(void* self, Action action) noexcept try {
    action(*static_cast<DocumentParser*>(self));
  } catch (const std::bad_alloc&) {
    static_cast<DocumentParser*>(self)->is_out_of_memory_ = true;
  }

  void open() {
    ++depth_;
    text_.clear();
  }

  void close(const char* name) {
    if (depth_ == 1) document_.root = name;
    if (depth_ == 2 && group_.empty()) document_.texts[name] = text_;
    if (depth_ == 2 && !group_.empty()) document_.groups.push_back(std::exchange(group_, {}));
    if (depth_ == 3) group_[name] = text_;
    --depth_;
  }

  Document document_;
  Document::Texts group_;
  std::string text_;
  int depth_ = 0;
  bool is_out_of_memory_ = false;
};

// From "2025-01-31T17:50:30.250Z", or -1.
int64_t milliseconds_in(const std::string& text) {
  std::tm time{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  if (rest == nullptr) return -1;
  const int64_t fraction = *rest == '.' ? number_in(std::string_view(rest + 1).substr(0, 3)) : 0;
  return int64_t{timegm(&time)} * 1000 + std::max<int64_t>(fraction, 0);
}

std::string region_of(const RemoteOptions& options) {
  return options.region.value_or(std::string(kDefaultRegion));
}

class S3 final : public Http {
 public:
  explicit S3(Site site)
      : Http(std::move(site), {.proof = Proof::InReply,
                               .ranges_in_flight = 4,
                               .has_cheap_ranges = true,
                               .has_real_folders = false,
                               .has_coarse_versions = false}) {}

  // The rest of an error's document quotes the request, with its credentials.
  Failure failure_of(const Reply& reply) const override {
    Failure failure = Http::failure_of(reply);
    Document error = DocumentParser::parse(reply.complaint);
    const std::string code = error.texts["Code"];
    if (!code.empty()) failure.message += concat(": ", code, ": ", error.texts["Message"]);
    // Without its document, a missing key cannot be told from a missing bucket.
    if (reply.code != CURLE_OK && failure.nature == Nature::Missing)
      failure.nature = Nature::Transient;
    if (code == "NoSuchBucket") failure.nature = Nature::Lasting;
    if (code == "RequestTimeout") failure.nature = Nature::Transient;
    if (code == "InvalidAccessKeyId" || code == "SignatureDoesNotMatch" ||
        code.find("Token") != std::string::npos) {
      failure.kind = ErrorKind::LoginRefused;
    }

    std::string region = reply.header("x-amz-bucket-region");
    if (region.empty()) region = error.texts["Region"];
    if (!region.empty() && is_word(region, "-_") && region != region_of(site().options)) {
      failure.hint = concat("Set the server's option \"region\" to '", region, "'.");
    }
    return failure;
  }

 private:
  Url base() const override { return s3_base(url(), site().options); }

  Request request_for(std::string address) const override {
    Request request{std::move(address)};
    const Credentials& keys = credentials();
    if (keys.access_key_id.empty()) return request;
    request.options = {{CURLOPT_AWS_SIGV4, concat("aws:amz:", region_of(site().options), ":s3")},
                       {CURLOPT_USERNAME, keys.access_key_id},
                       {CURLOPT_PASSWORD, keys.secret_access_key}};
    request.add_header(concat("x-amz-content-sha256: ", kSha256OfNothing));
    if (!keys.session_token.empty())
      request.add_header("x-amz-security-token: " + keys.session_token);
    return request;
  }

  // A redirect to another region is an error, whose document says more than its address.
  std::optional<Request> follow_up(const Request& request, const Reply& reply) const override {
    if (!reply.header("x-amz-bucket-region").empty()) return std::nullopt;
    return Http::follow_up(request, reply);
  }

  std::optional<Node> find(const std::string& path) const override {
    try {
      const std::optional<Node> node = Http::find(path);
      // Some programs mark a folder with an empty object of the same name.
      const bool is_empty_file =
          node && node->kind == Node::Kind::File && !node->stamp.is_stream && node->stamp.size == 0;
      return is_empty_file && shows_folder(path) ? Node{Node::Kind::Folder} : node;
    } catch (const Failure& failure) {
      // A policy that limits listing to some prefixes turns "not found" into "denied".
      if (failure.kind != ErrorKind::PermissionDenied) throw;
      if (shows_folder(path)) return Node{Node::Kind::Folder};
      if (is_the_glob(path)) return std::nullopt;
      throw;
    }
  }

  bool shows_folder(const std::string& path) const try {
    return is_folder(path);
  } catch (const Failure& failure) {
    if (failure.kind != ErrorKind::PermissionDenied) throw;
    return false;
  }

  std::string prefix_of(const std::string& folder) const {
    const std::string key = joined_path(url().path, folder);
    return key.empty() ? key : key + '/';
  }

  // libcurl signs the parameters in the order given, and S3 wants them sorted.
  Document list_page(const std::string& prefix, const std::string& token, bool wants_one) const {
    Url directory = url();
    directory.path.clear();
    const std::string query =
        concat(token.empty() ? "" : concat("continuation-token=", percent_encoded(token), '&'),
               "delimiter=%2F&encoding-type=url&list-type=2&", wants_one ? "max-keys=1&" : "",
               "prefix=", percent_encoded(prefix));
    const auto answer =
        fetch(request_for(concat(address_of(s3_base(directory, site().options), ""), '?', query)));
    if (!answer) throw Failure(ErrorKind::FileNotFound, "the bucket does not exist");
    Document page = DocumentParser::parse(answer->data);
    if (page.root != "ListBucketResult") throw unreadable_reply("S3 listing");
    return page;
  }

  bool is_folder(const std::string& path) const override {
    Document page = list_page(prefix_of(path), "", true);
    return !page.groups.empty() || page.texts["IsTruncated"] == "true";
  }

  std::vector<FolderItem> list_folder(const std::string& path,
                                      const std::string& prefix) const override {
    const std::string folder = prefix_of(path);
    std::vector<FolderItem> items;
    for (std::string token;;) {
      Document page = list_page(folder + prefix, token, false);
      for (Document::Texts& group : page.groups) {
        items.push_back(item_of(group, folder, page.texts["EncodingType"] == "url"));
      }
      if (page.texts["IsTruncated"] != "true") return items;
      const std::string& next = page.texts["NextContinuationToken"];
      if (next.empty() || next == token) throw unreadable_reply("S3 listing");
      token = next;
    }
  }

  static FolderItem item_of(Document::Texts& group, const std::string& folder, bool is_encoded) {
    const bool is_object = group.contains("Key");
    std::string key = group[is_object ? "Key" : "Prefix"];
    if (is_encoded) {
      std::ranges::replace(key, '+', ' ');
      key = percent_decoded(key);
    }
    if (!key.starts_with(folder)) throw unreadable_reply("S3 listing");
    std::string name = key.substr(folder.size());
    if (name.ends_with('/')) return {name.substr(0, name.size() - 1), Node{Node::Kind::Folder}};
    const int64_t size = number_in(group["Size"]);
    const std::string& tag = group["ETag"];
    // Where the listing falls short, the object is examined by itself.
    if (size < 0 || tag.empty() || tag.size() + 2 >= Stamp().version.size())
      return {std::move(name)};
    return {std::move(name), Node{Node::Kind::File,
                                  make_stamp(size, tag.ends_with('"') ? tag : concat('"', tag, '"'),
                                             milliseconds_in(group["LastModified"]))}};
  }
};

}  // namespace

Url s3_base(const Url& directory, const RemoteOptions& options) {
  const std::string& bucket = directory.host;
  Url base;
  if (options.endpoint) {
    base = endpoint_url(*options.endpoint);
  } else {
    const std::string region = region_of(options);
    base.scheme = "https";
    base.host = concat("s3.", region, ".amazonaws.com", region.starts_with("cn-") ? ".cn" : "");
  }
  // Amazon's certificate covers one more label, so a bucket with a dot has to go in the path.
  if (!options.endpoint && is_word(bucket, "-") && bucket == to_lower(bucket)) {
    base.host = concat(bucket, '.', base.host);
  } else {
    base.path = joined_path(base.path, bucket);
  }
  base.path = joined_path(base.path, directory.path);
  return base;
}

std::unique_ptr<Protocol> make_s3(Site site) {
  return std::make_unique<S3>(std::move(site));
}

}  // namespace cobol_fdw::storage::remote
