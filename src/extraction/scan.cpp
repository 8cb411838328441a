#include "extraction/scan.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <format>
#include <mutex>
#include <ranges>
#include <unordered_map>

#include "extraction/cache_file.hpp"
#include "parallel/distribute.hpp"

namespace chromatex {
namespace {

struct ScanEntry {
  Fingerprint stamp;  // of the files' names, sizes, times and inodes
  FileFacts facts;
  MaskFacts mask;
};

struct ScanResult {
  int sample = 0;
  ScanEntry entry;
  bool cacheable = true;
  bool was_read = false;
  std::string cause;
  std::string host;  // set if the files cannot be opened

  static auto fields(auto& self) {
    return std::tie(self.sample, self.entry, self.cacheable, self.was_read, self.cause, self.host);
  }
};

PreparedImage open_files(const Dataset& dataset, size_t index, const Preparation& preparation,
                         const PixelArrays* arrays) {
  const Sample& sample = dataset.samples[index];
  return {dataset.root / sample.path, preparation,
          sample.mask.empty() ? "" : dataset.root / sample.mask, sample.mask, arrays};
}

class Scanner {
 public:
  Scanner(const Dataset& dataset, const std::vector<ScanEntry>& cache, const PixelArrays* arrays)
      : dataset_(dataset), arrays_(arrays) {
    for (const ScanEntry& entry : cache) known_.emplace(entry.stamp, &entry);
  }

  ScanResult scan(int index) {
    ScanResult result;
    result.sample = index;
    ScanEntry& entry = result.entry;
    const Sample& sample = dataset_.samples[index];
    size_t bytes = 0;
    for (const std::string* name : {&sample.path, &sample.mask}) {
      if (name->empty() || (arrays_ && arrays_->contains(*name))) continue;
      struct stat file{};
      const fs::path path = dataset_.root / *name;
      const bool exists = ::stat(path.c_str(), &file) == 0;
      if (!exists || ::access(path.c_str(), R_OK) != 0) {
        const std::string reason = std::generic_category().message(errno);
        // Opening the file fails the run if the cause lies in the system.
        refusal_of([&] { const File probe(path, File::Mode::read); });
        entry.facts.missing = !exists;
        result.cause =
            name == &sample.mask ? std::format("its mask {}: {}", *name, reason) : reason;
        result.host = host_name();
        return result;
      }
      entry.stamp.append(Fingerprint::of(*name, file.st_ino, file.st_size, file.st_mtim.tv_sec,
                                         file.st_mtim.tv_nsec, file.st_ctim.tv_sec,
                                         file.st_ctim.tv_nsec));
      bytes += file.st_size;
      // A file changed again within one tick of the file system's clock would keep its stamp.
      result.cacheable &= file.st_ctim.tv_sec + 2 < std::time(nullptr);
    }
    if (const auto found = known_.find(entry.stamp); found != known_.end()) {
      entry = *found->second;
      return result;
    }
    std::unique_lock one_at_a_time(large_file_, std::defer_lock);
    if (bytes > size_t{32} << 20) one_at_a_time.lock();
    result.was_read = true;
    result.cause = refusal_of([&] {
      const PreparedImage image = open_files(dataset_, index, {}, arrays_);
      entry = {entry.stamp, {image.content(), image.header()}, image.mask_facts()};
      // The stamp does not cover the other files.
      result.cacheable &= !image.header().several_files;
    });
    return result;
  }

