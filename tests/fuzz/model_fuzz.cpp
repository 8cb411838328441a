#include <format>

#include "core/random.hpp"
#include "fuzz/sealed_edits.hpp"
#include "store/model.hpp"
#include "support/fit.hpp"

namespace chromatex {
namespace {

SealedContent sound_model(const char* metric) {
  const std::vector<std::string> names = {"haralick/lab/n16/d1/c1c2/imc1", "lbp/r/r1/b3",
                                          "ns/histogram/s1/r/b0"};
  Matrix<float> rows(4, 3);
  RandomStream random(1, "rows");
  for (float& value : rows.values()) value = static_cast<float>(random.uniform());
  TrainingRows train = training_rows(rows, {0, 0, 1, 1});
  train.columns = find_columns(names);
  const auto model = fit_on(metric, train, {.settings = {{0.3}}, .retrieval = true});
  const Matrix<float> points = model->embed(rows, 0)[0].positions;
  FeatureOptions options;
  options.families = {"neutrosophic"};
  options.neutrosophic.size = 8;
  SealedContent content{
      {{"options/familiarity", {1, 1}},
       {"index/labels", {0, 0, 1, 1}},
       {"index/areas", std::vector<double>(16)},
       {"index/points", to_field(points.values())},
       {"index/expanded", to_field(points.values())}},
      {{"names", names},
       {"settings", {"illuminant=a", "", column_parts(options)[0].columns[0].settings}},
       {"classes", {"a", "b"}},
       {"options/metric", {metric}},
       {"index/paths", {"1", "2", "3", "4"}}},
      {{"index/areas", 4},
       {"index/points", points.columns()},
       {"index/expanded", points.columns()}}};
  for (const char* name : {"bit_depth", "shrink", "crop", "tile", "neighbours", "expand"}) {
    content.numbers[std::format("options/{}", name)] = {12};
  }
  for (const auto& [name, field] : model->save().numbers) content.numbers["metric/" + name] = field;
  return content;
}

}  // namespace
}  // namespace chromatex

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace chromatex;
  static const SealedContent sound[] = {sound_model("range"), sound_model("blocks"),
                                        sound_model("lda")};
  return fuzz(data, size, [&](std::string_view) {
    FuzzedDataProvider choices(data, size);
    SealedContent content = sound[choices.ConsumeIntegralInRange(0, 2)];
    const Model model = load_model(std::move(content).edited(choices, {"chromatex model", 1}));
    const Image image(20, 20);
    const std::vector<float> values =
        ColumnExtractor(model.columns)
            .extract(image.view().part(tile_grid({20, 20}, model.preparation)[0]));
    // Enough rows for the screened search.
    Matrix<float> rows(10, values.size());
    std::copy(values.begin(), values.end(), rows.data());
    const Match match = model.predictor.predict(rows, 3)[0];
    require(model.classes.empty() || size_t(match.predicted) < model.classes.size());
  });
}
