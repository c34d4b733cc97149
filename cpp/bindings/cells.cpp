// The loops over every cell of a column. What a distinct value means is asked of Python, once.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <unordered_map>

#include "common.hpp"
#include "sepset/errors.hpp"

namespace sepset::bindings {
namespace {

using Codes = py::array_t<std::int32_t, py::array::c_style>;
/// Arrow's validity bitmap and the bit of the first row.
using Validity = std::optional<std::pair<Array<std::uint8_t>, std::size_t>>;

constexpr std::int32_t unobserved = -1;
constexpr std::int32_t unresolved = std::numeric_limits<std::int32_t>::min();

constexpr std::size_t recent_slots = 256;

std::size_t recent_slot(std::uint64_t key) {
  return static_cast<std::size_t>(key * 0x9E3779B97F4A7C15u >> 56);
}

std::size_t bit(const std::uint8_t* bits, std::size_t index) { return bits[index / 8] >> index % 8 & 1u; }

void check_lengths(py::ssize_t rows, const Validity& validity, const Codes& codes) {
  if (rows != codes.size() || (validity && 8 * static_cast<std::size_t>(validity->first.size()) <
                                               validity->second + static_cast<std::size_t>(rows)))
    throw QueryError("the columns differ in length");
}

// `slot_of(row)` is 0 for a missing cell, and otherwise 1 + its index in the dictionary.
template <class SlotOf>
void recode_slots(SlotOf slot_of, std::size_t values, const py::function& resolve, Codes& codes) {
  std::vector<std::int32_t> table(values + 1, unresolved);
  table[0] = unobserved;
  std::int32_t* const out = codes.mutable_data();
  const auto rows = static_cast<std::size_t>(codes.size());
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t slot = slot_of(row);
    if (slot > values) throw QueryError("a categorical column has a code outside its categories");
    if (table[slot] == unresolved) table[slot] = resolve(slot - 1, row).template cast<std::int32_t>();
    out[row] = table[slot];
  }
}

template <class Index>
void recode_as(const py::array& any_indices, const Validity& validity, std::size_t values,
               const py::function& resolve, Codes& codes) {
  const Array<Index> held(any_indices);
  const auto slot_of = [indices = held.data()](std::size_t row) {
    return static_cast<std::size_t>(indices[row]) + 1;
  };
  if (!validity) return recode_slots(slot_of, values, resolve, codes);
  recode_slots([slot_of, bits = validity->first.data(),
                first = validity->second](std::size_t row) { return slot_of(row) * bit(bits, first + row); },
               values, resolve, codes);
}

void recode_indices(const py::array& indices, const Validity& validity, std::size_t values,
                    const py::function& resolve, Codes codes) {
  check_lengths(indices.size(), validity, codes);
  const auto recode = py::isinstance<py::array_t<std::int8_t>>(indices)     ? recode_as<std::int8_t>
                      : py::isinstance<py::array_t<std::uint8_t>>(indices)  ? recode_as<std::uint8_t>
                      : py::isinstance<py::array_t<std::uint32_t>>(indices) ? recode_as<std::uint32_t>
                                                                            : recode_as<std::int32_t>;
  recode(indices, validity, values, resolve, codes);
}

/// The codes of the strings in one buffer. A short one is compared as two words, with no branch on its
/// length.
class StringCodes {
 public:
  StringCodes(const Array<std::uint8_t>& bytes, const py::function& resolve)
      : bytes_(reinterpret_cast<const char*>(bytes.data()), static_cast<std::size_t>(bytes.size())),
        resolve_(resolve) {
    std::fill_n(ones_then_zeros_.begin(), sizeof(Words), std::uint8_t{0xFF});
  }

  std::int32_t code(std::size_t start, std::size_t size, std::size_t row) {
    if (size > sizeof(Words) || start > bytes_.size() || bytes_.size() - start < sizeof(Words))
      return look_up(start, size, row);
    Words words, mask;
    std::memcpy(words.data(), bytes_.data() + start, sizeof(Words));
    std::memcpy(mask.data(), &ones_then_zeros_[sizeof(Words) - size], sizeof(Words));
    words = {words[0] & mask[0], words[1] & mask[1]};
    Seen& seen = recent_[recent_slot(words[0] + 3 * words[1])];
    if (seen.words[0] != words[0] || seen.words[1] != words[1] || seen.size != size)
      seen = {words, size, look_up(start, size, row)};
    return seen.code;
  }

