#include "api/lookup.hpp"
#include "app/command.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

std::vector<OptionSpec> lookup_options(std::vector<OptionSpec> own) {
  own.push_back({"table", "", "the input is one CSV of features"});
  own.push_back({"bit-depth", "N", "bits used in 16-bit files (as in training)"});
  for (const char* name :
       {"column", "group-pattern", "mask-value", "mask-orientation", "skip-bad"}) {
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
          options.preparation.bit_depth,
          options.preparation.mask,
          options.dataset};
}

void print_predictions(const Predictions& result) {
  print_result(result.tiled ? "path,label,nearest,distance,unfamiliar,x,y,share,map\n"
                            : "path,label,nearest,distance,unfamiliar\n");
  for (const ImagePrediction& image : result.images) {
    const auto print = [&](const Classification& row, const auto&... more) {
      print_result(csv_line(image.path, result.classes[row.label],
                            row_path(result.indexed[row.nearest]), row.distance, row.unfamiliar,
                            more...));
    };
    if (result.tiled) {
      print(image, "", "", image.share, image.map);
    } else {
      print(image);
    }
    for (const TilePrediction& tile : image.tiles) print(tile, tile.area.x, tile.area.y, "", "");
  }
}

void print_answers(const QueryAnswers& result) {
  print_result("query,rank,path,distance,label\n");
  for (const auto& [query, neighbours] : result.answers) {
    size_t rank = 0;
    for (const auto& [distance, row] : neighbours) {
      const RowName& found = result.indexed[row];
      print_result(csv_line(row_path(query), ++rank, row_path(found), distance, found.label));
    }
  }
}

void run_predict(const Context& context, const Invocation& invocation) {
  PredictOptions options{lookup_of(invocation), invocation.text("maps", "class-maps"),
                         invocation.text("maps").empty()};
  if (invocation.is_on("skip-maps")) {
    if (!options.maps_by_default) context.progress.warn("--maps has no effect with --skip-maps");
    options.maps.clear();
  }
  const Predictions result = predict(context, options);
  context.comm.on_root([&] {
    print_predictions(result);
    if (!result.bad.error.empty()) refuse("{}", result.bad.error);
  });
}

void run_query(const Context& context, const Invocation& invocation) {
  const QueryAnswers result = query(
      context,
      {lookup_of(invocation), invocation.options.study.selection.top, invocation.text("sheet")});
  context.comm.on_root([&] {
    print_answers(result);
    if (!result.bad.error.empty()) refuse("{}", result.bad.error);
  });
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
          run_predict};
}

Command query_command() {
  return {"query",
          "MODEL IMAGE_OR_FOLDER...",
          "Find the indexed images most like new ones; CSV on standard output",
          "chromatex query index/model.h5 sample.jpg --top 10",
          {Group::running},
          lookup_options({*find_option("top"), {"sheet", "HTML", "also write a contact sheet"}}),
          false,
          run_query};
}

}  // namespace chromatex
