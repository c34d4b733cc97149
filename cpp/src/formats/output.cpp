#include "formats/output.hpp"

#include "sepset/errors.hpp"
#include "sepset/formats.hpp"

namespace sepset::formats {

Output& Output::numbers(Span<const double> values, std::string_view separator) {
  count_entries(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i) {
      for (const char c : separator) *this << c;
    }
    *this << values[i];
  }
  return *this;
}

Output& Output::repeat(std::size_t count, char c) {
  while (count-- > 0) *this << c;
  return *this;
}

void Output::count_entries(std::size_t count) {
  if ((entries_ += count) <= max_file_entries) return;
  throw ModelError("the file would pass the limit of " + std::to_string(max_file_entries) + " table entries");
}

void Output::flush() {
  pass_on({buffer_.get(), capacity - room()});
  end_ = buffer_.get();
}

void Output::pass_on(std::string_view text) {
  if ((written_ += text.size()) > max_file_bytes)
    throw ModelError("the file would pass the limit of " + std::to_string(max_file_bytes) + " bytes");
  sink_(text);
}

}  // namespace sepset::formats
