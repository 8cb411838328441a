#include "api/study_table.hpp"

#include <unordered_map>

#include "store/store_layout.hpp"

namespace chromatex {
StudyTable::StudyTable(const FeatureStore& store, const std::vector<ColumnPart>& parts)
    : store_(store), columns_(columns_of(parts)) {
  std::unordered_map<Fingerprint, uint64_t> firsts;
  for (const StorePart& part : store.parts()) firsts[part.key] = part.first;
  for (const ColumnPart& part : parts) {
    const Fingerprint key = key_of(part);
    key_.append(key);
    for (int c : first_indices(part.columns.size())) places_.push_back(int(firsts.at(key)) + c);
  }
}

}  // namespace chromatex
