// What a row plan finds of its images' scale and annotations, for warnings and for a saved model.
#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

#include "core/text.hpp"
#include "dataset/sample_list.hpp"
#include "extraction/row_plan.hpp"

namespace chromatex {

std::pair<double, double> RowPlan::scales() const {
  Preparation unshrunk = preparation_;
  unshrunk.shrink = 0;
  double least = INFINITY, greatest = 0;
  for (const auto& [sample, file] : std::views::enumerate(input_->scan.facts)) {
    const bool counts = file.header.kind != ImageKind::picture || preparation_.tile == 0;
    if (!counts || file.header.mpp == 0 || rows_of(sample).size() == 0) continue;
    const double mpp = prepared_mpp(file.header, unshrunk);
    least = std::min(least, mpp);
    greatest = std::max(greatest, mpp);
  }
  return {least, greatest};
}

Preparation RowPlan::preparation_for_model() const {
  Preparation saved = preparation_;
  const auto [least, greatest] = scales();
  if (saved.mpp == 0 && greatest > 0 && greatest <= same_scale * least) {
    saved.model_mpp = (least + greatest) / 2;
  }
  Preparation unshrunk = preparation_;
  unshrunk.shrink = 0;
  std::set<std::pair<int, int>> sizes;
  for (size_t row = 0; preparation_.tile == 0 && row < rows() && sizes.size() < 2; ++row) {
    const ImageHeader& header = input_->scan.facts[sample_of_[row]].header;
    const Size size = header.windowed ? Size() : prepared_bounds(header, unshrunk).size();
    sizes.insert(std::minmax(size.width, size.height));
  }
  if (sizes.size() == 1) saved.loose_side = sizes.begin()->second;
  return saved;
}

std::vector<std::string> RowPlan::warnings() const {
  std::vector<std::string> sentences = annotation_warnings_;
  const auto has = [&](ImageKind kind) {
    return std::ranges::contains(input_->scan.facts, kind,
                                 [](const FileFacts& file) { return file.header.kind; });
  };
  if (const auto [least, greatest] = scales(); greatest > same_scale * least &&
                                               !preparation_.from_model &&
                                               (has(ImageKind::slide) || has(ImageKind::scene))) {
    sentences.push_back(std::format(
        "The {} differ in scale, from {} to {} a pixel. {}",
        has(ImageKind::slide) ? "slides" : "scenes", length_text(least), length_text(greatest),
        has(ImageKind::slide) ? "Add --mpp to read all at one." : "Resample them to one."));
  }
  const double mpp = std::max(preparation_.mpp, preparation_.tile > 0 ? preparation_.model_mpp : 0);
  size_t coarser = 0, unknown = 0;
  for (const auto& [sample, file] : std::views::enumerate(input_->scan.facts)) {
    if (mpp == 0 || rows_of(sample).size() == 0) continue;
    coarser += file.header.mpp > same_scale * mpp;
    unknown += file.header.mpp == 0;
  }
  if (coarser > 0) {
    sentences.push_back(
        std::format("Images enlarged to {} a pixel, which lack the finest detail: {}.",
                    length_text(mpp), coarser));
  }
  if (unknown > 0) {
    sentences.push_back(
        std::format("Images that state no scale, and are taken to have {} a pixel: {}.",
                    length_text(mpp), unknown));
  }
  return sentences;
}

void RowPlan::review_annotations(const TileSelection& selection) {
  const auto warn_of = [&](const char* what, size_t AnnotatedTiles::* count) {
    std::vector<std::string> files;
    size_t total = 0;
    for (const auto& [sample, found] : selection.annotated) {
      if (found.*count > 0) files.push_back(input_->dataset.samples[sample].annotations);
      total += found.*count;
    }
    if (total == 0) return;
    annotation_warnings_.push_back(
        std::format("Polygons that {} are ignored: {}, in {}.", what, total, some_of(files)));
  };
  warn_of("lie outside their image", &AnnotatedTiles::outside);
  warn_of("have no class", &AnnotatedTiles::unclassified);
  std::set<std::string> lost(std::from_range, classes_);
  for (size_t row = 0; row < annotations_.size(); ++row) lost.erase(label(row));
  if (lost.empty()) return;
  annotation_warnings_.push_back(
      std::format("Annotated classes that get no tile: {}. A class must cover half of a tile, and "
                  "the tile must "
                  "be tissue and inside its mask.",
                  some_of(std::vector(std::from_range, lost), 8)));
}

}  // namespace chromatex
