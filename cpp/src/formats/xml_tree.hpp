#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/source.hpp"

namespace sepset::formats {

inline constexpr std::string_view xml_blanks = " \t\r\n";

class XmlTree;

/// A handle on one element of a tree.
class XmlElement {
 public:
  XmlElement(const XmlTree& tree, std::uint32_t index) : tree_(&tree), index_(index) {}

  Source::Position position() const;
  std::string_view tag() const { return position(); }
  std::optional<std::string_view> attribute(std::string_view name) const;
  /// These two refuse an element that holds others.
  std::string_view text() const;
  Numbers numbers(std::vector<double>& room) const;

  /// Its children, for a range-based loop.
  XmlElement begin() const { return {*tree_, index_ + 1}; }
  XmlElement end() const;
  XmlElement operator*() const { return *this; }
  void operator++() { *this = end(); }
  bool operator!=(XmlElement other) const { return index_ != other.index_; }

  /// The first child with this tag.
  std::optional<XmlElement> find(std::string_view tag) const;
  /// The child with this tag. Refuses none, or several.
  XmlElement only(std::string_view tag) const;

  [[noreturn]] void fail(const std::string& reason) const;
  [[noreturn]] void refuse(const std::string& reason) const;

 private:
  const XmlTree* tree_;
  std::uint32_t index_;
};

/// The elements of an XML file, within the limits on their number and nesting. An XML parser fills it by
/// calling open, add_text and close in the file's order.
class XmlTree final : public Source {
 public:
  explicit XmlTree(const Input& input);

  /// `attributes` holds names and values in turn, and ends with a null.
  void open(std::string_view tag, const char* const* attributes, std::size_t line);
  void add_text(std::string_view text);
  void close();

  XmlElement root() const { return {*this, 0}; }
  std::size_t line(Position position) const override;

 private:
  friend class XmlElement;

  // `start`, `text` and `text_end` are places in strings_. `end` is the first element after its descendants.
  struct Entry {
    std::uint32_t start, text, text_end, end, line;
  };

  // In the file's order.
  std::vector<Entry> elements_;
  // For each element its tag and attributes, each ended by a zero byte, and then its text up to any child.
  std::string strings_;
  std::size_t most_bytes_;
  std::vector<std::uint32_t> open_;
};

}  // namespace sepset::formats
