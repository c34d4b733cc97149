#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "sepset/control.hpp"
#include "sepset/dynamic_network.hpp"
#include "sepset/network.hpp"

namespace sepset {

inline constexpr std::size_t max_file_bytes = std::size_t{1} << 28;
/// The most probabilities that the tables of one file may add up to.
inline constexpr std::size_t max_file_entries = std::size_t{1} << 26;
/// How deep brackets, or the elements of an XML file, may nest.
inline constexpr std::size_t max_nesting = 200;
inline constexpr std::size_t max_xml_elements = std::size_t{1} << 21;

/// The newest version of sepset's JSON, which is the one written.
inline constexpr int json_version = 1;

/// DNE and DSC are only read. Reading XMLBIF and XDSL takes an XML parser, which only the Python package has.
enum class Format { bif, xmlbif, net, xdsl, dne, dsc, uai, json };

/// The format with this name or extension, in any letter case. Throws ModelError.
Format format_named(std::string_view name);

/// Reads a file, by default in the format that its extension names. Throws ParseError for a malformed file,
/// ModelError for a model of a kind that sepset refuses, and std::system_error if the file cannot be read.
Network load(const std::filesystem::path& path, std::optional<Format> format = {},
             const Control& control = {});
/// Reads a file's content, whose names are UTF-8. `file` is what error messages call it.
Network parse(std::string_view text, Format format, const std::string& file = "<text>",
              const Control& control = {});

/// sepset's JSON holds either kind of model.
using Model = std::variant<Network, DynamicNetwork>;
Model parse_json(std::string_view text, const std::string& file = "<text>", const Control& control = {});
/// Reads a JSON file that holds a dynamic network.
DynamicNetwork load_dynamic(const std::filesystem::path& path);

/// A file's content, at full precision. Throws a ModelError that names what the format cannot hold.
/// UAI has no names: it numbers variables and states by their ids.
std::string serialize(const Network& network, Format format);
/// As JSON or XDSL.
std::string serialize(const DynamicNetwork& network, Format format = Format::json);
/// Writes a file, by default in the format that its extension names. A failed write leaves the old file
/// whole.
void save(const Network& network, const std::filesystem::path& path, std::optional<Format> format = {});
void save(const DynamicNetwork& network, const std::filesystem::path& path,
          std::optional<Format> format = {});

/// One case of a UAI evidence file: (variable, state) pairs.
using ObservedStates = std::vector<std::pair<VariableId, StateId>>;
/// Every case of a UAI evidence file.
std::vector<ObservedStates> load_evidence(const std::filesystem::path& path);
std::vector<ObservedStates> parse_evidence(std::string_view text, const std::string& file = "<text>");

}  // namespace sepset
