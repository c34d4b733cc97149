#include "nodes.hpp"

namespace sepset::bindings {
namespace {

// A cast to string_view would make pybind11 hold every name until the whole call ends.
void read_names(const py::tuple& given, std::vector<std::string>& names) {
  names.clear();
  for (const py::handle name : given) names.emplace_back(name.cast<std::string>());
}

template <class T>
void read_numbers(py::handle given, std::vector<T>& numbers) {
  const auto array =
      Array<T>::check_(given) ? py::reinterpret_borrow<Array<T>>(given) : given.cast<Array<T>>();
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

}  // namespace

void read_node(py::handle raw, Node& node) {
  const auto parts = raw.cast<py::tuple>();
  node.name = parts[0].cast<std::string>();
  read_names(parts[1], node.states);
  read_names(parts[2], node.parents);
  const py::tuple distribution = parts[3];
  const auto kind = distribution[0].cast<std::string>();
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

py::tuple to_tuple(const Node& node) {
  return py::make_tuple(node.name, node.states, node.parents, distribution_of(node));
}

}  // namespace sepset::bindings
