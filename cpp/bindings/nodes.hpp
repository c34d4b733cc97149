#pragma once

#include "common.hpp"
#include "model/builder.hpp"
#include "sepset/node.hpp"

namespace sepset::bindings {

/// Reads a `_core.model.RawNode` into `node`, whose memory it reuses.
void read_node(py::handle raw, Node& node);
/// Declares and defines RawNodes, which may come in any order.
void add_nodes(const py::iterable& nodes, NetworkBuilder& builder);
py::tuple to_tuple(const Node& node);

}  // namespace sepset::bindings

/// A node crosses as a tuple, which costs far less than an instance of a bound class.
template <>
struct pybind11::detail::type_caster<sepset::Node> {
  PYBIND11_TYPE_CASTER(sepset::Node, const_name("RawNode"));

  bool load(handle raw, bool) { return sepset::bindings::read_node(raw, value), true; }
  static handle cast(const sepset::Node& node, return_value_policy, handle) {
    return sepset::bindings::to_tuple(node).release();
  }
};
