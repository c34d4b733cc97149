#include "sepset/markov_chain.hpp"

#include "common.hpp"

namespace sepset::bindings {
namespace {

py::list named_path(const MarkovChain& chain, const py::tuple& names, std::size_t steps,
                    const Array<double>& start, std::optional<std::uint64_t> seed) {
  const Control control = make_control(1, py::none());
  const std::vector<StateId> path =
      without_gil([&] { return chain.sample(steps, to_vector(start), seed, control); });
  py::list named(steps);
  for (std::size_t step = 0; step < steps; ++step)
    PyList_SET_ITEM(named.ptr(), step, py::handle(PyTuple_GET_ITEM(names.ptr(), path[step])).inc_ref().ptr());
  return named;
}

const Topic topic("markov_chain", [](py::module_& module) {
  py::class_<MarkovChain>(module, "MarkovChain")
      .def(py::init([](std::vector<std::string> states, const Array<double>& transition) {
        return MarkovChain(std::move(states), to_vector(transition));
      }))
      .def("transition",
           [](const MarkovChain& chain) {
             return Array<double>(static_cast<py::ssize_t>(chain.transition().size()),
                                  chain.transition().data());
           })
      .def("distribution",
           [](const MarkovChain& chain, const Array<double>& start, std::uint64_t steps,
              std::optional<int> threads) {
             const Control control = make_control(threads, py::none());
             return to_array(
                 without_gil([&] { return chain.distribution(to_vector(start), steps, control); }));
           })
      .def("stationary",
           [](const MarkovChain& chain, std::optional<int> threads) {
             const Control control = make_control(threads, py::none());
             return to_array(without_gil([&] { return chain.stationary(control); }));
           })
      .def("mixing_time",
           [](const MarkovChain& chain, double epsilon, std::optional<int> threads) {
             const Control control = make_control(threads, py::none());
             return without_gil([&] { return chain.mixing_time(epsilon, control); });
           })
      .def("sample", &named_path);
});

}  // namespace
}  // namespace sepset::bindings