 private:
  using Words = std::array<std::uint64_t, 2>;
  struct Seen {
    Words words{};
    std::size_t size = std::string_view::npos;
    std::int32_t code = unobserved;
  };

  std::int32_t look_up(std::size_t start, std::size_t size, std::size_t row) {
    if (start > bytes_.size() || size > bytes_.size() - start)
      throw QueryError("a column of text is damaged");
    const auto [entry, is_new] = known_.try_emplace(bytes_.substr(start, size));
    if (is_new) entry->second = resolve_(py::bytes(entry->first), row).cast<std::int32_t>();
    return entry->second;
  }

  const std::string_view bytes_;
  const py::function& resolve_;
  std::array<std::uint8_t, 2 * sizeof(Words)> ones_then_zeros_{};
  std::array<Seen, recent_slots> recent_;
  std::unordered_map<std::string_view, std::int32_t> known_;
};

template <class Offset>
void recode_strings(const Array<Offset>& bounds, const Validity& validity, const Array<std::uint8_t>& bytes,
                    const py::function& resolve, Codes codes) {
  check_lengths(bounds.size() - 1, validity, codes);
  StringCodes strings(bytes, resolve);
  const Offset* const offsets = bounds.data();
  const std::uint8_t* const bits = validity ? validity->first.data() : nullptr;
  const std::size_t first_bit = validity ? validity->second : 0,
                    rows = static_cast<std::size_t>(codes.size());
  std::int32_t* const out = codes.mutable_data();
  // Missing cells fall at random, so the others are listed first, without a branch.
  std::array<std::size_t, 512> present;
  for (std::size_t first = 0; first < rows; first += present.size()) {
    const std::size_t last = std::min(first + present.size(), rows);
    std::fill(out + first, out + last, unobserved);
    std::size_t count = 0;
    for (std::size_t row = first; row < last; ++row) {
      present[count] = row;
      count += bits ? bit(bits, first_bit + row) : 1;
    }
    for (const std::size_t row : Span<const std::size_t>(present.data(), count)) {
      const auto start = static_cast<std::size_t>(offsets[row]);
      out[row] = strings.code(start, static_cast<std::size_t>(offsets[row + 1]) - start, row);
    }
  }
}

void recode_objects(const py::list& cells, const py::function& resolve, Codes codes) {
  // Most columns repeat a few objects, so look by address first, and then strings by value.
  struct Seen {
    py::object cell;
    std::int32_t code = unobserved;
  };
  std::array<Seen, recent_slots> recent;
  py::dict strings;
  const auto code_of = [&](const py::object& cell, std::size_t row) {
    if (PyFloat_Check(cell.ptr()) && std::isnan(PyFloat_AsDouble(cell.ptr()))) return unobserved;
    if (!PyUnicode_CheckExact(cell.ptr())) return resolve(cell, row).cast<std::int32_t>();
    if (PyObject* known = PyDict_GetItem(strings.ptr(), cell.ptr()))
      return static_cast<std::int32_t>(PyLong_AsLong(known));
    const py::object code = resolve(cell, row);
    strings[cell] = code;
    return code.cast<std::int32_t>();
  };
  std::int32_t* const out = codes.mutable_data();
  for (std::size_t row = 0, rows = static_cast<std::size_t>(codes.size()); row < rows; ++row) {
    PyObject* cell = PyList_GetItem(cells.ptr(), static_cast<py::ssize_t>(row));
    if (!cell) throw py::error_already_set();
    Seen& seen = recent[recent_slot(reinterpret_cast<std::uintptr_t>(cell))];
    if (seen.cell.ptr() != cell) {
      seen.cell = py::reinterpret_borrow<py::object>(cell);
      seen.code = code_of(seen.cell, row);
    }
    out[row] = seen.code;
  }
}

const Topic topic("cells", [](py::module_& module) {
  module.def("recode_indices", &recode_indices, py::arg(), py::arg(), py::arg(), py::arg(),
             py::arg().noconvert());
  module.def("recode_strings", &recode_strings<std::int32_t>, py::arg().noconvert(), py::arg(), py::arg(),
             py::arg(), py::arg().noconvert());
  module.def("recode_strings", &recode_strings<std::int64_t>, py::arg().noconvert(), py::arg(), py::arg(),
             py::arg(), py::arg().noconvert());
  module.def("recode_objects", &recode_objects, py::arg(), py::arg(), py::arg().noconvert());
});

}  // namespace
}  // namespace sepset::bindings
