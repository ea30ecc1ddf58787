#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <fstream>

#include "cobol_fdw/base/interrupt.hpp"
#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/storage/program.hpp"
#include "test/unit/records/support.hpp"

namespace cobol_fdw::storage {
namespace {

using namespace records;
namespace fs = std::filesystem;

const Framing kLines = framing_of(RecordFormat::Text, 1);

size_t open_descriptors() {
  return std::distance(fs::directory_iterator("/dev/fd"), {});
}

TEST(StorageFor, ChoosesTheKindAndItsAbilities) {
  InputOptions options;
  EXPECT_EQ(pattern_of(options), std::nullopt);
  options.filename = "a";
  const Storage::Abilities files = storage_for(options)->abilities();
  EXPECT_TRUE(files.can_seek && files.can_reread && files.serves_workers && files.lists_cheaply);
  EXPECT_EQ(pattern_of(options), "a");

  options.filename.reset();
  options.program = "exit 1";
  const Storage::Abilities pipe = storage_for(options)->abilities();
  EXPECT_FALSE(pipe.can_seek || pipe.can_reread || pipe.serves_workers || pipe.lists_cheaply);
  EXPECT_EQ(pattern_of(options), "exit 1");
  const std::vector<Object> objects = storage_for(options)->list("exit 1");
  ASSERT_EQ(objects.size(), 1U);
  EXPECT_EQ(objects[0].name, "");
}

class FilesTest : public FolderTest {
 protected:
  Strings names(const std::string& pattern) const {
    Strings found;
    for (const Object& file : input(pattern).files) found.push_back(file.name);
    return found;
  }

