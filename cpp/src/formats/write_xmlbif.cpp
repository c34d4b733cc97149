// XMLBIF, version 0.3.
#include "formats/codecs.hpp"
#include "formats/holding.hpp"
#include "formats/xml_tree.hpp"
#include "model/names.hpp"

namespace sepset::formats {
namespace {

std::string element_text(const std::string& name) {
  const auto is_blank = [](char c) { return xml_blanks.find(c) != xml_blanks.npos; };
  if (!name.empty() && (is_blank(name.front()) || is_blank(name.back())))
    cannot_hold("XMLBIF", "the name " + quote(name), "readers drop the blanks around it");
  return xml_text(name, "XMLBIF");
}

}  // namespace

void write_xmlbif(const Network& network, Output& out) {
  check_entries(network, "XMLBIF");
  std::size_t elements = 3;
  for (VariableId variable = 0; variable < network.size(); ++variable)
    elements += 5 + network.state_count(variable) + network.parents(variable).size();
  check_elements(elements, "XMLBIF");
  out << xml_declaration << "<BIF VERSION=\"0.3\">\n<NETWORK>\n<NAME>" << element_text(network.title())
      << "</NAME>\n";
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    out << "<VARIABLE TYPE=\"nature\">\n  <NAME>" << element_text(network.name(variable)) << "</NAME>\n";
    for (const std::string& state : network.states(variable))
      out << "  <OUTCOME>" << element_text(state) << "</OUTCOME>\n";
    out << "</VARIABLE>\n";
  }
  std::vector<double> room;
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    out << "<DEFINITION>\n  <FOR>" << element_text(network.name(variable)) << "</FOR>\n";
    for (VariableId parent : network.parents(variable))
      out << "  <GIVEN>" << element_text(network.name(parent)) << "</GIVEN>\n";
    (out << "  <TABLE>").numbers(full_table(network, variable, room), " ");
    out << "</TABLE>\n</DEFINITION>\n";
  }
  out << "</NETWORK>\n</BIF>\n";
}

}  // namespace sepset::formats
