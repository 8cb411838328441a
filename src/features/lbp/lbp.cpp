#include "features/lbp/lbp.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cstring>
#include <format>
#include <mutex>
#include <numeric>

#include "core/aligned.hpp"
#include "core/error.hpp"
#include "core/matrix.hpp"
#include "features/lbp/lbp_kernels.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace lbp {
namespace {

constexpr std::array<int, 3> radii = {1, 2, 4};
constexpr std::array<const char*, 6> plane_names = {"r", "g", "b", "i1", "i2", "i3"};
constexpr std::array<std::array<int, 3>, 3> mixes = {{{1, 1, 1}, {1, 0, -1}, {-1, 2, -1}}};
constexpr size_t planes = plane_names.size();
constexpr size_t bins = 59;

// Histogram h is for radii[h / planes] and plane h % planes.
constexpr size_t histograms = radii.size() * planes;
using Wanted = std::bitset<histograms>;

// Images are counted in blocks of this many centres, which stay in the second-level cache.
constexpr int block_width = 512;
constexpr int block_height = 128;

// The cell of RunCounts for each uniform code, in ascending order of the codes.
constexpr auto bin_cells = [] {
  std::array<std::array<int, 2>, bins - 1> cells{};
  size_t bin = 0;
  for (int value = 0; value < 256; ++value) {
    const auto code = static_cast<uint8_t>(value);
    const uint8_t starts = code & ~std::rotl(code, 1);
    const uint8_t ends = code & ~std::rotr(code, 1);
    if (code == 0) cells[bin++] = {1, 0};
    if (code == 255) cells[bin++] = {0, 7};
    if (std::has_single_bit(starts)) {
      cells[bin++] = {std::countr_zero(starts), std::countr_zero(ends)};
    }
  }
  return cells;
}();

struct Counts {
  std::array<std::array<uint32_t, bins - 1>, histograms> uniform{};
  std::array<uint32_t, radii.size()> codes{};
};

// The part of `area` that is at least `margin` from the image's edges. Sides may be negative.
Rectangle clipped(const Rectangle& area, const ImageView& image, int margin) {
  const int x = std::max(area.x, margin);
  const int y = std::max(area.y, margin);
  return {x, y, std::min(area.x + area.width, image.width - margin) - x,
          std::min(area.y + area.height, image.height - margin) - y};
}

// The pixels whose codes count at one radius, in a block laid out row after row.
struct Centres {
  size_t begin = 0;
  size_t pixels = 0;
  Offsets offsets{};
  AlignedVector<uint64_t> counted;  // a bit for each pixel from `begin`

  const uint8_t* bitmap() const { return reinterpret_cast<const uint8_t*>(counted.data()); }

  // Chooses the centres in `area` that the mask allows, and returns their number.
  uint32_t choose(const Rectangle& area, int stride, int radius, const uint8_t* mask) {
    pixels = 0;
    if (area.width <= 0 || area.height <= 0) return 0;
    // Starting on a cache line keeps the loads of the centres within one.
    const size_t first = size_t(area.y) * stride + area.x;
    const size_t lead = first % 64;
    begin = first - lead;
    pixels = lead + size_t(area.height - 1) * stride + area.width;
    for (size_t bit = 0; bit < ring.size(); ++bit) {
      offsets[bit] = radius * (ring[bit][1] * stride + ring[bit][0]);
    }
    counted.assign(round_up(pixels, pixel_step) / 64, 0);
    for (size_t row = lead; row < pixels; row += stride) set_bits(row, row + area.width);
    if (mask == nullptr) return area.width * area.height;

    drop_masked(mask + begin, offsets, pixels, reinterpret_cast<uint8_t*>(counted.data()));
    uint32_t left = 0;
    for (uint64_t word : counted) left += std::popcount(word);
    return left;
  }

