#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/matrix.hpp"
#include "features/extractor.hpp"
#include "features/neutrosophic/transform.hpp"
#include "image/colour/colour_spaces.hpp"

namespace chromatex {

enum class Family { haralick, lbp, neutrosophic };

struct FeatureOptions {
  std::vector<Family> families = {Family::haralick, Family::lbp};
  std::vector<std::string> spaces = colour_space_names();
  std::vector<int> levels = {16};
  std::vector<int> distances = {1, 3};
  Illuminant illuminant = Illuminant::d65;
  NeutrosophicOptions neutrosophic;
};

/// A feature's name, and whatever else its value depends on, such as "illuminant=a".
struct Column {
  std::string name;
  std::string settings;
};

/// Columns that are stored and reused as one: a colour space at one level count and distance, or
/// a whole other family.
struct ColumnPart {
  std::string settings;
  std::vector<std::string> names;
};

/// Refuses more columns than the limit.
std::vector<ColumnPart> column_parts(const FeatureOptions& options);

std::vector<Column> columns_of(std::span<const ColumnPart> parts);

/// Computes columns of any families, in any order, under the rules of Extractor.
class ColumnExtractor {
 public:
  explicit ColumnExtractor(std::span<const Column> columns);
  std::vector<float> extract(const ImageView& image) const;

 private:
  struct Member {
    std::unique_ptr<Extractor> extractor;
    Indices places;
  };
  size_t size_;
  std::vector<Member> members_;
};

}  // namespace chromatex
