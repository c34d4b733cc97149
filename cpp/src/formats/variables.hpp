#pragma once

// What several formats say alike about a variable.

#include <string>
#include <vector>

#include "formats/tokenizer.hpp"

namespace sepset::formats {

/// "0", "1", ...: the states of a variable whose file gives only their number.
std::vector<std::string> numbered_states(std::size_t count);

/// Names for states that a file gives as numbers: each level, or each interval between two of them.
std::vector<std::string> level_states(const std::vector<std::string>& levels, bool intervals);

/// The reasons for refusing a node.
std::string influence_diagram(std::string_view name, std::string_view kind);
std::string continuous_node(std::string_view name);

/// Reads `discrete [ n ]`, the type of a variable in BIF and DSC, and returns n.
std::size_t read_discrete_type(Tokenizer& in, std::string_view name);

}  // namespace sepset::formats
