#include "api/outputs.hpp"

#include <algorithm>
#include <format>

#include "api/resume.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace chromatex {

void keep_aside(const fs::path& path, Progress& progress) {
  if (!fs::exists(path)) return;
  fs::path kept = path;
  while (fs::exists(kept)) kept += ".kept";
  FolderGuard::check(path);
  fs::rename(path, kept);
  progress.warn(
      std::format("{} was in the way, and is now {}", path.filename().string(), kept.string()));
}

std::vector<std::string> Outputs::published() const {
  std::vector<std::string> names = split_text(fs::exists(list_) ? read_file(list_) : "", '\n');
  std::erase_if(names, [](const std::string& name) {
    return name.empty() || name[0] == '/' || name.find("..") != std::string::npos;
  });
  return names;
}

void Outputs::publish(const Files& files, Progress& progress) const {
  // Names are listed before their files exist, so that an unlisted file is always the user's.
  const std::vector<std::string> before = published();
  const std::vector<std::string> others =
      Outputs(folder_, kind_ == "run" ? "sweep" : "run").published();
  std::string list;
  for (const auto& [name, bytes] : files) {
    list += name + "\n";
    if (!std::ranges::contains(before, name) && !std::ranges::contains(others, name))
      keep_aside(folder_ / name, progress);
  }
  write_file(list_, std::format("{}{}\n", list, joined(before, "\n")));
  for (const auto& [name, bytes] : files) {
    make_folder((folder_ / name).parent_path());
    if (name == "result.json") continue;
    write_file(folder_ / name, bytes, name == "model.h5" ? Durability::now : Durability::later);
  }
  for (const std::string& name : before) {
    if (!files.contains(name)) remove_file(folder_ / name);
  }
  write_file(list_, list, Durability::later);
  write_file(folder_ / "result.json", files.at("result.json"));
}

void refuse_data_among_outputs(const fs::path& data, const fs::path& folder) {
  for (const char* name :
       {"classes", "groups", "predictions", "selected", "split", "sweep", "votes"}) {
    std::error_code missing;
    if (!fs::equivalent(data, folder / std::format("{}.csv", name), missing)) continue;
    refuse("{} has the name of a result file in --out; rename it, or choose another folder",
           data.string());
  }
}

std::string Outputs::stamp() const { return stamp_of(folder_, published()); }

}  // namespace chromatex
