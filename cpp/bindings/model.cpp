#include <cstring>
#include <unordered_map>

#include "model/builder.hpp"
#include "model/names.hpp"
#include "model/packing.hpp"
#include "nodes.hpp"
#include "sepset/evidence.hpp"
#include "sepset/formats.hpp"

namespace sepset::bindings {
namespace {

using RawFindings = std::vector<std::tuple<VariableId, StateId, std::vector<double>>>;

template <class T>
std::vector<T> listed(Span<const T> values) {
  return {values.begin(), values.end()};
}

std::optional<std::string_view> as_text(py::handle object) {
  if (!PyUnicode_Check(object.ptr())) return std::nullopt;
  py::ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
  if (!text) {
    // Not valid Unicode; `resolve` says so with a typed error.
    PyErr_Clear();
    return std::nullopt;
  }
  return std::string_view(text, static_cast<std::size_t>(size));
}

// Names given as strings, the usual case, are looked up here. `resolve` turns any other pair into
// (variable id, weight of each state).
Evidence read_evidence(const Network& network, const py::dict& findings, py::handle resolve) {
  Evidence evidence;
  for (const auto& [key, value] : findings) {
    const auto name = as_text(key), state = as_text(value);
    if (name && state) {
      const VariableId variable = network.id(*name);
      evidence.observe(network, variable, network.state_id(variable, *state));
    } else {
      auto [variable, weights] =
          resolve(network, key, value).cast<std::pair<VariableId, std::vector<double>>>();
      evidence.weigh(network, variable, std::move(weights));
    }
  }
  return evidence;
}

RawFindings findings_of(const Evidence& evidence) {
  RawFindings raw;
  for (const auto& [variable, state, likelihood] : evidence.findings())
    raw.emplace_back(variable, state, likelihood);
  return raw;
}

Evidence unpickle_evidence(const RawFindings& raw) {
  std::vector<Finding> findings;
  for (const auto& [variable, state, likelihood] : raw) findings.push_back({variable, state, likelihood});
  return Evidence(std::move(findings));
}

Network build(const py::iterable& nodes, std::string title) {
  const Control control = make_control({}, Py_None);
  Job job(control);
  NetworkBuilder builder(job);
  add_nodes(nodes, builder);
  return builder.finish(std::move(title));
}

py::list names_of(const Network& network, Span<const VariableId> variables) {
  py::list names(variables.size());
  for (std::size_t i = 0; i < variables.size(); ++i) names[i] = py::str(network.name(variables[i]));
  return names;
}

// Variables that share a list of states share what `pack` makes of it.
py::dict states_by_name(const Network& network, const std::vector<VariableId>& variables, py::handle pack) {
  std::unordered_map<const void*, py::object> packed;
  py::dict states;
  for (VariableId variable : variables) {
    py::object& list = packed[&network.states(variable)];
    if (!list) list = pack(network.states(variable));
    states[py::str(network.name(variable))] = list;
  }
  return states;
}

py::array_t<double> table_of(const Network& network, std::string_view name) {
  const VariableId variable = network.id(name);
  std::vector<py::ssize_t> shape;
  shape.reserve(network.parents(variable).size() + 1);
  for (VariableId parent : network.parents(variable)) shape.push_back(network.state_count(parent));
  shape.push_back(network.state_count(variable));
  const Cpt& cpt = network.cpt(variable);
  if (cpt.kind != Cpt::Kind::table) return to_array(network.table(variable)).reshape(std::move(shape));
  py::array_t<double> table(std::move(shape));
  std::memcpy(table.mutable_data(), cpt.values, cpt.rows * cpt.state_count * sizeof(double));
  return table;
}

py::bytes pickle_network(const Network& network) {
  std::size_t size = 0;
  pack(network, [&](std::string_view piece) { size += piece.size(); });
  py::bytes packed(nullptr, size);
  char* end = PyBytes_AsString(packed.ptr());
  pack(network, [&](std::string_view piece) { end += piece.copy(end, piece.size()); });
  return packed;
}

Network unpickle_network(const py::bytes& packed) {
  const Control control = make_control({}, Py_None);
  Job job(control);
  const std::string_view bytes = packed;
  // Earlier pickles hold JSON.
  return bytes.substr(0, 1) == "{" ? parse(bytes, Format::json, "<pickle>", control) : unpack(bytes, job);
}

// Earlier pickles of a dynamic network hold each RawNode in one of these.
struct PickledNode {
  py::tuple raw;
};

const Topic topic("model", [](py::module_& module) {
  py::class_<Network>(module, "Network")
      .def(py::init(&build))
      .def("title", &Network::title)
      .def("size", &Network::size)
      .def("names",
           [](const Network& network) {
             py::list names;
             for (VariableId variable = 0; variable < network.size(); ++variable)
               names.append(network.name(variable));
             return names;
           })
      .def("name", &Network::name)
      .def("states", &Network::states)
      .def("state_counts", [](const Network& network) { return listed(network.state_counts()); })
      .def("parents",
           [](const Network& network, VariableId variable) { return listed(network.parents(variable)); })
      .def("children",
           [](const Network& network, VariableId variable) { return listed(network.children(variable)); })
      .def("markov_blanket", &Network::markov_blanket)
      .def("id", &Network::id)
      .def("find", &Network::find)
      .def("node", &Network::node)
      .def("mutilate", &Network::mutilate)
      // These take and give names, so that each is one call from Python.
      .def("parents_of",
           [](const Network& network, std::string_view name) {
             return names_of(network, network.parents(network.id(name)));
           })
      .def("children_of",
           [](const Network& network, std::string_view name) {
             return names_of(network, network.children(network.id(name)));
           })
      .def("markov_blanket_of",
           [](const Network& network, std::string_view name) {
             return names_of(network, network.markov_blanket(network.id(name)));
           })
      .def("states_by_name", &states_by_name)
      .def("table_of", &table_of)
      .def(py::pickle(&pickle_network, &unpickle_network));

  py::class_<PickledNode>(module, "Node")
      .def("__iter__", [](const PickledNode& node) { return py::iter(node.raw); })
      .def(py::pickle([](const PickledNode& node) { return node.raw; },
                      [](const py::tuple& raw) { return PickledNode{raw}; }));

  py::class_<Evidence>(module, "Evidence")
      .def("findings", &findings_of)
      .def(py::pickle(&findings_of, &unpickle_evidence));

  module.def("read_evidence", &read_evidence);
  module.def("example", &example);
  module.def("example_names", &example_names);
  module.def("suggest", &suggest);
});

}  // namespace
}  // namespace sepset::bindings
