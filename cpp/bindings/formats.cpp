#include "sepset/formats.hpp"

#include "common.hpp"
#include "expat.hpp"
#include "formats/codecs.hpp"

namespace sepset::bindings {
namespace {

// Weka and others give XMLBIF files the extension .bif too.
bool is_xml(std::string_view text, Format format) {
  if (format != Format::bif) return format == Format::xmlbif || format == Format::xdsl;
  const std::size_t start =
      text.find_first_not_of(formats::xml_blanks, text.substr(0, 3) == "\xEF\xBB\xBF" ? 3 : 0);
  return start != text.npos && text[start] == '<';
}

Model parse_model(std::string_view text, Format format, const std::string& file, bool is_utf8) {
  const Control control = make_control({}, Py_None);
  Job job(control);
  const formats::Input input{text, file, job};
  if (!is_xml(text, format)) return without_gil([&] { return formats::read(input, format); });
  const Expat expat;
  const GilReleased released;
  formats::XmlTree tree(input);
  expat.parse(text, is_utf8, tree);
  if (format == Format::xdsl || tree.root().tag() == "smile") return formats::read_xdsl(tree);
  return formats::read_xmlbif(tree);
}

template <class AnyNetwork>
py::array_t<std::uint8_t> serialize_model(const AnyNetwork& network, Format format) {
  auto text = std::make_unique<std::string>(without_gil([&] { return serialize(network, format); }));
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text->data());
  const std::size_t size = text->size();
  return adopt(std::move(text), bytes, size);
}

const Topic topic("formats", [](py::module_& module) {
  module.attr("MAX_FILE_BYTES") = max_file_bytes;
  module.attr("MAX_FILE_ENTRIES") = max_file_entries;
  py::class_<Format>(module, "Format")
      .def(py::init(&format_named))
      .def_property_readonly("has_names", [](Format format) { return format != Format::uai; });
  module.def("parse", &parse_model);
  module.def("parse_evidence", &parse_evidence, py::call_guard<GilReleased>());
  module.def("serialize", &serialize_model<Network>);
  module.def("serialize", &serialize_model<DynamicNetwork>);
});

}  // namespace
}  // namespace sepset::bindings
