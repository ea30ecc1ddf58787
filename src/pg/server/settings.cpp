#include "cobol_fdw/pg/server/settings.hpp"

#include "cobol_fdw/pg/server/postgres.hpp"

namespace cobol_fdw::pg {
namespace {

bool pushdown = true;
bool simd = true;

}  // namespace

void define_settings() {
  DefineCustomBoolVariable("cobol_fdw.pushdown", "Runs filters and aggregates inside the scan.",
                           nullptr, &pushdown, true, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr,
                           nullptr);
  DefineCustomBoolVariable("cobol_fdw.simd", "Decodes fields with vector instructions.", nullptr,
                           &simd, true, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
  reserve_setting_prefix("cobol_fdw");
}

bool pushdown_is_on() {
  return pushdown;
}

size_t memory_for_scan() {
  return static_cast<size_t>(work_mem) * 1024 / 4 * 3;
}

decode::Kernels chosen_kernels() {
  return simd ? decode::Kernels::Vector : decode::Kernels::Scalar;
}

}  // namespace cobol_fdw::pg
