#include "extraction/band_ranges.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "extraction/cache_file.hpp"
#include "parallel/distribute.hpp"

namespace chromatex {
namespace {

/// A band's range, and one of the images that it was measured on.
struct KeptRange {
  uint64_t band;
  ValueRange range;
  Fingerprint image;
};

/// The sound training images that have the bands, by their content. That order makes the sample
/// independent of their names.
std::map<Fingerprint, int> training_images(const Input& input, const Preparation& preparation) {
  std::map<Fingerprint, int> images;
  for (const int sample : first_indices(input.scan.facts.size())) {
    if (input.scan.bad.contains(sample) || input.dataset.samples[sample].side == Side::test)
      continue;
    const FileFacts& file = input.scan.facts[sample];
    refusal_of([&] {
      check_bands(file.header, preparation);
      images.emplace(file.content, sample);
    });
  }
  return images;
}

/// The finite values of each band in about `pixels` pixels of an image.
std::vector<std::vector<float>> sample_values(ImageSource& source, const Indices& bands,
                                              size_t pixels) {
  const ImageHeader& header = source.header();
  const auto windows =
      header.windowed ? sample_windows(header.size(), pixels) : std::vector{header.bounds()};
  // An odd step does not fall into line with an image's usual widths.
  const size_t step = header.windowed ? 1 : (header.size().pixels() / pixels) | 1;
  std::vector<std::vector<float>> values(bands.size());
  for (const Rectangle& window : windows) {
    throw_if_stopped();
    const std::vector<float> planes = source.read_values(window, 0, bands);
    const size_t count = window.size().pixels();
    for (size_t band = 0; band < bands.size(); ++band) {
      for (size_t pixel = 0; pixel < count; pixel += step) {
        const float value = planes[band * count + pixel];
        if (std::isfinite(value)) values[band].push_back(value);
      }
    }
  }
  return values;
}

/// Measures on all ranks. Only rank 0 gets the result.
std::vector<KeptRange> measure_ranges(const Context& context, const Input& input,
                                      const std::map<Fingerprint, int>& images,
                                      const Indices& bands) {
  constexpr size_t most_images = 256;
  const auto samples = images | std::views::values |
                       std::views::stride(images.size() / most_images + 1) |
                       std::ranges::to<Indices>();
  const size_t pixels =
      std::min<size_t>(size_t{1} << 20, (size_t{1} << 24) / bands.size()) / samples.size() + 1;
  size_t largest = 0;
  for (const int sample : samples)
    largest = std::max(largest, bytes_to_read(input.scan.facts[sample].header));
  std::vector<std::vector<float>> values(bands.size());
  const auto run = [&](size_t task, const Emit& emit) {
    PreparedImage image = open_sample(input.dataset, input.scan, samples[task], {});
    // A bad image is listed later, by extraction.
    refusal_of([&] { emit(pack(sample_values(image.source(), bands, pixels))); });
  };
  const auto take = [&](size_t, std::string_view bytes) {
    const auto more = unpack<decltype(values)>(bytes);
    for (size_t band = 0; band < bands.size(); ++band) values[band].append_range(more[band]);
    context.progress.advance(1);
  };
  context.progress.begin("measuring bands", static_cast<double>(samples.size()), "images");
  distribute(context.comm, {samples.size(), context.tasks_in_memory(largest), run, take});
  std::vector<KeptRange> measured;
  for (size_t band = 0; band < bands.size(); ++band) {
    const ValueRange range = percentile_range(std::move(values[band]));
    for (const int sample : samples) {
      measured.push_back({uint64_t(bands[band]), range, input.scan.facts[sample].content});
    }
  }
  return measured;
}

std::vector<ValueRange> percentile_ranges(const Context& context, const Input& input,
                                          const Preparation& preparation) {
  const std::map<Fingerprint, int> images = training_images(input, preparation);
  // With no such image, the plan lists what is wrong with each.
  if (images.empty()) return {ValueRange{}};
  const CacheFile<KeptRange> file(input.cache, "ranges.h5");
  std::vector<KeptRange> kept;
  const Indices missing = context.comm.from_root([&] {
    kept = file.read(context.progress);
    std::set<uint64_t> stale;
    for (const KeptRange& entry : kept) {
      if (!images.contains(entry.image)) stale.insert(entry.band);
    }
    std::erase_if(kept, [&](const KeptRange& entry) { return stale.contains(entry.band); });
    std::set<int> bands(std::from_range, preparation.bands);
    for (const KeptRange& entry : kept) bands.erase(int(entry.band));
    return Indices(std::from_range, bands);
  });
  if (!missing.empty()) kept.append_range(measure_ranges(context, input, images, missing));
  return context.comm.from_root([&] {
    if (!missing.empty()) file.write(kept);
    std::vector<ValueRange> ranges;
    ranges.reserve(preparation.bands.size());
    for (const uint64_t band : preparation.bands) {
      ranges.push_back(std::ranges::find(kept, band, &KeptRange::band)->range);
    }
    return ranges;
  });
}

}  // namespace

Preparation choose_bands(const Context& context, const Input& input, Preparation preparation) {
  if (!input.table.empty()) return preparation;
  const auto headers = input.scan.facts | std::views::transform(&FileFacts::header);
  const bool measured = std::ranges::any_of(headers, &ImageHeader::measured);
  const bool deep = std::ranges::any_of(headers, &ImageHeader::sixteen_bit);
  Indices& bands = preparation.bands;
  if (bands.empty() && preparation.ranges.empty()) {
    const bool dark_scenes = preparation.bit_depth == 0 && input.found_depth == 0 &&
                             std::ranges::any_of(headers, is_deep_scene);
    if (preparation.from_model || (!measured && !dark_scenes)) return preparation;
  }
  if (bands.empty() || bands[0] == Preparation::all_bands) {
    // A model of colour images takes three bands, and which three of many is the user's choice.
    const int most = std::ranges::max(headers | std::views::transform(&ImageHeader::bands));
    if (preparation.from_model && most > 3) return preparation;
    bands.assign_range(std::views::iota(1, most + 1));
  }
  bands.resize(round_up(bands.size(), 3), bands.back());

  if (preparation.ranges.empty() && (measured || (deep && preparation.bit_depth == 0))) {
    context.comm.agree([&] {
      if (preparation.from_model) refuse("the model has no range for these bands; add --range");
    });
    preparation.ranges = percentile_ranges(context, input, preparation);
  }
  if (preparation.ranges.empty()) {
    preparation.ranges = {{0, std::ldexp(1.0, deep ? preparation.bit_depth : 8) - 1}};
  }
  preparation.ranges.resize(bands.size(), preparation.ranges[0]);
  return preparation;
}

}  // namespace chromatex
