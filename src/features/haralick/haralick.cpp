#include "features/haralick/haralick.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "features/haralick/cooccurrence.hpp"
#include "features/haralick/statistics_kernels.hpp"
#include "parallel/stop.hpp"

namespace chromatex {
namespace {

/// The two components of each of a space's matrices.
constexpr std::array<std::array<int, 2>, 6> component_pairs{
    {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}}};

constexpr std::array<std::string_view, haralick_statistic_names.size()> statistic_words{
    "Energy",
    "Contrast",
    "Correlation",
    "Variance",
    "Homogeneity",
    "Sum average",
    "Sum variance",
    "Sum entropy",
    "Entropy",
    "Difference variance",
    "Difference entropy",
    "First information measure",
    "Second information measure"};

/// The most matrix cells in one pass over the image. More would fall out of the cache between
/// strips, and fewer would convert the same colours more often.
constexpr size_t cells_per_pass = size_t{1} << 19;

std::string illuminant_settings(Illuminant illuminant) {
  return illuminant == Illuminant::a ? "illuminant=a" : "illuminant=d65";
}

Illuminant illuminant_in(std::string_view settings) {
  return settings == illuminant_settings(Illuminant::a) ? Illuminant::a : Illuminant::d65;
}

/// The matrix for a divisor of the levels: sums of square blocks.
CountMatrix coarsened(const CountMatrix& fine, int levels, std::vector<uint32_t>& cells) {
  const int factor = fine.levels / levels;
  const auto scaled = [&](LevelRange range) {
    return LevelRange{range.first / factor, (range.end - 1) / factor + 1};
  };
  const CountMatrix shape{nullptr, levels, scaled(fine.rows), scaled(fine.columns)};
  cells.assign(levels * row_stride(levels) + CountMatrix::slack, 0);
  for (int i = shape.rows.first; i < shape.rows.end; ++i) {
    std::array<uint32_t, 256> merged;
    std::copy_n(fine.row(i * factor), fine.levels, merged.begin());
    for (int part = 1; part < factor; ++part) {
      const uint32_t* row = fine.row(i * factor + part);
      for (int j = fine.columns.first; j < fine.columns.end; ++j) merged[j] += row[j];
    }
    uint32_t* row = &cells[i * row_stride(levels)];
    for (int part = 0; part < factor; ++part) {
      for (int j = shape.columns.first; j < shape.columns.end; ++j) {
        row[j] += merged[j * factor + part];
      }
    }
  }
  return {cells.data(), levels, shape.rows, shape.columns};
}

class HaralickExtractor : public Extractor {
 public:
  HaralickExtractor(std::span<const Column> columns, Illuminant illuminant) {
    std::map<MatrixKey, Uses> wanted;
    for (size_t position = 0; const Column& column : columns) {
      const auto [space, levels, distance] = column.parameters;
      const std::array<Component, 3> components = components_of(colour_space_names()[space]);
      const auto [centre, neighbour] = component_pairs[column.index / statistic_words.size()];
      wanted[{distance, components[centre], components[neighbour]}][levels].push_back(
          {column.index % statistic_words.size(), position++});
    }

    // A matrix is counted only at levels that divide no other of its level counts. Counts of one
    // size can share a pass if their distances can.
    std::map<std::pair<int, int>, std::map<MatrixKey, Uses>> counted;
    for (auto& [matrix, uses] : wanted) {
      const int far = matrix.distance > CooccurrenceCounter::near ? matrix.distance : 0;
      for (auto& use : uses) {
        const auto finest = std::find_if(uses.begin(), uses.end(), [&](const auto& other) {
          return other.first % use.first == 0;
        });
        counted[{finest->first, far}][matrix][use.first] = std::move(use.second);
      }
    }
    for (auto& [kind, matrices] : counted) add_passes(matrices, kind.first, illuminant);
  }

  void extract(const ImageView& image, std::span<float> values) const override {
    thread_local RunningCounts counts;
    thread_local std::array<std::vector<uint32_t>, 2> coarse;
    for (const Pass& pass : passes_) {
      // At many levels a large image takes minutes, which a request to stop should not wait for.
      if (size_t(image.width) * image.height > size_t{1} << 22) throw_if_stopped();
      const std::span matrices = pass.counter.count(image, counts);
      for (size_t index = 0; index < pass.uses.size(); ++index) {
        const CountMatrix& finest = matrices[index];
        CountMatrix matrix = finest;
        for (const auto& [levels, columns] : pass.uses[index]) {
          if (levels != finest.levels) {
            std::swap(coarse[0], coarse[1]);
            matrix = coarsened(matrix.levels % levels == 0 ? matrix : finest, levels, coarse[0]);
          }
          const HaralickStatistics statistics = haralick_statistics(matrix);
          for (const auto& [statistic, position] : columns)
            values[position] = statistics[statistic];
        }
      }
    }
  }

