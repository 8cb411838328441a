#pragma once

#include <format>

#include "core/random.hpp"
#include "support/program.hpp"

namespace chromatex {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Options that keep a run short.
inline const std::string quick =
    "--spaces rgb,lab --distances 1 --features haralick --max-features 6 --robustness 0";

/// Generated images that no test changes: textures/ has 4 classes of 12, scenes/ 8 of 20.
inline const fs::path& generated() {
  static const Scratch scratch;
  static const fs::path folder = generate_textures(scratch.path(), 4, 12, 48).parent_path();
  return folder;
}

/// Spoils a PNG file's pixels, and leaves its header and its end as they are.
inline void spoil_pixels(const fs::path& file) {
  std::string bytes = read_file(file);
  bytes.replace(bytes.size() / 2, 8, "spoiled!");
  write_file(file, bytes);
}

class Job : public testing::Test {
 protected:
  /// A copy of the textures to change.
  fs::path own_textures() const {
    fs::copy(textures, scratch / "data", fs::copy_options::recursive);
    return scratch / "data";
  }

  /// A manifest of the textures. `rest` gives what follows the path, from the image's number and
  /// class.
  fs::path manifest(const std::string& header,
                    const std::function<std::string(int, const std::string&)>& rest) const {
    std::string csv = header + "\n";
    int number = 0;
    for (const fs::path& file : files_below(textures)) {
      csv += std::format("{},{}\n", file.string(), rest(number++, file.parent_path().filename()));
    }
    return scratch.write("manifest.csv", csv);
  }

  int extracted() const { return read_json(out / "timing.json")["extracted"]; }

  const Scratch scratch;
  const fs::path out = scratch / "out";
  const fs::path textures = generated() / "textures";
  const fs::path scenes = generated() / "scenes";
};

}  // namespace chromatex
