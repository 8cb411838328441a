#pragma once

#include "core/matrix.hpp"
#include "dataset/table.hpp"
#include "extraction/row_name.hpp"
#include "extraction/scan.hpp"
#include "image/preparation.hpp"
#include "store/store_layout.hpp"

namespace chromatex {

/// DATA as the user gave it, checked. Every rank holds the same.
struct Input {
  Dataset dataset;
  Scan scan;
  fs::path table;  // empty for images
  TableLayout table_layout;
  int found_depth = 0;  // what settle_bit_depth() said

  bool labelled() const { return !dataset.samples[0].label.empty(); }
};

/// What does not stop a run before it starts.
struct Tolerance {
  bool missing_files = false;
  bool missing_labels = false;
};

/// Rank 0 calls `list`, and all ranks survey the images. Refuses, with every problem at once, a
/// faulty listing and listed files that are not there.
Input read_image_input(const Communicator& comm, const std::function<Dataset()>& list,
                       Tolerance tolerance, const ScanCache& cache, Progress& progress);
Input read_table_input(const Communicator& comm, const fs::path& csv, const FeatureChoice& choice,
                       Tolerance tolerance, Progress& progress);

/// The rows that an input gives under one preparation: one for each sample, or for each tile.
/// A sample that is known to be bad gives none.
class RowPlan {
 public:
  RowPlan(const Input& input, const Preparation& preparation);

  const Input& input() const { return *input_; }
  const Preparation& preparation() const { return preparation_; }
  size_t rows() const { return sample_of_.size(); }
  int sample_of(size_t row) const { return sample_of_[row]; }
  const Sample& sample_at(size_t row) const { return input_->dataset.samples[sample_of_[row]]; }
  Range rows_of(size_t sample) const { return {first_row_[sample], first_row_[sample + 1]}; }
  TileGrid grid(size_t sample) const;
  /// In the prepared image.
  Rectangle area(size_t row) const;
  RowName name(size_t row) const;

  /// Stands for all that a row's features are computed from.
  Fingerprint key(size_t row) const;
  StoreLayout layout(std::vector<ColumnPart> parts) const;

  /// Causes by sample. Extraction adds to them.
  std::map<int, std::string> bad;
  std::vector<BadImage> bad_images() const;
  /// Refuses, listing them, if there are any.
  void refuse_bad(std::string_view advice) const;

 private:
  const Input* input_;
  Preparation preparation_;
  std::vector<size_t> first_row_;
  Indices sample_of_;
};

}  // namespace chromatex
