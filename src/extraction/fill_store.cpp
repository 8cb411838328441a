#include "extraction/fill_store.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <future>
#include <optional>
#include <stop_token>

#include "extraction/extract_rows.hpp"

namespace chromatex {
namespace {

/// The position of `parts` in the backlog's lists, to which it is added if need be.
int list_number(Backlog& backlog, Indices parts, size_t part_count) {
  // Each list costs an extractor on every rank, and damage can make very many lists.
  std::vector<Indices>& lists = backlog.part_lists;
  if (lists.size() > 16 && !std::ranges::contains(lists, parts)) parts = first_indices(part_count);
  if (!std::ranges::contains(lists, parts)) lists.push_back(parts);
  return static_cast<int>(std::ranges::find(lists, parts) - lists.begin());
}

Backlog backlog_among(const FeatureStore& store, std::span<const RowState> states, Range rows) {
  Backlog backlog;
  std::vector<int> list_of_row(rows.size(), -1);
  std::mutex mutex;
  parallel_runs(rows.size(), 64, [&](size_t begin, size_t end) {
    throw_if_stopped();
    for (size_t k = begin; k < end; ++k) {
      const FeatureStore::Row row = store.read_row(rows.begin + k);
      const RowState marked = states[rows.begin + k];
      const bool has_signature = !row.signature.empty() || !store.header().has_signatures;
      if (marked == row.state() && (row.left_out || (marked == RowState::done && has_signature)))
        continue;
      Indices lacking = first_indices(row.sound.size());
      std::erase_if(lacking, [&](int part) { return row.sound[part] != 0; });
      const std::lock_guard lock(mutex);
      backlog.damaged |= marked != RowState::missing && marked != row.state();
      list_of_row[k] = list_number(backlog, std::move(lacking), row.sound.size());
    }
  });
  for (size_t k = 0; k < rows.size(); ++k) {
    if (list_of_row[k] < 0) continue;
    backlog.rows.push_back(static_cast<int>(rows.begin + k));
    backlog.list_of_row.push_back(list_of_row[k]);
  }
  return backlog;
}

/// Writes this rank's rows. A thread of its own commits them, so that no task waits for the disk.
class RowWriter {
 public:
  explicit RowWriter(const FillJob& job)
      : job_(job),
        store_(job.path, job.header, File::Mode::update),
        committer_(std::async(std::launch::async, [this] { commit_until_closed(); })) {}
  ~RowWriter() { closed_.request_stop(); }

  /// Takes the row's values, and returns whether there were any. Any thread may call it.
  bool write(ExtractedRow& row) {
    if (failed_) committer_.get();
    FeatureStore::Row content = store_.read_row(row.row);
    content.left_out = row.state == RowState::left_out;
    if (row.state == RowState::done) {
      const Backlog& backlog = job_.backlog;
      const size_t position =
          std::ranges::lower_bound(backlog.rows, row.row) - backlog.rows.begin();
      const float* next = row.values.data();
      for (int part : backlog.part_lists[backlog.list_of_row[position]]) {
        const auto& [key, first, count] = store_.parts()[part];
        std::copy_n(std::exchange(next, next + count), count, &content.values[first]);
        content.sound[part] = 1;
      }
      content.pixel_hash = row.pixel_hash;
      content.signature = std::move(row.signature);
      content.signature.resize(signature_bytes);
    } else if (content.state() == RowState::done) {
      std::ranges::fill(content.sound, 0);
    } else if (!content.left_out && std::isnan(store_.read(Indices{row.row}, Indices{0})(0, 0))) {
      return false;  // The image was bad before, and writing that again would look like progress.
    }
    store_.write_row(row.row, std::move(content));
    return !std::exchange(row.values, {}).empty();
  }

  /// Commits the last rows. Returns the seconds that all commits took.
  double close() {
    closed_.request_stop();
    committer_.get();
    return seconds_;
  }

