#include "evaluation/splits/near_copies.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <numbers>
#include <ranges>

#include "core/random.hpp"
#include "evaluation/splits/groups.hpp"
#include "parallel/shared_work.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

constexpr int thumbnail_side = 32;
constexpr int detail_side = thumbnail_side - 4;  // two 3x3 filters each take a border
constexpr int sketch_side = 16;                  // the DCT frequencies in each direction
constexpr int sketch_pairs = sketch_side * (sketch_side - 1) / 2;
constexpr int index_tables = 48;
constexpr size_t index_window = 3;
constexpr size_t most_differing_signs = 2 * sketch_pairs / 4;
constexpr double most_mismatch = 0.2;

using Detail = std::array<int8_t, detail_side * detail_side>;

/// The signs of the DCT coefficients (u, v) and (v, u), for u < v. Transposing the picture swaps
/// the two halves, and flipping it inverts the odd frequencies.
using Sketch = std::array<std::bitset<sketch_pairs>, 2>;

/// Calls add(pixel, cell, overlap) where `size` pixels overlap the thumbnail's cells.
void for_each_overlap(int64_t size, auto add) {
  for (int64_t at = 0, next = 0; at < size * thumbnail_side; at = next) {
    const int64_t pixel = at / thumbnail_side;
    next = std::min((pixel + 1) * thumbnail_side, (at / size + 1) * size);
    add(pixel, at / size, static_cast<uint8_t>(next - at));
  }
}

/// A high-pass filter, divided by its local strength so that no one edge outweighs the rest.
Detail detail_of(const Signature& thumbnail) {
  const auto around = [](const auto& values, int at) {
    int sum = 0;
    for (int row : {at - thumbnail_side, at, at + thumbnail_side}) {
      for (int cell : {row - 1, row, row + 1}) sum += std::abs(int{values[cell]});
    }
    return sum;
  };
  std::array<int, sizeof(Signature)> high{};
  for (int at = thumbnail_side + 1; at < std::ssize(high) - thumbnail_side - 1; ++at) {
    high[at] = 9 * thumbnail[at] - around(thumbnail, at);
  }
  Detail detail;
  for (int y = 0; y < detail_side; ++y) {
    for (int x = 0; x < detail_side; ++x) {
      // The added 81 is one grey level, which keeps rounding noise small.
      const int at = (y + 2) * thumbnail_side + x + 2;
      const float ratio = 288.0F * high[at] / (around(high, at) + 81);
      detail[y * detail_side + x] = static_cast<int8_t>(std::clamp(ratio, -127.0F, 127.0F));
    }
  }
  return detail;
}

/// One of the square's eight symmetries: bits 0 and 1 flip x and y, and bit 2 then transposes.
Detail oriented(const Detail& detail, int symmetry) {
  Detail result;
  for (int y = 0; y < detail_side; ++y) {
    const int8_t* row = &detail[((symmetry & 2) != 0 ? detail_side - 1 - y : y) * detail_side];
    for (int x = 0; x < detail_side; ++x) {
      result[symmetry >= 4 ? x * detail_side + y : y * detail_side + x] =
          row[(symmetry & 1) != 0 ? detail_side - 1 - x : x];
    }
  }
  return result;
}

/// 1 minus the correlation.
double mismatch(std::span<const int8_t> a, std::span<const int8_t> b) {
  int ab = 0;
  int aa = 0;
  int bb = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    ab += a[k] * b[k];
    aa += a[k] * a[k];
    bb += b[k] * b[k];
  }
  return 1 - ab / std::sqrt(std::max(1.0, double(aa) * bb));
}

/// The least mismatch of a picture with itself, when it is shifted, flipped or turned.
double self_mismatch(const Detail& detail) {
  double least = 1;
  for (int symmetry = 1; symmetry < 8; ++symmetry) {
    least = std::min(least, mismatch(detail, oriented(detail, symmetry)));
  }
  constexpr int reach = 6;
  constexpr int side = detail_side - 2 * reach;
  const auto window = [&](int left, int top) {
    std::array<int8_t, side * side> part;
    for (int y = 0; y < side; ++y) {
      std::copy_n(&detail[(top + y) * detail_side + left], side, &part[y * side]);
    }
    return part;
  };
  const auto centre = window(reach, reach);
  for (int dy = 0; dy <= reach; ++dy) {
    for (int dx = dy == 0 ? 1 : -reach; dx <= reach; ++dx) {
      least = std::min(least, mismatch(centre, window(reach + dx, reach + dy)));
    }
  }
  return least;
}

