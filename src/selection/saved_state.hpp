#pragma once

#include <string>
#include <vector>

#include "core/matrix.hpp"
#include "core/record.hpp"

namespace chromatex {

/// The subsets that a search may visit.
struct SearchSpace {
  size_t features;  // 0 .. features - 1
  size_t size;      // the most in one subset
  Indices forced;   // every subset starts with these
};

/// Reads a search's checkpoint, and refuses whatever the search could not have written.
class SavedState {
 public:
  SavedState(const Record& record, const SearchSpace& space) : record_(record), space_(space) {}

  /// Finite numbers.
  const std::vector<double>& numbers(const std::string& name) const;
  const std::vector<double>& numbers(const std::string& name, size_t count) const;
  /// One whole number in 0 .. most.
  size_t whole(const std::string& name, size_t most) const;
  /// A subset of the space.
  Indices subset(const std::string& name) const { return subset(name, numbers(name)); }
  Indices subset(const std::string& name, std::span<const double> values) const;

  static void require(bool sound, const std::string& name);

 private:
  const Record& record_;
  const SearchSpace& space_;
};

}  // namespace chromatex
