// A feature family and a model that the library does not know, added through its interfaces alone.
#include <format>

#include "api/job.hpp"
#include "core/random.hpp"
#include "image/encode.hpp"
#include "store/model.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

/// One feature: the red value of the first pixel.
class CornerFamily final : public FeatureFamily {
  struct Corner final : Extractor {
    void extract(const ImageView& image, std::span<float> values) const override {
      values[0] = image.rgb[0];
    }
  };

 public:
  std::string name() const override { return "corner"; }
  std::vector<Column> columns(const FeatureOptions&, size_t) const override {
    return {{.name = "corner/red", .settings = ""}};
  }
  std::unique_ptr<Extractor> extractor(std::span<const Column>) const override {
    return std::make_unique<Corner>();
  }
};

/// Places a row at 0 or 1, by the side of the training mean on which its first feature lies.
class ThresholdEstimator final : public Estimator {
  struct Threshold final : FittedModel {
    explicit Threshold(float value) : mean(value) {}
    std::vector<Embedding> embed(Matrix<float> rows, size_t) const override {
      Embedding embedding{.positions = {rows.rows(), 1},
                          .novelty = std::vector<float>(rows.rows())};
      for (size_t row = 0; row < rows.rows(); ++row) {
        embedding.positions(row, 0) = rows(row, 0) > mean ? 1 : 0;
      }
      return {embedding};
    }
    Parameters save() const override { return {{{"mean", {mean}}}}; }
    float mean;
  };

 public:
  ThresholdEstimator() : Estimator({.name = "threshold"}) {}
  std::unique_ptr<FittedModel> fit(const Context&, const TrainingRows& train,
                                   const FitOptions&) const override {
    const Matrix<float> rows = train.read_all();
    float sum = 0;
    for (size_t row = 0; row < rows.rows(); ++row) sum += rows(row, 0);
    return std::make_unique<Threshold>(sum / static_cast<float>(rows.rows()));
  }
  std::unique_ptr<FittedModel> load(const Parameters& parameters, size_t) const override {
    return std::make_unique<Threshold>(parameters.floats("mean", 1)[0]);
  }
};

TEST(Extension, ANewFamilyAndANewModelRunThroughClassify) {
  register_family(std::make_unique<CornerFamily>());
  register_estimator(std::make_unique<ThresholdEstimator>());
  // The images are noise, and only the first pixel tells the classes apart.
  const Scratch scratch;
  RandomStream random(1, "pixels");
  for (int k = 0; k < 40; ++k) {
    Image image(24, 24);
    for (uint8_t& value : image.rgb) value = random.below(256);
    image.rgb[0] = k % 2 * 200 + k;
    scratch.write(std::format("data/{}/{}.png", k % 2 == 0 ? "dark" : "light", k),
                  encode_png(image.view()));
  }
  Options options;
  options.data = scratch / "data";
  options.out = scratch / "out";
  options.features.families = {"corner"};
  options.study.metric = "threshold";
  Progress silent;
  const RunSummary summary = classify({Communicator::solo(), silent}, options);
  EXPECT_EQ(summary.columns, 1);
  EXPECT_EQ(summary.rate, 1.0);

  const Model model = load_model(scratch / "out/model.h5");
  Matrix<float> row(1, 1);
  row(0, 0) = 230;
  EXPECT_EQ(model.classes[model.predictor.predict(row, 1)[0].predicted], "light");
}

}  // namespace
}  // namespace chromatex