 private:
  void set_bits(size_t from, size_t to) {
    static_assert(std::endian::native == std::endian::little);
    while (from < to) {
      const size_t length = std::min(to - from, 64 - from % 64);
      counted[from / 64] |= ~uint64_t{0} >> (64 - length) << from % 64;
      from += length;
    }
  }
};

// Grows `buffer` to hold `pixels` and what the kernels read on either side; returns pixel 0.
template <class T>
T* padded_buffer(AlignedVector<T>& buffer, size_t pixels) {
  constexpr size_t lead = 64;
  buffer.resize(std::max(buffer.size(), lead + pixels + pixel_step));
  return buffer.data() + lead;
}

// Adds the codes centred in `block` to `sums`.
void count_block(const ImageView& image, const Rectangle& block, Wanted wanted, Counts& sums) {
  thread_local struct {
    AlignedVector<uint8_t> rgb, mask;
    std::array<AlignedVector<int8_t>, 3> channels;
    AlignedVector<int16_t> mixed;
    std::array<Centres, radii.size()> centres;
  } work;

  constexpr int halo = radii.back();
  const Rectangle held = clipped(
      {block.x - halo, block.y - halo, block.width + 2 * halo, block.height + 2 * halo}, image, 0);
  const ImageView part = image.part(held);
  const size_t width = held.width;
  const size_t pixels = width * held.height;
  uint8_t* rgb = padded_buffer(work.rgb, 3 * pixels);
  uint8_t* mask = image.mask != nullptr ? padded_buffer(work.mask, pixels) : nullptr;
  for (int y = 0; y < held.height; ++y) {
    std::memcpy(rgb + 3 * width * y, part.row(y), 3 * width);
    if (mask != nullptr) std::memcpy(mask + width * y, part.mask_row(y), width);
  }
  std::array<int8_t*, 3> channels;
  for (size_t c = 0; c < 3; ++c) channels[c] = padded_buffer(work.channels[c], pixels);
  split_channels(rgb, pixels, channels);

  Wanted wanted_planes;
  for (size_t r = 0; r < radii.size(); ++r) {
    const Wanted at_radius = wanted >> r * planes & Wanted((1 << planes) - 1);
    if (at_radius.none()) continue;
    wanted_planes |= at_radius;
    Rectangle area = clipped(block, image, radii[r]);
    area.x -= held.x;
    area.y -= held.y;
    sums.codes[r] += work.centres[r].choose(area, held.width, radii[r], mask);
  }

  const auto count_plane = [&](size_t plane, const auto* values) {
    for (size_t r = 0; r < radii.size(); ++r) {
      const Centres& centres = work.centres[r];
      if (!wanted[r * planes + plane] || centres.pixels == 0) continue;
      const RunCounts counts =
          count_runs(values + centres.begin, centres.offsets, centres.pixels, centres.bitmap());
      for (size_t bin = 0; bin < bin_cells.size(); ++bin) {
        sums.uniform[r * planes + plane][bin] += counts[bin_cells[bin][0]][bin_cells[bin][1]];
      }
    }
  };
  for (size_t c = 0; c < 3; ++c) count_plane(c, channels[c]);
  for (size_t m = 0; m < mixes.size(); ++m) {
    if (!wanted_planes[3 + m]) continue;
    int16_t* mixed = padded_buffer(work.mixed, pixels);
    mix_channels(channels, mixes[m], pixels, mixed);
    count_plane(3 + m, mixed);
  }
}

Counts count_image(const ImageView& image, Wanted wanted) {
  const size_t across = (image.width + block_width - 1) / block_width;
  const size_t down = (image.height + block_height - 1) / block_height;
  Counts total;
  std::mutex adding;  // The order of integer sums changes nothing.
  parallel_for(across * down, [&](size_t index) {
    const Rectangle block = {int(index % across) * block_width, int(index / across) * block_height,
                             block_width, block_height};
    Counts sums;
    count_block(image, block, wanted, sums);
    const std::lock_guard lock(adding);
    for (size_t r = 0; r < radii.size(); ++r) total.codes[r] += sums.codes[r];
    for (size_t h = 0; h < histograms; ++h) {
      for (size_t bin = 0; bin < bins - 1; ++bin) total.uniform[h][bin] += sums.uniform[h][bin];
    }
  });
  return total;
}

class PatternExtractor : public Extractor {
 public:
  explicit PatternExtractor(std::span<const Column> columns) {
    for (int column : columns | std::views::transform(&Column::index)) {
      columns_.push_back(column);
      wanted_.set(column / bins);
      widest_ = std::max(widest_, column / bins / planes);
    }
  }

