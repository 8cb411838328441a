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

}  // namespace chromatex
