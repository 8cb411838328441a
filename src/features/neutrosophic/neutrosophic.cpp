#include "features/neutrosophic/neutrosophic.hpp"

#include <format>
#include <sstream>

#include "core/error.hpp"
#include "core/matrix.hpp"
#include "features/neutrosophic/region_features.hpp"
#include "features/neutrosophic/segments.hpp"

namespace chromatex {
namespace {

std::string settings_text(const NeutrosophicOptions& options) {
  return std::format(
      "alpha={} beta={} window={} tolerance={} rounds={} segments={} size={} transform={:d}",
      options.alpha, options.beta, options.window, options.tolerance, options.max_rounds,
      options.segments, options.size, options.transform);
}

/// The inverse of settings_text().
NeutrosophicOptions neutrosophic_settings(const std::string& text) {
  std::istringstream stream(text);
  NeutrosophicOptions options;
  const auto read = [&](auto&... values) { ((stream.ignore(64, '=') >> values), ...); };
  read(options.alpha, options.beta, options.window, options.tolerance, options.max_rounds,
       options.segments, options.size, options.transform);
  if (settings_text(options) != text) refuse("unknown feature settings '{}'", text);
  validate(options);
  return options;
}

class NeutrosophicExtractor : public Extractor {
 public:
  explicit NeutrosophicExtractor(std::span<const Column> columns)
      : options_(neutrosophic_settings(columns[0].settings)),
        region_columns_(options_.segments * region_features_per_segment) {
    for (int column : columns | std::views::transform(&Column::index)) {
      columns_.push_back(column);
      if (column < region_columns_) {
        wants_regions_ = true;
      } else {
        wants_haar_[(column - region_columns_) / haar_features_per_plane] = true;
      }
    }
  }

  void extract(const ImageView& image, std::span<float> values) const override {
    thread_local Truth truth;
    neutrosophic_transform(image, options_, truth);
    std::vector<float> all(region_columns_);
    if (wants_regions_) {
      all = region_features(truth, find_segments(truth, options_.segments), options_.segments);
    }
    for (size_t c = 0; c < wants_haar_.size(); ++c) {
      std::array<float, haar_features_per_plane> haar{};
      if (wants_haar_[c]) haar = haar_features(truth.planes[c].data(), truth.size);
      all.insert(all.end(), haar.begin(), haar.end());
    }
    for (size_t i = 0; i < columns_.size(); ++i) values[i] = all[columns_[i]];
  }

 private:
  NeutrosophicOptions options_;
  int region_columns_;
  Indices columns_;
  bool wants_regions_ = false;
  std::array<bool, 3> wants_haar_{};  // by channel
};

/// A part of a column's name, and its words for the report.
struct Term {
  const char* name;
  const char* words;
};
constexpr std::array<Term, 3> channel_terms = {{{"r", "red"}, {"g", "green"}, {"b", "blue"}}};
constexpr std::array<Term, 2> moment_terms = {{{"mean", "Mean"}, {"std", "Standard deviation"}}};
constexpr std::array<Term, 3> band_terms = {
    {{"ll", "coarse image"}, {"lh", "horizontal edges"}, {"hl", "vertical edges"}}};
constexpr std::array<const char*, octants> octant_words = {
    "dark", "bluish", "greenish", "cyan", "reddish", "purplish", "yellowish", "light"};

/// In the order of region_features().
std::vector<Column> region_columns(int segments) {
  std::vector<Column> centroids, shares, statistics, histograms;
  for (int s = 1; s <= segments; ++s) {
    const std::string where = std::format("in segment {}{}", s, s == 1 ? ", the darkest" : "");
    for (int k = 0; k < octants; ++k) {
      const std::string cell = std::format("ns/dcd/s{}/k{}", s, k);
      for (const auto& [channel, colour] : channel_terms) {
        centroids.push_back(
            {.name = std::format("{}/{}", cell, channel),
             .group = cell,
             .meaning = std::format("Mean {} of the {} pixels {}", colour, octant_words[k], where),
             .source = "dominant colours"});
      }
      shares.push_back({.name = cell + "/share",
                        .block = Block::colours,
                        .group = cell,
                        .meaning = std::format("Share of {} pixels {}", octant_words[k], where),
                        .source = "dominant colours"});
    }
    for (const auto& [channel, colour] : channel_terms) {
      for (const auto& [moment, words] : moment_terms) {
        statistics.push_back({.name = std::format("ns/statistics/s{}/{}/{}", s, channel, moment),
                              .block = Block::statistics,
                              .meaning = std::format("{} of {} {}", words, colour, where),
                              .source = "segment statistics"});
      }
      const std::string histogram = std::format("ns/histogram/s{}/{}", s, channel);
      for (int bin = 0; bin < region_bins; ++bin) {
        histograms.push_back({.name = std::format("{}/b{}", histogram, bin),
                              .block = Block::histogram,
                              .group = histogram,
                              .bin = bin,
                              .meaning = std::format("Share of pixels with {} from {}/8 to {}/8 {}",
                                                     colour, bin, bin + 1, where),
                              .source = "segment histograms"});
      }
    }
  }
  for (const auto* block : {&shares, &statistics, &histograms}) centroids.append_range(*block);
  return centroids;
}

class NeutrosophicFamily final : public FeatureFamily {
 public:
  std::string name() const override { return "neutrosophic"; }

  std::vector<std::string> option_names() const override {
    return {"transform",      "segments",          "alpha", "beta", "window",
            "enhance-rounds", "entropy-tolerance", "resize"};
  }

  std::vector<Column> columns(const FeatureOptions& options, size_t /*part*/) const override {
    validate(options.neutrosophic);
    std::vector<Column> columns = region_columns(options.neutrosophic.segments);
    for (const auto& [channel, colour] : channel_terms) {
      for (const auto& [band, content] : band_terms) {
        for (const auto& [moment, words] : moment_terms) {
          columns.push_back(
              {.name = std::format("ns/wavelet/{}/{}/{}", channel, band, moment),
               .block = Block::wavelet,
               .meaning = std::format("{} of the strength of the {} in {}", words, content, colour),
               .source = "wavelets"});
        }
      }
    }
    const std::string settings = settings_text(options.neutrosophic);
    for (Column& column : columns) column.settings = settings;
    return columns;
  }

  std::optional<FeatureOptions> options_of(std::string_view column,
                                           std::string_view settings) const override {
    if (!column.starts_with("ns/")) return {};
    FeatureOptions options;
    options.neutrosophic = settings == table_family ? NeutrosophicOptions{.segments = most_segments}
                                                    : neutrosophic_settings(std::string(settings));
    return options;
  }

  std::unique_ptr<Extractor> extractor(std::span<const Column> columns) const override {
    return std::make_unique<NeutrosophicExtractor>(columns);
  }

  bool supports_masks() const override { return false; }

  /// Every image is resized first.
  double relative_cost(double /*pixels*/) const override { return 1; }
};

}  // namespace

std::unique_ptr<FeatureFamily> neutrosophic_family() {
  return std::make_unique<NeutrosophicFamily>();
}

}  // namespace chromatex
