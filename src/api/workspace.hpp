#pragma once

#include <functional>
#include <memory>

#include "api/forecast.hpp"
#include "api/kept_split.hpp"
#include "parallel/context.hpp"
#include "parallel/timing.hpp"
#include "store/folder_lock.hpp"

namespace chromatex {

/// One of `count` jobs that share a sweep's cells.
struct Shard {
  int index = 0;
  int count = 1;
};

/// One invocation's hold on an output folder, and the stages that all commands on it share.
/// A dry run and a shard change nothing that other jobs read.
class Workspace {
 public:
  /// Locks the folder, reads the input, and calls `work`. How that ends is kept for `status`.
  /// `depth_matters` is false if every preparation gives its bit depth.
  static void open(const Context& context, const Options& options, std::optional<Shard> shard,
                   bool depth_matters, const std::function<void(Workspace&)>& work);

  const Context& context;
  const Communicator& comm;
  const Options& options;
  Progress& progress;
  Input input;
  Timing timing;

  bool writable() const { return !options.dry_run && !shard_; }

  /// Brings the named store up to date, after a forecast that includes the `studies` to follow.
  /// Refuses at the end if images are bad, unless they are to be skipped. A dry run only checks the
  /// images, and gives no store.
  std::unique_ptr<FeatureStore> extract(const std::string& name, RowPlan& row_plan,
                                        const std::vector<ColumnPart>& parts,
                                        std::span<const PlannedStudy> studies);

  /// The parts of a table, or those that the options give for images.
  std::vector<ColumnPart> parts(const FeatureOptions& features) const;

  /// On rank 0: a part of the check before long work, which is a dry run's result.
  void tell(const std::string& text);

  /// Settles a study's options, and refuses now what would stop it after extraction.
  PlannedStudy plan_study(const RowPlan& row_plan, const StudyOptions& study,
                          const std::vector<ColumnPart>& parts, bool check_split) const;

 private:
  void write_timing() const;
  Workspace(const Context& where, const Options& given, std::optional<Shard> shard);
  void find_bad_images(RowPlan& row_plan, std::span<const Column> columns, const Indices& rows);
  std::unique_ptr<FeatureStore> rehearse(const fs::path& path, RowPlan& row_plan,
                                         const std::vector<ColumnPart>& parts,
                                         std::span<const PlannedStudy> studies);

  std::optional<Shard> shard_;
  std::optional<FolderLock> lock_;
};

}  // namespace chromatex
