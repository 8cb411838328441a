#include <atomic>
#include <cmath>
#include <set>

#include "parallel/threads.hpp"
#include "selection/problems.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::HasSubstr;

void expect_same_bits(const Selection& actual, const Selection& expected) {
  ASSERT_EQ(actual.path.size(), expected.path.size());
  for (size_t at = 0; at < actual.path.size(); ++at) {
    EXPECT_EQ(actual.path[at].score, expected.path[at].score);
    EXPECT_EQ(actual.path[at].features, expected.path[at].features);
  }
  EXPECT_EQ(actual.progress, expected.progress);
  EXPECT_EQ(actual.stop_reason, expected.stop_reason);
  EXPECT_EQ(actual.evaluations, expected.evaluations);
}

SearchCheckpoints saving_into(std::vector<Record>& states) {
  return {std::nullopt, [&states](double done, const std::function<SearchState()>& state) {
            EXPECT_TRUE(done >= 0 && done <= 1);
            states.push_back(record_of(state()));
          }};
}

using SearchCheck = std::function<void(const TestProblem&, const SelectionOptions&)>;

/// Under `range` the table's last columns repeat its first, so that ties cross ranks.
void for_every_pairing(const SearchCheck& check) {
  TestProblem plain = random_problem(40, 40, 6);
  for (size_t row = 0; row < 40; ++row) {
    std::ranges::copy(plain.values.row(row).first(15), &plain.values(row, 25));
  }
  TestProblem blocks = block_problem(40, 7);
  blocks.forced = {10, 6};
  for (SearchKind search : all_searches) {
    for (CriterionKind criterion : all_criteria) {
      SCOPED_TRACE(testing::Message() << int(search) << " " << int(criterion));
      SelectionOptions options = options_for(search, criterion, 10, 0.9);
      check(plain, options);
      options.blocks = true;
      check(blocks, options);
    }
  }
}

TEST(SelectionOnRanks, ResumesFromEveryRoundOnAnotherRankCount) {
  const Communicator world = Communicator::world();
  for_every_pairing([&](const TestProblem& problem, const SelectionOptions& options) {
    std::vector<Record> states;
    std::vector<Record> shared_states;
    const Selection expected = problem.select(options, Communicator::solo(), saving_into(states));
    expect_same_bits(problem.select(options, world, saving_into(shared_states)), expected);
    EXPECT_EQ(shared_states, world.is_root() ? states : std::vector<Record>());
    ASSERT_FALSE(states.empty());
    for (auto state = states.begin(); state != states.end(); ++state) {
      std::vector<Record> later;
      SearchCheckpoints checkpoints = saving_into(later);
      if (world.is_root()) checkpoints.resume_from = search_state_of(*state);
      expect_same_bits(problem.select(options, world, checkpoints), expected);
      EXPECT_EQ(later, std::vector(world.is_root() ? state + 1 : states.end(), states.end()));
    }
  });
}

TEST(SelectionOnRanks, TiesGoToTheLowestFeature) {
  for_every_pairing([](const TestProblem& problem, const SelectionOptions& options) {
    if (options.blocks || options.search == SearchKind::aco) return;
    EXPECT_THAT(problem.select(options, Communicator::world()).path.back().features,
                testing::Each(testing::Lt(25)));
  });
}

TEST(SelectionOnRanks, WorksWithMoreRanksThanCandidates) {
  for (SearchKind search : all_searches) {
    for (CriterionKind criterion : all_criteria) {
      for (int columns : {1, 3}) {
        const TestProblem problem = random_problem(20, columns, 8);
        const SelectionOptions options = options_for(search, criterion, 2);
        expect_same_bits(problem.select(options, Communicator::world()), problem.select(options));
      }
    }
  }
}

TEST(SelectionOnRanks, ThreadsChangeNothing) {
  const TestProblem problem = random_problem(150, 1000, 9);
  const int threads = thread_count();
  for (SearchKind search : all_searches) {
    for (CriterionKind criterion : {CriterionKind::trace, CriterionKind::knn}) {
      SelectionOptions options =
          options_for(search, criterion, criterion == CriterionKind::knn ? 3 : 30);
      set_thread_count(1);
      const Selection expected = problem.select(options);
      set_thread_count(2);
      expect_same_bits(problem.select(options, Communicator::world()), expected);
    }
  }
  set_thread_count(threads);
}

