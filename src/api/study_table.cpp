#include "api/study_table.hpp"

#include <algorithm>
#include <unordered_map>

#include "store/store_layout.hpp"

namespace chromatex {
StudyTable::StudyTable(const FeatureStore& store, const std::vector<ColumnPart>& parts,
                       const AlteredStore& altered, std::span<const AlteredRow> wanted)
    : store_(store), altered_store_(altered.store.get()), columns_(columns_of(parts)) {
  const std::vector<RowState> states =
      wanted.empty() ? std::vector<RowState>() : altered_store_->states();
  for (const AlteredRow& row : wanted) {
    const auto place =
        static_cast<int>(std::ranges::lower_bound(altered.rows, row) - altered.rows.begin());
    if (states[place] != RowState::done) continue;
    altered_.push_back(row);
    altered_places_.push_back(place);
  }
  std::unordered_map<Fingerprint, uint64_t> firsts;
  for (const StorePart& part : store.parts()) firsts[part.key] = part.first;
  for (const ColumnPart& part : parts) {
    const Fingerprint key = key_of(part);
    key_.append(key);
    for (int c : first_indices(part.columns.size())) places_.push_back(int(firsts.at(key)) + c);
  }
}

Matrix<float> StudyTable::read(std::span<const int> rows, std::span<const int> columns) const {
  const Indices places = pick(places_, columns);
  const auto is_altered = [&](int row) { return size_t(row) >= store_.rows(); };
  if (std::ranges::none_of(rows, is_altered)) return store_.read(rows, places);
  Matrix<float> values(rows.size(), columns.size());
  float* next = values.data();
  for (const auto run :
       rows | std::views::chunk_by([&](int a, int b) { return is_altered(a) == is_altered(b); })) {
    Indices own(run.begin(), run.end());
    const bool altered = is_altered(own[0]);
    for (int& row : own) row = altered ? altered_places_[row - store_.rows()] : row;
    next = std::ranges::copy((altered ? *altered_store_ : store_).read(own, places).values(), next)
               .out;
  }
  return values;
}

Fingerprint StudyTable::hash_of(const Indices& rows) const {
  std::vector<Fingerprint> keys;
  for (size_t row : rows) {
    keys.push_back(row < store_.rows()
                       ? store_.keys()[row]
                       : altered_store_->keys()[altered_places_[row - store_.rows()]]);
  }
  return Fingerprint::of(key_, keys);
}

}  // namespace chromatex
