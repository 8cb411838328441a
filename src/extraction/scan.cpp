#include "extraction/scan.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <format>
#include <mutex>
#include <unordered_map>

#include "parallel/distribute.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"
#include "store/lookup_file.hpp"

namespace chromatex {
namespace {

/// A row of the cache file.
struct CacheEntry {
  Fingerprint stamp;
  Fingerprint content;
  uint64_t width;
  uint64_t height;
  uint64_t sixteen_bit;
};

struct Finding {
  int sample = 0;
  FileFacts facts;
  std::optional<Fingerprint> stamp;  // unset if it must not be cached
  bool was_read = false;
  std::string cause;

  static auto fields(auto& self) {
    return std::tie(self.sample, self.facts, self.stamp, self.was_read, self.cause);
  }
};

class Scanner {
 public:
  Scanner(const Dataset& dataset, const std::vector<CacheEntry>& cache) : dataset_(dataset) {
    for (const CacheEntry& entry : cache) known_.emplace(entry.stamp, &entry);
  }

  Finding examine(int index) {
    Finding finding;
    finding.sample = index;
    const Sample& sample = dataset_.samples[index];
    Fingerprint stamp;
    size_t bytes = 0;
    bool settled = true;
    for (const std::string* name : {&sample.path, &sample.mask}) {
      if (name->empty()) continue;
      struct stat file{};
      if (::stat((dataset_.root / *name).c_str(), &file) != 0) {
        finding.facts.missing = true;
        finding.cause = std::format("{}{}", name == &sample.mask ? "its mask " + *name + ": " : "",
                                    std::generic_category().message(errno));
        return finding;
      }
      stamp.append(Fingerprint::of(*name, file.st_ino, file.st_size, file.st_mtim.tv_sec,
                                   file.st_mtim.tv_nsec, file.st_ctim.tv_sec,
                                   file.st_ctim.tv_nsec));
      bytes += file.st_size;
      // A file changed again within one tick of the file system's clock would keep its stamp.
      settled = settled && file.st_ctim.tv_sec + 2 < std::time(nullptr);
    }
    if (const auto found = known_.find(stamp); found != known_.end()) {
      const CacheEntry& entry = *found->second;
      finding.facts = {entry.content,
                       {int(entry.width), int(entry.height), entry.sixteen_bit != 0}};
    } else {
      read(finding, bytes);
    }
    if (settled && finding.cause.empty()) finding.stamp = stamp;
    return finding;
  }

 private:
  void read(Finding& finding, size_t bytes) {
    std::unique_lock turn(large_file_, std::defer_lock);
    if (bytes > size_t{32} << 20) turn.lock();
    finding.was_read = true;
    try {
      const SampleFiles files(dataset_, finding.sample);
      finding.facts = {files.content(), read_header(files.image)};
    } catch (const Error& error) {
      if (error.status() != Status::bad_input) throw;
      finding.cause = error.what();
    }
  }

