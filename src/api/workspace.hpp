#pragma once

#include <functional>
#include <memory>

#include "api/output_folder.hpp"
#include "api/planning/forecast.hpp"
#include "api/planning/kept_split.hpp"
#include "api/timing.hpp"
#include "parallel/context.hpp"

namespace chromatex {

/// One of `count` jobs that share a sweep's cells.
struct Shard {
  int index = 0;
  int count = 1;
};

/// A job's output folder and input, with the stages that all commands on a folder share.
/// A dry run and a shard change nothing that other jobs read.
class Workspace {
 public:
  /// Locks the folder, reads the input, and calls `work`. How that ends is kept for `status`.
  /// `depth_matters` is false if every preparation gives its bit depth.
  static void open(const Context& context, const Options& options, std::optional<Shard> shard,
                   bool depth_matters, const std::function<void(Workspace&)>& work);

  Context context;
  const Communicator& comm;
  const Options& options;
  Progress& progress;
  Input input;
  Timing timing;
  /// All that tell() was given, which is the result of a dry run.
  std::string preview;

  bool writable() const { return !options.dry_run && !shard_; }

  /// Brings the named store up to date, after a forecast that includes the `studies` to follow.
  /// Refuses at the end if images are bad, unless they are to be skipped. A dry run only checks the
  /// images, and gives no store.
  std::unique_ptr<FeatureStore> extract(const std::string& name, RowPlan& row_plan,
                                        const std::vector<ColumnPart>& parts,
                                        std::span<const PlannedStudy> studies);

  /// The parts of a table, or those that the options give for images.
  std::vector<ColumnPart> parts(const FeatureOptions& features, const RowPlan& row_plan) const;

  /// On rank 0: tells the user what is ahead.
  void tell(const std::string& text);

  /// Fills in a study's defaults, and refuses now what would stop it after extraction. Rank 0 fills
  /// in `size`, unless an earlier study with the same splits has.
  PlannedStudy plan_study(const RowPlan& row_plan, const StudyOptions& study,
                          const std::vector<ColumnPart>& parts,
                          std::optional<StudySize>& size) const;

 private:
  Workspace(const Context& where, const Options& given, std::optional<Shard> shard);
  void run(bool depth_matters, const std::function<void(Workspace&)>& work);
  void write_timing() const;
  /// Refuses a job that cannot fit in the memory.
  void budget_memory(const RowPlan& row_plan, const std::vector<ColumnPart>& parts,
                     std::span<const PlannedStudy> studies);
  StoreLayout store_layout(const RowPlan& row_plan, const std::vector<ColumnPart>& parts) const;
  void find_bad_images(RowPlan& row_plan, std::span<const Column> columns, const Indices& rows);
  std::unique_ptr<FeatureStore> open_store(const fs::path& path, const StoreHeader& header) const;
  std::unique_ptr<FeatureStore> update_store(const fs::path& path, RowPlan& row_plan,
                                             const std::vector<ColumnPart>& parts,
                                             std::span<const PlannedStudy> studies);
  std::unique_ptr<FeatureStore> check_store(const fs::path& path, RowPlan& row_plan,
                                            const std::vector<ColumnPart>& parts,
                                            std::span<const PlannedStudy> studies);

  std::optional<Shard> shard_;
  std::optional<OutputFolder> folder_;
  Fingerprint table_stamp_;
};

}  // namespace chromatex
