#pragma once

#include <tuple>

#include "common.hpp"
#include "sepset/evidence.hpp"
#include "sepset/samples.hpp"

namespace sepset::bindings {

/// (samples, seed, seconds, tolerance): `_core.sampling.RawSampler`.
using RawSampler = std::tuple<std::optional<std::uint64_t>, std::optional<std::uint64_t>,
                              std::optional<double>, std::optional<double>>;

/// A method of the given type with these common settings.
template <class Method>
Method to_sampler(const RawSampler& raw) {
  Method method;
  std::tie(method.samples, method.seed, method.seconds, method.tolerance) = raw;
  return method;
}

/// (codes shaped (samples, variables), log weights or None, diagnostics): `_core.sampling.RawSamples`.
inline py::tuple to_tuple(Samples&& samples) {
  const py::ssize_t size = samples.wide ? 2 : 1, count = static_cast<py::ssize_t>(samples.count);
  const py::array codes(samples.wide ? py::dtype("<u2") : py::dtype::of<std::uint8_t>(),
                        {count, py::ssize_t{samples.variable_count}}, {size, size * count},
                        samples.codes.get(), adopt(samples.codes, samples.codes.get(), 0));
  py::object weights = py::none();
  if (!samples.log_weights.empty()) weights = to_array(std::move(samples.log_weights));
  return py::make_tuple(codes, weights, to_dict(samples.diagnostics));
}

/// The two calls that no executor serves, and that are therefore alike for particles and chains.
template <class Method, class RawMethod>
void define_joint_and_probability(py::module_& module, Method (*to_method)(const RawMethod&)) {
  module.def(
      "joint", [=](const Network& network, const std::vector<VariableId>& targets, const Evidence& evidence,
                   const RawMethod& method, std::optional<int> threads, py::handle progress) {
        const Control control = make_control(threads, progress);
        return to_tuple(
            without_gil([&] { return joint(network, targets, evidence, to_method(method), control); }));
      });
  module.def("probability", [=](const Network& network, const Evidence& event, const Evidence& evidence,
                                const RawMethod& method, std::optional<int> threads, py::handle progress) {
    const Control control = make_control(threads, progress);
    return without_gil([&] { return probability(network, event, evidence, to_method(method), control); });
  });
}

}  // namespace sepset::bindings
