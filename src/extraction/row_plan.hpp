#pragma once

#include "core/matrix.hpp"
#include "dataset/table.hpp"
#include "extraction/row_name.hpp"
#include "extraction/scan.hpp"
#include "image/alteration.hpp"
#include "image/gis/annotations.hpp"
#include "image/preparation.hpp"
#include "store/store_layout.hpp"

namespace chromatex {

/// The samples that the user gave, checked. Every rank holds the same.
struct Input {
  Dataset dataset;
  Scan scan;
  ScanCache cache;
  fs::path table;  // empty for images
  TableLayout table_layout;
  int found_depth = 0;  // the result of detect_bit_depth()

  bool annotated(size_t sample) const {
    return table.empty() && !dataset.samples[sample].annotations.empty();
  }
  bool labelled() const { return !dataset.samples[0].label.empty() || annotated(0); }
};

/// The faults that do not stop a run before it starts.
struct Tolerance {
  bool missing_files = false;
  bool missing_labels = false;
};

/// Rank 0 calls `list`, and all ranks scan the images. Refuses a faulty listing, and listed files
/// that are not there, with every problem in one message.
Input read_image_input(const Context& context, const std::function<Dataset()>& list,
                       Tolerance tolerance, const ScanCache& cache = {});
Input read_table_input(const Communicator& comm, const fs::path& csv, const DataOptions& options,
                       const FeatureChoice& choice, Tolerance tolerance, Progress& progress);

/// The tiles that give rows, by sample. A sample that is not listed keeps all of its tiles.
struct TileSelection {
  std::map<int, Indices> inside;  // ascending numbers in the grid
  std::map<int, AnnotatedTiles> annotated;
  std::map<int, std::string> bad;  // the causes of what could not be read
};

/// The rows that an input gives under one preparation: one for each sample, or for each tile.
/// A sample that is known to be bad gives none.
class RowPlan {
 public:
  RowPlan(const Input& input, const Preparation& preparation, const TileSelection& selection = {});

  const Input& input() const { return *input_; }
  const Preparation& preparation() const { return preparation_; }
  /// The same for a saved model, which also keeps the scale and size that its images had.
  Preparation preparation_for_model() const;
  size_t rows() const { return sample_of_.size(); }
  int sample_of(size_t row) const { return sample_of_[row]; }
  const Sample& sample_at(size_t row) const { return input_->dataset.samples[sample_of_[row]]; }
  Range rows_of(size_t sample) const { return {first_row_[sample], first_row_[sample + 1]}; }
  TileGrid grid(size_t sample) const;
  /// The row's number in its sample's grid.
  int tile_of(size_t row) const { return tile_of_[row]; }
  /// The row's pixels in the prepared image.
  Rectangle area(size_t row) const;
  /// The area that names the row: for a slide or a large scene, in pixels of its finest level.
  Rectangle named_area(size_t row) const;
  RowName name(size_t row) const;
  /// The row's class: that of its annotations, or else its sample's.
  const std::string& label(size_t row) const;
  /// The annotated region that gave the row its class, numbered within its image; or -1.
  int region(size_t row) const { return annotations_.empty() ? -1 : annotations_[row].region; }

  /// The number of tiles that the selection left out.
  size_t unselected_tiles() const { return unselected_tiles_; }
  /// The plan whose rows are these alterations of this plan's rows, which must be ascending.
  RowPlan altered(std::span<const AlteredRow> rows) const;
  bool is_altered() const { return !alterations_.empty(); }
  Alteration alteration(size_t row) const {
    return is_altered() ? alterations_[row] : Alteration();
  }

  /// Sentences on the scale and the annotations of the images, where they bear on the results.
  std::vector<std::string> warnings() const;
  /// Opens a sample's files. Fails if they are gone or changed.
  PreparedImage open(size_t sample) const;

  /// The row's cache key: a hash of all that its features are computed from.
  Fingerprint key(size_t row) const;
  StoreLayout layout(std::vector<ColumnPart> parts) const;

  /// The causes of bad images, by sample. Extraction adds to them.
  std::map<int, std::string> bad;
  /// Gives each image the cause of its first bad row, so the order of the work does not matter.
  void mark_bad_rows(const std::map<int, std::string>& cause_by_row) {
    for (const auto& [row, cause] : cause_by_row) bad.emplace(sample_of(row), cause);
  }
  std::vector<BadImage> bad_images() const;
  /// Refuses, with a list of the bad images, if there are any.
  void refuse_bad(std::string_view advice) const;

 private:
  /// The least and the greatest micrometres a pixel among the slides and scenes, or among loose
  /// tiles, before any --shrink.
  std::pair<double, double> scales() const;
  /// The tiles of a sample that give rows. Refuses if there are none.
  std::vector<TileLabel> choose_tiles(int sample, const TileSelection& selection);
  void review_annotations(const TileSelection& selection);

  const Input* input_;
  Preparation preparation_;
  std::vector<size_t> first_row_;
  Indices sample_of_;
  Indices tile_of_;
  std::vector<TileLabel> annotations_;  // for each row, if any sample has them
  std::vector<std::string> classes_;    // of the annotations
  std::vector<std::string> annotation_warnings_;
  std::vector<Alteration> alterations_;
  size_t unselected_tiles_ = 0;
};

/// Chooses the bands, selects the tiles and plans the rows, on all ranks.
RowPlan plan_rows(const Context& context, const Input& input, const Preparation& preparation);

}  // namespace chromatex
