#include "kernels/dispatch.hpp"

#include <cstdlib>
#include <cstring>
#include <xsimd/config/xsimd_cpuid.hpp>

namespace sepset::kernels {
namespace {

constexpr const char* names[] = {"baseline", "avx2", "avx512"};

InstructionSet choose() {
  const auto has = xsimd::available_architectures();
  int widest = !has.fma3_avx2 ? 0 : has.avx512bw && has.avx512dq && has.avx512cd ? 2 : 1;
  if (const char* asked = std::getenv("SEPSET_SIMD")) {
    for (int set = 0; set < widest; ++set) {
      if (std::strcmp(asked, names[set]) == 0) widest = set;
    }
  }
  return static_cast<InstructionSet>(widest);
}

}  // namespace

InstructionSet instruction_set() {
  static const InstructionSet chosen = choose();
  return chosen;
}

// Chosen at load, so that no fork finds another thread in the middle of choosing.
[[maybe_unused]] static const InstructionSet chosen_at_load = instruction_set();

const char* instruction_set_name() { return names[static_cast<int>(instruction_set())]; }

}  // namespace sepset::kernels
