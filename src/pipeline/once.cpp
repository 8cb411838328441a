#include "pipeline/once.hpp"

namespace chromatex {

Record run_once(const Team& team, Monitor& monitor, const Undertaking& undertaking) {
  std::optional<Checkpoint> checkpoint;
  Fingerprint key;
  Record record;
  const bool finished = team.from_leader([&] {
    make_folder(undertaking.checkpoint.parent_path());
    checkpoint.emplace(undertaking.checkpoint, undertaking.interval);
    if (!checkpoint->warning().empty()) fmt::print(stderr, "{}\n", checkpoint->warning());
    key = undertaking.key();
    record = checkpoint->find(key).value_or(Record{});
    return record["outputs"] == to_field(undertaking.stamp());
  });
  const auto save = [&] { checkpoint->save(); };
  if (!finished) {
    team.saving_on_failure(save, [&] {
      record = undertaking.work({team, checkpoint ? &*checkpoint : nullptr, monitor});
    });
    team.on_leader([&] {
      record["outputs"] = to_field(undertaking.stamp());
      checkpoint->prune();
      checkpoint->put(key, record);
      save();
    });
  }
  record["saving"] = {checkpoint ? checkpoint->seconds_saving() : 0};
  return record;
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
