#pragma once

#include "formats/xml_tree.hpp"

namespace sepset::bindings {

struct ExpatApi;

/// The XML parser of Python's standard library. Making one needs the GIL, and `parse` does not.
class Expat {
 public:
  Expat();

  /// Fills `tree` from a file's bytes, which with `is_utf8` are UTF-8 whatever they declare. Entities of the
  /// file's own are refused, and nothing outside it is ever read.
  void parse(std::string_view text, bool is_utf8, formats::XmlTree& tree) const;

 private:
  const ExpatApi& api_;
};

}  // namespace sepset::bindings
