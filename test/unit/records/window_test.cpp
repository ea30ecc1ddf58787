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
    // This takes the buffer that an earlier window has left, so the next one starts small.
    const Window idle(open_memory({"", true, std::nullopt}), options);
    Window window(open_memory({file, true, std::nullopt}), options);
    for (const size_t more : {size_t{1}, size_t{5000}, size_t{70'000}, kChunkBytes}) {
      ASSERT_TRUE(window.extend(more, more));
      window.move_to(window.begin() + more / 3);
      const BufferSpan view = window.view();
      ASSERT_TRUE(as_text({view.data, view.size}) == file.substr(view.offset, view.size)) << header;
      EXPECT_EQ((reinterpret_cast<uintptr_t>(view.data) - view.offset) % 4096, 2048);
    }
  }
}

}  // namespace
}  // namespace cobol_fdw::records