 private:
  const Dataset& dataset_;
  const PixelArrays* arrays_;
  std::unordered_map<Fingerprint, const ScanEntry*> known_;
  std::mutex large_file_;
};

/// A file that one host cannot open and another can is no bad image: that host lacks the data.
/// `hosts` names, by sample, the host that could not. A spread of the samples is enough to try.
void check_hosts_agree(const Dataset& dataset, const std::map<int, std::string>& hosts) {
  const auto opens = [&](const std::string& name) {
    return ::access((dataset.root / name).c_str(), R_OK) == 0;
  };
  for (const auto& [index, host] : hosts | std::views::stride(hosts.size() / 1000 + 1)) {
    const Sample& sample = dataset.samples[index];
    if (!opens(sample.path) || (!sample.mask.empty() && !opens(sample.mask))) continue;
    fail("host {} cannot open {}{}, though host {} can. Every host needs the data at the same path",
         host, (dataset.root / sample.path).string(), sample.mask.empty() ? "" : " or its mask",
         host_name());
  }
}

}  // namespace

std::string refusal_of(const std::function<void()>& step) {
  try {
    step();
    return "";
  } catch (const Error& error) {
    if (error.status() != Status::bad_input) throw;
    return error.what();
  }
}

Scan scan_files(const Context& context, const Dataset& dataset, const ScanCache& cache,
                const PixelArrays* arrays) {
  const Communicator& comm = context.comm;
  const CacheFile<ScanEntry> cache_file(cache, "survey.h5");
  const auto cached = comm.from_root([&] { return cache_file.read(context.progress); });
  Scanner scanner(dataset, cached, arrays);
  const size_t count = dataset.samples.size();
  const size_t batch = std::clamp<size_t>(count / (16 * comm.size()), 1, 128);
  Scan scan{std::vector<FileFacts>(count), {}, {}, arrays};
  std::map<int, std::string> hosts;
  std::vector<ScanEntry> entries;
  bool unsaved = false;
  Stopwatch since_save;
  const auto save = [&](bool finished) {
    if (!std::exchange(unsaved, false)) return;
    std::vector<ScanEntry> all = entries;
    if (!finished) all.append_range(cached);
    std::ranges::sort(all, {}, &ScanEntry::stamp);
    all.erase(std::ranges::unique(all, {}, &ScanEntry::stamp).begin(), all.end());
    cache_file.write(all);
    since_save.restart();
  };
  const auto run = [&](size_t task, const Emit& emit) {
    std::vector<ScanResult> results;
    for (size_t sample = task * batch; sample < std::min(count, (task + 1) * batch); ++sample) {
      throw_if_stopped();
      results.push_back(scanner.scan(static_cast<int>(sample)));
    }
    emit(pack(results));
  };
  const auto take = [&](size_t, std::string_view bytes) {
    for (const ScanResult& result : unpack<std::vector<ScanResult>>(bytes)) {
      context.progress.advance(1);
      scan.facts[result.sample] = result.entry.facts;
      if (result.entry.mask.width > 0) scan.masks[result.sample] = result.entry.mask;
      if (!result.host.empty()) hosts[result.sample] = result.host;
      if (!result.cause.empty()) scan.bad[result.sample] = result.cause;
      if (!result.cause.empty() || !result.cacheable) continue;
      entries.push_back(result.entry);
      unsaved |= result.was_read;
    }
    if (since_save.seconds() > 4) save(false);
  };
  context.progress.begin("checking", static_cast<double>(count), "files");
  comm.saving_on_failure(
      [&] { save(false); },
      [&] { distribute(comm, {(count + batch - 1) / batch, context.threads, run, take}); });
  hosts = comm.from_root([&] {
    save(true);
    return hosts;
  });
  comm.agree([&] { check_hosts_agree(dataset, hosts); });
  return comm.from_root([&] { return std::move(scan); });
}

PreparedImage open_sample(const Dataset& dataset, const Scan& scan, size_t sample,
                          const Preparation& preparation) {
  std::optional<PreparedImage> image;
  const std::string cause = refusal_of([&] {
    image.emplace(open_files(dataset, sample, preparation, scan.arrays));
    if (image->content() != scan.facts[sample].content) refuse("it changed while the job ran");
  });
  if (cause.empty()) return std::move(*image);
  fail("{}, on host {}: {}. Run the same command again when every host has the same data",
       dataset.samples[sample].path, host_name(), cause);
}

void refuse_if_dark(DepthEvidence evidence) {
  if (evidence != DepthEvidence::dark) return;
  refuse(
      "no 16-bit value reaches 16384, so the data may use 10, 12 or 14 bits, or be dark. Say "
      "which with --bit-depth: for example --bit-depth 12, or --bit-depth 16");
}

int detect_bit_depth(const Context& context, const Dataset& dataset, const Scan& scan,
                     bool training) {
  std::vector<size_t> deep;
  bool all_scenes = training;
  size_t largest = 0;
  for (size_t sample = 0; sample < scan.facts.size(); ++sample) {
    if (!scan.facts[sample].header.sixteen_bit) continue;
    deep.push_back(sample);
    all_scenes &= is_deep_scene(scan.facts[sample].header);
    largest = std::max(largest, bytes_to_read(scan.facts[sample].header));
  }
  DepthEvidence best = DepthEvidence::none;
  // The first image usually decides, so the batches start small.
  for (size_t first = 0, batch = 1; first < deep.size(); first += batch, batch *= 8) {
    const auto run = [&](size_t task, const Emit& emit) {
      PreparedImage image = open_sample(dataset, scan, deep[first + task], {});
      // A bad image is listed later, by extraction.
      refusal_of([&] { emit(pack(image.source().depth_evidence())); });
    };
    const auto take = [&](size_t, std::string_view bytes) {
      best = std::max(best, unpack<DepthEvidence>(bytes));
    };
    distribute(context.comm,
               {std::min(batch, deep.size() - first), context.tasks_in_memory(largest), run, take});
    if (context.comm.any(best == DepthEvidence::full)) return 16;
  }
  if (all_scenes && !deep.empty()) return context.comm.any(best == DepthEvidence::dark) ? 0 : 16;
  context.comm.on_root([&] { refuse_if_dark(best); });
  return 0;
}

}  // namespace chromatex
