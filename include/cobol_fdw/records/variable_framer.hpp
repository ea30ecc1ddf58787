#pragma once

#include "cobol_fdw/records/framer.hpp"

namespace cobol_fdw::records {

std::unique_ptr<Framer> make_variable_framer(DescriptorFormat records,
                                             std::optional<DescriptorFormat> blocks);

}  // namespace cobol_fdw::records
