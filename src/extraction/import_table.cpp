#include "extraction/import_table.hpp"

#include <sys/stat.h>

#include "dataset/table.hpp"
#include "store/checkpoint.hpp"

namespace chromatex {

Fingerprint table_stamp(const fs::path& table) {
  // Opening the file makes a network file system look at it afresh.
  struct stat facts{};
  ::fstat(File(table, File::Mode::read).descriptor(), &facts);
  return Fingerprint::of(facts.st_ino, facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                         facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec);
}

void refuse_if_changed(const fs::path& table, const Fingerprint& stamp) {
  if (table_stamp(table) != stamp) refuse("{} changed while the job ran", table.string());
}

void import_table(const FillJob& job, const Input& input, const Fingerprint& stamp,
                  Progress& progress) {
  FeatureStore store(job.path, job.header, File::Mode::update);
  const fs::path cursor_path = job.path.string() + ".import";
  Checkpoint checkpoint(cursor_path, job.commit_interval);
  const Fingerprint key = Fingerprint::of("table cursor", job.header.layout);
  TableCursor cursor =
      checkpoint.find(key).transform(from_record<TableCursor>).value_or(TableCursor{});
  if (cursor.row > size_t(job.backlog.rows[0])) cursor = {};
  const auto commit = [&] {
    refuse_if_changed(input.table, stamp);
    store.commit();
  };
  const Stopwatch watch;
  const auto take = [&](size_t row, std::span<const float> values) {
    const uint64_t hash = Fingerprint::of(values).low;
    store.write_row(row, {{values.begin(), values.end()}, {hash, hash}, {1}});
    progress.advance(1);
    // The last row waits for the checks of whole columns, so that a full store has passed them.
    if (row + 1 == store.rows()) return;
    // Each run reads for at least half a second, so that it advances under any time limit.
    const bool stops = stop_requested() && watch.seconds() > 0.5;
    if (!stops && !checkpoint.due()) return;
    commit();
    checkpoint.put(key, to_record(cursor));
    checkpoint.save();
    if (stops) throw_if_stopped();
  };
  progress.begin("reading", static_cast<double>(store.rows()), "rows",
                 static_cast<double>(cursor.row));
  try {
    read_table(input.table, input.table_layout, take, &cursor);
    commit();
  } catch (const Error& error) {
    if (error.status() != Status::bad_input) throw;
    remove_file(cursor_path);
    remove_file(job.path);
    throw;
  }
  remove_file(cursor_path);
  progress.end();
}

}  // namespace chromatex
