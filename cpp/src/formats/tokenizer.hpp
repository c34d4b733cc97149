#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "formats/source.hpp"

namespace sepset::formats {

/// What tells one text format's tokens from another's.
struct Syntax {
  /// Characters that are tokens by themselves.
  std::string_view punctuation;
  /// Starts a comment that runs to the end of the line. '/' stands for both `//` and `/* */`; 0 for none.
  char comment;
};

/// Reads words, quoted strings, numbers and punctuation from bytes. It always rests at the start of a token,
/// and counts lines only when it reports an error. The views that it returns live as long as it does.
class Tokenizer final : public Source {
 public:
  Tokenizer(const Input& input, Syntax syntax);

  Position position() const { return at_; }
  void seek(Position position) { at_ = position; }
  std::size_t line(Position position) const override;
  std::size_t bytes_left() const { return static_cast<std::size_t>(end_ - at_); }
  bool at_end() const { return at_ == end_; }
  bool at(char mark) const { return at_ != end_ && *at_ == mark; }
  bool at(std::string_view keyword) const;
  bool at_line_start() const;

  bool accept(char mark) {
    if (!at(mark)) return false;
    rest_at(at_ + 1);
    return true;
  }
  /// Keywords match in any letter case, and are given in lower case.
  bool accept(std::string_view keyword);
  void expect(char mark);
  void expect(std::string_view keyword);

  /// A bare word or a quoted string, in any encoding.
  std::string_view word();
  /// A word that becomes part of the model, and so must be UTF-8.
  std::string_view name();
  /// A quoted string, or all the bare words up to the next punctuation with the blanks between them.
  std::string_view phrase();
  /// Refuses text that is not UTF-8, naming the line of `where`.
  std::string_view checked_name(std::string_view text, Position where) const;

  /// A whole number in [0, most].
  std::size_t count(std::size_t most, const char* what);
  bool accept_number(double& value);
  double number();
  /// Appends numbers, with or without commas between them, up to the first other token.
  void numbers(std::vector<double>& values);
  /// Numbers and the `;` after them, valid until the next call.
  Numbers number_statement();

  /// Reads a list in round brackets, which may nest, and calls read_entry() at each entry.
  template <class ReadEntry>
  void flatten(ReadEntry&& read_entry) {
    expect('(');
    for (std::size_t depth = 1; depth > 0;) {
      if (accept('(')) {
        check_nesting(++depth);
      } else if (accept(')')) {
        --depth;
      } else if (!accept(',')) {
        read_entry();
      }
    }
  }

  /// Passes one token, or a whole bracketed group.
  void skip_item();
  /// Passes everything up to and including the next `;` outside brackets.
  void skip_statement();

  [[noreturn]] void fail(const std::string& reason) const { fail_at(at_, reason); }
  /// "expected <what>, found <the current token>"
  [[noreturn]] void fail_expecting(const std::string& what) const;

 private:
  enum Kind : std::uint8_t { letter, blank, mark, comment };

  Kind kind(Position position) const { return kinds_[static_cast<unsigned char>(*position)]; }
  bool starts_comment(Position position) const;
  bool ends_word(Position position) const {
    return position == end_ ||
           (kind(position) != letter && (kind(position) != comment || starts_comment(position)));
  }
  Position word_end(Position position) const;
  Position comment_end(Position position) const;
  void rest_at(Position position) {
    while (position != end_ && kind(position) == blank) ++position;
    at_ = position;
    if (position > next_poll_) poll();
    if (position != end_ && kind(position) == comment) skip_comments();
  }
  void poll();
  void skip_comments();
  void check_nesting(std::size_t depth) const;
  std::string_view quoted();
  Position scan_number(Position start, double& value) const;

  Position begin_, at_, end_, next_poll_;
  std::array<Kind, 256> kinds_{};
  std::forward_list<std::string> unescaped_;
  std::vector<double> statement_;
};

bool is_utf8(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);

}  // namespace sepset::formats
