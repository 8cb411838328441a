#include "features/haralick/haralick.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <map>

#include "core/error.hpp"
#include "features/haralick/cooccurrence.hpp"
#include "features/haralick/haralick_statistics.hpp"

namespace chromatex {
namespace {

constexpr std::array<std::string_view, 6> component_pairs{"c1c1", "c2c2", "c3c3",
                                                          "c1c2", "c1c3", "c2c3"};

/// The matrices of one pass over the image. More would fall out of the cache between strips, and
/// fewer would convert the same colours more often.
constexpr size_t cells_per_pass = size_t{1} << 19;

void check_levels_and_distance(int levels, int distance) {
  if (levels < 2 || levels > 256) refuse("levels must be from 2 to 256, not {}", levels);
  if (distance < 1) refuse("a distance must be at least 1, not {}", distance);
}

struct HaralickName {
  MatrixName matrix;
  int levels = 0;
  size_t statistic = 0;
};

HaralickName parse_haralick_name(std::string_view name) {
  const auto require = [&](bool holds) {
    if (!holds) refuse("'{}' is not a name like haralick/lab/n16/d1/c1c2/entropy", name);
  };
  require(std::count(name.begin(), name.end(), '/') == 5);
  std::array<std::string_view, 6> parts;
  std::string_view rest = name;
  for (std::string_view& part : parts) {
    part = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
  }
  const auto number = [&](std::string_view part, char letter) {
    require(part.size() > 1 && part[0] == letter && part[1] != '0');
    int value = 0;
    const auto [end, error] = std::from_chars(part.data() + 1, part.data() + part.size(), value);
    require(error == std::errc() && end == part.data() + part.size());
    return value;
  };
  const auto position = [&](const auto& known, std::string_view part) {
    const auto found = std::find(known.begin(), known.end(), part);
    require(found != known.end());
    return static_cast<size_t>(found - known.begin());
  };
  require(parts[0] == "haralick");
  const std::array<Component, 3> components = components_of(parts[1]);
  const int levels = number(parts[2], 'n');
  const int distance = number(parts[3], 'd');
  check_levels_and_distance(levels, distance);
  const std::string_view pair = component_pairs[position(component_pairs, parts[4])];
  return {{distance, components[pair[1] - '1'], components[pair[3] - '1']},
          levels,
          position(haralick_statistic_names, parts[5])};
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
  HaralickExtractor(std::span<const std::string> names, Illuminant illuminant) {
    std::map<MatrixName, Uses> wanted;
    for (size_t column = 0; column < names.size(); ++column) {
      const HaralickName name = parse_haralick_name(names[column]);
      wanted[name.matrix][name.levels].push_back({name.statistic, column});
    }

    // A matrix is counted only at levels that divide no other of its level counts. Counts of one
    // size can share a pass if their distances can.
    std::map<std::pair<int, int>, std::map<MatrixName, Uses>> counted;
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
    thread_local Tally tally;
    thread_local std::array<std::vector<uint32_t>, 2> coarse;
    for (const Pass& pass : passes_) {
      const std::span matrices = pass.counter.count(image, tally);
      for (size_t index = 0; index < pass.uses.size(); ++index) {
        const CountMatrix& finest = matrices[index];
        CountMatrix matrix = finest;
        for (const auto& [levels, columns] : pass.uses[index]) {
          if (levels != finest.levels) {
            std::swap(coarse[0], coarse[1]);
            matrix = coarsened(matrix.levels % levels == 0 ? matrix : finest, levels, coarse[0]);
          }
          const HaralickStatistics statistics = haralick_statistics(matrix);
          for (const Column& column : columns) values[column.index] = statistics[column.statistic];
        }
      }
    }
  }

 private:
  struct Column {
    size_t statistic;
    size_t index;
  };
  /// The columns that one matrix fills, by level count, finest first.
  using Uses = std::map<int, std::vector<Column>, std::greater<>>;
  struct Pass {
    CooccurrenceCounter counter;
    std::vector<Uses> uses;
  };

  void add_passes(std::map<MatrixName, Uses>& matrices, int levels, Illuminant illuminant) {
    std::vector<MatrixName> order;
    order.reserve(matrices.size());
    for (const auto& entry : matrices) order.push_back(entry.first);
    // Matrices that take their neighbours from one plane share most of their work.
    std::stable_sort(order.begin(), order.end(), [](const MatrixName& a, const MatrixName& b) {
      return a.neighbour < b.neighbour;
    });
    const size_t most = cells_per_pass / (size_t(levels) * levels);
    const size_t count = (order.size() + most - 1) / most;
    for (size_t pass = 0; pass < count; ++pass) {
      const std::span names(order.begin() + pass * order.size() / count,
                            order.begin() + (pass + 1) * order.size() / count);
      passes_.push_back({CooccurrenceCounter(names, levels, illuminant), {}});
      for (const MatrixName& name : names) passes_.back().uses.push_back(std::move(matrices[name]));
    }
  }

  std::vector<Pass> passes_;
};

}  // namespace

std::vector<std::string> haralick_names(std::string_view space, int levels, int distance) {
  components_of(space);  // refuses an unknown one
  check_levels_and_distance(levels, distance);
  std::vector<std::string> names;
  for (std::string_view pair : component_pairs) {
    for (std::string_view statistic : haralick_statistic_names) {
      names.push_back(
          std::format("haralick/{}/n{}/d{}/{}/{}", space, levels, distance, pair, statistic));
    }
  }
  return names;
}

std::unique_ptr<Extractor> make_haralick_extractor(std::span<const std::string> names,
                                                   Illuminant illuminant) {
  return std::make_unique<HaralickExtractor>(names, illuminant);
}

}  // namespace chromatex
