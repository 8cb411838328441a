#include <format>

#include "core/random.hpp"
#include "evaluation/rates.hpp"
#include "fuzz/sealed_edits.hpp"
#include "store/model.hpp"

namespace chromatex {
namespace {

SealedContent sound_model(MetricKind kind) {
  const std::vector<std::string> names = {"haralick/lab/n16/d1/c1c2/imc1", "lbp/r/r1/b3",
                                          "ns/histogram/s1/r/b0"};
  Matrix<float> rows(4, 3);
  RandomStream random(1, "rows");
  for (float& value : rows.values()) value = static_cast<float>(random.uniform());
  const Metric metric =
      Metric::fit({rows, {0, 0, 1, 1}, find_columns(names), {0, 1, 2}}, {kind, true});
  const Matrix<float> points = metric.embed(rows).points[0];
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
       {"index/paths", {"1", "2", "3", "4"}}},
      {{"index/areas", 4},
       {"index/points", points.columns()},
       {"index/expanded", points.columns()}}};
  for (const char* name : {"bit_depth", "shrink", "crop", "tile", "neighbours", "expand"}) {
    content.numbers[std::format("options/{}", name)] = {12};
  }
  for (const auto& [name, field] : metric.save()) content.numbers["metric/" + name] = field;
  return content;
}

}  // namespace
}  // namespace chromatex

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace chromatex;
  static const SealedContent sound[] = {sound_model(MetricKind::range),
                                        sound_model(MetricKind::blocks),
                                        sound_model(MetricKind::lda)};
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
    const auto [found, novelty] = model.search(rows, model.neighbours);
    if (model.labels.empty()) return;
    require(size_t(vote(found.row(0), model.neighbours, model.labels)) < model.classes.size());
  });
}
