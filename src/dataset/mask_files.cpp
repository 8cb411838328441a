#include <algorithm>
#include <unordered_map>

#include "core/text.hpp"
#include "dataset/layouts.hpp"

namespace chromatex {
namespace {

bool is_mask_word(std::string_view word) {
  return is_among(word,
                  "mask masks msk seg segmentation segmentations gt ground truth label labels");
}

/// A path without its extension and the words that mark images and masks, so that an image and its
/// mask have the same key.
struct PairingKey {
  std::string key;
  int mask_words = 0;
};

PairingKey pairing_key(const std::string& path) {
  constexpr const char* marks = "_-. ";
  PairingKey found;
  std::vector<std::string> parts = split_text(lower_case(path), '/');
  std::string stem = parts.back().substr(0, parts.back().rfind('.'));
  parts.pop_back();
  for (const std::string& folder : parts) {
    // train_masks/ holds masks, but face_mask/ is a class.
    std::vector<std::string> words = words_of(folder);
    std::erase_if(words, is_generic_folder);
    const bool had_mask_word = std::erase_if(words, is_mask_word) > 0;
    const std::string rest = joined(words, "");
    found.mask_words += had_mask_word && split_named(rest);
    found.key += !split_named(rest) ? folder + '/' : rest.empty() ? "" : rest + '/';
  }
  // Further masks of an image are numbered, as in x_mask_2.png.
  const std::string bare = stem.substr(0, stem.find_last_not_of("0123456789_-() ") + 1);
  const size_t last = bare.find_last_of(marks), first = stem.find_first_of(marks);
  if (last != bare.npos && is_mask_word(bare.substr(last + 1))) {
    ++found.mask_words;
    stem.resize(last);
  } else if (first != stem.npos && is_mask_word(stem.substr(0, first))) {
    ++found.mask_words;
    stem.erase(0, first + 1);
  }
  // Some tools keep the image's extension, as in x.png_mask.png, or write x_image.png.
  if (const size_t end = stem.find_last_of(marks); end != stem.npos) {
    if (is_among(stem.substr(end + 1), "png jpg jpeg tif tiff image img")) stem.resize(end);
  }
  if (const size_t end = stem.find_first_of(marks); end != stem.npos) {
    if (is_among(stem.substr(0, end), "image img")) stem.erase(0, end + 1);
  }
  found.key += stem;
  return found;
}

}  // namespace

std::vector<Sample> pair_masks(std::vector<std::string> files, SampleList& list) {
  std::vector<PairingKey> keys;
  for (const std::string& file : files) keys.push_back(pairing_key(file));
  // Words that every path has, as in a common folder, mark no file as a mask.
  const auto fewest = std::ranges::min_element(keys, {}, &PairingKey::mask_words);
  const auto is_mask = [&](size_t file) { return keys[file].mask_words > fewest->mask_words; };
  std::unordered_multimap<std::string_view, size_t> masks;
  for (size_t file = 0; file < files.size(); ++file) {
    if (is_mask(file)) masks.emplace(keys[file].key, file);
  }
  std::vector<std::vector<std::string>> masks_of(files.size());
  std::vector<bool> used(files.size());
  for (size_t image = 0; image < files.size(); ++image) {
    if (is_mask(image)) continue;
    for (auto [mask, end] = masks.equal_range(keys[image].key); mask != end; ++mask) {
      masks_of[image].push_back(files[mask->second]);
      used[mask->second] = true;
    }
    std::ranges::sort(masks_of[image]);
  }

  // A class may be called "mask", so such a name alone counts only where most of them are paired.
  const bool names_mean_masks = 2 * size_t(std::ranges::count(used, true)) > masks.size();
  const bool unwanted =
      std::ranges::contains(list.options().columns, DataOptions::Column{Role::mask, ""});
  std::vector<Sample> samples;
  std::vector<std::string> paired, orphans, unmasked;
  for (size_t file = 0; file < files.size(); ++file) {
    if (unwanted) masks_of[file].clear();
    if (used[file] || (is_mask(file) && names_mean_masks)) {
      (used[file] && !unwanted ? paired : orphans).push_back(files[file]);
    } else if (masks_of[file].empty()) {
      if (!masks.empty()) unmasked.push_back(files[file]);
      samples.push_back({.path = std::move(files[file])});
    }
    for (const std::string& mask : masks_of[file]) {
      const std::string group = masks_of[file].size() > 1 ? files[file] : "";
      samples.push_back({.path = files[file], .group = group, .mask = mask});
    }
  }
  list.note_list("Files named like masks serve as the masks of their images", paired);
  list.note_list(unwanted ? "Masks are ignored" : "Masks without an image are ignored", orphans);
  if (!paired.empty()) list.note_list("Images without a mask are used whole", unmasked);
  return samples;
}

}  // namespace chromatex
