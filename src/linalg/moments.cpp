#include "linalg/moments.hpp"

#include <algorithm>
#include <ranges>

#include "parallel/step_store.hpp"

namespace chromatex {
namespace {

/// Saving takes about a second for this many sums, and may cost a fiftieth of the work.
constexpr double sums_saved_per_second = 2.5e7;

/// The parts of the matrices that count, row by row.
std::vector<std::span<double>> counted_rows(std::span<const WholeSum> sums) {
  std::vector<std::span<double>> rows;
  for (const auto& [values, lower] : sums) {
    for (size_t row = 0; row < values->rows(); ++row) {
      rows.push_back(values->row(row).first(lower ? row + 1 : values->columns()));
    }
  }
  return rows;
}

// Messages of a few megabytes are efficient, and need no second copy of the matrices.
void add_up_ranks(const Communicator& comm, std::span<const std::span<double>> rows) {
  std::vector<int64_t> message;
  while (comm.size() > 1 && !rows.empty()) {
    message.clear();
    size_t count = 0;
    for (; count < rows.size() && message.size() < size_t{1} << 20; ++count) {
      message.insert(message.end(), rows[count].begin(), rows[count].end());
    }
    comm.all_reduce_sum(message);
    auto next = message.begin();
    for (const std::span<double> row : rows.first(count)) {
      for (double& value : row) value = static_cast<double>(*next++);
    }
    rows = rows.subspan(count);
  }
}

/// A pass's state in the checkpoint: the totals of its first rows.
class SavedSums {
 public:
  SavedSums(const Context& context, const RowPass& pass, std::span<const std::span<double>> sums)
      : comm_(context.comm), partial_(context.partial_results), pass_(pass), sums_(sums) {
    for (const std::span<double> row : sums) count_ += row.size();
  }

  /// Puts the saved totals into rank 0's sums, and returns how many rows they cover.
  size_t restore() const {
    if (partial_ == nullptr) return 0;
    return comm_.from_root([&]() -> size_t {
      const std::optional<Record> saved = partial_->find(pass_.name);
      if (!saved || saved->at("sums").size() != count_) return 0;
      auto next = saved->at("sums").begin();
      for (const std::span<double> row : sums_) {
        for (double& value : row) value = *next++;
      }
      return static_cast<size_t>(saved->at("rows").at(0));
    });
  }

  void save_if_due(size_t done) {
    if (partial_ == nullptr) return;
    const double least_seconds = 50 * static_cast<double>(count_) / sums_saved_per_second;
    const bool due = comm_.is_root() && since_save_.seconds() > least_seconds && partial_->due();
    if (!comm_.any(due || stop_requested())) return;
    add_up_ranks(comm_, sums_);
    for (const std::span<double> row : sums_.first(comm_.is_root() ? 0 : sums_.size())) {
      std::ranges::fill(row, 0);
    }
    comm_.on_root([&] {
      Record record{{"rows", {static_cast<double>(done)}}};
      std::vector<double>& values = record["sums"];
      values.reserve(count_);
      for (const std::span<double> row : sums_) values.append_range(row);
      partial_->put(pass_.name, std::move(record));
    });
    since_save_.restart();
  }

 private:
  const Communicator& comm_;
  PartialResults* partial_;
  const RowPass& pass_;
  std::span<const std::span<double>> sums_;
  size_t count_ = 0;
  Stopwatch since_save_;
};

}  // namespace

void sum_over_rows(const Context& context, const RowPass& pass, std::span<const WholeSum> sums) {
  const Communicator& comm = context.comm;
  const std::vector<std::span<double>> counted = counted_rows(sums);
  SavedSums saved(context, pass, counted);
  // In each round, every rank takes one block.
  for (size_t done = saved.restore(); done < pass.rows;) {
    const size_t end = std::min(pass.rows, done + comm.size() * pass.block);
    const Range share = comm.share(round_up(end - done, pass.alignment) / pass.alignment);
    const auto row_at = [&](size_t unit) { return std::min(end, done + unit * pass.alignment); };
    comm.agree([&] {
      // A stop waits for the end of the round, because half a block could not be saved.
      const StopScope undisturbed(nullptr);
      if (share.size() > 0) pass.add({row_at(share.begin), row_at(share.end)});
    });
    done = end;
    saved.save_if_due(done);
    comm.agree(throw_if_stopped);
  }
  add_up_ranks(comm, counted);
}

}  // namespace chromatex
