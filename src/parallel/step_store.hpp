#pragma once

#include <optional>

#include "core/fingerprint.hpp"
#include "core/record.hpp"

namespace chromatex {

/// Where finished steps are kept, so that a resumed job does not repeat them.
class StepStore {
 public:
  virtual ~StepStore() = default;
  virtual std::optional<Record> find(const Fingerprint& key) = 0;
  virtual void put(const Fingerprint& key, Record record) = 0;
  virtual void erase(const Fingerprint& key) = 0;
  /// Whether it is time to save again.
  virtual bool due() const = 0;
  virtual void save_if_due() = 0;
};

/// What one long step has saved of its unfinished work, by name. Only rank 0 calls its members.
class PartialResults {
 public:
  PartialResults(StepStore* store, const Fingerprint& step) : store_(store), step_(step) {}

  std::optional<Record> find(const std::string& name) {
    return store_->find(keys_.emplace_back(Fingerprint::of(step_, name)));
  }
  /// Call find() with this name first.
  void put(const std::string& name, Record record) {
    store_->put(Fingerprint::of(step_, name), std::move(record));
  }
  bool due() const { return store_->due(); }
  /// Call it when the step has finished.
  void erase() {
    for (const Fingerprint& key : keys_) store_->erase(key);
  }

 private:
  StepStore* store_;
  Fingerprint step_;
  std::vector<Fingerprint> keys_;
};

}  // namespace chromatex
