#include "cobol_fdw/options/remote.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/remote/http.hpp"
#include "test/unit/records/support.hpp"

// Nothing here connects. test/integration/test_remote.py has the servers.
namespace cobol_fdw::storage::remote {
namespace {

using records::fails;
using records::Strings;

TEST(Url, IsTakenApartAndDecoded) {
  const Url url = directory_url("SFTP://a%40b@[::1]:2222/in%20box/100%25+%zz//");
  EXPECT_EQ(url.scheme, "sftp");
  EXPECT_EQ(url.user, "a@b");
  EXPECT_EQ(url.authority(), "[::1]:2222");
  EXPECT_EQ(url.path, "in box/100%+%zz");
  EXPECT_EQ(directory_url("ftp://host//srv").path, "/srv");
  EXPECT_EQ(directory_url("s3://2025").host, "2025");
}

TEST(Url, IsRefusedWithoutBeingQuoted) {
  for (const char* text :
       {"file:///secret", "gopher://secret", "ftp://a:secret@host", "http://host/?secret",
        "http://host/#secret", "http://host/secret/..", "http://host/secret/%2e%2e/a",
        "ftp://host/secret%0d%0a", "http://host:secret", "http://host:0/secret",
        "http://host:65536/secret", "http:///secret", "http://ho st/secret", "s3://secret:9000",
        "ftp://a:se/cret@host"}) {
    try {
      directory_url(text);
      ADD_FAILURE() << text;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind, ErrorKind::OptionValue);
      EXPECT_EQ((error.message + error.detail + error.hint).find("cret"), std::string::npos);
    }
  }
}

TEST(Url, EncodesEveryByteSoThatItDecodesAgain) {
  EXPECT_EQ(percent_encoded("a b/+%=\xC3\xA9~", "/"), "a%20b/%2B%25%3D%C3%A9~");
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(percent_decoded(percent_encoded(bytes)), bytes);
  EXPECT_EQ(percent_decoded("%4%-1%"), "%4%-1%");
}

TEST(HostKeys, AreFoundAmongHostsAndComments) {
  EXPECT_EQ(
      host_keys_in("# host:22 SSH-2.0\n[host]:22 ssh-rsa AAAAb+/=\r\nssh-ed25519\tAAAAc root@host"),
      (Strings{"ssh-ed25519 AAAAc", "ssh-rsa AAAAb+/="}));
  EXPECT_EQ(host_keys_in("256 SHA256:abc root@host (ED25519)"), Strings{});
}

TEST(S3, HasAmazonsAddressUnlessAnEndpointIsSet) {
  const auto address = [](const char* directory, const RemoteOptions& options) {
    return address_of(s3_base(directory_url(directory), options), "a b");
  };
  RemoteOptions options;
  EXPECT_EQ(address("s3://lake/in", options), "https://lake.s3.us-east-1.amazonaws.com/in/a%20b");
  options.region = "cn-north-1";
  EXPECT_EQ(address("s3://a.lake", options), "https://s3.cn-north-1.amazonaws.com.cn/a.lake/a%20b");
  options.endpoint = "http://store:9000/s3/";
  EXPECT_EQ(address("s3://lake/in", options), "http://store:9000/s3/lake/in/a%20b");
}

TEST(Names, StayBeneathTheDirectory) {
  const auto protocol = make_ftp({"ftp://host.invalid", {}, {}});
  EXPECT_EQ(protocol->path_of("./a//b/../c/"), "a/c");
  EXPECT_EQ(protocol->path_of("..a/b../%2e%2e"), "..a/b../%2e%2e");
  for (const char* name : {"..", "a/../..", "/a", "a\\..\\..\\b", "\\a", "a\nb", "a/\\b", "a/C:b",
                           "~root/a", "ftp://host/a"}) {
    EXPECT_TRUE(fails([&] { protocol->path_of(name); }, ErrorKind::PermissionDenied)) << name;
  }
}

TEST(Names, OfDataSetsFollowThePrefix) {
  const auto protocol = make_zos({"ftp://host.invalid/'prod.lib.'", {}, {}}, false);
  EXPECT_EQ(protocol->path_of("day(-1)"), "PROD.LIB.DAY(-1)");
  EXPECT_EQ(protocol->path_of("(A)"), "PROD.LIB(A)");
  EXPECT_EQ(zos_member_name("COPY(A)", "B"), "COPY(B)");
  EXPECT_EQ(zos_member_name("COPY(A)", "B.CPY"), std::nullopt);
}

}  // namespace
}  // namespace cobol_fdw::storage::remote
