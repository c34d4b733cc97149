// The usual ways to write a table need no look at each label. Python reads, or refuses, all others.
#include "common.hpp"

namespace sepset::bindings {
namespace {

// The states of each parent, then the node's own.
using Axes = std::vector<py::tuple>;

// Appends nested lists of floats and ints, whose axes from `axis` on have the lengths of those in `states`.
bool append_lists(py::handle part, const Axes& states, std::size_t axis, std::vector<double>& values) {
  PyObject* const object = part.ptr();
  if (axis == states.size()) {
    if (!PyFloat_Check(object) && !PyLong_CheckExact(object)) return false;
    values.push_back(PyFloat_AsDouble(object));
    return values.back() != -1 || (PyErr_Clear(), false);
  }
  if (!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) return false;
  if (py::len(part) != states[axis].size()) return false;
  for (std::size_t i = 0; i < states[axis].size(); ++i) {
    if (!append_lists(PySequence_Fast_GET_ITEM(object, i), states, axis + 1, values)) return false;
  }
  return true;
}

// Appends the rows of a dict whose keys are exactly the parents' states.
bool append_rows(const py::dict& table, const Axes& states, std::vector<double>& values) {
  const std::size_t parents = states.size() - 1;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const py::tuple labels(parents);
    std::size_t rest = row;
    bool is_last = true;
    for (std::size_t axis = parents; axis-- > 0; rest /= states[axis].size()) {
      if (states[axis].empty()) return false;
      labels[axis] = states[axis][rest % states[axis].size()];
      is_last &= rest % states[axis].size() + 1 == states[axis].size();
    }
    const py::handle given = PyDict_GetItem(table.ptr(), parents == 1 ? labels[0].ptr() : labels.ptr());
    if (!given || !append_lists(given, states, parents, values)) return false;
    if (is_last) return row + 1 == table.size();
  }
  return false;
}

const Topic topic("plain_table", [](py::module_& module) {
  module.def("read", [](py::handle table, const Axes& states) -> py::object {
    constexpr std::size_t most_axes = 32;
    std::vector<double> values;
    const bool plain = states.size() <= most_axes &&
                       (PyDict_CheckExact(table.ptr()) ? append_rows(table.cast<py::dict>(), states, values)
                                                       : append_lists(table, states, 0, values));
    return plain ? py::object(py::array_t<double>(static_cast<py::ssize_t>(values.size()), values.data()))
                 : py::none();
  });
});

}  // namespace
}  // namespace sepset::bindings