 private:
  struct Output {
    size_t statistic;
    size_t position;
  };
  /// The columns that one matrix fills, by level count, finest first.
  using Uses = std::map<int, std::vector<Output>, std::greater<>>;
  struct Pass {
    CooccurrenceCounter counter;
    std::vector<Uses> uses;
  };

  void add_passes(std::map<MatrixKey, Uses>& matrices, int levels, Illuminant illuminant) {
    std::vector<MatrixKey> order;
    order.reserve(matrices.size());
    for (const auto& entry : matrices) order.push_back(entry.first);
    // Matrices that take their neighbours from one plane share most of their work.
    std::stable_sort(order.begin(), order.end(), [](const MatrixKey& a, const MatrixKey& b) {
      return a.neighbour < b.neighbour;
    });
    const size_t most = cells_per_pass / (size_t(levels) * levels);
    const size_t count = (order.size() + most - 1) / most;
    for (size_t pass = 0; pass < count; ++pass) {
      const std::span names(order.begin() + pass * order.size() / count,
                            order.begin() + (pass + 1) * order.size() / count);
      passes_.push_back({CooccurrenceCounter(names, levels, illuminant), {}});
      for (const MatrixKey& name : names) passes_.back().uses.push_back(std::move(matrices[name]));
    }
  }

  std::vector<Pass> passes_;
};

class HaralickFamily final : public FeatureFamily {
 public:
  std::string name() const override { return "haralick"; }

  std::vector<std::string> option_names() const override {
    return {"spaces", "levels", "distances", "illuminant"};
  }

  size_t part_count(const FeatureOptions& options) const override {
    return options.levels.size() * options.distances.size() * options.spaces.size();
  }

  std::vector<Column> columns(const FeatureOptions& options, size_t part) const override {
    const std::string& space = options.spaces[part % options.spaces.size()];
    part /= options.spaces.size();
    const int distance = options.distances[part % options.distances.size()];
    const int levels = options.levels[part / options.distances.size()];
    if (levels < 2 || levels > 256) refuse("levels must be from 2 to 256, not {}", levels);
    if (distance < 1) refuse("a distance must be at least 1, not {}", distance);
    const std::array<std::string, 3> components = component_names(space);
    const auto& spaces = colour_space_names();

    std::vector<Column> columns;
    for (const auto& [first, second] : component_pairs) {
      const std::string stem = std::format("haralick/{}/n{}/d{}/c{}c{}/", space, levels, distance,
                                           first + 1, second + 1);
      const std::string planes =
          std::format(" of {}{} in {}, {} pixel{} apart, at {} levels", components[first],
                      first == second ? "" : " against " + components[second], space, distance,
                      distance == 1 ? "" : "s", levels);
      for (const auto& [leaf, words] : std::views::zip(haralick_statistic_names, statistic_words)) {
        columns.push_back({.name = stem + std::string(leaf),
                           .settings = illuminant_settings(options.illuminant),
                           .parameters = {int(std::ranges::find(spaces, space) - spaces.begin()),
                                          levels, distance},
                           .block = Block::haralick,
                           .meaning = std::string(words) + planes,
                           .source = space,
                           .source_is_colour_space = true});
      }
    }
    return columns;
  }

  std::optional<FeatureOptions> options_of(std::string_view column,
                                           std::string_view settings) const override {
    if (!column.starts_with("haralick/")) return {};
    const std::vector<std::string> words = split_text(column, '/');
    if (words.size() != 6 || !std::ranges::contains(colour_space_names(), words[1])) return {};
    const auto after_letter = [](const std::string& word) {
      int number = 0;
      if (!word.empty()) std::from_chars(word.data() + 1, word.data() + word.size(), number);
      return number;
    };
    const int levels = after_letter(words[2]);
    const int distance = after_letter(words[3]);
    if (levels < 2 || levels > 256 || distance < 1) return {};
    return FeatureOptions{{}, {words[1]}, {levels}, {distance}, illuminant_in(settings), {}};
  }

  std::unique_ptr<Extractor> extractor(std::span<const Column> columns) const override {
    return std::make_unique<HaralickExtractor>(columns, illuminant_in(columns[0].settings));
  }

  /// Whether an image has pairs of pixels depends on the distance alone.
  std::vector<Column> probes(std::span<const Column> columns) const override {
    std::map<int, Column> by_distance;
    for (const Column& column : columns) by_distance.try_emplace(column.parameters[2], column);
    return by_distance | std::views::values | std::ranges::to<std::vector>();
  }
};

}  // namespace

std::unique_ptr<FeatureFamily> haralick_family() { return std::make_unique<HaralickFamily>(); }

}  // namespace chromatex
