#include "formats/holding.hpp"

#include <algorithm>

#include "formats/tokenizer.hpp"
#include "model/names.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {

void cannot_hold(std::string_view format, const std::string& what, const std::string& reason) {
  throw ModelError(std::string(format) + " cannot hold " + what + ": " + reason + "; save as .json instead");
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

bool is_identifier(const std::string& name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  return is_letter(name[0]) && std::all_of(name.begin(), name.end(),
                                           [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

std::string xml_text(const std::string& name, std::string_view format) {
  bool allowed =
      is_utf8(name) && name.find("\xEF\xBF\xBE") == name.npos && name.find("\xEF\xBF\xBF") == name.npos;
  std::string text;
  for (const char c : name) {
    switch (c) {
      case '&':
        text += "&amp;";
        break;
      case '<':
        text += "&lt;";
        break;
      case '>':
        text += "&gt;";
        break;
      case '"':
        text += "&quot;";
        break;
      case '\t':
      case '\n':
      case '\r':
        text += "&#" + std::to_string(c) + ";";
        break;
      default:
        text += c;
        allowed &= static_cast<unsigned char>(c) >= ' ';
    }
  }
  if (!allowed) cannot_hold(format, "the name " + quote(name), "XML forbids one of its characters");
  return text;
}

void check_elements(std::size_t count, std::string_view format) {
  if (count <= max_xml_elements) return;
  cannot_hold(format, "this network",
              "the file would pass the limit of " + std::to_string(max_xml_elements) + " elements");
}

}  // namespace sepset::formats
