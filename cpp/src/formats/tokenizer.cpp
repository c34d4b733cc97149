#include "formats/tokenizer.hpp"

#include <algorithm>
#include <charconv>

#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {
namespace {

constexpr std::size_t bytes_between_polls = 1 << 18;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

bool is_utf8(std::string_view text) {
  constexpr char32_t least_code[] = {0, 0x80, 0x800, 0x10000};
  for (std::size_t i = 0; i < text.size();) {
    const auto lead = static_cast<unsigned char>(text[i++]);
    if (lead < 0x80) continue;
    const std::size_t trailing = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
    if (lead < 0xC0 || lead > 0xF4 || text.size() - i < trailing) return false;
    char32_t code = lead & (0x3F >> trailing);
    for (const std::size_t stop = i + trailing; i < stop; ++i) {
      if ((text[i] & 0xC0) != 0x80) return false;
      code = code << 6 | (text[i] & 0x3F);
    }
    if (code < least_code[trailing] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return false;
  }
  return true;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower(x) == lower(y); });
}

Tokenizer::Tokenizer(const Input& input, Syntax syntax)
    : Source(input.file, input.job),
      begin_(input.text.data()),
      at_(begin_),
      end_(begin_ + input.text.size()),
      next_poll_(begin_ + std::min(bytes_left(), bytes_between_polls)) {
  const std::string_view text = input.text;
  for (char c : std::string_view(" \t\n\r\f\v\x1a")) kinds_[static_cast<unsigned char>(c)] = blank;
  for (char c : syntax.punctuation) kinds_[static_cast<unsigned char>(c)] = mark;
  kinds_['"'] = mark;
  if (syntax.comment) kinds_[static_cast<unsigned char>(syntax.comment)] = comment;
  if (const auto zero = text.find('\0'); zero != text.npos) {
    fail_at(begin_ + zero,
            "found a zero byte, so this is not UTF-8 text; if it is UTF-16, resave it as UTF-8 or "
            "give its `encoding`");
  }
  rest_at(text.substr(0, 3) == "\xEF\xBB\xBF" ? begin_ + 3 : begin_);
}

std::size_t Tokenizer::line(Position position) const {
  if (position == end_ && position != begin_) --position;
  std::size_t lines = 1;
  for (Position p = begin_; p != position; ++p) lines += *p == '\n' || (*p == '\r' && p[1] != '\n');
  return lines;
}

bool Tokenizer::at_line_start() const {
  Position p = at_;
  while (p != begin_ && (p[-1] == ' ' || p[-1] == '\t')) --p;
  return p == begin_ || is_line_end(p[-1]);
}

bool Tokenizer::starts_comment(Position position) const {
  return kind(position) == comment &&
         (*position != '/' || (position + 1 != end_ && (position[1] == '/' || position[1] == '*')));
}

Tokenizer::Position Tokenizer::comment_end(Position position) const {
  if (*position != '/' || position[1] == '/') return std::find_if(position, end_, is_line_end);
  const auto close = std::string_view(position, static_cast<std::size_t>(end_ - position)).find("*/", 2);
  if (close == std::string_view::npos) fail_at(position, "this comment never ends");
  return position + close + 2;
}

void Tokenizer::poll() {
  next_poll_ = at_ + std::min(bytes_left(), bytes_between_polls);
  job().poll();
}

void Tokenizer::skip_comments() {
  while (at_ != end_ && (kind(at_) == blank || starts_comment(at_))) {
    at_ = kind(at_) == blank ? at_ + 1 : comment_end(at_);
  }
}

Tokenizer::Position Tokenizer::word_end(Position position) const {
  while (!ends_word(position)) ++position;
  return position;
}

bool Tokenizer::at(std::string_view keyword) const {
  return bytes_left() >= keyword.size() && equal_ignoring_case({at_, keyword.size()}, keyword) &&
         (ends_word(at_ + keyword.size()) || at_[keyword.size()] == '[');
}

bool Tokenizer::accept(std::string_view keyword) {
  if (!at(keyword)) return false;
  rest_at(at_ + keyword.size());
  return true;
}

void Tokenizer::expect(char wanted) {
  if (!accept(wanted)) fail_expecting(quote({&wanted, 1}));
}

void Tokenizer::expect(std::string_view keyword) {
  if (!accept(keyword)) fail_expecting(quote(keyword));
}

// \" and \\ stand for themselves and \n for a line break. A backslash at the end of a line joins it to the
// next.
std::string_view Tokenizer::quoted() {
  const Position start = at_ + 1;
  Position stop = start;
  bool escaped = false;
  for (; stop != end_ && *stop != '"'; ++stop) {
    if (*stop == '\\' && stop + 1 != end_) escaped = true, ++stop;
  }
  if (stop == end_) fail("this string never ends");
  rest_at(stop + 1);
  if (!escaped) return {start, static_cast<std::size_t>(stop - start)};
  std::string& text = unescaped_.emplace_front();
  for (Position p = start; p != stop; ++p) {
    if (*p != '\\') {
      text += *p;
    } else if (is_line_end(*++p)) {
      while (kind(p + 1) == blank) ++p;
    } else {
      if (*p != '"' && *p != '\\' && *p != 'n') text += '\\';
      text += *p == 'n' ? '\n' : *p;
    }
  }
  return text;
}

