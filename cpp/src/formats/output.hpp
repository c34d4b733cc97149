#pragma once

#include <charconv>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "sepset/span.hpp"

namespace sepset::formats {

/// Takes a file's content, piece by piece.
using Sink = std::function<void(std::string_view)>;

/// A file being written, in constant memory. Refuses more bytes or table entries than sepset would read back.
class Output {
 public:
  explicit Output(const Sink& sink) : sink_(sink) {}

  Output& operator<<(std::string_view text) {
    if (text.size() > room()) return flush(), pass_on(text), *this;
    end_ += text.copy(end_, text.size());
    return *this;
  }
  Output& operator<<(char c) { return *this << std::string_view(&c, 1); }
  /// A double takes the shortest form that reads back as the same.
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Output& operator<<(Number value) {
    // Large tables are mostly zeros.
    if (value == 0) return *this << '0';
    if (room() < longest_number) flush();
    end_ = std::to_chars(end_, end_ + longest_number, value).ptr;
    return *this;
  }
  Output& numbers(Span<const double> values, std::string_view separator);
  Output& repeat(std::size_t count, char c);

  /// For table entries that do not pass through `numbers`.
  void count_entries(std::size_t count);

  void flush();

 private:
  static constexpr std::size_t capacity = 1 << 18, longest_number = 32;

  std::size_t room() const { return static_cast<std::size_t>(buffer_.get() + capacity - end_); }
  void pass_on(std::string_view text);

  const Sink& sink_;
  std::unique_ptr<char[]> buffer_{new char[capacity]};
  char* end_ = buffer_.get();
  std::size_t written_ = 0, entries_ = 0;
};

}  // namespace sepset::formats
