#include <format>
#include <functional>

#include "app/command.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

std::vector<OptionSpec> lookup_options(std::vector<OptionSpec> own) {
  own.push_back({"table", "", "the input is one CSV of features"});
  own.push_back({"bit-depth", "N", "bits used in 16-bit files (as in training)"});
  for (const char* name : {"column", "group-pattern", "mask-value", "mask-orientation", "mpp",
                           "level", "tissue", "bands", "range", "skip-bad"}) {
    own.push_back(*find_option(name));
  }
  return own;
}

LookupOptions lookup_of(const Invocation& invocation) {
  const Options& options = invocation.options;
  return {invocation.operands[0], {invocation.operands.begin() + 1, invocation.operands.end()},
          options.table,          options.skip_bad,
          options.preparation,    invocation.settings.contains("level"),
          options.dataset};
}

class PredictionPrinter {
 public:
  explicit PredictionPrinter(bool all_classes) : all_classes_(all_classes) {}

  void begin(const PredictionHeader& head) {
    head_ = head;
    std::string line = "path,label,nearest,distance,unfamiliar";
    line += head.tiled ? ",x,y,share,map,probability" : ",probability";
    for (const std::string& name : head.classes) {
      if (all_classes_) line += "," + csv_cell("p:" + name);
    }
    print_result(line + "\n");
  }

  void image(const ImagePrediction& image) {
    path_ = image.path;
    if (head_.tiled) return print(image, "", "", image.share, image.map);
    print(image);
    count(image);
  }

  void tile(const TilePrediction& tile) {
    print(tile, tile.area.x, tile.area.y, "", "");
    count(tile);
  }

  void note_unfamiliar(Progress& progress) const {
    if (unfamiliar_ == 0) return;
    progress.note(
        std::format("Unlike the training data, so that the label is a guess: {} of {} {}. The "
                    "column `unfamiliar` marks them.",
                    unfamiliar_, rows_, head_.tiled ? "tiles" : "rows"));
  }

 private:
  void count(const Classification& row) {
    ++rows_;
    unfamiliar_ += row.unfamiliar;
  }

  void print(const Classification& row, const auto&... tile_columns) const {
    std::string line =
        csv_line(path_, head_.classes[row.label], row_path(head_.indexed[row.nearest]),
                 row.distance, row.unfamiliar, tile_columns..., row.probabilities[row.label]);
    if (all_classes_) {
      line.pop_back();
      for (const float probability : row.probabilities) line += std::format(",{}", probability);
      line += '\n';
    }
    print_result(line);
  }

  bool all_classes_;
  PredictionHeader head_;
  std::string path_;
  size_t rows_ = 0;
  size_t unfamiliar_ = 0;
};

/// Ends the command with the list of bad images, unless they are to be skipped.
void refuse_bad_images(const Context& context, const BadImages& bad) {
  context.comm.on_root([&] {
    if (!bad.error.empty()) refuse("{}", bad.error);
  });
}

void run_predict(const Context& context, const Invocation& invocation) {
  const PredictOptions options = predict_options(invocation);
  if (options.maps.empty() && !options.maps_by_default)
    context.progress.warn("--maps has no effect with --skip-maps");
  PredictionPrinter printer(invocation.is_on("probabilities"));
  const PredictionSink sink{std::bind_front(&PredictionPrinter::begin, &printer),
                            std::bind_front(&PredictionPrinter::image, &printer),
                            std::bind_front(&PredictionPrinter::tile, &printer)};
  const BadImages bad = predict(context, options, sink);
  printer.note_unfamiliar(context.progress);
  refuse_bad_images(context, bad);
}

void run_query(const Context& context, const Invocation& invocation) {
  std::vector<RowName> indexed;
  const auto begin = [&](std::vector<RowName> names) {
    indexed = std::move(names);
    print_result("query,rank,path,distance,label\n");
  };
  const auto print = [&](const QueryAnswer& answer) {
    for (size_t rank = 0; const auto& [distance, row] : answer.neighbours) {
      print_result(csv_line(row_path(answer.query), ++rank, row_path(indexed[row]), distance,
                            indexed[row].label));
    }
  };
  refuse_bad_images(context, query(context, query_options(invocation), {begin, print}));
}

void run_evaluate(const Context& context, const Invocation& invocation) {
  const RunSummary summary = evaluate(context, evaluate_options(invocation));
  context.comm.on_root([&] { print_result(summary.text); });
}

}  // namespace

PredictOptions predict_options(const Invocation& invocation) {
  PredictOptions options{lookup_of(invocation), invocation.text("maps", "class-maps"),
                         invocation.text("maps").empty()};
  options.preparation.stride = invocation.number("stride", 0, 1, 16384);
  if (invocation.is_on("skip-maps")) options.maps.clear();
  return options;
}

QueryOptions query_options(const Invocation& invocation) {
  return {lookup_of(invocation), invocation.options.study.selection.top, invocation.text("sheet")};
}

EvaluateOptions evaluate_options(const Invocation& invocation) {
  const Options& given = invocation.options;
  // The options of training have no part in the results.
  OptionTexts texts = given.texts;
  std::erase_if(texts, [&](const auto& text) {
    return text.second == find_option(text.first)->write(Options());
  });
  return {lookup_of(invocation),      given.out, given.study.positive,
          given.study.selection.seed, texts,     given.arguments};
}

Command evaluate_command() {
  return {"evaluate",
          "MODEL DATA",
          "Score a saved model on other labelled data; write the same report",
          "chromatex evaluate results/model.h5 other-cohort --out external",
          {Group::running},
          lookup_options({*find_option("out"), *find_option("positive"), *find_option("seed")}),
          false,
          run_evaluate};
}

Command predict_command() {
  return {"predict",
          "MODEL IMAGE_OR_FOLDER...",
          "Classify new images, or those of one manifest; CSV on standard output",
          "chromatex predict results/model.h5 new-photos",
          {Group::running},
          lookup_options({{"probabilities", "", "add a column with the probability of each class"},
                          {"tile", "N", "map images with tiles of this side (as in training)"},
                          {"stride", "N", "pixels from one tile to the next (the tile's side)"},
                          {"maps", "DIR", "where the maps of tiled images go (class-maps)"},
                          {"skip-maps", "", "draw no class maps"},
                          *find_option("time-limit")}),
          true,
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