  const Dataset& dataset_;
  std::unordered_map<Fingerprint, const CacheEntry*> known_;
  std::mutex large_file_;
};

std::vector<CacheEntry> read_cache(const ScanCache& cache, Progress& progress) {
  try {
    if (!cache.path.empty()) return read_lookup<CacheEntry>(cache.path, scan_format);
  } catch (const DamagedFile& damage) {
    progress.warn(std::format("{}. The images will be read again", damage.what()));
    if (cache.writable) fs::remove(cache.path);
  }
  return {};
}

}  // namespace

SampleFiles::SampleFiles(const Dataset& dataset, size_t sample)
    : image(read_file(dataset.root / dataset.samples[sample].path)) {
  const std::string& mask_path = dataset.samples[sample].mask;
  if (!mask_path.empty()) mask = read_file(dataset.root / mask_path);
}

Scan scan_files(const Communicator& comm, const Dataset& dataset, const ScanCache& cache,
                Progress& progress) {
  const auto cached = comm.from_root([&] { return read_cache(cache, progress); });
  Scanner scanner(dataset, cached);
  const size_t count = dataset.samples.size();
  const size_t batch = std::clamp<size_t>(count / (16 * comm.size()), 1, 128);
  Scan scan{std::vector<FileFacts>(count), {}};
  std::vector<CacheEntry> entries;
  bool unsaved = false;
  Stopwatch since_save;
  const auto save = [&](bool whole) {
    if (!cache.writable || !std::exchange(unsaved, false)) return;
    std::vector<CacheEntry> all = entries;
    if (!whole) all.insert(all.end(), cached.begin(), cached.end());
    std::ranges::sort(all, {}, &CacheEntry::stamp);
    const auto same = [](const CacheEntry& a, const CacheEntry& b) { return a.stamp == b.stamp; };
    all.erase(std::unique(all.begin(), all.end(), same), all.end());
    write_lookup(cache.path, scan_format, all);
    since_save.restart();
  };
  const auto examine = [&](size_t task, const Emit& emit) {
    std::vector<Finding> findings;
    for (size_t sample = task * batch; sample < std::min(count, (task + 1) * batch); ++sample) {
      throw_if_stopped();
      findings.push_back(scanner.examine(static_cast<int>(sample)));
    }
    emit(pack(findings));
  };
  const auto take = [&](size_t, std::string_view bytes) {
    for (const Finding& finding : unpack<std::vector<Finding>>(bytes)) {
      const auto& [content, header, missing] = scan.facts[finding.sample] = finding.facts;
      if (!finding.cause.empty()) scan.bad[finding.sample] = finding.cause;
      progress.advance(1);
      if (!finding.stamp) continue;
      entries.push_back({*finding.stamp, content, uint64_t(header.width), uint64_t(header.height),
                         header.sixteen_bit});
      unsaved = unsaved || finding.was_read;
    }
    if (since_save.seconds() > 4) save(false);
  };
  progress.begin("checking", static_cast<double>(count), "files");
  comm.saving_on_failure(
      [&] { save(false); },
      [&] { distribute(comm, {(count + batch - 1) / batch, thread_count(), examine, take}); });
  return comm.from_root([&] {
    save(true);
    return std::move(scan);
  });
}

int images_in_memory(const ImageHeader& largest) {
  // The file, and the pixels twice.
  const double bytes = 9.0 * largest.width * largest.height;
  return static_cast<int>(std::clamp(8e8 / (bytes + 1), 1.0, 1e4));
}

void refuse_if_dark(DepthEvidence evidence) {
  if (evidence != DepthEvidence::dark) return;
  refuse(
      "no 16-bit value reaches 16384, so the data may use 10, 12 or 14 bits, or be dark. Say "
      "which with --bit-depth: for example --bit-depth 12, or --bit-depth 16");
}

int settle_bit_depth(const Communicator& comm, const Dataset& dataset, const Scan& scan) {
  Indices deep;
  int lanes = thread_count();
  for (size_t sample = 0; sample < scan.facts.size(); ++sample) {
    const ImageHeader& header = scan.facts[sample].header;
    if (!header.sixteen_bit) continue;
    deep.push_back(static_cast<int>(sample));
    lanes = std::min(lanes, images_in_memory(header));
  }
  DepthEvidence best = DepthEvidence::none;
  // The first image usually settles it, so the batches start small.
  for (size_t first = 0, batch = 1; first < deep.size(); first += batch, batch *= 8) {
    const auto examine = [&](size_t task, const Emit& emit) {
      try {
        emit(pack(depth_evidence(SampleFiles(dataset, deep[first + task]).image)));
      } catch (const Error& error) {
        // Extraction lists a bad image.
        if (error.status() != Status::bad_input) throw;
      }
    };
    distribute(comm, {std::min(batch, deep.size() - first), lanes, examine,
                      [&](size_t, std::string_view bytes) {
                        best = std::max(best, unpack<DepthEvidence>(bytes));
                      }});
    if (comm.any(best == DepthEvidence::full)) return 16;
  }
  comm.on_root([&] { refuse_if_dark(best); });
  return 0;
}

}  // namespace chromatex
