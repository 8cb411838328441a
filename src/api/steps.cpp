#include "api/steps.hpp"

#include <algorithm>

#include "parallel/distribute.hpp"
#include "parallel/stop.hpp"

namespace chromatex {
namespace {

// Steps share a rank while their table values, together, stay under this.
constexpr size_t values_per_rank = 32'000'000;

Record record_of(const Selection& selection) {
  Record record{{"stop_reason", to_field(selection.stop_reason)},
                {"progress", selection.progress},
                {"evaluations", {static_cast<double>(selection.evaluations)}},
                {"scores", {}},
                {"sizes", {}},
                {"features", {}}};
  for (const auto& [score, features] : selection.path) {
    record["scores"].push_back(score);
    record["sizes"].push_back(static_cast<double>(features.size()));
    record["features"].insert(record["features"].end(), features.begin(), features.end());
  }
  return record;
}

Selection selection_of(const Record& record) {
  const auto reason = from_field<char>(record, "stop_reason");
  Selection selection{{},
                      {reason.begin(), reason.end()},
                      record.at("progress"),
                      static_cast<int64_t>(record.at("evaluations").at(0))};
  const Indices features = from_field<int>(record, "features");
  auto next = features.begin();
  for (int size : from_field<int>(record, "sizes")) {
    selection.path.push_back({record.at("scores").at(selection.path.size()), {next, next + size}});
    next += size;
  }
  return selection;
}

}  // namespace

Selection StepRunner::select(const SelectionProblem& problem, const SelectionOptions& options,
                             const Fingerprint& rows) const {
  const auto& [search, criterion, max_features, max_correlation, blocks, top, seed, ants,
               ant_rounds, evaporation] = options;
  const Fingerprint key = Fingerprint::of("selection", rows, problem.candidates, problem.forced,
                                          search, criterion, max_features, max_correlation, blocks,
                                          top, seed, ants, ant_rounds, evaporation);
  const Fingerprint state_key = Fingerprint::of("state", key);
  const Record found = comm_.from_root([&] { return checkpoint_->find(key).value_or(Record{}); });
  if (!found.empty()) {
    progress_.skip(1);
    return selection_of(found);
  }
  SearchJournal journal;
  if (comm_.is_root()) journal.resume_from = checkpoint_->find(state_key);
  journal.after_round = [&](double done, const std::function<Record()>& state) {
    const bool stops = stop_requested();
    if (stops || checkpoint_->due()) checkpoint_->put(state_key, state());
    if (stops) throw_if_stopped();
    progress_.advance(0, done);
  };
  Selection selection = select_features(comm_, problem, options, journal);
  comm_.on_root([&] {
    checkpoint_->erase(state_key);
    checkpoint_->put(key, record_of(selection));
  });
  progress_.advance(1);
  return selection;
}

std::vector<Record> StepRunner::run(const std::vector<Step>& steps) const {
  std::vector<Record> records(steps.size());
  const Indices pending = comm_.from_root([&] {
    Indices missing;
    for (size_t step = 0; step < steps.size(); ++step) {
      if (std::optional<Record> found = checkpoint_->find(steps[step].key)) {
        records[step] = std::move(*found);
        progress_.skip(steps[step].progress);
      } else {
        missing.push_back(static_cast<int>(step));
      }
    }
    std::stable_sort(missing.begin(), missing.end(),
                     [&](int a, int b) { return steps[a].values > steps[b].values; });
    return missing;
  });
  if (pending.empty()) return records;
  // A step that outweighs the rest together is better off with all threads.
  size_t total = 0;
  for (int step : pending) total += steps[step].values;
  const size_t largest = steps[pending[0]].values + 1;
  const size_t lanes = std::min(values_per_rank, total + pending.size()) / largest;
  distribute(comm_,
             {pending.size(), static_cast<int>(lanes),
              [&](size_t task, const Emit& emit) { emit(pack(steps[pending[task]].compute())); },
              [&](size_t task, std::string_view bytes) {
                records[pending[task]] = unpack<Record>(bytes);
                checkpoint_->put(steps[pending[task]].key, records[pending[task]]);
                progress_.advance(steps[pending[task]].progress);
              },
              [&] { checkpoint_->save_if_due(); }});
  return records;
}

}  // namespace chromatex