// The runners-up are copies of the winner, so most are fetched in vain and dropped.
TEST(SelectionOnRanks, LookaheadOnALargeTableChangesNothing) {
  constexpr size_t rows = 2100;
  const TestProblem small = random_problem(rows, 40, 13);
  TestProblem large(Matrix<float>(rows, 8000), small.labels);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t copy = 0; copy < 8; ++copy) {
      std::ranges::copy(small.values.row(row), &large.values(row, copy * 1000));
    }
  }
  const SelectionOptions options = options_for(SearchKind::sffs, CriterionKind::wilks, 14);
  const Selection selection = large.select(options, Communicator::world());
  Selection expected = small.select(options);
  expected.evaluations = selection.evaluations;
  expect_same_bits(selection, expected);
}

// Constant columns count towards a round's length, but take no time.
TEST(SelectionOnRanks, LongRoundsAreScoredAndResumedInParts) {
  constexpr size_t rows = 2100;
  const TestProblem small = random_problem(rows, 3, 14);
  TestProblem large(Matrix<float>(rows, 5000), small.labels);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < 3; ++column)
      large.values(row, column * 2000) = small.values(row, column);
  }
  const SelectionOptions options = options_for(SearchKind::sfs, CriterionKind::knn, 2);
  std::vector<Record> states;
  const Selection expected = large.select(options, Communicator::solo(), saving_into(states));
  EXPECT_NEAR(expected.path.back().score, small.select(options).path.back().score, 1e-15);
  ASSERT_EQ(states.size(), 3);
  expect_same_bits(
      large.select(options, Communicator::world(), {search_state_of(states.front()), {}}),
      expected);
}

/// Counts the values that are read, and fails on one row.
class WatchedTable final : public FeatureTable {
 public:
  explicit WatchedTable(const TestProblem& problem) : table_(problem.values, problem.columns) {}
  const std::vector<Column>& columns() const override { return table_.columns(); }
  Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const override {
    if (std::ranges::contains(rows, unreadable)) fail("the disk is gone");
    values_read += rows.size() * columns.size();
    return table_.read(rows, columns);
  }

  mutable std::atomic<size_t> values_read = 0;
  int unreadable = -1;

 private:
  MemoryTable table_;
};

TEST(SelectionOnRanks, EachRowIsReadOnceForAllFolds) {
  const Communicator world = Communicator::world();
  const TestProblem source = random_problem(60, 40, 10);
  const WatchedTable table(source);
  const SelectionOptions options = options_for(SearchKind::sffs, CriterionKind::wilks, 8);
  ColumnShare share(world, table, first_indices(60), first_indices(40), source.memory);
  for (size_t count : {60, 41, 48}) {
    const Indices rows = spread_evenly(60, count);
    const SelectionProblem fold{table, rows, pick(source.labels, rows), rows, first_indices(40),
                                {}};
    const TestProblem alone(MemoryTable(source.values, source.columns).read(rows, fold.candidates),
                            fold.labels);
    expect_same_bits(select_features(share, fold, options), alone.select(options));
  }
  EXPECT_EQ(table.values_read, world.share(60).size() * 40);
}

TEST(SelectionOnRanks, AllRanksHearOfErrors) {
  const TestProblem source = random_problem(30, 40, 10);
  WatchedTable table(source);
  const SelectionProblem problem{table,         first_indices(30), source.labels,
                                 source.groups, first_indices(40), {}};
  const auto select = [&](const SearchCheckpoints& checkpoints) {
    ColumnShare share(Communicator::world(), table, problem.rows, problem.candidates,
                      source.memory);
    select_features(share, problem, options_for(SearchKind::sffs, CriterionKind::wilks, 8),
                    checkpoints);
  };
  const SearchCheckpoints stopping{
      std::nullopt, [](double, const auto&) { throw Error(Status::stopped, "stop"); }};
  EXPECT_THAT([&] { select(stopping); }, testing::ThrowsMessage<AgreedError>("stop"));
  table.unreadable = 29;
  EXPECT_THAT([&] { select({}); }, testing::ThrowsMessage<AgreedError>("the disk is gone"));
}

