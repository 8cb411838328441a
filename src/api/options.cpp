#include "api/options.hpp"

#include "core/error.hpp"

namespace chromatex {

void validate(const Options& options) {
  validate(options.features.neutrosophic);
  const Preparation& preparation = options.preparation;
  if (options.table && preparation != Preparation{}) {
    refuse("--bit-depth, --shrink, --crop, --tile and the like need images, not a --table");
  }
  if (preparation.mpp > 0 && preparation.level > 0) refuse("give --mpp or --level, not both");
  if (preparation.crop > 0 && preparation.tile > preparation.crop) {
    refuse("--tile {} does not fit in --crop {}", preparation.tile, preparation.crop);
  }
}

void check_masks_apply(std::span<const Sample> samples, const FeatureOptions& features) {
  const bool masked =
      std::ranges::any_of(samples, [](const Sample& sample) { return !sample.mask.empty(); });
  for (const std::string& family : features.families) {
    if (masked && !family_named(family).supports_masks()) {
      refuse(
          "{} features describe the whole image and cannot honour a mask; remove the mask column, "
          "or use --features haralick,lbp",
          family);
    }
  }
}

OptionTexts resolved_texts(OptionTexts texts, const StudyOptions& study) {
  for (auto& [name, text] : texts) {
    if (name == "metric") text = study.metric;
    if (name == "augment" && study.augment) text = std::to_string(*study.augment);
    if (name != "search") continue;
    text.clear();
    for (SearchKind search : study.searches) {
      text.append(text.empty() ? "" : ",").append(search_names[static_cast<int>(search)]);
    }
  }
  return texts;
}

std::string data_name(const fs::path& data) {
  const fs::path whole = fs::absolute(data / "").lexically_normal().parent_path();
  return fs::is_directory(whole) ? whole.filename()
                                 : whole.parent_path().filename() / whole.filename();
}

}  // namespace chromatex
