#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sepset/network.hpp"

namespace sepset::formats {

/// Appends numbers, each in the shortest form that reads back as the same double. `separator` has at most
/// two characters.
void append_numbers(std::string& out, Span<const double> values, std::string_view separator);

/// Appends texts, characters and whole numbers.
template <class... Pieces>
void append(std::string& out, const Pieces&... pieces) {
  const auto one = [&](const auto& piece) {
    using Piece = std::decay_t<decltype(piece)>;
    if constexpr (std::is_integral_v<Piece> && !std::is_same_v<Piece, char>) {
      out += std::to_string(piece);
    } else {
      out += piece;
    }
  };
  (one(pieces), ...);
}

/// Whether a name is ASCII letters, digits and '_', with no digit first.
bool is_identifier(const std::string& name);

/// A variable's full table: the network's own numbers, or a compact node's expanded into `room`.
Span<const double> full_table(const Network& network, VariableId variable, std::vector<double>& room);

/// Adds a variable's full table to a file's count of entries, and refuses it past the limit.
void count_entries(double& total, const Network& network, VariableId variable, std::string_view format);
/// Refuses a model that would need more full-table entries than a file may hold, before any is expanded.
void check_entries(const Network& network, std::string_view format);
/// Refuses text that sepset could not read back.
void check_written_size(const std::string& out);

/// "<format> cannot hold <what>: <reason>", with the way out.
[[noreturn]] void cannot_hold(std::string_view format, const std::string& what, const std::string& reason);

}  // namespace sepset::formats
