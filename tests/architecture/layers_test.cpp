#include <algorithm>
#include <map>

#include "core/text.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

const std::vector<std::string> layers = {
    "core",       "parallel", "linalg",     "dataset", "image", "features", "models", "selection",
    "evaluation", "store",    "extraction", "report",  "api",   "app",      "python"};

void for_each_include(const std::function<void(const fs::path&, const std::string& layer,
                                               const std::string& target)>& check) {
  for (const std::string& layer : layers) {
    for (const auto& entry : fs::recursive_directory_iterator(source_folder() / "src" / layer)) {
      if (entry.is_directory()) continue;
      for (const std::string& line : split_text(read_file(entry.path()), '\n')) {
        if (line.starts_with("#include ")) check(entry.path(), layer, line.substr(9));
      }
    }
  }
}

TEST(Layers, EveryFolderIsOne) {
  for (const auto& entry : fs::directory_iterator(source_folder() / "src")) {
    EXPECT_TRUE(!entry.is_directory() ||
                std::ranges::count(layers, entry.path().filename().string()) == 1)
        << entry;
  }
}

TEST(Layers, AFolderIncludesOnlyThoseAboveIt) {
  for_each_include([](const fs::path& file, const std::string& layer, const std::string& target) {
    if (target[0] != '"') return;
    EXPECT_TRUE(std::ranges::find(layers, target.substr(1, target.find('/') - 1)) <=
                std::ranges::find(layers, layer))
        << file << " includes " << target;
  });
}

TEST(Layers, LibrariesStayInTheirFolders) {
  const std::map<std::string, std::string> homes = {{"<mpi.h", "parallel"},
                                                    {"<omp.h", "parallel"},
                                                    {"<hdf5", "store"},
                                                    {"<Eigen", "linalg"},
                                                    {"<opencv", "image"},
                                                    {"<nlohmann", "image report"},
                                                    {"<boost/program_options", "app"},
                                                    {"<pybind11", "python"}};
  for_each_include([&](const fs::path& file, const std::string& layer, const std::string& target) {
    for (const auto& [header, home] : homes) {
      EXPECT_TRUE(!target.starts_with(header) || home.contains(layer))
          << file << " includes " << target;
    }
  });
}

}  // namespace
}  // namespace chromatex
