#include "store/checkpoint.hpp"

#include <algorithm>
#include <format>

#include "store/checksummed_file.hpp"

namespace chromatex {
namespace {

constexpr Format checkpoint_format{"chromatex checkpoint", 1};

// All fields lie end to end in three datasets, since a dataset each would make saving slow.
std::map<std::string, Record> read_records(const H5File& file) {
  const std::vector<std::string> names = file.read_texts("names");
  const auto sizes = file.read<uint64_t>("sizes");
  const auto values = file.read<double>("values");
  if (names.size() != sizes.size()) file.damaged("its names and sizes differ in number");
  std::map<std::string, Record> records;
  auto next = values.begin();
  for (size_t field = 0; field < names.size(); ++field) {
    const size_t slash = names[field].find('/');
    if (slash == std::string::npos || sizes[field] > size_t(values.end() - next)) {
      file.damaged("a field is out of place");
    }
    const auto end = next + static_cast<ptrdiff_t>(sizes[field]);
    records[names[field].substr(0, slash)][names[field].substr(slash + 1)].assign(next, end);
    next = end;
  }
  return records;
}

}  // namespace

Checkpoint::Checkpoint(fs::path path, double interval)
    : path_(std::move(path)), interval_(interval) {
  try {
    if (fs::exists(path_)) records_ = read_records(open_checksummed(path_, checkpoint_format));
  } catch (const DamagedFile& damage) {
    fs::rename(path_, path_.string() + ".damaged");
    warning_ = std::format("{}. It is kept as {}.damaged, and its work will be done again",
                           damage.what(), path_.filename().string());
  }
}

std::optional<Record> Checkpoint::find(const Fingerprint& key) {
  const auto found = records_.find(key.hex());
  if (found == records_.end()) return std::nullopt;
  used_.insert(found->first);
  return found->second;
}

void Checkpoint::put(const Fingerprint& key, Record record) {
  records_[key.hex()] = std::move(record);
  used_.insert(key.hex());
  changed_ = true;
  save_if_due();
}

void Checkpoint::erase(const Fingerprint& key) { changed_ |= records_.erase(key.hex()) > 0; }

bool Checkpoint::due() const {
  return since_save_.seconds() >= std::clamp(50 * last_cost_, interval_, 5 * interval_);
}

void Checkpoint::save() {
  if (!changed_) return;
  const Stopwatch cost;
  std::vector<std::string> names;
  std::vector<uint64_t> sizes;
  std::vector<double> values;
  for (const auto& [key, record] : records_) {
    for (const auto& [name, field] : record) {
      names.push_back(std::format("{}/{}", key, name));
      sizes.push_back(field.size());
      values.append_range(field);
    }
  }
  write_file(path_, checksummed_file(checkpoint_format, [&](const H5File& file) {
               file.write("names", names);
               file.write("sizes", sizes);
               file.write("values", values);
             }));
  changed_ = false;
  last_cost_ = cost.seconds();
  seconds_saving_ += last_cost_;
  since_save_.restart();
}

void Checkpoint::prune() {
  std::vector<std::pair<size_t, std::string>> spare;
  for (const auto& [key, record] : records_) {
    size_t size = 0;
    for (const auto& [name, field] : record) size += field.size() + 16;
    if (!used_.contains(key)) spare.emplace_back(size, key);
  }
  std::ranges::sort(spare);
  size_t carried = 0;
  for (const auto& [size, key] : spare) {
    carried += size;
    if (carried > 500'000) changed_ |= records_.erase(key) > 0;
  }
}

}  // namespace chromatex
