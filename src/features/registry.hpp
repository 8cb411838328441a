// The list of feature families, and the operations that span several of them.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/fingerprint.hpp"
#include "core/matrix.hpp"
#include "features/family.hpp"

namespace chromatex {

/// Adds a family, or replaces the one of the same name. Call it before any job starts.
void register_family(std::unique_ptr<FeatureFamily> family);

std::vector<std::string> family_names();

/// Refuses an unknown name.
const FeatureFamily& family_named(std::string_view name);

/// Columns that are stored and reused as one, such as a colour space at one level count and
/// distance. They share their settings.
struct ColumnPart {
  std::vector<Column> columns;
  int version = 1;  // of the family's code
};

/// Cache key: a hash of the part's version, settings and names.
Fingerprint key_of(const ColumnPart& part);

/// Every family's parts for each triple of bands. From the second triple on, a name ends in
/// "/triple2", "/triple3" and so on. Refuses more columns than the limit.
std::vector<ColumnPart> column_parts(const FeatureOptions& options, size_t triples = 1);

std::vector<Column> columns_of(std::span<const ColumnPart> parts);

/// The columns that a file lists by name and settings. A name that no family gives is a user's own.
/// Without `settings` the file is a table, whose columns keep their meaning if they were exported.
std::vector<Column> find_columns(std::span<const std::string> names,
                                 std::span<const std::string> settings = {});

/// A few cheap columns that refuse the same images as all of `columns` do.
std::vector<Column> probe_columns(std::span<const Column> columns);

/// Estimates one core's time for an image of `pixels` pixels, by timing a small sample.
double extraction_seconds(std::span<const Column> columns, double pixels);

/// Computes columns of any families, in any order, under the rules of Extractor.
class ColumnExtractor {
 public:
  /// Refuses a column of a table.
  explicit ColumnExtractor(std::span<const Column> columns);
  std::vector<float> extract(std::span<const ImageView> triples) const;
  std::vector<float> extract(const ImageView& image) const { return extract(std::span(&image, 1)); }

 private:
  struct Member {
    std::unique_ptr<Extractor> extractor;
    Indices positions;
    size_t triple;
  };
  size_t size_;
  std::vector<Member> members_;
};

}  // namespace chromatex
