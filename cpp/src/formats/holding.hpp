#pragma once

// What several formats need to hold a network, and how they refuse one.

#include <string>
#include <string_view>
#include <vector>

#include "sepset/network.hpp"

namespace sepset::formats {

/// "<format> cannot hold <what>: <reason>", with the way out.
[[noreturn]] void cannot_hold(std::string_view format, const std::string& what, const std::string& reason);

/// A variable's full table: the network's own numbers, or a compact node's expanded into `room`.
Span<const double> full_table(const Network& network, VariableId variable, std::vector<double>& room);
/// Adds a variable's full table to a file's count of entries, and refuses it past the limit.
void count_entries(double& total, const Network& network, VariableId variable, std::string_view format);
/// The same for every variable, before any table is expanded.
void check_entries(const Network& network, std::string_view format);

/// Whether a name is ASCII letters, digits and '_', with no digit first.
bool is_identifier(const std::string& name);

inline constexpr const char* xml_declaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
/// A name as the text of an element, or of an attribute in double quotes.
std::string xml_text(const std::string& name, std::string_view format);
/// Refuses a file with more elements than sepset would read back.
void check_elements(std::size_t count, std::string_view format);

}  // namespace sepset::formats
