#include "cobol_fdw/records/window.hpp"

#include <gtest/gtest.h>

#include <random>

namespace cobol_fdw::records {
namespace {

// Where the bytes lie in the buffer depends on their offset and on the buffer's address.
TEST(Window, KeepsItsBytesAsItGrowsAndMoves) {
  std::mt19937 random(1);
  std::string file(2 * kChunkBytes, '\0');
  for (char& byte : file) byte = static_cast<char>(random());

  for (uint64_t header = 0; header <= 4096; header += 23) {
    RecordOptions options;
    options.header_bytes = header;
    const storage::Head head{file, true, std::nullopt};
    Window window(open_memory(head), options);
    for (const size_t more : {size_t{1}, size_t{5000}, size_t{70'000}, kChunkBytes}) {
      ASSERT_TRUE(window.extend(more, more));
      window.move_to(window.begin() + more / 3);
      const BufferSpan span = window.span();
      ASSERT_TRUE(as_text({span.data, span.size}) == file.substr(span.offset, span.size)) << header;
      EXPECT_EQ((reinterpret_cast<uintptr_t>(span.data) - span.offset) % 4096, 2048);
    }
  }
}

}  // namespace
}  // namespace cobol_fdw::records
