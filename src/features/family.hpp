#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "features/column.hpp"
#include "features/options.hpp"
#include "image/image.hpp"

namespace chromatex {

/// Computes a fixed list of columns, and does only the work that they need. A value depends on the
/// image and its column alone, not on the rest of the list, the threads or the instruction set.
class Extractor {
 public:
  virtual ~Extractor() = default;

  /// Fills `values` with finite numbers, in the order of the columns. Threads may call this
  /// together. It calls refuse(), with the cause alone, for an image that it cannot describe.
  virtual void extract(const ImageView& image, std::span<float> values) const = 0;
};

/// A kind of image feature. Each has a folder here, and a line in registry.cpp.
class FeatureFamily {
 public:
  virtual ~FeatureFamily() = default;

  /// The word that --features takes.
  virtual std::string name() const = 0;

  /// Raise this whenever a value changes, so that stored values are computed again.
  virtual int version() const { return 1; }

  /// The command-line options that the family reads from FeatureOptions.
  virtual std::vector<std::string> option_names() const { return {}; }

  /// The number of parts under these options. A part is stored and reused as a whole.
  virtual size_t part_count(const FeatureOptions& /*options*/) const { return 1; }

  /// The columns of one part. The registry fills in their `family` and `index`.
  virtual std::vector<Column> columns(const FeatureOptions& options, size_t part) const = 0;

  /// Options whose first part may hold a column that a file lists, or nothing if the column is not
  /// of this family. The columns of an exported table have the settings `table_family`.
  virtual std::optional<FeatureOptions> options_of(std::string_view column,
                                                   std::string_view /*settings*/) const {
    return column.starts_with(name() + '/') ? std::optional(FeatureOptions()) : std::nullopt;
  }

  /// `columns` are any of the family's that share their settings, in any order.
  virtual std::unique_ptr<Extractor> extractor(std::span<const Column> columns) const = 0;

  virtual bool supports_masks() const { return true; }

  /// For the forecast: a number that is proportional to the time for an image of this size.
  virtual double relative_cost(double pixels) const { return pixels; }

  /// For dry runs: a few cheap columns that refuse the same images as all of `columns` do.
  virtual std::vector<Column> probes(std::span<const Column> columns) const {
    return {columns.back()};
  }
};

}  // namespace chromatex
