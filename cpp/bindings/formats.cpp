#include "sepset/formats.hpp"

#include "common.hpp"
#include "expat.hpp"
#include "formats/codecs.hpp"
#include "formats/variables.hpp"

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
void write_model(const AnyNetwork& network, Format format, py::handle write) {
  const GilReleased released;
  formats::write(network, format, [&](std::string_view piece) {
    const GilHeld held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    write(py::bytes(piece));
  });
}

// UAI writes positions in place of names.
bool is_numbered(const Network& network) {
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    if (network.name(variable) != std::to_string(variable) ||
        network.states(variable) != formats::numbered_states(network.state_count(variable)))
      return false;
  }
  return true;
}

const Topic topic("formats", [](py::module_& module) {
  module.attr("MAX_FILE_BYTES") = max_file_bytes;
  module.attr("MAX_FILE_ENTRIES") = max_file_entries;
  py::class_<Format>(module, "Format")
      .def(py::init(&format_named))
      .def("loses_names_of", [](Format format, const Network& network) {
        return format == Format::uai && !is_numbered(network);
      });
  module.def("parse", &parse_model);
  module.def("parse_evidence", &parse_evidence, py::call_guard<GilReleased>());
  module.def("write", &write_model<Network>);
  module.def("write", &write_model<DynamicNetwork>);
});

}  // namespace
}  // namespace sepset::bindings
