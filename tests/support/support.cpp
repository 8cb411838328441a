#include "support/support.hpp"

#include <cstdlib>
#include <fstream>

#include "core/error.hpp"
#include "core/simd.hpp"

namespace chromatex {

Scratch::Scratch() {
  std::string name = (fs::temp_directory_path() / "chromatex-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) fail("cannot make {}", name);
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const fs::path& name, std::string_view bytes) const {
  make_folder((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << bytes;
  return path_ / name;
}

fs::path source_folder() { return SOURCE_FOLDER; }

std::optional<fs::path> shared_path(const fs::path& name) {
  const fs::path path = source_folder().parent_path() / "shared" / name;
  return fs::exists(path) ? std::optional(path) : std::nullopt;
}

void on_every_simd_target(const std::function<void()>& check) {
  for (const std::string& target : simd_targets()) {
    SCOPED_TRACE(target);
    use_simd_target(target);
    check();
  }
  use_simd_target(simd_targets().front());
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), Status::bad_input) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "nothing was refused";
  return "";
}

}  // namespace chromatex
