#pragma once

#include <string>

#include "formats/output.hpp"
#include "formats/source.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {

class XmlTree;

/// In UAI a state costs a name in memory but nothing in the file, so their total needs a limit of its own.
inline constexpr std::size_t max_uai_states = std::size_t{1} << 22;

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

void write(const Network& network, Format format, const Sink& sink);
void write(const DynamicNetwork& network, Format format, const Sink& sink);
void write_bif(const Network& network, Output& out);
void write_net(const Network& network, Output& out);
void write_uai(const Network& network, Output& out);
void write_xmlbif(const Network& network, Output& out);
void write_json(const Network& network, Output& out);
void write_json(const DynamicNetwork& network, Output& out);
void write_xdsl(const Network& network, Output& out);
void write_xdsl(const DynamicNetwork& network, Output& out);

}  // namespace sepset::formats