std::string_view Tokenizer::word() {
  if (at('"')) return quoted();
  const Position start = at_, stop = word_end(at_);
  if (stop == start) fail_expecting("a name");
  rest_at(stop);
  return {start, static_cast<std::size_t>(stop - start)};
}

std::string_view Tokenizer::phrase() {
  if (at('"')) return quoted();
  const Position start = at_;
  std::string_view last = word();
  while (!ends_word(at_) && !at_line_start()) last = word();
  return {start, static_cast<std::size_t>(last.data() - start) + last.size()};
}

std::string_view Tokenizer::name() {
  const Position start = at_;
  return checked_name(word(), start);
}

std::string_view Tokenizer::checked_name(std::string_view text, Position where) const {
  if (!is_utf8(text)) {
    fail_at(where, "the name " + quote(text) +
                       " is not UTF-8; resave the file as UTF-8, or give its `encoding`, such as 'cp1252'");
  }
  return text;
}

std::size_t Tokenizer::count(std::size_t most, const char* what) {
  std::size_t value = 0;
  const auto [stop, error] = std::from_chars(at_, end_, value);
  if (stop == at_ || !(ends_word(stop) || *stop == ']')) fail_expecting(what);
  if (error != std::errc() || value > most) fail_expecting(what + (" of at most " + std::to_string(most)));
  rest_at(stop);
  return value;
}

// Returns `start` if no number is there.
inline Tokenizer::Position Tokenizer::scan_number(Position start, double& value) const {
  // Most entries are d.ddd with at most 15 digits. Both the digits and the power of ten are then exact
  // doubles, so their quotient is the correctly rounded value.
  static constexpr double tens[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (end_ - start > 16 && is_digit(*start)) {
    std::int64_t digits = *start - '0';
    Position p = start + 1;
    std::size_t decimals = 0;
    if (*p == '.') {
      for (++p; decimals < 14 && is_digit(*p); ++p, ++decimals) digits = digits * 10 + (*p - '0');
    }
    if (kind(p) == blank || kind(p) == mark) {
      value = static_cast<double>(digits) / tens[decimals];
      return p;
    }
  }
  const auto [stop, error] = std::from_chars(start + (start != end_ && *start == '+'), end_, value);
  if (error == std::errc::invalid_argument || !ends_word(stop)) return start;
  if (error != std::errc()) fail_at(start, "this number is outside the range of a double");
  return stop;
}

bool Tokenizer::accept_number(double& value) {
  const Position stop = scan_number(at_, value);
  if (stop == at_) return false;
  rest_at(stop);
  return true;
}

double Tokenizer::number() {
  double value = 0;
  if (!accept_number(value)) fail_expecting("a number");
  return value;
}

void Tokenizer::numbers(std::vector<double>& values) {
  for (double value = 0; accept_number(value); accept(',')) {
    if (values.size() == max_file_entries) {
      fail("this table passes the limit of " + std::to_string(max_file_entries) + " entries");
    }
    values.push_back(value);
  }
}

Numbers Tokenizer::number_statement() {
  const Position where = at_;
  statement_.clear();
  numbers(statement_);
  if (!accept(';')) fail_expecting("a number or ';'");
  return {statement_, where};
}

void Tokenizer::check_nesting(std::size_t depth) const {
  if (depth > max_nesting) fail("brackets nest past the limit of " + std::to_string(max_nesting));
}

void Tokenizer::skip_item() {
  std::string closers;
  do {
    if (at_end()) fail_expecting(closers.empty() ? "more" : quote({&closers.back(), 1}));
    if (at('"') || kind(at_) != mark) {
      word();
      continue;
    }
    if (at('(') || at('{')) {
      closers += at('(') ? ')' : '}';
      check_nesting(closers.size());
    } else if (!closers.empty() && (at(')') || at('}'))) {
      if (!at(closers.back())) fail_expecting(quote({&closers.back(), 1}));
      closers.pop_back();
    }
    rest_at(at_ + 1);
  } while (!closers.empty());
}

void Tokenizer::skip_statement() {
  while (!accept(';')) {
    if (at_end() || at('}')) fail_expecting("';'");
    skip_item();
  }
}

void Tokenizer::fail_expecting(const std::string& what) const {
  if (at_end()) fail("expected " + what + ", but the file ends here");
  const auto length = std::clamp<std::ptrdiff_t>(word_end(at_) - at_, 1, 40);
  fail("expected " + what + ", found " + quote({at_, static_cast<std::size_t>(length)}));
}

}  // namespace sepset::formats
