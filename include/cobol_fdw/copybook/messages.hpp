#pragma once

#include <string>
#include <string_view>

#include "cobol_fdw/copybook/entry.hpp"

// How messages speak of a copybook's text and entries.
namespace cobol_fdw::copybook {

// In quotes, and cut short if it is long.
std::string excerpt(std::string_view text);

// item "NAME"
std::string item_name(const Entry& entry);

// An error at an entry, whose message is the item's name and then what is wrong with it.
Error item_error(const Entry& entry, std::string_view what, ErrorKind kind = ErrorKind::Copybook);

}  // namespace cobol_fdw::copybook