TEST(SelectionOnRanks, MemoryChangesNothing) {
  TestProblem problem = random_problem(500, 300, 15);
  const SelectionOptions options = options_for(SearchKind::sffs, CriterionKind::wilks, 6, 0.9);
  const Selection expected = problem.select(options);
  // The table has 600,000 bytes. These hold most of its rows, a few, and none.
  for (size_t memory : {1'000'000, 200'000, 80'000}) {
    problem.memory = memory;
    expect_same_bits(problem.select(options, Communicator::world()), expected);
  }
  EXPECT_THAT(
      refusal([&] { problem.select(options_for(SearchKind::aco, CriterionKind::wilks, 6)); }),
      HasSubstr("--memory"));
}

TEST(Selection, ALongPathIsStoredInLinearSpace) {
  const Selection selection =
      random_problem(300, 200, 16).select(options_for(SearchKind::sfs, CriterionKind::wilks, 200));
  ASSERT_EQ(selection.path.size(), 200);
  const Record record = record_of(selection);
  EXPECT_LT(pack(record).size(), 200 * 5 * sizeof(double));
  expect_same_bits(selection_of(record), selection);
}

TEST(Selection, ResumesFromAPathOfWholeSubsets) {
  const TestProblem problem = random_problem(40, 20, 17);
  const SelectionOptions options = options_for(SearchKind::sffs, CriterionKind::wilks, 8);
  std::vector<Record> states;
  const Selection expected = problem.select(options, Communicator::solo(), saving_into(states));
  const auto with_whole_subsets = [](Record record, const SubsetPath& path, const char* field) {
    for (const char* name : {"removed", "added", "change_sizes"}) record.erase(name);
    for (const Subset& subset : path.subsets()) record[field].append_range(subset.features);
    return record;
  };
  for (const Record& state : states) {
    const SubsetPath path = std::get<SequentialState>(search_state_of(state).search).path;
    const SearchState old = search_state_of(with_whole_subsets(state, path, "path"));
    expect_same_bits(problem.select(options, Communicator::solo(), {old, {}}), expected);
  }
  expect_same_bits(selection_of(with_whole_subsets(record_of(expected), expected.path, "features")),
                   expected);
}

TEST(SelectionOnRanks, RefusesAnotherSearchesState) {
  const TestProblem problem = random_problem(20, 9, 11);
  std::vector<Record> states;
  problem.select(options_for(SearchKind::sfs, CriterionKind::wilks, 4), Communicator::solo(),
                 saving_into(states));
  const SelectionOptions other = options_for(SearchKind::sfs, CriterionKind::trace, 4);
  EXPECT_THAT(refusal([&] {
                problem.select(other, Communicator::world(), {search_state_of(states.back()), {}});
              }),
              HasSubstr("checkpoint"));
}

std::vector<Record> damaged_copies(const Record& state, const std::string& name) {
  std::vector<Record> copies(3, state);
  copies[0].erase(name);
  copies[1][name].clear();
  copies[2][name].push_back(1);
  for (double value : {-1.0, 0.0, 0.5, 1.0, 2.0, 3.0, 1e300, double(NAN)}) {
    if (!state.at(name).empty()) copies.emplace_back(state)[name].back() = value;
  }
  return copies;
}

TEST(Selection, ADamagedStateIsRefusedOrStillGivesSubsets) {
  for (SearchKind search : all_searches) {
    const TestProblem problem = random_problem(20, 9, 12);
    const SelectionOptions options = options_for(search, CriterionKind::wilks, 5);
    std::vector<Record> states;
    problem.select(options, Communicator::solo(), saving_into(states));
    for (const Record& state : states) {
      for (const auto& field : state) {
        for (const Record& damaged : damaged_copies(state, field.first)) {
          try {
            const Selection selection =
                problem.select(options, Communicator::solo(), {search_state_of(damaged), {}});
            for (const Subset& subset : selection.path.subsets()) {
              EXPECT_EQ(std::set(subset.features.begin(), subset.features.end()).size(),
                        subset.features.size());
            }
            EXPECT_TRUE(damaged.contains(field.first));
          } catch (const Error& error) {
            EXPECT_EQ(error.status(), Status::bad_input) << error.what();
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace chromatex
