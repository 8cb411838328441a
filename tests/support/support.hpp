#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <optional>
#include <string>

#include "core/files.hpp"

namespace chromatex {

/// A new folder that is removed with all that it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }
  /// Makes the file, and the folders on the way.
  fs::path write(const fs::path& name, std::string_view bytes) const;

 private:
  fs::path path_;
};

/// The top of the checkout.
fs::path source_folder();

/// A path in the `shared` folder beside the checkout, if it is there. Tests skip without it.
std::optional<fs::path> shared_path(const fs::path& name);

/// Runs `check` under each instruction set that this CPU has.
void on_every_simd_target(const std::function<void()>& check);

/// The message of the bad-input Error that `action` throws. Anything else fails the test.
std::string refusal(const std::function<void()>& action);

}  // namespace chromatex
