#include <format>

#include "api/generate.hpp"
#include "app/command.hpp"
#include "core/text.hpp"

namespace chromatex {
namespace {

/// Runs a command as a user would type it, and shows it.
void show_and_run(const Context& context, const Command& command, const fs::path& data,
                  const fs::path& out, const std::string& options) {
  std::vector<std::string> arguments = split_text(options, ' ');
  arguments.insert(arguments.end(), {"--out", out, "--", data});
  Invocation invocation = parse(command, arguments);
  context.comm.on_root([&] {
    print_result(std::format("\n$ chromatex {} {} --out {} {}\n", command.name, data.string(),
                             out.string(), options));
    flush_results();
  });
  command.run(context, invocation);
}

void demo(const Context& context, const Invocation& invocation) {
  const fs::path& out = invocation.options.out;
  const uint64_t seed = invocation.options.study.selection.seed;
  GeneratedSet textures;
  context.comm.agree([&] {
    textures = {invocation.number("classes", 12, 2, 100'000),
                invocation.number("images", 24, 1, 99'999),
                invocation.number("side", 96, 16, 16'384), seed};
  });
  generate_images(context, out / "textures", textures);
  generate_images(context, out / "scenes", {8, 20, 0, seed});
  if (invocation.is_on("images-only")) return;
  show_and_run(
      context, classify_command(), out / "textures", out / "classification",
      "--features haralick --distances 1 --search sfs,sffs,none --metric range --max-features 30");
  show_and_run(context, retrieve_command(), out / "scenes", out / "retrieval",
               "--features neutrosophic --search aco,none --criterion precision --metric blocks "
               "--max-features 40 --max-correlation 1 --top 10");
}

}  // namespace

Command demo_command() {
  return {"demo",
          "",
          "Generate textures and scenes, and run both pipelines on them",
          "chromatex demo --out demo",
          {Group::running},
          {*find_option("out"),
           *find_option("seed"),
           {"classes", "N", "of textures (12)"},
           {"images", "N", "in each class of textures (24)"},
           {"side", "N", "of a texture, in pixels (96)"},
           {"images-only", "", "stop when the images are written"}},
          true,
          demo};
}

}  // namespace chromatex
