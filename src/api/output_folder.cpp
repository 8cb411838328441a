#include "api/output_folder.hpp"

#include <algorithm>
#include <format>
#include <fstream>

#include "api/outputs.hpp"
#include "api/resume.hpp"
#include "parallel/resources.hpp"

namespace chromatex {

OutputFolder::OutputFolder(const Context& context, const fs::path& path, std::optional<int> shard)
    : context_(context), path_(path) {
  const fs::path status = status_folder(path) / (shard ? std::format("shard {}", *shard) : "job");
  stall_note_ = status.string() + ".stalled";
  context.comm.on_root([&] {
    lock_.emplace(path, shard);
    if (!lock_->held()) {
      context.progress.warn("This file system has no locks: run only one job on this folder.");
    }
    if (!fs::exists(status_folder(path))) {
      for (const char* name : {"timing.json", "survey.h5", "tiles.h5", "ranges.h5"})
        keep_aside(path / name, context.progress);
    }
    std::ifstream(stall_note_) >> stalled_limit_;
    remove_file(stall_note_);
    if (!shard) fs::remove_all(status_folder(path));
    make_folder(status_folder(path));
    saved_at_start_ = saved_work();
  });
  context.comm.agree([&] {
    if (!fs::exists(FolderLock::file_in(path))) {
      fail("host {} cannot see {}; --out must be on a file system that all hosts share",
           host_name(), path.string());
    }
    guard_.emplace(FolderLock::file_in(path));
  });
  context.progress.keep_in(status);
}

/// Changes whenever a store or a checkpoint does.
Fingerprint OutputFolder::saved_work() const {
  std::vector<std::string> names;
  std::error_code missing;
  for (const fs::path& file : fs::directory_iterator(path_, missing)) {
    if (file.extension() == ".h5") names.push_back(file.filename());
  }
  for (const fs::path& cell : fs::directory_iterator(path_ / "cells", missing)) {
    names.push_back("cells" / cell.filename() / "checkpoint.h5");
  }
  std::ranges::sort(names);
  return Fingerprint::of(stamp_of(path_, names));
}

void OutputFolder::fail_if_stalled(double time_limit) const {
  context_.comm.on_root([&] {
    const bool at_limit = context_.stop != nullptr && context_.stop->out_of_time();
    // Slurm's limit arrives as a signal, which only a requeued job can tell from a user's.
    const bool requeued = positive_variable("SLURM_RESTART_COUNT", 0) > 0;
    if ((!at_limit && !requeued) || saved_work() != saved_at_start_) return;
    write_file(stall_note_, std::format("{}\n", time_limit), Durability::later);
    if (time_limit > stalled_limit_) return;
    fail(
        "the job cannot advance: twice, the time ran out before its next step was done. Allow it "
        "more time, or more cores");
  });
}

void record_outcome(Progress& progress, const std::function<void()>& job) {
  try {
    job();
  } catch (const Error& error) {
    const bool stopped = error.status() == Status::stopped;
    progress.record_end(stopped ? error.what() : std::format("failed: {}", error.what()));
    throw;
  }
  progress.record("finished");
}

}  // namespace chromatex
