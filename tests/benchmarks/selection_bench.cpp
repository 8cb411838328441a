// selection_bench [benchmark options] [FEATURES.csv]
// Times every search and criterion on one thread, on all rows of a table that `chromatex export`
// wrote, or of generated ones. `score` is the criterion of the largest subset.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <print>

#include "core/random.hpp"
#include "core/simd.hpp"
#include "dataset/table.hpp"
#include "parallel/threads.hpp"
#include "selection/criteria/criterion.hpp"
#include "support/named_features.hpp"

namespace chromatex {
namespace {

struct LabelledTable {
  MemoryTable table;
  Indices labels;

  std::vector<FeatureUnit> units(bool blocks) const {
    return feature_units(table.columns(), blocks);
  }

  SelectionProblem problem(bool blocks) const {
    const Indices rows = first_indices(labels.size());
    SelectionProblem problem{table, rows, labels, rows, {}, {}};
    for (const FeatureUnit& unit : units(blocks)) problem.candidates.push_back(unit.column);
    return problem;
  }
};

LabelledTable exported_table(const char* csv) {
  const TableOutline outline = outline_table(csv);
  Matrix<float> values(outline.dataset.samples.size(), outline.layout.names.size());
  read_table(csv, outline.layout, [&](size_t row, std::span<const float> read) {
    std::ranges::copy(read, values.row(row).begin());
  });
  std::map<std::string, int> classes;
  Indices labels;
  for (const Sample& sample : outline.dataset.samples) {
    labels.push_back(classes.emplace(sample.label, classes.size()).first->second);
  }
  return {{std::move(values), find_columns(outline.layout.names)}, labels};
}

/// Each column is a noisy view, between 0 and 1, of two of 60 causes that differ by class.
LabelledTable generated_table(size_t rows, size_t classes, const std::vector<std::string>& names) {
  constexpr size_t causes = 60;
  Matrix<float> values(rows, names.size());
  Indices labels;
  for (size_t row = 0; row < rows; ++row) {
    labels.push_back(static_cast<int>(row % classes));
    RandomStream of_class(1, "class", labels.back());
    RandomStream of_row(1, "row", row);
    RandomStream wiring(1, "wiring");
    std::vector<double> cause(causes);
    for (double& value : cause) value = 0.4 * of_class.normal() + of_row.normal();
    for (float& value : values.row(row)) {
      double sum = cause[wiring.below(causes)];
      sum += 0.5 * cause[wiring.below(causes)] + 0.5 * of_row.normal();
      value = static_cast<float>(0.5 + 0.5 * std::tanh(sum / 4));
    }
  }
  return {{std::move(values), find_columns(names)}, labels};
}

std::vector<std::string> plain_names(size_t count) {
  std::vector<std::string> names;
  for (size_t column = 0; column < count; ++column) names.push_back(std::format("f{}", column));
  return names;
}

ColumnShare share_of(const SelectionProblem& problem) {
  return {Communicator::solo(), problem.table, problem.rows, problem.candidates, size_t{8} << 30};
}

Selection select_alone(const SelectionProblem& problem, const SelectionOptions& options) {
  ColumnShare share = share_of(problem);
  return select_features(share, problem, options);
}

/// Scores random subsets of the options' size, one for each call.
class RandomSubsets {
 public:
  RandomSubsets(const LabelledTable& data, const SelectionOptions& options)
      : order_(first_indices(data.units(true).size())),
        size_(options.max_features),
        share_(share_of(data.problem(true))),
        columns_(share_, data.problem(true), data.units(true), TrainingColumns::Hold::all),
        scatter_(share_, columns_, options.max_correlation, false),
        criterion_(neighbour_criterion(columns_, scatter_, options)) {}

  double operator()() {
    random_.shuffle(order_);
    const auto proposals = [this, next = size_t{0}]() mutable {
      return next < order_.size() ? std::optional(order_[next++]) : std::nullopt;
    };
    return criterion_->fill({}, proposals, size_, {}).score;
  }

 private:
  Indices order_;
  size_t size_;
  ColumnShare share_;
  TrainingColumns columns_;
  Scatter scatter_;
  std::unique_ptr<Criterion> criterion_;
  RandomStream random_{1, "random subsets"};
};

template <class Body>
void register_selection(const std::string& name, const Body& body) {
  benchmark::RegisterBenchmark(name.c_str(), body)->Unit(benchmark::kMillisecond);
}

void register_search(const std::string& name, const LabelledTable& data,
                     const SelectionOptions& options, const std::string& target) {
  register_selection(name + "/" + target, [&data, options, target](benchmark::State& state) {
    use_simd_target(target);
    const SelectionProblem problem = data.problem(options.blocks);
    Selection selection;
    while (state.KeepRunning()) selection = select_alone(problem, options);
    state.counters["score"] = selection.path.empty() ? 0 : selection.path.back().score;
    state.counters["subsets"] = static_cast<double>(selection.evaluations);
  });
}

void register_all(const LabelledTable& textures, const LabelledTable& scenes) {
  const SelectionOptions retrieval{.search = SearchKind::aco,
                                   .criterion = CriterionKind::precision,
                                   .max_features = 84,
                                   .max_correlation = 1,
                                   .blocks = true};
  const char* searches[] = {"sfs", "sffs", "aco"};
  const char* criteria[] = {"wilks", "trace", "knn", "precision"};
  for (const std::string& target : simd_targets()) {
    if (target != simd_targets().front() && target != "avx2") continue;
    for (int search = 0; search < 3; ++search) {
      for (int criterion = 0; criterion < 4; ++criterion) {
        register_search(
            std::format("{}/{}", searches[search], criteria[criterion]), textures,
            {static_cast<SearchKind>(search), static_cast<CriterionKind>(criterion), 50, 0.75},
            target);
      }
    }
    register_search("aco/precision/blocks", scenes, retrieval, target);
    register_selection("one_blocks_subset/" + target,
                       [&scenes, retrieval, target](benchmark::State& state) {
                         use_simd_target(target);
                         RandomSubsets score(scenes, retrieval);
                         while (state.KeepRunning()) benchmark::DoNotOptimize(score());
                       });
  }

  // The time is that of the random subsets.
  register_selection("aco_against_as_many_random_subsets",
                     [&scenes, retrieval](benchmark::State& state) {
                       use_simd_target(simd_targets().front());
                       const Selection ants = select_alone(scenes.problem(true), retrieval);
                       RandomSubsets score(scenes, retrieval);
                       double best = 0;
                       while (state.KeepRunning()) {
                         for (int64_t left = ants.evaluations; left > 0; --left)
                           best = std::max(best, score());
                       }
                       state.counters["aco"] = ants.path.empty() ? 0 : ants.path.back().score;
                       state.counters["best_random"] = best;
                       state.counters["subsets"] = static_cast<double>(ants.evaluations);
                     });
}

}  // namespace
}  // namespace chromatex

// NOLINTNEXTLINE(bugprone-exception-escape): an error may end a benchmark.
int main(int argc, char** argv) try {
  using namespace chromatex;
  benchmark::Initialize(&argc, argv);
  set_thread_count(1);
  const LabelledTable textures =
      argc > 1 ? exported_table(argv[1]) : generated_table(680, 68, plain_names(2184));
  const LabelledTable scenes =
      argc > 1 ? textures : generated_table(1000, 10, names_in_family("neutrosophic"));
  register_all(textures, scenes);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 1;
}
