#include "extraction/fill_store.hpp"

#include <algorithm>
#include <set>

#include "dataset/table.hpp"
#include "extraction/extract_rows.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

void import_table(FeatureStore& store, const Input& input, Progress& progress) {
  FeatureStore::Row content{{}, {}, {1}};
  read_table(input.table, input.table_layout, [&](size_t row, std::span<const float> values) {
    throw_if_stopped();
    content.values.assign(values.begin(), values.end());
    const uint64_t hash = Fingerprint::of(values).low;
    content.pixel_hash = {hash, hash};
    store.write_row(row, content);
    progress.advance(1);
  });
  store.commit();
}

/// Rank 0's side of extraction.
class Recorder {
 public:
  Recorder(FeatureStore& store, RowPlan& row_plan, const Backlog& backlog)
      : store_(store), row_plan_(row_plan), backlog_(backlog) {}

  void take(ExtractedRow& described) {
    const int sample = row_plan_.sample_of(described.row);
    if (described.state != RowState::done) {
      if (described.state == RowState::missing) row_plan_.bad.emplace(sample, described.cause);
      store_.blank_row(described.row, described.state);
      return;
    }
    computed_.insert(sample);
    const auto place = std::lower_bound(backlog_.rows.begin(), backlog_.rows.end(), described.row);
    const Indices& parts = backlog_.wants[backlog_.want_of[place - backlog_.rows.begin()]];
    FeatureStore::Row content{{}, described.pixel_hash, {}};
    if (parts.size() == store_.parts().size()) {
      content.values = std::move(described.values);
    } else {
      content.values = store_.read_row(described.row).values;
      const float* next = described.values.data();
      for (int part : parts) {
        const auto& [key, first, count] = store_.parts()[part];
        std::copy_n(std::exchange(next, next + count), count, &content.values[first]);
      }
    }
    content.sound.assign(store_.parts().size(), 1);
    store_.write_row(described.row, content);
  }

  size_t computed() const { return computed_.size(); }

 private:
  FeatureStore& store_;
  RowPlan& row_plan_;
  const Backlog& backlog_;
  std::set<int> computed_;
};

}  // namespace

Backlog find_backlog(const Communicator& comm, const FeatureStore& store, Progress& progress) {
  const Range share = comm.share(store.rows());
  const size_t parts = store.parts().size();
  Indices rows;
  std::vector<uint8_t> sound;
  int damaged = 0;
  comm.agree([&] {
    const std::vector<RowState> states = store.states();
    Matrix<uint8_t> found(share.size(), parts);
    parallel_runs(share.size(), 64, [&](size_t begin, size_t end) {
      throw_if_stopped();
      for (size_t k = begin; k < end; ++k) {
        std::ranges::copy(store.read_row(share.begin + k).sound, found.row(k).begin());
      }
    });
    for (size_t k = 0; k < share.size(); ++k) {
      const RowState state = states[share.begin + k];
      const bool whole = std::ranges::count(found.row(k), 0) == 0;
      if (state == RowState::left_out || (whole && state == RowState::done)) continue;
      damaged += state == RowState::done;
      rows.push_back(static_cast<int>(share.begin + k));
      sound.insert(sound.end(), found.row(k).begin(), found.row(k).end());
    }
  });
  rows = comm.gather(rows);
  sound = comm.gather(sound);
  if (comm.any(damaged > 0)) {
    progress.warn("Some stored features are damaged, and will be computed again.");
  }
  return comm.from_root([&] {
    Backlog backlog{rows, {}, {}};
    std::map<Indices, int> numbers;
    for (size_t k = 0; k < rows.size(); ++k) {
      Indices want = first_indices(parts);
      std::erase_if(want, [&](int part) { return sound[k * parts + part] != 0; });
      // Each list costs an extractor on every rank, and damage makes many.
      if (want.empty() || (numbers.size() > 16 && !numbers.contains(want)))
        want = first_indices(parts);
      const auto [entry, is_new] = numbers.emplace(want, numbers.size());
      if (is_new) backlog.wants.push_back(want);
      backlog.want_of.push_back(entry->second);
    }
    return backlog;
  });
}

void fill_store(const Context& context, const fs::path& path, RowPlan& row_plan,
                const std::vector<ColumnPart>& parts, const Backlog& backlog, double interval,
                Progress& progress, Timing& timing) {
  if (backlog.rows.empty()) return;
  const Communicator& comm = context.comm;
  const Stage extracting("extract");
  const fs::path& table = row_plan.input().table;
  const auto total = static_cast<double>(row_plan.rows());
  std::optional<FeatureStore> store;
  comm.on_root([&] { store.emplace(path, File::Mode::update); });
  if (!table.empty()) {
    progress.begin("reading", total, "rows");
    comm.on_root([&] { import_table(*store, row_plan.input(), progress); });
    progress.end();
    return;
  }

  std::vector<ColumnExtractor> extractors;
  comm.agree([&] {
    for (const Indices& want : backlog.wants)
      extractors.emplace_back(columns_of(pick(parts, want)));
  });
  std::optional<Recorder> recorder;
  if (comm.is_root()) recorder.emplace(*store, row_plan, backlog);
  const size_t extracted_before = timing.extracted;
  Stopwatch since_commit;
  const auto commit = [&] {
    const Stopwatch cost;
    store->commit();
    timing.saving += cost.seconds();
    timing.extracted = extracted_before + recorder->computed();
    since_commit.restart();
  };
  ExtractionJob job;
  job.rows = backlog.rows;
  job.extractor = [&](size_t position) -> auto& { return extractors[backlog.want_of[position]]; };
  job.digest = [](const std::vector<ExtractedRow>& batch) { return pack(batch); };
  job.take = [&](std::string_view bytes) {
    for (ExtractedRow& row : unpack<std::vector<ExtractedRow>>(bytes)) {
      recorder->take(row);
      progress.advance(1);
    }
  };
  job.idle = [&] {
    if (since_commit.seconds() >= interval) commit();
  };
  progress.begin("extracting", total, row_plan.preparation().tile > 0 ? "tiles" : "images",
                 total - static_cast<double>(backlog.rows.size()));
  comm.saving_on_failure(commit, [&] { extract_rows(context, row_plan, job); });
  row_plan.bad = comm.from_root([&] {
    commit();
    return row_plan.bad;
  });
  progress.end();
}

}  // namespace chromatex
