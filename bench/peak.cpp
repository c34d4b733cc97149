// Prints the most multiply-adds a second of one core: independent chains that never leave the registers.
#include <algorithm>
#include <chrono>
#include <cstdio>

#if defined(__AVX512F__)
constexpr int lanes = 8;
#elif defined(__AVX__)
constexpr int lanes = 4;
#else
constexpr int lanes = 2;
#endif
using Vector = double __attribute__((vector_size(lanes * sizeof(double))));

int main() {
  constexpr int chains = 12, rounds = 10'000'000;
  volatile double opaque = 0.5;
  double best = 0;
  for (int trial = 0; trial < 10; ++trial) {
    const Vector half = Vector{} + 0.5 * (opaque > 0);
    Vector values[chains];
    for (Vector& value : values) value = half * static_cast<double>(opaque);
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; ++round) {
      for (Vector& value : values) value = value * half + half;
    }
    for (const Vector& value : values) {
      for (int lane = 0; lane < lanes; ++lane) opaque = value[lane];
    }
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::max(best, 1.0 * rounds * chains * lanes / taken.count());
  }
  std::printf("%g\n", best);
}
