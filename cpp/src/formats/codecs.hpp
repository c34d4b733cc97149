#pragma once

#include <string>

#include "formats/source.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {

class XmlTree;

/// Any format but the XML ones.
Model read(const Input& input, Format format);
Network read_bif(const Input& input);
Network read_net(const Input& input);
Network read_dne(const Input& input);
Network read_dsc(const Input& input);
Network read_uai(const Input& input);
Model read_json(const Input& input);
Network read_xmlbif(const XmlTree& tree);
Model read_xdsl(const XmlTree& tree);

std::string write_bif(const Network& network);
std::string write_net(const Network& network);
std::string write_uai(const Network& network);
std::string write_xmlbif(const Network& network);
std::string write_json(const Network& network);
std::string write_json(const DynamicNetwork& network);
std::string write_xdsl(const Network& network);
std::string write_xdsl(const DynamicNetwork& network);

}  // namespace sepset::formats
