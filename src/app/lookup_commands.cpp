#include "api/lookup.hpp"
#include "app/command.hpp"

namespace chromatex {
namespace {

std::vector<OptionSpec> lookup_options(std::vector<OptionSpec> own) {
  own.push_back({"table", "", "the input is one CSV of features"});
  own.push_back({"bit-depth", "N", "bits used in 16-bit files (as in training)"});
  for (const char* name : {"mask-value", "mask-orientation", "skip-bad"}) {
    own.push_back(*find_option(name));
  }
  return own;
}

LookupOptions lookup_of(const Invocation& invocation) {
  const Options& options = invocation.options;
  return {invocation.operands[0],
          {invocation.operands.begin() + 1, invocation.operands.end()},
          options.table,
          options.skip_bad,
          options.quiet,
          options.preparation.bit_depth,
          options.preparation.mask,
          options.study.selection.top,
          invocation.is_on("skip-maps") ? "" : invocation.text("maps", "class-maps"),
          invocation.text("sheet")};
}

}  // namespace

Command predict_command() {
  return {"predict",
          "MODEL IMAGE_OR_FOLDER...",
          "Classify new images, or those of one manifest; CSV on standard output",
          "chromatex predict results/model.h5 new-photos",
          {Group::running},
          lookup_options({{"maps", "DIR", "where a tiled model's class maps go (class-maps)"},
                          {"skip-maps", "", "draw no class maps"}}),
          false,
          [](const Context& context, const Invocation& invocation) {
            predict(context, lookup_of(invocation));
          }};
}

Command query_command() {
  return {"query",
          "MODEL IMAGE_OR_FOLDER...",
          "Find the indexed images most like new ones; CSV on standard output",
          "chromatex query index/model.h5 sample.jpg --top 10",
          {Group::running},
          lookup_options({*find_option("top"), {"sheet", "HTML", "also write a contact sheet"}}),
          false,
          [](const Context& context, const Invocation& invocation) {
            query(context, lookup_of(invocation));
          }};
}

}  // namespace chromatex
