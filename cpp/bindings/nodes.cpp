#include "nodes.hpp"

namespace sepset::bindings {
namespace {

// A cast to string_view would make pybind11 hold every name until the whole call ends.
std::string_view text_of(py::handle name) {
  py::ssize_t size = 0;
  const char* const text = PyUnicode_AsUTF8AndSize(name.ptr(), &size);
  if (!text) throw py::error_already_set();
  return {text, static_cast<std::size_t>(size)};
}

void read_names(const py::tuple& given, std::vector<std::string>& names) {
  names.resize(given.size());
  std::string* name = names.data();
  for (const py::handle text : given) *name++ = text_of(text);
}

template <class T>
Array<T> as_array(py::handle given) {
  return Array<T>::check_(given) ? py::reinterpret_borrow<Array<T>>(given) : given.cast<Array<T>>();
}

template <class T>
void read_numbers(py::handle given, std::vector<T>& numbers) {
  const Array<T> array = as_array<T>(given);
  numbers.assign(array.data(), array.data() + array.size());
}

template <class T>
py::array_t<T> copied(const std::vector<T>& values) {
  return to_array(std::vector<T>(values));
}

py::tuple distribution_of(const Node& node) {
  if (const auto* table = std::get_if<Table>(&node.distribution)) {
    return py::make_tuple("table", copied(table->probabilities));
  }
  if (const auto* noisy = std::get_if<NoisyMax>(&node.distribution)) {
    return py::make_tuple("noisy_max", copied(noisy->effects), copied(noisy->leak), noisy->strongest_first);
  }
  return py::make_tuple("deterministic", copied(std::get<Deterministic>(node.distribution).outcomes));
}

// Reads the names, and returns the distribution.
py::tuple read_heading(py::handle raw, Node& node) {
  const auto parts = raw.cast<py::tuple>();
  node.name = text_of(parts[0]);
  read_names(parts[1], node.states);
  read_names(parts[2], node.parents);
  return parts[3];
}

void read_distribution(const py::tuple& distribution, Node& node) {
  const std::string_view kind = text_of(distribution[0]);
  if (kind == "table") {
    if (!std::holds_alternative<Table>(node.distribution)) node.distribution = Table();
    read_numbers(distribution[1], std::get<Table>(node.distribution).probabilities);
  } else if (kind == "noisy_max") {
    auto& noisy = node.distribution.emplace<NoisyMax>();
    read_numbers(distribution[1], noisy.effects);
    read_numbers(distribution[2], noisy.leak);
    noisy.strongest_first = distribution[3].cast<bool>();
  } else {
    read_numbers(distribution[1], node.distribution.emplace<Deterministic>().outcomes);
  }
}

}  // namespace

void read_node(py::handle raw, Node& node) { read_distribution(read_heading(raw, node), node); }

// Tables are copied once, from their arrays, so a node whose parents come later waits in its raw form.
void add_nodes(const py::iterable& nodes, NetworkBuilder& builder) {
  Node node;
  const auto try_to_define = [&](VariableId variable, const py::tuple& distribution) {
    if (text_of(distribution[0]) != "table") {
      read_distribution(distribution, node);
      return builder.define(variable, node), true;
    }
    if (builder.try_to_link(variable, node.parents)) return false;
    const Array<double> table = as_array<double>(distribution[1]);
    return builder.define(variable, table.data(), static_cast<std::size_t>(table.size())), true;
  };
  std::vector<std::pair<VariableId, py::object>> waiting;
  for (const py::handle raw : nodes) {
    const py::tuple distribution = read_heading(raw, node);
    const VariableId variable = builder.declare(node.name, node.states);
    if (!try_to_define(variable, distribution))
      waiting.emplace_back(variable, py::reinterpret_borrow<py::object>(raw));
  }
  for (auto& [variable, raw] : waiting) {
    // The builder names a parent that is still unknown when it finishes.
    if (!try_to_define(variable, read_heading(raw, node)))
      builder.define(variable, Node{{}, {}, node.parents, {}});
    raw = {};
  }
}

py::tuple to_tuple(const Node& node) {
  return py::make_tuple(node.name, node.states, node.parents, distribution_of(node));
}

}  // namespace sepset::bindings