  testing::AssertionResult cannot_list(const std::string& pattern, ErrorKind kind) const {
    return fails([&] { names(pattern); }, kind) << pattern;
  }
};

TEST_F(FilesTest, ListsDataFilesInNameOrder) {
  for (const char* name :
       {"in/b", "in/a", "in/B", "in/.a", "in/_SUCCESS", "in/old/c", "in2/a", "x[1]"}) {
    write(name, "x");
  }
  ASSERT_EQ(mkfifo(path("in/pipe").c_str(), 0600), 0);
  for (const char* pattern : {"in", "in/", "in/*"}) {
    EXPECT_EQ(names(pattern), (Strings{"in/B", "in/a", "in/b"}));
  }
  EXPECT_EQ(names("*/a"), (Strings{"in/a", "in2/a"}));
  EXPECT_EQ(names("*/old/?"), Strings{"in/old/c"});
  EXPECT_EQ(names("in/_*"), Strings{"in/_SUCCESS"});
  EXPECT_EQ(names("x[1]"), Strings{"x[1]"});
  EXPECT_EQ(names("x*"), Strings{"x[1]"});
  EXPECT_EQ(make_local_storage({})->list(path("in/[ab]")).at(1).name, path("in/b"));
  EXPECT_TRUE(cannot_list("in/pipe", ErrorKind::NotARegularFile));
  fs::create_directory(path("empty"));
  for (const char* pattern : {"", "none", "in/z*", "empty", "in/a/b"}) {
    EXPECT_TRUE(cannot_list(pattern, ErrorKind::FileNotFound));
  }
}

TEST_F(FilesTest, RelativePathsStayInTheDirectory) {
  write("../secret", "x");
  write("../data2/secret", "x");
  write("in/a", "x");
  fs::create_symlink("../secret", path("link"));
  fs::create_symlink(path("../data2"), path("away"));
  for (const char* pattern : {"../secret", "../none", "in/../../secret", "../data/in/a", "..",
                              "../s*", "*/../../secret", "link", "l*", ".", "away", "away/secret",
                              "away/none", "away/*", "a*/secret", "away/../secret"}) {
    EXPECT_TRUE(cannot_list(pattern, ErrorKind::PermissionDenied));
  }
  EXPECT_TRUE(fails([&] { read_copybook_file(directory(), "link"); }, ErrorKind::PermissionDenied));
  EXPECT_TRUE(
      fails([] { make_local_storage({})->list("a"); }, ErrorKind::PermissionDenied, {"directory"}));
}

TEST_F(FilesTest, LinksThatStayInsideAreFollowed) {
  write("2031/a", "x");
  fs::create_symlink("2031", path("latest"));
  fs::create_symlink(path("2031/a"), path("absolute"));
  fs::create_symlink("data", path("../alias"));
  for (const char* name : {"latest/a", "absolute", "2031/../latest/./a"}) {
    EXPECT_EQ(read_copybook_file(path("../alias"), name), "x");
  }
  fs::create_symlink("loop", path("loop"));
  EXPECT_TRUE(cannot_list("loop", ErrorKind::Io));
}

TEST_F(FilesTest, NoPathTellsWhatIsOutside) {
  write("a", "x");
  write("../other/a", "x");
  fs::create_symlink("..", path("up"));
  fs::create_symlink(".", path("here"));
  for (const char* folder : {"other", "none"}) {
    for (const std::string& pattern : {concat("up/", folder, "/", std::string(300, 'a')),
                                       concat("here/../", folder, "/../data/a")}) {
      EXPECT_TRUE(cannot_list(pattern, ErrorKind::PermissionDenied));
    }
  }
}

TEST_F(FilesTest, APathHasTheSystemsLimit) {
  write("in/a", "x");
  EXPECT_EQ(names(concat("in", std::string(PATH_MAX - 4, '/'), "a")).size(), 1U);
  EXPECT_TRUE(cannot_list(concat("in", std::string(PATH_MAX - 3, '/'), "a"), ErrorKind::Io));
}

TEST_F(FilesTest, ABrokenLinkIsNeverPassedOver) {
  write("files/2031/a", "x");
  write("files/2032/b", "x");
  fs::create_symlink("gone", path("files/2032/a"));
  write("folders/2031/a", "x");
  fs::create_symlink("gone", path("folders/2032"));
  for (const char* pattern :
       {"files/2032", "files/*/*", "files/*/a", "folders/*/*", "folders/*/a"}) {
    EXPECT_TRUE(fails([&] { names(pattern); }, ErrorKind::FileNotFound, {"2032", "broken"}))
        << pattern;
  }
}

TEST_F(FilesTest, AFileIsCheckedAgainWhenItIsOpened) {
  write("../secret", "x");
  write("a", "x");
  const Input listed = input("a");
  fs::remove(path("a"));
  fs::create_symlink("../secret", path("a"));
  EXPECT_TRUE(fails([&] { open_reader(listed, kLines)->next(); }, ErrorKind::PermissionDenied));
  fs::remove(path("a"));
  ASSERT_EQ(mkfifo(path("a").c_str(), 0600), 0);
  EXPECT_TRUE(fails([&] { open_reader(listed, kLines)->next(); }, ErrorKind::NotARegularFile));
  fs::remove(path("a"));
  write("a", "yy");
  EXPECT_TRUE(fails([&] { open_reader(listed, kLines)->next(); }, ErrorKind::Framing, {"changed"}));
}

TEST_F(FilesTest, CopybooksHaveALimit) {
  EXPECT_EQ(read_copybook_file(directory(), "a.cpy"), std::nullopt);
  write("a.cpy", "");
  EXPECT_EQ(read_copybook_file(directory(), "a.cpy"), "");
  fs::resize_file(path("a.cpy"), kMaxCopybookBytes + 1);
  EXPECT_TRUE(fails([&] { read_copybook_file(directory(), "a.cpy"); }, ErrorKind::LimitExceeded));
}

TEST_F(FilesTest, AChangeDuringAScanIsAnError) {
  const std::string bytes(1'000'000, 'a');
  const auto modified = fs::file_time_type::clock::now() - std::chrono::hours(1);
  const std::vector<std::function<void()>> changes = {
      [&] { fs::resize_file(path("a"), 500'000); },
      [&] { std::ofstream(path("a"), std::ios::app) << bytes; }, [&] { write("a", bytes); },
      [&] {
        usleep(20'000);  // past the grain of the file system's clock
        write("a", bytes);
        fs::last_write_time(path("a"), modified);
      }};
  for (const auto& change : changes) {
    write("a", bytes);
    fs::last_write_time(path("a"), modified);
    const auto reader = open_reader(input("a"), framing_of(std::nullopt, 100));
    ASSERT_NE(reader->next(), nullptr);
    change();
    EXPECT_TRUE(fails([&] { read_all(*reader); }, ErrorKind::Framing, {"changed"}));
  }
}

TEST_F(FilesTest, AReplacedFileIsReadAsItWas) {
  write("a", std::string(1'000'000, 'a'));
  write("b", std::string(1'000'000, 'b'));
  const auto reader = open_reader(input("a"), framing_of(std::nullopt, 1000));
  const size_t first = reader->next()->size();
  fs::rename(path("b"), path("a"));
  EXPECT_EQ(data_of(read_all(*reader)), Strings(1000 - first, std::string(1000, 'a')));
}

TEST_F(FilesTest, OneFileIsOpenAtATimeAndSkippedOnesNever) {
  for (int i = 0; i < 200; ++i) write("part" + std::to_string(i), "x\n");
  Input parts = input(".");
  parts.files[7].skipped = true;
  fs::remove(path(parts.files[7].name));
  const size_t before = open_descriptors();
  const auto reader = open_reader(parts, kLines);
  EXPECT_EQ(open_descriptors(), before);
  while (reader->next() != nullptr) ASSERT_EQ(open_descriptors(), before + 1);
  EXPECT_EQ(open_descriptors(), before);
  EXPECT_EQ(reader->bytes_read(), 2 * 199);
  EXPECT_EQ(reader->bytes_total(), 2 * 199);
}

using CompressionTest = FolderTest;

const std::array<std::pair<Compression, const char*>, 3> kMethods = {
    {{Compression::Gzip, "a.GZ"}, {Compression::Bzip2, "a.bz2"}, {Compression::Zstd, "a.zst"}}};

TEST_F(CompressionTest, MembersAreJoined) {
  for (const auto& [method, name] : kMethods) {
    const std::string members =
        compressed("a\nb", method) + compressed("", method) + compressed("c\n", method);
    EXPECT_EQ(read(members, kLines, name), (Strings{"a", "bc"}));
    EXPECT_EQ(read(members + std::string(80, '\0'), kLines, name), (Strings{"a", "bc"}));
    EXPECT_TRUE(refuses(members + "stray bytes", kLines, {"invalid"}, name));
    EXPECT_TRUE(refuses(concat(members, '\0', members), kLines, {"invalid"}, name));
    EXPECT_TRUE(refuses("plain text\n", kLines, {"compression"}, name));
  }
}

TEST_F(CompressionTest, JoinedTextLosesEachByteOrderMark) {
  const std::string member = compressed("\xEF\xBB\xBFx\n", Compression::Gzip);
  EXPECT_EQ(read(member + member, kLines, "a.gz"), (Strings{"x", "x"}));
}

TEST_F(CompressionTest, ItIsRecognizedWhateverItBeginsWith) {
  for (const auto& [method, name] : kMethods) {
    EXPECT_TRUE(
        refuses(compressed("", method) + compressed("a\n", method), kLines, {"is compressed"}))
        << name;
  }
  const std::string after_skippable_frame =
      from_hex("502A4D18 04000000 0F000000") + compressed("a\n", Compression::Zstd);
  EXPECT_TRUE(refuses(after_skippable_frame, kLines, {"Set compression 'zstd'"}));
  EXPECT_EQ(read(after_skippable_frame, kLines, "a.zst"), Strings{"a"});
}

TEST_F(CompressionTest, DamageNeverChangesTheRows) {
  for (const auto& [method, file] : kMethods) {
    const std::string name = file;
    const std::string whole = compressed("first\nsecond\n", method);
    for (size_t at = 1; at < whole.size(); ++at) {
      EXPECT_TRUE(refuses(whole.substr(0, at), kLines, {"truncated"}, name)) << at;
      std::string damaged = whole;
      damaged[at] ^= 0x01;
      if (!refuses(damaged, kLines, {}, name)) {
        EXPECT_EQ(read(damaged, kLines, name), (Strings{"first", "second"}));
      }
    }
  }
}

TEST_F(CompressionTest, TheOptionBeatsTheName) {
  write("a.gz", "plain\n");
  Input named = input("a.gz");
  named.compression = Compression::None;
  EXPECT_EQ(data_of(read_all(*open_reader(named, kLines))), Strings{"plain"});
}

TEST_F(CompressionTest, TheZstdWindowHasALimit) {
  // A frame of one raw block, whose header asks for a window of 128 or 256 MiB.
  EXPECT_EQ(read(from_hex("28B52FFD 00 88 090000 41"), kLines, "a.zst"), Strings{"A"});
  EXPECT_TRUE(fails([&] { read(from_hex("28B52FFD 00 90 090000 41"), kLines, "a.zst"); },
                    ErrorKind::LimitExceeded, {"128 MiB"}));
}

class ProgramTest : public FolderTest {
 protected:
  void TearDown() override {
    interrupt_hook = nullptr;
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a child is left";
  }

  static std::unique_ptr<Reader> start(const std::string& command, const Framing& framing = kLines,
                                       std::optional<Compression> compression = std::nullopt) {
    Input input{make_program_storage(command), {}};
    input.files = input.storage->list(command);
    input.compression = compression;
    return open_reader(input, framing);
  }

  static Strings output(const std::string& command) { return data_of(read_all(*start(command))); }

  // A killed process may linger as a zombie until its new parent reaps it.
  static bool dies(const std::string& id) {
    for (int tries = 0; tries < 1000; ++tries, usleep(10'000)) {
      std::string status;
      std::getline(std::ifstream("/proc/" + id + "/stat"), status);
      if (status.empty() || status.find(") Z") != std::string::npos) return true;
    }
    return false;
  }
};

TEST_F(ProgramTest, AFailureGivesItsStatus) {
  EXPECT_EQ(output("echo a; echo b"), (Strings{"a", "b"}));
  EXPECT_TRUE(fails([] { output("echo a; exit 3"); }, ErrorKind::ProgramFailed, {"exit code 3"}));
  EXPECT_TRUE(fails([] { output("exec >&-; sleep 0.05; exit 4"); }, ErrorKind::ProgramFailed,
                    {"exit code 4"}));
  EXPECT_TRUE(fails([] { output("kill -KILL $$"); }, ErrorKind::ProgramFailed, {"signal 9"}));
}

TEST_F(ProgramTest, AFailureOutranksTheOutputThatItSpoiled) {
  for (const RecordFormat format : {RecordFormat::Fixed, RecordFormat::Variable}) {
    for (const Compression method : {Compression::None, Compression::Gzip}) {
      const auto reader = start("echo no such file; exit 2", framing_of(format, 5), method);
      EXPECT_TRUE(fails([&] { read_all(*reader); }, ErrorKind::ProgramFailed, {"exit code 2"}));
    }
  }
}

TEST_F(ProgramTest, ItInheritsNoInputDescriptorsOrIgnoredSignals) {
  const int inherited = fcntl(STDERR_FILENO, F_DUPFD, 40);
  const auto previous = signal(SIGPIPE, SIG_IGN);
  EXPECT_EQ(output("cat; test -e /dev/fd/" + std::to_string(inherited) + " || echo closed"),
            Strings{"closed"});
  EXPECT_TRUE(fails([] { output("kill -PIPE $$"); }, ErrorKind::ProgramFailed, {"signal 13"}));
  signal(SIGPIPE, previous);
  close(inherited);
}

TEST_F(ProgramTest, AStalledProgramDeliversWhatItSentAndIsKilled) {
  auto reader = start("trap '' TERM; sleep 600 & echo $!; wait");
  const std::string grandchild(as_text(reader->next()->record(0)));
  reader.reset();
  EXPECT_TRUE(dies(grandchild));

  write("a.gz", compressed(from_hex("00090000 4142434445"), Compression::Gzip));
  reader = start("cat '" + path("a.gz").string() + "'; sleep 600",
                 framing_of(RecordFormat::Variable, 5), Compression::Gzip);
  EXPECT_EQ(as_text(reader->next()->record(0)), "ABCDE");
}

TEST_F(ProgramTest, OneThatCannotBeKilledIsNotWaitedFor) {
  if (getuid() != 0) GTEST_SKIP() << "only root can become another user";
  constexpr uid_t kNobody = 65534;
  auto reader = start("echo $$; exec sleep 600");
  const pid_t shell = std::stoi(std::string(as_text(reader->next()->record(0))));
  ASSERT_EQ(setresuid(kNobody, kNobody, 0), 0);
  reader.reset();
  ASSERT_EQ(setresuid(0, 0, 0), 0);
  EXPECT_EQ(kill(shell, SIGKILL), 0);
  EXPECT_EQ(waitpid(shell, nullptr, 0), shell);
}

TEST_F(ProgramTest, AWaitCanBeCancelled) {
  struct Cancelled {};
  interrupt_hook = [] {
    static int calls = 0;
    if (++calls % 10 == 0) throw Cancelled();
  };
  EXPECT_THROW(output("sleep 600"), Cancelled);
  EXPECT_THROW(output("exec >&-; sleep 600"), Cancelled);
}

}  // namespace
}  // namespace cobol_fdw::storage
