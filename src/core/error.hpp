#pragma once

#include <format>
#include <stdexcept>
#include <string>
#include <utility>

namespace chromatex {

/// The values are the program's exit statuses.
enum class Status { done = 0, failed = 1, bad_input = 2, stopped = 75 };

/// A failure whose message is written for the user: it names the cause and, if known, the cure.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  Status status() const { return status_; }

 private:
  Status status_;
};

/// Throws for options or input that the user must change.
template <class... Args>
[[noreturn]] void refuse(std::format_string<Args...> format, Args&&... args) {
  throw Error(Status::bad_input, std::format(format, std::forward<Args>(args)...));
}

/// Throws for anything else, such as a full disk.
template <class... Args>
[[noreturn]] void fail(std::format_string<Args...> format, Args&&... args) {
  throw Error(Status::failed, std::format(format, std::forward<Args>(args)...));
}

}  // namespace chromatex
