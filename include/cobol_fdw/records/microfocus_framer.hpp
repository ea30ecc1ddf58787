#pragma once

#include <memory>

#include "cobol_fdw/records/framer.hpp"

// Micro Focus's variable-format record sequential files.
namespace cobol_fdw::records {

// Throws an Error that names no file where the header is that of a file which cannot be read.
std::unique_ptr<Framer> make_microfocus_framer(Bytes header);

}  // namespace cobol_fdw::records
