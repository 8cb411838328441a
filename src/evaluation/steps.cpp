#include "evaluation/steps.hpp"

#include <algorithm>

#include "parallel/distribute.hpp"
#include "parallel/stop.hpp"

namespace chromatex {

Selection StepRunner::select(ColumnShare& share, const SelectionProblem& problem,
                             const SelectionOptions& options, const Fingerprint& rows) const {
  const auto& [search, criterion, max_features, max_correlation, blocks, top, seed, ants,
               ant_rounds, evaporation] = options;
  const Fingerprint key = Fingerprint::of("selection", rows, problem.candidates, problem.forced,
                                          search, criterion, max_features, max_correlation, blocks,
                                          top, seed, ants, ant_rounds, evaporation);
  const Fingerprint state_key = Fingerprint::of("state", key);
  const Record found =
      context_.comm.from_root([&] { return store_->find(key).value_or(Record{}); });
  if (!found.empty()) {
    context_.progress.skip(1);
    return selection_of(found);
  }
  SearchCheckpoints checkpoints;
  context_.comm.on_root(
      [&] { checkpoints.resume_from = store_->find(state_key).transform(search_state_of); });
  checkpoints.after_round = [&](double done, const std::function<SearchState()>& state) {
    const bool stops = stop_requested();
    if (stops || store_->due()) store_->put(state_key, record_of(state()));
    if (stops) throw_if_stopped();
    context_.progress.advance(0, done);
  };
  Selection selection = select_features(share, problem, options, checkpoints);
  context_.comm.on_root([&] {
    store_->erase(state_key);
    store_->put(key, record_of(selection));
  });
  context_.progress.advance(1);
  return selection;
}

void StepRunner::run_with_checkpoints(const Fingerprint& key,
                                      const std::function<void(const Context&)>& work) const {
  PartialResults partial(store_, key);
  Context context = context_;
  context.partial_results = &partial;
  work(context);
  if (context.comm.is_root()) partial.erase();
}

std::vector<Record> StepRunner::run(const std::vector<Step>& steps) const {
  const Communicator& comm = context_.comm;
  std::vector<Record> records(steps.size());
  Indices pending = comm.from_root([&] {
    Indices missing;
    for (int step : first_indices(steps.size())) {
      if (std::optional<Record> found = store_->find(steps[step].key)) {
        records[step] = std::move(*found);
        context_.progress.skip(steps[step].progress);
      } else {
        missing.push_back(step);
      }
    }
    return missing;
  });
  const auto finish = [&](int step, Record record) {
    store_->put(steps[step].key, record);
    records[step] = std::move(record);
    context_.progress.advance(steps[step].progress);
  };
  const auto is_long = [&](int step) {
    return steps[step].on_all_ranks || (steps[step].cost.shared && steps[step].cost.seconds > 1);
  };
  for (int step : pending | std::views::filter(is_long)) {
    Record record;
    run_with_checkpoints(steps[step].key,
                         [&](const Context& context) { record = steps[step].compute(context); });
    comm.on_root([&] { finish(step, std::move(record)); });
  }
  std::erase_if(pending, is_long);
  if (pending.empty()) return records;

  std::ranges::stable_sort(pending, std::greater(), [&](int k) { return steps[k].cost.seconds; });
  double seconds = 0;
  double bytes = 0;
  for (int step : pending) {
    seconds += steps[step].cost.seconds;
    bytes = std::max(bytes, steps[step].cost.bytes);
  }
  // A step that outweighs all the others together is better off with all threads.
  const int workers = std::min(context_.tasks_in_memory(static_cast<size_t>(bytes)),
                               static_cast<int>(seconds / steps[pending[0]].cost.seconds));
  const auto compute = [&](size_t task, const Emit& emit) {
    Progress silent;
    emit(pack(steps[pending[task]].compute(context_.for_task(silent, workers))));
  };
  const auto take = [&](size_t task, std::string_view packed) {
    finish(pending[task], unpack<Record>(packed));
  };
  distribute(comm, {pending.size(), workers, compute, take, [&] { store_->save_if_due(); }});
  return records;
}

}  // namespace chromatex
