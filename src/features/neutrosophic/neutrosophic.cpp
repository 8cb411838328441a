#include "features/neutrosophic/neutrosophic.hpp"

#include <format>

#include "features/name_positions.hpp"
#include "features/neutrosophic/region_features.hpp"
#include "features/neutrosophic/segments.hpp"

namespace chromatex {
namespace {

class NeutrosophicExtractor : public Extractor {
 public:
  NeutrosophicExtractor(std::span<const std::string> names, const NeutrosophicOptions& options)
      : options_(options) {
    validate(options);
    const std::vector<std::string> known = neutrosophic_names(options.segments);
    columns_ = name_positions(names, known);
    region_columns_ = known.size() - wants_haar_.size() * haar_features_per_plane;
    for (int column : columns_) {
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
  Indices columns_;
  int region_columns_ = 0;
  bool wants_regions_ = false;
  std::array<bool, 3> wants_haar_{};  // by channel
};

}  // namespace

std::vector<std::string> neutrosophic_names(int segments) {
  constexpr std::string_view channels = "rgb";
  constexpr std::array<std::string_view, 2> moments = {"mean", "std"};
  std::vector<std::string> names, shares, statistics, histograms, wavelets;
  for (int s = 1; s <= segments; ++s) {
    for (int k = 0; k < octants; ++k) {
      for (char c : channels) names.push_back(std::format("ns/dcd/s{}/k{}/{}", s, k, c));
      shares.push_back(std::format("ns/dcd/s{}/k{}/share", s, k));
    }
    for (char c : channels) {
      for (std::string_view moment : moments) {
        statistics.push_back(std::format("ns/statistics/s{}/{}/{}", s, c, moment));
      }
      for (int bin = 0; bin < region_bins; ++bin) {
        histograms.push_back(std::format("ns/histogram/s{}/{}/b{}", s, c, bin));
      }
    }
  }
  for (char c : channels) {
    for (std::string_view band : {"ll", "lh", "hl"}) {
      for (std::string_view moment : moments) {
        wavelets.push_back(std::format("ns/wavelet/{}/{}/{}", c, band, moment));
      }
    }
  }
  for (const auto* block : {&shares, &statistics, &histograms, &wavelets}) {
    names.insert(names.end(), block->begin(), block->end());
  }
  return names;
}

std::unique_ptr<Extractor> make_neutrosophic_extractor(std::span<const std::string> names,
                                                       const NeutrosophicOptions& options) {
  return std::make_unique<NeutrosophicExtractor>(names, options);
}

}  // namespace chromatex
