#pragma once

#include <cstddef>
#include <cstdint>

#include "exact/layout.hpp"
#include "exact/wide.hpp"
#include "sepset/ids.hpp"
#include "support/job.hpp"

namespace sepset::exact {

/// An input of a step: a table that starts in the arena, or one of the model's that is read where it lies.
struct Operand {
  const double* in_model = nullptr;
  std::size_t start = 0;
};

/// Reads an operand in a run of Wide numbers, where the model's tables still hold doubles.
struct WideReader {
  const double* in_model;
  const Wide* arena;
  std::ptrdiff_t at;

  Wide operator[](std::ptrdiff_t index) const { return in_model ? in_model[at + index] : arena[at + index]; }
  WideReader operator+(std::ptrdiff_t shift) const { return {in_model, arena, at + shift}; }
};

inline const double* reader(Operand operand, const double* arena) {
  return (operand.in_model ? operand.in_model : arena) + operand.start;
}
inline WideReader reader(Operand operand, const Wide* arena) {
  return {operand.in_model, arena, static_cast<std::ptrdiff_t>(operand.start)};
}

/// A variable that is fixed while a contraction runs, which shifts each table by its state times the stride.
struct Binding {
  VariableId variable;
  kernels::Offsets strides;
};

/// out = sum (or max) of a * b over the axes that out lacks: the one operation of the exact engine.
struct Contraction {
  const Layout* layout = nullptr;
  Operand a, b;
  std::size_t out = 0;
  std::uint32_t first_binding = 0;
  std::uint16_t binding_count = 0;
  bool maximise = false, accumulate = false;

  template <class Number>
  void run(Number* arena, const Binding* bindings, const StateId* states, Job& job) const {
    auto x = reader(a, arena), y = reader(b, arena);
    Number* to = arena + out;
    for (std::uint32_t i = 0; i < binding_count; ++i) {
      const Binding& binding = bindings[first_binding + i];
      const std::ptrdiff_t state = states[binding.variable];
      x = x + state * binding.strides.a, y = y + state * binding.strides.b, to += state * binding.strides.out;
    }
    const auto first = layout->swapped ? y : x, second = layout->swapped ? x : y;
    if (layout->loops) return run_loops(first, second, to, job);
    run_tiles(first, second, to, accumulate);
  }

 private:
  void run_tile(const kernels::Tile& tile, const double* x, const double* y, double* to, bool add) const {
    tile.kernels[maximise](tile, x, y, to, add);
  }
  void run_tile(const kernels::Tile& tile, WideReader x, WideReader y, Wide* to, bool add) const;

  template <class Reader, class Number>
  void run_tiles(Reader x, Reader y, Number* to, bool add) const {
    run_tile(layout->tile, x, y, to, add);
    if (layout->tail) run_tile(*layout->tail, x, y, to, add);
  }

  template <class Reader, class Number>
  void run_loops(Reader x, Reader y, Number* to, Job& job) const;
};

}  // namespace sepset::exact
