#pragma once

#include <optional>
#include <set>

#include "core/files.hpp"
#include "core/fingerprint.hpp"
#include "core/record.hpp"
#include "core/stopwatch.hpp"
#include "parallel/step_store.hpp"

namespace chromatex {

/// Finished and half-finished steps, each under a hash of all that it depends on, so that
/// a stale step is never found. Each save publishes a whole new file.
class Checkpoint final : public StepStore {
 public:
  /// Saves every `interval` seconds, or up to five times less often to keep the cost under 2%.
  Checkpoint(fs::path path, double interval);

  /// Empty, or a message that the file was damaged and has been renamed.
  const std::string& warning() const { return warning_; }

  std::optional<Record> find(const Fingerprint& key) override;
  /// Saves too, when that is due.
  void put(const Fingerprint& key, Record record) override;
  void erase(const Fingerprint& key) override;

  bool due() const override;
  void save();
  void save_if_due() override {
    if (due()) save();
  }
  /// Drops records that this run did not use, except the smallest, up to 4 MB in all.
  void prune();
  double seconds_saving() const { return seconds_saving_; }

 private:
  fs::path path_;
  double interval_;
  std::string warning_;
  std::map<std::string, Record> records_;
  std::set<std::string> used_;
  bool changed_ = false;
  Stopwatch since_save_;
  double last_cost_ = 0;
  double seconds_saving_ = 0;
};

}  // namespace chromatex
