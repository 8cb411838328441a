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
               "--checkpoint-interval 0.02 --search sfs,sffs,aco,none --max-features 16 "
               "--ant-rounds 30 --folds 2");
  }

  static const std::string& unbroken() {
    static const std::string result = [] {
      const Scratch folder;
      succeed(command_for(folder.path()));
      return read_file(folder / "result.json");
    }();
    return result;
  }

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
