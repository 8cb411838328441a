#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "evaluation/scoring/scores.hpp"
#include "evaluation/task.hpp"
#include "extraction/row_name.hpp"
#include "features/column.hpp"
#include "linalg/neighbours.hpp"

// What a run found, as the input of every output file.
namespace chromatex {

/// Options in their command-line spelling, without the dashes.
using OptionTexts = std::vector<std::pair<std::string, std::string>>;

/// Larger subsets of a path are given only by their changes, which keeps the path's size linear.
constexpr size_t longest_listed_subset = 100;

struct PathStep {
  int size = 0;
  double score = 0;
  std::vector<std::string> features;
  std::optional<double> validation;  // at the sizes that were tried
  std::optional<double> test;        // likewise, and under the paper protocol only
  /// The subset is the one before without `removed`, followed by `added`.
  std::vector<std::string> removed{};
  std::vector<std::string> added{};
};

/// What kind of model a run fitted.
struct ModelDescription {
  std::string metric;
  size_t landmarks = 0;
  std::vector<std::pair<std::string, double>> family_weights = {};
  int altered_copies = 0;  // of each training image
  bool copies_change_light = true;
};

struct RunResult {
  std::string search;  // "sfs", "sffs", "aco" or "none"
  Scores scores;
  std::optional<double> validation;
  std::vector<std::string> features;
  std::vector<Column> columns;  // the same features, with their meanings
  ModelDescription model;
  std::optional<double> shrinkage;
  int neighbours = 1;
  std::vector<PathStep> path;
  std::string stop_reason;
  std::vector<double> progress;  // ACO's best score after each round
  int64_t evaluations = 0;
  /// The share of folds whose subset held each feature, commonest first.
  std::vector<std::pair<std::string, double>> frequency;
};

struct Result {
  std::string data;  // a name for the page's title; result.json does without it
  Task task = Task::classify;
  Protocol protocol = Protocol::honest;
  OptionTexts options;
  std::vector<std::string> arguments;  // the words of the command, without its name and --out
  std::string model;                   // for `evaluate`: a name for the model's file
  std::string split;  // "own", "made", "folds", "all" where every row trains, or "cohort"
  int folds = 0;      // outer folds
  int validation_folds = 0;
  int fitted_folds = 0;  // those of them that were held out in turn
  int top = 0;
  bool tiled = false;
  bool from_table = false;
  bool ignore_groups = false;
  bool refit = false;
  bool named_groups = false;             // the user gave groups, so the rate holds for new ones
  bool by_regions = false;               // annotated regions stand in for groups
  std::vector<std::string> group_names;  // by GroupResult::group; may be empty
  size_t rows = 0;                       // all that are in use
  size_t train = 0;                      // rows
  size_t test = 0;  // rows; 0 for an index without labels, whose scores mean nothing
  size_t test_groups = 0;
  size_t columns = 0;
  std::vector<std::string> classes;
  Overlap overlap;
  std::vector<std::string> unseen_classes;  // in the test rows only
  std::vector<BadImage> skipped;
  std::vector<std::string> warnings;  // whole sentences that belong beside the rate

  size_t chosen = 0;  // position in `runs` of the saved model
  std::optional<double> validation;
  /// The scores of the chosen run. With outer folds, each fold chooses its own run.
  Scores scores;
  std::vector<RunResult> runs;
  /// The rate on some test rows as they are ("unchanged"), and then under each alteration.
  std::vector<std::pair<std::string, double>> robustness;
  size_t robustness_rows = 0;

  /// Whether a saved model was scored on other data, with nothing fitted.
  bool evaluates() const { return split == "cohort"; }
};

struct QueryExample {
  int row = 0;
  std::vector<Neighbour> results;
};

struct SweepCell {
  std::vector<std::string> values;  // one for each varied option
  std::optional<double> validation;
  double rate = 0;
  std::optional<Interval> interval;
  std::string chosen;
  size_t size = 0;  // features in the chosen model
  size_t columns = 0;
  std::string folder;  // holds the cell's result.json
};

struct SweepResult {
  std::string data;
  Task task = Task::classify;
  Protocol protocol = Protocol::honest;
  int top = 0;          // 0 where the cells differ in it
  OptionTexts options;  // those that all cells share
  std::vector<std::pair<std::string, std::vector<std::string>>> varied;
  std::vector<SweepCell> cells;  // best validation first
  std::vector<BadImage> skipped;
  std::vector<std::string> warnings;
  bool ranked_on_test_rows = false;
};

}  // namespace chromatex
