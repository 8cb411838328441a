#pragma once

#include "support/program.hpp"

namespace chromatex {

using testing::HasSubstr;

/// Jobs that are broken off, and the result of the same job left alone.
class Interruption : public testing::Test {
 protected:
  static const fs::path& data() {
    static const Scratch images;
    static const fs::path folder = generate_textures(images.path(), 6, 40, 96);
    return folder;
  }

  static Words command_for(const fs::path& folder) {
    return Words{"classify", data(), "--out", folder} +
           words(
               "--features haralick,lbp --augment 1 --robustness 10 --search sfs,sffs,aco,none "
               "--max-features 8 --ant-rounds 5 --checkpoint-interval 0.02");
  }

  static fs::path unbroken_folder() {
    static const Scratch folder;
    if (!fs::exists(folder / "result.json")) succeed(command_for(folder.path()));
    return folder.path();
  }

  static std::string unbroken() { return read_file(unbroken_folder() / "result.json"); }

  void expect_to_finish_unharmed(int ranks = 0) const {
    succeed(command, ranks);
    EXPECT_TRUE(read_file(out / "result.json") == unbroken());
  }

  int extracted() const { return read_json(out / "timing.json")["extracted"]; }

  const Scratch scratch;
  const fs::path out = scratch / "out";
  const Words command = command_for(out);
};

}  // namespace chromatex