  void extract(const ImageView& image, std::span<float> values) const override {
    const int side = 2 * radii[widest_] + 1;
    if (image.width < side || image.height < side) {
      refuse("{}x{} pixels are too few: local binary patterns of radius {} need {}x{}", image.width,
             image.height, radii[widest_], side, side);
    }
    const Counts sums = count_image(image, wanted_);
    std::array<float, histograms * bins> shares;
    for (size_t h = 0; h < histograms; ++h) {
      if (!wanted_[h]) continue;
      const uint32_t codes = sums.codes[h / planes];
      if (codes == 0) {
        refuse(
            "the mask leaves no pixel whose eight neighbours at radius {} are inside too, as "
            "local binary patterns need",
            radii[h / planes]);
      }
      const auto& uniform = sums.uniform[h];
      for (size_t bin = 0; bin < bins - 1; ++bin) {
        shares[h * bins + bin] = static_cast<int32_t>(uniform[bin]) / double(codes);
      }
      shares[h * bins + bins - 1] =
          (codes - std::accumulate(uniform.begin(), uniform.end(), 0U)) / double(codes);
    }
    for (size_t i = 0; i < columns_.size(); ++i) values[i] = shares[columns_[i]];
  }

 private:
  Indices columns_;
  Wanted wanted_;
  size_t widest_ = 0;  // position in `radii`
};

// The shape that a bin counts. A high neighbour is at least as bright as the centre.
std::string bin_words(size_t bin) {
  constexpr std::array sides = {"top left",     "top",    "top right",   "right",
                                "bottom right", "bottom", "bottom left", "left"};
  if (bin == 0) return "peaks";
  if (bin == bins - 2) return "pits and flat patches";
  if (bin == bins - 1) return "irregular patterns";
  const auto [start, end] = bin_cells[bin];
  const int high = (end - start + 8) % 8 + 1;
  if (high == 1) return std::format("line ends (high at {})", sides[start]);
  const char* shape = high == 7 ? "line ends" : high >= 3 && high <= 5 ? "edges" : "corners";
  return std::format("{} (high from {} clockwise to {})", shape, sides[start], sides[end]);
}

class PatternFamily final : public FeatureFamily {
 public:
  std::string name() const override { return "lbp"; }

  std::vector<Column> columns(const FeatureOptions& /*options*/, size_t /*part*/) const override {
    constexpr std::array plane_words = {"red",        "green",          "blue",
                                        "brightness", "red minus blue", "green minus magenta"};
    std::vector<Column> columns;
    for (int radius : radii) {
      for (size_t plane = 0; plane < planes; ++plane) {
        for (size_t bin = 0; bin < bins; ++bin) {
          columns.push_back({.name = std::format("lbp/{}/r{}/b{}", plane_names[plane], radius, bin),
                             .block = Block::lbp,
                             .meaning = std::format("Share of {} in {}, at radius {}",
                                                    bin_words(bin), plane_words[plane], radius),
                             .source = plane < 3 ? "rgb (patterns)" : "i1i2i3 (patterns)",
                             .source_is_colour_space = true});
        }
      }
    }
    return columns;
  }

  std::unique_ptr<Extractor> extractor(std::span<const Column> columns) const override {
    return std::make_unique<PatternExtractor>(columns);
  }
};

}  // namespace
}  // namespace lbp

std::unique_ptr<FeatureFamily> lbp_family() { return std::make_unique<lbp::PatternFamily>(); }

}  // namespace chromatex
