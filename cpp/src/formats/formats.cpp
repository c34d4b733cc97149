#include "sepset/formats.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "formats/codecs.hpp"
#include "formats/holding.hpp"
#include "formats/tokenizer.hpp"
#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "support/machine.hpp"

namespace sepset {
namespace {

namespace fs = std::filesystem;

struct Codec {
  const char* name;
  std::array<std::string_view, 3> other_extensions;
  void (*write)(const Network&, formats::Output&);
  void (*write_dynamic)(const DynamicNetwork&, formats::Output&);
};

// In the order of Format.
constexpr Codec codecs[] = {
    {"bif", {}, formats::write_bif, nullptr},
    {"xmlbif", {"xml", "bifxml", "xbif"}, formats::write_xmlbif, nullptr},
    {"net", {"hugin", "oobn"}, formats::write_net, nullptr},
    {"xdsl", {}, formats::write_xdsl, formats::write_xdsl},
    {"dne", {"dnet"}, nullptr, nullptr},
    {"dsc", {}, nullptr, nullptr},
    {"uai", {}, formats::write_uai, nullptr},
    {"json", {}, formats::write_json, formats::write_json},
};

const Codec& writable(Format format) {
  const Codec& codec = codecs[static_cast<std::size_t>(format)];
  if (!codec.write)
    throw ModelError("sepset reads the format " + quote(codec.name) + " but does not write it");
  return codec;
}

template <class AnyNetwork>
std::string to_text(const AnyNetwork& network, Format format) {
  std::string text;
  formats::write(network, format, [&](std::string_view piece) { text += piece; });
  return text;
}

void check_size(std::uintmax_t bytes, const std::string& file) {
  if (bytes <= max_file_bytes) return;
  throw ParseError(file, 0, "the file passes the limit of " + std::to_string(max_file_bytes) + " bytes");
}

std::string read_file(const fs::path& path) {
  const std::uintmax_t size = fs::file_size(path);
  check_size(size, path.string());
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size))) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  }
  return text;
}

// The text goes to a new file beside the target, which then takes its place. A link stays a link.
void write_file(const fs::path& path, const std::string& text) {
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    throw std::system_error(std::make_error_code(std::errc::invalid_argument),
                            path.string() + " is no regular file");
  }
  if (fs::exists(old) && !std::ofstream(target, std::ios::app))
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
  const fs::path draft = target.parent_path() / (".sepset-" + std::to_string(fresh_bits()) + ".tmp");
  try {
    std::ofstream stream(draft, std::ios::binary);
    if (stream && fs::exists(old)) fs::permissions(draft, old.permissions());
    stream.write(text.data(), static_cast<std::streamsize>(text.size()));
    stream.close();
    if (!stream) throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
    // Otherwise a power cut could keep the rename and lose both contents.
    if (fs::exists(old)) flush_to_disk(draft);
    fs::rename(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

Format format_of(const fs::path& path, std::optional<Format> format) {
  return format ? *format : format_named(path.extension().string());
}

}  // namespace

Format format_named(std::string_view name) {
  if (name.substr(0, 1) == ".") name.remove_prefix(1);
  const auto matches = [&](std::string_view known) {
    return !known.empty() && formats::equal_ignoring_case(name, known);
  };
  for (const Codec& codec : codecs) {
    if (matches(codec.name) ||
        std::any_of(codec.other_extensions.begin(), codec.other_extensions.end(), matches))
      return static_cast<Format>(&codec - codecs);
  }
  std::vector<std::string> names;
  for (const Codec& codec : codecs) names.emplace_back(codec.name);
  throw ModelError("unknown format " + quote(name) + "; " + suggest(name, names));
}

Model formats::read(const Input& input, Format format) {
  check_size(input.text.size(), input.file);
  switch (format) {
    case Format::bif:
      return read_bif(input);
    case Format::net:
      return read_net(input);
    case Format::dne:
      return read_dne(input);
    case Format::dsc:
      return read_dsc(input);
    case Format::uai:
      return read_uai(input);
    case Format::json:
      return read_json(input);
    default:
      throw ModelError(input.file + ": the C++ library reads no XML; `sepset convert` turns it into JSON");
  }
}

Network parse(std::string_view text, Format format, const std::string& file, const Control& control) {
  Job job(control);
  const Model model = formats::read({text, file, job}, format);
  if (const auto* network = std::get_if<Network>(&model)) return *network;
  throw ModelError(file + ": this is a dynamic network; read it with load_dynamic");
}

Model parse_json(std::string_view text, const std::string& file, const Control& control) {
  Job job(control);
  return formats::read({text, file, job}, Format::json);
}

Network load(const fs::path& path, std::optional<Format> format, const Control& control) {
  const Format chosen = format_of(path, format);
  return parse(read_file(path), chosen, path.string(), control);
}

DynamicNetwork load_dynamic(const fs::path& path) {
  const Model model = parse_json(read_file(path), path.string());
  if (const auto* network = std::get_if<DynamicNetwork>(&model)) return *network;
  throw ModelError(path.string() + ": this is not a dynamic network; read it with load");
}

std::vector<ObservedStates> load_evidence(const fs::path& path) {
  return parse_evidence(read_file(path), path.string());
}

void formats::write(const Network& network, Format format, const Sink& sink) {
  const Codec& codec = writable(format);
  if (network.size() == 0 && format != Format::json) cannot_hold(codec.name, "this network", "it is empty");
  Output out(sink);
  codec.write(network, out);
  out.flush();
}

void formats::write(const DynamicNetwork& network, Format format, const Sink& sink) {
  const Codec& codec = writable(format);
  if (!codec.write_dynamic) cannot_hold(codec.name, "a dynamic network", "only what its `unroll` gives");
  Output out(sink);
  codec.write_dynamic(network, out);
  out.flush();
}

std::string serialize(const Network& network, Format format) { return to_text(network, format); }
std::string serialize(const DynamicNetwork& network, Format format) { return to_text(network, format); }

void save(const Network& network, const fs::path& path, std::optional<Format> format) {
  write_file(path, serialize(network, format_of(path, format)));
}

void save(const DynamicNetwork& network, const fs::path& path, std::optional<Format> format) {
  write_file(path, serialize(network, format_of(path, format)));
}

}  // namespace sepset
