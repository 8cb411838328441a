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

/// Notes which columns are read, and fails on one.
class WatchedTable final : public FeatureTable {
 public:
  explicit WatchedTable(const TestProblem& problem) : table_(problem.values, problem.columns) {}
  const std::vector<Column>& columns() const override { return table_.columns(); }
  Matrix<float> read(std::span<const int> rows, std::span<const int> columns) const override {
    if (std::ranges::count(columns, unreadable) > 0) fail("the disk is gone");
    seen.insert(columns.begin(), columns.end());
    return table_.read(rows, columns);
  }

  mutable std::set<int> seen;
  int unreadable = -1;

 private:
  MemoryTable table_;
};

TEST(SelectionOnRanks, ARankReadsOnlyItsShareAndAllHearOfErrors) {
  const Communicator world = Communicator::world();
  const TestProblem source = random_problem(30, 40, 10);
  WatchedTable table(source);
  const SelectionProblem problem{table,         first_indices(30), source.labels,
                                 source.groups, first_indices(40), {}};
  const SelectionOptions options = options_for(SearchKind::sffs, CriterionKind::wilks, 8);
  select_features(world, problem, options);
  EXPECT_EQ(table.seen.size(), world.share(40).size());

  const SearchCheckpoints stopping{
      std::nullopt, [](double, const auto&) { throw Error(Status::stopped, "stop"); }};
  EXPECT_THAT([&] { select_features(world, problem, options, stopping); },
              testing::ThrowsMessage<AgreedError>("stop"));
  table.unreadable = 39;
  EXPECT_THAT([&] { select_features(world, problem, options); },
              testing::ThrowsMessage<AgreedError>("the disk is gone"));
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
            for (const Subset& subset :
                 problem.select(options, Communicator::solo(), {search_state_of(damaged), {}})
                     .path) {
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
