#include "api/resume.hpp"

#include "store/checkpoint.hpp"

namespace chromatex {

Resumed<Record> run_or_resume_record(const Context& context, const ResumableJob& job,
                                     const std::function<Record(const StepRunner&)>& work) {
  const Communicator& comm = context.comm;
  std::optional<Checkpoint> checkpoint;
  Fingerprint key;
  Record record;
  const bool finished = comm.from_root([&] {
    make_folder(job.checkpoint.parent_path());
    checkpoint.emplace(job.checkpoint, job.interval);
    if (!checkpoint->warning().empty()) context.progress.warn(checkpoint->warning());
    key = Fingerprint::of("summary", job.key());
    record = checkpoint->find(key).value_or(Record{});
    return record["outputs"] == to_field(job.stamp());
  });
  const auto save = [&] { checkpoint->save(); };
  if (!finished) {
    comm.saving_on_failure(save,
                           [&] { record = work({context, checkpoint ? &*checkpoint : nullptr}); });
    comm.on_root([&] {
      record["outputs"] = to_field(job.stamp());
      checkpoint->prune();
      checkpoint->put(key, record);
      save();
    });
  }
  return comm.from_root([&] { return Resumed<Record>{record, checkpoint->seconds_saving()}; });
}

std::string stamp_of(const fs::path& folder, const std::vector<std::string>& names) {
  Fingerprint stamp;
  for (const std::string& name : names) {
    std::error_code ignored;
    const auto changed = fs::last_write_time(folder / name, ignored).time_since_epoch().count();
    stamp.append(Fingerprint::of(name, fs::file_size(folder / name, ignored), changed));
  }
  return stamp.hex();
}

}  // namespace chromatex