/// Makes a sketch from sign(u, v), where u is the frequency along x.
Sketch sketch_from(auto sign) {
  Sketch sketch;
  for (int v = 1, pair = 0; v < sketch_side; ++v) {
    for (int u = 0; u < v; ++u, ++pair) {
      sketch[0][pair] = sign(u, v);
      sketch[1][pair] = sign(v, u);
    }
  }
  return sketch;
}

Sketch sketch_of(const Detail& detail) {
  // Whole numbers below 2^24 add exactly as floats, so every machine gets the same signs.
  using Line = std::array<float, sketch_side>;
  static const auto cosines = [] {
    std::array<Line, detail_side> table;
    for (int x = 0; x < detail_side; ++x) {
      for (int u = 0; u < sketch_side; ++u) {
        table[x][u] = std::round(12 * std::cos(std::numbers::pi * u * (x + 0.5) / detail_side));
      }
    }
    return table;
  }();
  std::array<Line, sketch_side> spectrum{};
  for (int y = 0; y < detail_side; ++y) {
    Line row{};
    for (int x = 0; x < detail_side; ++x) {
      for (int u = 0; u < sketch_side; ++u) row[u] += detail[y * detail_side + x] * cosines[x][u];
    }
    for (int v = 0; v < sketch_side; ++v) {
      for (int u = 0; u < sketch_side; ++u) spectrum[v][u] += row[u] * cosines[y][v];
    }
  }
  return sketch_from([&](int u, int v) { return spectrum[v][u] < 0; });
}

/// The signs that each of the four flips inverts.
const std::array<Sketch, 4> flipped_signs = {
    Sketch{}, sketch_from([](int u, int) { return u % 2 == 1; }),
    sketch_from([](int, int v) { return v % 2 == 1; }),
    sketch_from([](int u, int v) { return (u + v) % 2 == 1; })};

/// Two pictures whose sketches agree once the second is oriented by `symmetry`.
struct CopyPair {
  int first;
  int second;
  int symmetry;
};

std::optional<CopyPair> match_of(std::span<const Sketch> sketches, int first, int second) {
  std::optional<CopyPair> best;
  size_t least = most_differing_signs + 1;
  for (int symmetry = 0; symmetry < 8; ++symmetry) {
    size_t differing = 0;
    for (int half : {0, 1}) {
      const auto flipped = sketches[second][half] ^ flipped_signs[symmetry % 4][half];
      differing += (flipped ^ sketches[first][half ^ (symmetry / 4)]).count();
    }
    if (differing < least) best = {first, second, symmetry};
    least = std::min(least, differing);
  }
  return best;
}

/// Sorts the pictures by 32 random signs, and compares each with the next few. The key is the
/// least over the eight symmetries, so that it does not depend on how a picture is turned.
std::vector<CopyPair> matches_in_table(std::span<const Sketch> sketches, size_t table) {
  Indices pairs = first_indices(sketch_pairs);
  RandomStream(0, "near copies", table).shuffle(pairs);
  const auto key_of = [&](const Sketch& sketch) {
    uint32_t key = 0;
    for (int pair : std::span(pairs).first(16)) {
      key = key << 2 | uint32_t{sketch[0][pair]} << 1 | uint32_t{sketch[1][pair]};
    }
    return key;
  };
  std::array<uint32_t, 4> flips;
  std::ranges::transform(flipped_signs, flips.begin(), key_of);
  std::vector<uint64_t> order;  // the key, then the picture
  for (const Sketch& sketch : sketches) {
    const uint32_t key = key_of(sketch);
    uint32_t least = key;
    for (uint32_t flip : flips) {
      const uint32_t flipped = key ^ flip;
      const uint32_t transposed = (flipped & 0x55555555) << 1 | (flipped >> 1 & 0x55555555);
      least = std::min({least, flipped, transposed});
    }
    order.push_back(uint64_t{least} << 32 | order.size());
  }
  std::ranges::sort(order);
  std::vector<CopyPair> matches;
  for (size_t a = 0; a < order.size(); ++a) {
    for (size_t b = a + 1; b < std::min(order.size(), a + 1 + index_window); ++b) {
      const auto [first, second] = std::minmax({int(uint32_t(order[a])), int(uint32_t(order[b]))});
      if (const auto match = match_of(sketches, first, second)) matches.push_back(*match);
    }
  }
  return matches;
}

