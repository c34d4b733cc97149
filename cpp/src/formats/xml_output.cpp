#include "formats/xml_output.hpp"

#include "formats/output.hpp"
#include "formats/tokenizer.hpp"
#include "model/names.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {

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
        append(text, "&#", int{c}, ';');
        break;
      default:
        text += c;
        allowed &= static_cast<unsigned char>(c) >= ' ';
    }
  }
  if (!allowed) cannot_hold(format, "the name " + quote(name), "XML forbids one of its characters");
  return text;
}

void check_elements(const std::string& out, std::string_view format) {
  if (out.size() < max_xml_elements) return;
  std::size_t elements = 0;
  for (std::size_t i = 1; i < out.size(); ++i) elements += (out[i - 1] == '<') & (out[i] != '/');
  if (elements <= max_xml_elements) return;
  cannot_hold(format, "this network",
              "the file would pass the limit of " + std::to_string(max_xml_elements) + " elements");
}

}  // namespace sepset::formats