 private:
  void commit_until_closed() try {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    const std::chrono::duration<double> interval(std::max(job_.commit_interval, 0.01));
    for (bool last = false; !last;) {
      std::condition_variable_any().wait_for(lock, closed_.get_token(), interval,
                                             [] { return false; });
      last = closed_.stop_requested();
      FolderGuard::check(job_.path);
      const Stopwatch cost;
      store_.commit();
      seconds_ += cost.seconds();
    }
  } catch (const std::exception&) {
    failed_ = true;
    throw;
  }

  const FillJob& job_;
  FeatureStore store_;
  double seconds_ = 0;
  std::stop_source closed_;
  std::atomic<bool> failed_ = false;
  std::shared_future<void> committer_;
};

/// What rank 0 hears of a row.
struct RowOutcome {
  int row = 0;
  bool computed = false;
  std::optional<std::string> bad;  // the cause
  static auto fields(auto& self) { return std::tie(self.row, self.computed, self.bad); }
};

}  // namespace

Backlog find_backlog(const Communicator& comm, const FeatureStore& store) {
  const auto states = comm.from_root([&] { return store.states(); });
  Backlog mine;
  comm.agree([&] { mine = backlog_among(store, states, comm.share(store.rows())); });
  const std::string packed = comm.all_gather(pack(mine));
  Backlog all;
  for (std::string_view bytes = packed; !bytes.empty();) {
    Backlog share;
    packet::take(bytes, share);
    Indices numbers;
    for (const Indices& list : share.part_lists)
      numbers.push_back(list_number(all, list, store.parts().size()));
    all.rows.append_range(share.rows);
    all.list_of_row.append_range(pick(numbers, share.list_of_row));
    all.damaged |= share.damaged;
  }
  return all;
}

void fill_store(const Context& context, const FillJob& job, RowPlan& row_plan, FillCount& count) {
  const Communicator& comm = context.comm;
  const Backlog& backlog = job.backlog;
  std::vector<ColumnExtractor> extractors;
  std::optional<RowWriter> writer;
  comm.agree([&] {
    for (const Indices& list : backlog.part_lists)
      extractors.emplace_back(columns_of(pick(job.parts, list)));
    writer.emplace(job);
  });
  std::vector<bool> counted(row_plan.input().dataset.samples.size());
  std::map<int, std::string> causes;  // by row
  ExtractionJob extraction;
  extraction.rows = backlog.rows;
  extraction.extractor = [&](size_t position) -> auto& {
    return extractors[backlog.list_of_row[position]];
  };
  extraction.encode = [&](std::vector<ExtractedRow>& batch) {
    std::vector<RowOutcome> outcomes;
    for (ExtractedRow& row : batch) {
      outcomes.push_back({row.row, writer->write(row), {}});
      if (row.state == RowState::missing) outcomes.back().bad = row.cause;
    }
    return pack(outcomes);
  };
  extraction.take = [&](std::string_view bytes) {
    const auto outcomes = unpack<std::vector<RowOutcome>>(bytes);
    for (const auto& [row, computed, bad] : outcomes) {
      if (bad) causes[row] = *bad;
      if (!computed || row_plan.is_altered() || counted[row_plan.sample_of(row)]) continue;
      counted[row_plan.sample_of(row)] = true;
      ++count.images;
    }
    context.progress.advance(static_cast<double>(outcomes.size()));
  };
  const auto total = static_cast<double>(row_plan.rows());
  context.progress.begin(row_plan.is_altered() ? "altering" : "extracting", total,
                         row_plan.is_altered()             ? "versions"
                         : row_plan.preparation().tile > 0 ? "tiles"
                                                           : "images",
                         total - static_cast<double>(backlog.rows.size()));
  const auto close = [&] { comm.agree([&] { count.seconds_saving += writer->close(); }); };
  try {
    extract_rows(context, row_plan, extraction);
  } catch (const AgreedError& error) {
    // After any other error, the writer's destructor saves what it can.
    if (error.status() == Status::stopped) close();
    throw;
  }
  close();
  row_plan.mark_bad_rows(causes);
  row_plan.bad = comm.from_root([&] { return row_plan.bad; });
  context.progress.end();
}

}  // namespace chromatex