/// Decides whether pictures with like sketches are copies.
class CopyChecker {
 public:
  CopyChecker(size_t count, const std::function<Signature(size_t)>& signature)
      : signature_(signature), limits_(count), recent_(std::min<size_t>(count, 1 << 15)) {
    if (count < 16) return;
    for (int other : spread_evenly(count, 9)) others_.push_back(detail(other));
  }

  bool are_copies(const CopyPair& pair) {
    const auto& [first, second, symmetry] = pair;
    if (limits_[first].value_or(1) <= 0 || limits_[second].value_or(1) <= 0) return false;
    const double found = mismatch(detail(first), oriented(detail(second), symmetry));
    return found < most_mismatch && found < limit(first) && found < limit(second);
  }

 private:
  /// Only recent details are kept, since all would take 784 bytes a picture.
  Detail detail(int picture) {
    std::optional<std::pair<int, Detail>>& kept = recent_[picture % recent_.size()];
    if (!kept || kept->first != picture) kept.emplace(picture, detail_of(signature_(picture)));
    return kept->second;
  }

  /// The mismatch below which another picture is a copy of this one. Stripes, centred discs and a
  /// frame that the whole set shares make different pictures alike. So a copy must match three
  /// times better than the picture matches itself when moved, and than it matches most of the set.
  double limit(int picture) {
    std::optional<double>& known = limits_[picture];
    if (known) return *known;
    const Detail own = detail(picture);
    std::vector<double> mismatches;
    for (const Detail& other : others_) mismatches.push_back(mismatch(own, other));
    std::ranges::sort(mismatches, std::greater());
    return known.emplace(std::min(self_mismatch(own), others_.empty() ? 1 : mismatches[1]) / 3);
  }

  const std::function<Signature(size_t)>& signature_;
  std::vector<std::optional<double>> limits_;
  std::vector<std::optional<std::pair<int, Detail>>> recent_;
  std::vector<Detail> others_;
};

}  // namespace

Signature signature_of(const ImageView& image) {
  if (std::min(image.width, image.height) < 16) return {};
  Matrix<uint32_t> bands(thumbnail_side, size_t{3} * image.width);
  for_each_overlap(image.height, [&](int y, size_t band, uint8_t weight) {
    const uint8_t* row = image.row(y);
    for (uint32_t& sum : bands.row(band)) sum += static_cast<uint16_t>(weight * *row++);
  });
  std::array<double, sizeof(Signature)> cells{};
  for_each_overlap(image.width, [&](size_t x, size_t cell, int64_t weight) {
    for (size_t band = 0; band < thumbnail_side; ++band) {
      const uint32_t* rgb = &bands(band, 3 * x);
      cells[band * thumbnail_side + cell] += weight * (77L * rgb[0] + 150L * rgb[1] + 29L * rgb[2]);
    }
  });
  const auto [low, high] = std::ranges::minmax(cells);
  Signature signature{};
  std::ranges::transform(cells, signature.begin(), [&](double cell) {
    return static_cast<uint8_t>((510 * (cell - low) / std::max(1.0, high - low) + 1) / 2);
  });
  return signature;
}

Indices find_near_copies(size_t count, const std::function<Signature(size_t)>& signature,
                         const Communicator& comm) {
  const std::vector<Sketch> sketches = map_blocks(comm, count, 4096, [&](Range block) {
    std::vector<Sketch> some(block.size());
    parallel_for(some.size(),
                 [&](size_t k) { some[k] = sketch_of(detail_of(signature(block.begin + k))); });
    return some;
  });
  // The sets are the connected components of the pairs that pass, so their order does not matter.
  DisjointSets sets(count);
  CopyChecker checker = agreed(comm, [&] { return CopyChecker(count, signature); });
  const auto copies_in = [&](Range tables) {
    std::vector<std::vector<CopyPair>> matches(tables.size());
    parallel_for(tables.size(),
                 [&](size_t k) { matches[k] = matches_in_table(sketches, tables.begin + k); });
    std::vector<CopyPair> copies;
    for (const CopyPair& pair : std::views::join(matches)) {
      if (sets.root(pair.first) == sets.root(pair.second)) continue;
      throw_if_stopped();
      if (!checker.are_copies(pair)) continue;
      sets.join(pair.first, pair.second);
      copies.push_back(pair);
    }
    return copies;
  };
  for (const CopyPair& pair :
       map_blocks(comm, index_tables, std::min(thread_count(), 8), copies_in))
    sets.join(pair.first, pair.second);
  return sets.numbers();
}

}  // namespace chromatex
