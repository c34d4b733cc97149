#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "sepset/errors.hpp"
#include "sepset/span.hpp"
#include "support/job.hpp"

namespace sepset::formats {

/// A file's content, what messages call the file, and the call that reads it.
struct Input {
  std::string_view text;
  const std::string& file;
  Job& job;
};

/// A file being read, whose errors name their line.
class Source {
 public:
  /// A place in the file. Only an error pays for finding its line.
  using Position = const char*;

  const std::string& file() const { return file_; }
  Job& job() const { return job_; }
  virtual std::size_t line(Position position) const = 0;

  [[noreturn]] void fail_at(Position position, const std::string& reason) const {
    throw ParseError(file_, line(position), reason);
  }
  /// For a well-formed file of a kind that sepset does not represent: a ModelError, with file and line.
  [[noreturn]] void refuse_at(Position position, const std::string& reason) const {
    throw ModelError(file_ + ":" + std::to_string(line(position)) + ": " + reason);
  }

 protected:
  Source(const std::string& file, Job& job) : file_(file), job_(job) {}
  ~Source() = default;

 private:
  const std::string& file_;
  Job& job_;
};

/// A list of numbers, and its place in the file.
struct Numbers {
  Span<const double> values;
  Source::Position where;
};

}  // namespace sepset::formats
