#include "formats/xml_tree.hpp"

#include <algorithm>
#include <cstring>

#include "formats/tokenizer.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {

// A byte of another encoding may take three in UTF-8. Only a DTD's default attributes can add more.
XmlTree::XmlTree(const Input& input) : Source(input.file, input.job), most_bytes_(4 * input.text.size()) {
  strings_.reserve(input.text.size());
}

void XmlTree::open(std::string_view tag, const char* const* attributes, std::size_t line) {
  const auto fail = [&](const char* what, std::size_t limit) {
    throw ParseError(file(), line, what + (" the limit of " + std::to_string(limit)));
  };
  if (elements_.size() == max_xml_elements) fail("the number of XML elements passes", max_xml_elements);
  if (open_.size() == max_nesting) fail("elements nest past", max_nesting);
  const auto start = static_cast<std::uint32_t>(strings_.size());
  strings_.append(tag) += '\0';
  for (; *attributes; ++attributes) strings_.append(*attributes) += '\0';
  if (strings_.size() > most_bytes_) fail("with the DTD's default attributes, the bytes pass", most_bytes_);
  const auto text = static_cast<std::uint32_t>(strings_.size());
  open_.push_back(static_cast<std::uint32_t>(elements_.size()));
  elements_.push_back({start, text, text, 0, static_cast<std::uint32_t>(line)});
}

void XmlTree::add_text(std::string_view text) {
  if (open_.back() + 1 < elements_.size()) return;
  elements_.back().text_end = static_cast<std::uint32_t>(strings_.append(text).size());
}

void XmlTree::close() {
  elements_[open_.back()].end = static_cast<std::uint32_t>(elements_.size());
  open_.pop_back();
}

std::size_t XmlTree::line(Position position) const {
  return std::partition_point(elements_.begin(), elements_.end(),
                              [&](const Entry& entry) { return &strings_[entry.start] < position; })
      ->line;
}

Source::Position XmlElement::position() const { return &tree_->strings_[tree_->elements_[index_].start]; }
XmlElement XmlElement::end() const { return {*tree_, tree_->elements_[index_].end}; }
void XmlElement::fail(const std::string& reason) const { tree_->fail_at(position(), reason); }
void XmlElement::refuse(const std::string& reason) const { tree_->refuse_at(position(), reason); }

std::optional<std::string_view> XmlElement::attribute(std::string_view name) const {
  const auto after = [](const char* string) { return string + std::strlen(string) + 1; };
  const char* const text = &tree_->strings_[tree_->elements_[index_].text];
  for (const char* key = after(position()); key != text; key = after(after(key))) {
    if (key == name) return after(key);
  }
  return std::nullopt;
}

std::string_view XmlElement::text() const {
  if (begin() != end())
    fail("<" + std::string(tag()) + "> holds text, not <" + std::string(begin().tag()) + ">");
  const XmlTree::Entry& entry = tree_->elements_[index_];
  return {&tree_->strings_[entry.text], entry.text_end - entry.text};
}

Numbers XmlElement::numbers(std::vector<double>& room) const {
  Tokenizer in({text(), tree_->file(), tree_->job()}, {",", 0});
  try {
    room.clear();
    in.numbers(room);
    if (!in.at_end()) in.fail_expecting("a number");
  } catch (const ParseError& error) {
    throw ParseError(error.file(), tree_->line(position()) + error.line() - 1, error.reason());
  }
  return {room, position()};
}

std::optional<XmlElement> XmlElement::find(std::string_view wanted) const {
  for (const XmlElement child : *this) {
    if (child.tag() == wanted) return child;
  }
  return std::nullopt;
}

XmlElement XmlElement::only(std::string_view wanted) const {
  XmlElement found = *this;
  std::size_t count = 0;
  for (const XmlElement child : *this) {
    if (child.tag() == wanted) found = child, ++count;
  }
  if (count != 1)
    fail("<" + std::string(tag()) + "> needs one <" + std::string(wanted) + ">, found " +
         std::to_string(count));
  return found;
}

}  // namespace sepset::formats
