#include "sepset/dynamic_network.hpp"

#include "nodes.hpp"

namespace sepset::bindings {
namespace {

using Nodes = std::vector<Node>;

py::tuple parts_of(const DynamicNetwork& model) {
  std::vector<Nodes> initial;
  for (std::size_t step = 0; step < model.initial_count(); ++step) initial.push_back(model.nodes(step));
  return py::make_tuple(initial, model.nodes(model.initial_count()), model.static_nodes(), model.title());
}

DynamicNetwork from_parts(const py::tuple& parts) {
  return {parts[0].cast<std::vector<Nodes>>(), parts[1].cast<Nodes>(), parts[2].cast<Nodes>(),
          parts[3].cast<std::string>()};
}

const Topic topic("dynamic_network", [](py::module_& module) {
  py::class_<DynamicNetwork>(module, "DynamicNetwork")
      .def(py::init<std::vector<Nodes>, Nodes, Nodes, std::string>(), py::call_guard<GilReleased>())
      .def("variables", &DynamicNetwork::variables)
      .def("slice_size", &DynamicNetwork::slice_size)
      .def("initial_count", &DynamicNetwork::initial_count)
      .def("slice", &DynamicNetwork::slice)
      .def("parents",
           [](const DynamicNetwork& model, std::size_t step, VariableId variable) {
             py::list parents;
             for (Lagged parent : model.parents(step, variable)) {
               parents.append(py::make_tuple(parent.variable, parent.lag));
             }
             return parents;
           })
      .def("unroll",
           [](const DynamicNetwork& model, std::size_t steps) {
             const Control control = make_control(1, Py_None);
             return without_gil([&] { return model.unroll(steps, control); });
           })
      .def(py::pickle(&parts_of, &from_parts));

  module.def("previous", &previous);
  module.def("umbrella_example", &umbrella_example);
});

}  // namespace
}  // namespace sepset::bindings
