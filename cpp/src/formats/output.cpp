#include "formats/output.hpp"

#include <algorithm>
#include <charconv>

#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {

void append_numbers(std::string& out, Span<const double> values, std::string_view separator) {
  constexpr std::ptrdiff_t longest_entry = 32;
  char buffer[1024], *const limit = std::end(buffer);
  for (const double* value = values.begin(); value != values.end();) {
    char* end = buffer;
    for (; value != values.end() && limit - end >= longest_entry; ++value) {
      if (value != values.begin()) end = std::copy(separator.begin(), separator.end(), end);
      // Large tables are mostly zeros.
      *end = '0';
      end = *value == 0 ? end + 1 : std::to_chars(end, limit, *value).ptr;
    }
    out.append(buffer, static_cast<std::size_t>(end - buffer));
    check_written_size(out);
  }
}

bool is_identifier(const std::string& name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  return is_letter(name[0]) && std::all_of(name.begin(), name.end(),
                                           [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

Span<const double> full_table(const Network& network, VariableId variable, std::vector<double>& room) {
  const Cpt& cpt = network.cpt(variable);
  if (cpt.kind == Cpt::Kind::table) return {cpt.values, cpt.rows * cpt.state_count};
  return room = network.table(variable);
}

void count_entries(double& total, const Network& network, VariableId variable, std::string_view format) {
  double entries = network.state_count(variable);
  for (VariableId parent : network.parents(variable)) entries *= network.state_count(parent);
  if ((total += entries) <= max_file_entries) return;
  cannot_hold(
      format, "the node " + quote(network.name(variable)),
      "its full table takes the file past the limit of " + std::to_string(max_file_entries) + " entries");
}

void check_entries(const Network& network, std::string_view format) {
  double total = 0;
  for (VariableId variable = 0; variable < network.size(); ++variable)
    count_entries(total, network, variable, format);
}

void check_written_size(const std::string& out) {
  if (out.size() <= max_file_bytes) return;
  throw ModelError("the file would pass the limit of " + std::to_string(max_file_bytes) + " bytes");
}

void cannot_hold(std::string_view format, const std::string& what, const std::string& reason) {
  throw ModelError(std::string(format) + " cannot hold " + what + ": " + reason + "; save as .json instead");
}

}  // namespace sepset::formats
