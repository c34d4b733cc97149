// The usual ways to write a table need no look at each label. Python reads, or refuses, all others.
#include <algorithm>

#include "common.hpp"

namespace sepset::bindings {
namespace {

// The states of each parent, then the node's own.
using Axes = std::vector<py::tuple>;

bool append_numbers(PyObject* const* items, std::size_t count, std::vector<double>& values) {
  values.resize(values.size() + count);
  double* const row = values.data() + values.size() - count;
  for (std::size_t i = 0; i < count; ++i) {
    if (PyFloat_Check(items[i])) {
      row[i] = PyFloat_AS_DOUBLE(items[i]);
    } else if (!PyLong_CheckExact(items[i]) || (row[i] = PyLong_AsDouble(items[i])) == -1) {
      return PyErr_Clear(), false;
    }
  }
  return true;
}

// Appends nested lists of floats and ints, whose axes from `axis` on have the lengths of those in `states`.
bool append_lists(py::handle part, const Axes& states, std::size_t axis, std::vector<double>& values) {
  PyObject* const object = part.ptr();
  const py::ssize_t size = PyTuple_GET_SIZE(states[axis].ptr());
  if ((!PyList_CheckExact(object) && !PyTuple_CheckExact(object)) || PySequence_Fast_GET_SIZE(object) != size)
    return false;
  PyObject* const* const items = PySequence_Fast_ITEMS(object);
  if (axis + 1 == states.size()) return append_numbers(items, static_cast<std::size_t>(size), values);
  return std::all_of(items, items + size,
                     [&](PyObject* item) { return append_lists(item, states, axis + 1, values); });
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
    constexpr std::size_t most_axes = 32, most_reserved = 1 << 22;
    std::size_t entries = 1;
    for (const py::tuple& axis : states) entries = std::min(entries * axis.size(), most_reserved);
    std::vector<double> values;
    values.reserve(entries);
    const bool plain = states.size() <= most_axes &&
                       (PyDict_CheckExact(table.ptr()) ? append_rows(table.cast<py::dict>(), states, values)
                                                       : append_lists(table, states, 0, values));
    return plain ? py::object(to_array(std::move(values))) : py::none();
  });
});

}  // namespace
}  // namespace sepset::bindings
