#pragma once

#include "cobol_fdw/probe/trial.hpp"

namespace cobol_fdw::probe {

// A sentence that spells a few of the file's own words in each likely code page, so that a reader
// can pick the right one. It is empty if the pages agree on all of the sampled text.
std::string words_in_code_pages(const Trial& trial, const storage::Head& head, size_t window);

}  // namespace cobol_fdw::probe
