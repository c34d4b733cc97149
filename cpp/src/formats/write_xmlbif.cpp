// XMLBIF, version 0.3.
#include "formats/codecs.hpp"
#include "formats/output.hpp"
#include "formats/xml_output.hpp"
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

std::string write_xmlbif(const Network& network) {
  check_entries(network, "XMLBIF");
  std::string out = xml_declaration;
  append(out, "<BIF VERSION=\"0.3\">\n<NETWORK>\n<NAME>", element_text(network.title()), "</NAME>\n");
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    append(out, "<VARIABLE TYPE=\"nature\">\n  <NAME>", element_text(network.name(variable)), "</NAME>\n");
    for (const std::string& state : network.states(variable))
      append(out, "  <OUTCOME>", element_text(state), "</OUTCOME>\n");
    check_written_size(out += "</VARIABLE>\n");
  }
  std::vector<double> room;
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    append(out, "<DEFINITION>\n  <FOR>", element_text(network.name(variable)), "</FOR>\n");
    for (VariableId parent : network.parents(variable))
      append(out, "  <GIVEN>", element_text(network.name(parent)), "</GIVEN>\n");
    append_numbers(out += "  <TABLE>", full_table(network, variable, room), " ");
    out += "</TABLE>\n</DEFINITION>\n";
  }
  check_elements(out += "</NETWORK>\n</BIF>\n", "XMLBIF");
  return out;
}

}  // namespace sepset::formats
