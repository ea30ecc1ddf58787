#pragma once

#include "cobol_fdw/storage/storage.hpp"

namespace cobol_fdw::storage {

// A storage whose one object, which has no name or size, is the output of a shell command.
std::unique_ptr<Storage> make_program_storage(std::string command);

}  // namespace cobol_fdw::storage
