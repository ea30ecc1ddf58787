#pragma once

#include <optional>
#include <string>

#include "cobol_fdw/probe/trial.hpp"

// Why a trial's candidate must not be suggested, in sentences for the user.
namespace cobol_fdw::probe {

bool begins_in_ascii(const storage::Head& head, size_t window);

// "fixed records of 80 bytes"
std::string describe(const Candidate& candidate);
// A sentence that gives the copybook's length beside that of the records.
std::string compare_lengths(const Candidate& candidate, uint32_t shortest, uint32_t longest);

// Objects if the fields do not hold what the copybook says.
std::optional<std::string> find_misfit(const Trial& trial);

// Objects if the fields fit, but the candidate might lose records or shift values.
std::optional<std::string> find_doubt(const Trial& trial, const storage::Head& head);

// Objects if the fields would fit once some bytes at the start of each record were passed over.
std::optional<std::string> find_prefix(const Trial& trial, const storage::Head& head);

// Objects if the data was converted as text although not all of its fields are text.
std::optional<std::string> find_ruin(const Trial& trial, const storage::Head& head, size_t window);

}  // namespace cobol_fdw::probe
