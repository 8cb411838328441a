#include "pipeline/outputs.hpp"

#include "core/text.hpp"
#include "pipeline/once.hpp"

namespace chromatex {

std::vector<std::string> Outputs::published() const {
  std::vector<std::string> names = split_text(fs::exists(list_) ? read_file(list_) : "", '\n');
  std::erase_if(names, [](const std::string& name) {
    return name.empty() || name[0] == '/' || name.find("..") != std::string::npos;
  });
  return names;
}

void Outputs::publish(const Files& files) const {
  std::string list;
  for (const auto& [name, bytes] : files) {
    list += name + "\n";
    make_folder((folder_ / name).parent_path());
    if (name == "result.json") continue;
    write_file(folder_ / name, bytes, name == "model.h5" ? Durability::now : Durability::later);
  }
  for (const std::string& name : published()) {
    if (!files.contains(name)) fs::remove(folder_ / name);
  }
  write_file(list_, list, Durability::later);
  write_file(folder_ / "result.json", files.at("result.json"));
}

std::string Outputs::stamp() const { return stamp_of(folder_, published()); }

void Outputs::print_summary() const {
  print_result(fmt::format("{}Report: {}\n", read_file(folder_ / "summary.txt"),
                           (folder_ / "report.html").string()));
}

}  // namespace chromatex
