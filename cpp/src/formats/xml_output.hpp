#pragma once

#include <string>
#include <string_view>

namespace sepset::formats {

inline constexpr const char* xml_declaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// A name as the text of an element, or of an attribute in double quotes.
std::string xml_text(const std::string& name, std::string_view format);

/// Refuses a file with more elements than sepset would read back.
void check_elements(const std::string& out, std::string_view format);

}  // namespace sepset::formats
