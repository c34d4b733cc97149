#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <utility>
#include <vector>

#include "sepset/control.hpp"
#include "sepset/results.hpp"

namespace sepset::bindings {

namespace py = pybind11;

/// Converting to one copies an array that is not aligned, as those that Dask delivers may be.
template <class T>
using Array =
    py::array_t<T, py::array::c_style | py::array::forcecast | int{py::detail::npy_api::NPY_ARRAY_ALIGNED_}>;

/// A file declares one of these to add the submodule `_core.<name>`.
struct Topic {
  Topic(const char* name, void (*bind)(py::module_&));
};

/// A control whose callback lets Ctrl-C through and reports to `progress`, a callable or None.
/// It borrows `progress`, so it must not outlive the call.
Control make_control(std::optional<int> threads, py::handle progress);

/// These two stand in for pybind11's guards. Python ends a daemon thread that asks for the GIL during
/// shutdown by unwinding its stack, which would abort the process; here such a thread sleeps until the
/// process ends.
class GilReleased {
 public:
  GilReleased() = default;
  GilReleased(const GilReleased&) = delete;
  ~GilReleased();

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

class GilHeld {
 public:
  GilHeld();
  GilHeld(const GilHeld&) = delete;
  ~GilHeld() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

template <class Work>
auto without_gil(Work&& work) {
  const GilReleased released;
  return work();
}

/// A flat array of `size` elements at `data`, which `owner` keeps alive.
template <class T, class Owner>
py::array_t<T> adopt(Owner owner, const T* data, std::size_t size) {
  const py::capsule keeper(new Owner(std::move(owner)), [](void* held) { delete static_cast<Owner*>(held); });
  return py::array_t<T>(static_cast<py::ssize_t>(size), data, keeper);
}

/// A flat array that takes over a vector's memory.
template <class T>
py::array_t<T> to_array(std::vector<T>&& values) {
  const T* data = values.data();
  const std::size_t size = values.size();
  return adopt(std::move(values), data, size);
}

template <class T>
std::vector<T> to_vector(const Array<T>& values) {
  return {values.data(), values.data() + values.size()};
}

/// The figures that are set, as keyword arguments of sepset.Diagnostics.
py::dict to_dict(const Diagnostics& diagnostics);

/// (probabilities, standard errors or None, log_evidence, exact, diagnostics): `_core.model.RawAnswer`.
py::tuple to_tuple(Answer&& answer);

}  // namespace sepset::bindings
