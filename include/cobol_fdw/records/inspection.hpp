#pragma once

#include <memory>

#include "cobol_fdw/records/framer.hpp"

namespace cobol_fdw::records {

// Looks at the start of a newly opened file, refuses it if it plainly is not what the options say,
// and chooses its framer. Every process that reads any part of the file does this, and so all
// agree.
std::unique_ptr<Framer> inspect(Window& window, const Framing& framing, bool compression_is_set);

// Completes a framer's error with the file, the place and the likely cause.
Error locate_fault(Error fault, Window& window, const Boundary& boundary, const Framing& framing);

}  // namespace cobol_fdw::records
