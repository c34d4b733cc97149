// XMLBIF, versions 0.2 and 0.3.
#include "formats/codecs.hpp"
#include "formats/row_table.hpp"
#include "formats/variables.hpp"
#include "formats/xml_tree.hpp"
#include "model/names.hpp"

namespace sepset::formats {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(xml_blanks), text.size()));
  return text.substr(0, text.find_last_not_of(xml_blanks) + 1);
}

std::string_view name_in(XmlElement element) { return trimmed(element.text()); }

// The names in the children with this tag.
template <class Name>
const std::vector<Name>& list_names(XmlElement parent, std::string_view tag, std::vector<Name>& names) {
  names.clear();
  for (const XmlElement child : parent) {
    if (child.tag() == tag) names.emplace_back(name_in(child));
  }
  return names;
}

void check_kind(XmlElement variable, std::string_view name, std::string_view given) {
  const auto is = [&](std::string_view kind) { return equal_ignoring_case(given, kind); };
  for (const char* kind : {"decision", "utility"}) {
    if (is(kind)) variable.refuse(influence_diagram(name, kind));
  }
  if (is("continuous")) variable.refuse(continuous_node(name));
  if (!is("") && !is("nature") && !is("chance") && !is("discrete"))
    variable.fail("variable " + quote(name) + " has the unknown type " + quote(given));
}

class XmlbifReader {
 public:
  explicit XmlbifReader(const XmlTree& tree) : network_(tree.root().only("NETWORK")), draft_(tree) {}

  Network read() {
    if (const auto title = network_.find("NAME")) draft_.title = name_in(*title);
    for (const XmlElement element : network_) {
      if (element.tag() == "VARIABLE") declare(element);
    }
    for (const XmlElement element : network_) {
      if (element.tag() == "DEFINITION") {
        const Family family = link(element);
        draft_.define(family, element.only("TABLE").numbers(numbers_).values);
      } else if (element.tag() == "PROBABILITY") {
        read_old_table(element);
      }
    }
    return draft_.finish(network_.position());
  }

 private:
  void declare(XmlElement variable) {
    const std::string_view name = name_in(variable.only("NAME"));
    check_kind(variable, name, trimmed(variable.attribute("TYPE").value_or("")));
    if (const auto type = variable.find("TYPE")) check_kind(variable, name, name_in(*type));
    if (list_names(variable, "OUTCOME", states_).empty()) list_names(variable, "VALUE", states_);
    draft_.declare(name, states_, variable.position());
  }

  Family link(XmlElement definition) {
    list_names(definition, "GIVEN", words_);
    words_.insert(words_.begin(), name_in(definition.only("FOR")));
    return draft_.link(words_, definition.position());
  }

  // Version 0.2 gives a table in the three ways of BIF.
  void read_old_table(XmlElement definition) {
    table_.start(link(definition));
    for (const XmlElement part : definition) {
      if (part.tag() == "TABLE") {
        table_.set_child_slowest(part.numbers(numbers_));
      } else if (part.tag() == "DEFAULT") {
        table_.set_default(part.only("TABLE").numbers(numbers_));
      } else if (part.tag() == "ENTRY") {
        const std::size_t row =
            draft_.row(table_.family(), list_names(part, "VALUE", words_), part.position());
        table_.set_row(row, part.only("TABLE").numbers(numbers_));
      }
    }
    table_.finish();
  }

  XmlElement network_;
  Draft draft_;
  RowTable table_{draft_};
  // Reused from element to element.
  std::vector<std::string> states_;
  std::vector<std::string_view> words_;
  std::vector<double> numbers_;
};

}  // namespace

Network read_xmlbif(const XmlTree& tree) { return XmlbifReader(tree).read(); }

}  // namespace sepset::formats
