#pragma once

#include <vector>

#include "cobol_fdw/probe/trial.hpp"

// The candidates that are worth a trial. Of two that fit alike, the earlier is preferred.
namespace cobol_fdw::probe {

// Whether the data opens with a chain of IBM's descriptors that fixed records of this length could
// not hold as fields of their own.
bool has_foreign_descriptors(const storage::Head& head, uint32_t length);

// The bytes of all fields of all views, which is what it costs to weigh one record.
size_t bytes_weighed(const layout::Layout& layout);

// Lists the framings of what lies between the headers and trailers that `ends` gives.
std::vector<Candidate> framings(const Convention& convention, const storage::Head& head,
                                const RecordOptions& ends);

// Lists fixed framings of about the copybook's length, whether or not they divide the file.
std::vector<Candidate> nearby_framings(const Convention& convention, const storage::Head& head,
                                       const RecordOptions& ends);

// Lists the framings that need bytes to be skipped at either end.
std::vector<Candidate> framings_with_ends(const Convention& convention, const storage::Head& head);

}  // namespace cobol_fdw::probe
