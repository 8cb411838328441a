#include "extraction/extract_rows.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <ranges>

#include "evaluation/splits/near_copies.hpp"
#include "parallel/distribute.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

// A cost is a number of pixels whose features are computed.
constexpr double batch_cost = 4e5;
constexpr double large_cost = 4e6;

const ImageHeader& header_of(const RowPlan& row_plan, int sample) {
  return row_plan.input().scan.facts[sample].header;
}

/// The memory of a row's pixels and masks.
size_t window_bytes(const RowPlan& row_plan, int row) {
  return 4 * row_plan.preparation().triples() * row_plan.area(row).size().pixels();
}

/// Some rows of one image, which one thread reads.
struct Piece {
  int sample;
  Range places;  // in Schedule::positions
  double cost;
};

/// A job's rows, cut into pieces.
struct Schedule {
  Indices positions;           // in the job
  std::vector<Piece> whole;    // of images that are decoded whole, the largest first
  std::vector<Piece> windows;  // of images that are read by window
};

/// Gives an image's tiles to pieces by the square, or the band of rows, that they start in. Tiles
/// of one piece then share the file's blocks. A square is smaller if `share`, the part of the image
/// that keeps the workers evenly busy, asks for it.
void cut_into_windows(const RowPlan& row_plan, const Indices& rows, const Piece& image,
                      double share, Schedule& schedule) {
  const ImageHeader& header = header_of(row_plan, image.sample);
  const Size level = header.size(level_to_read(header, row_plan.preparation()));
  const double scale = double(level.width) / prepared_bounds(header, row_plan.preparation()).width;
  const TileGrid grid = row_plan.grid(image.sample);
  const double step = grid.stride > 0 ? grid.stride : grid.first.width;
  const double pixels = share * double(image.places.size()) * step * step * scale * scale;
  const double side = std::clamp<double>(std::sqrt(pixels), 1024, window_side);
  const auto tiles_in = [&](double length) { return std::max(1, int(length / scale / step)); };
  const int across = header.striped ? grid.across : tiles_in(side);
  const int down = tiles_in(header.striped ? side * side / level.width : side);
  const auto block_of = [&](int position) {
    const int tile = row_plan.tile_of(rows[position]);
    return std::pair(tile / grid.across / down, tile % grid.across / across);
  };
  std::ranges::stable_sort(
      std::span(schedule.positions).subspan(image.places.begin, image.places.size()), {}, block_of);
  for (size_t begin = image.places.begin, end = begin; begin < image.places.end; begin = end) {
    const auto block = block_of(schedule.positions[begin]);
    while (end < image.places.end && block_of(schedule.positions[end]) == block) ++end;
    schedule.windows.push_back({image.sample,
                                {begin, end},
                                image.cost * double(end - begin) / double(image.places.size())});
  }
}

Schedule cut_into_pieces(const Context& context, const RowPlan& row_plan, const Indices& rows) {
  const Stage arranging("arrange");
  std::vector<Piece> images;
  double total = 0;
  for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    const int sample = row_plan.sample_of(rows[begin]);
    while (end < rows.size() && row_plan.sample_of(rows[end]) == sample) ++end;
    const ImageHeader& header = header_of(row_plan, sample);
    const double cost =
        double((end - begin) * (row_plan.area(rows[begin]).size().pixels() + 4096)) +
        (header.windowed ? 0 : 0.2 * double(header.size().pixels()));
    images.push_back({sample, {begin, end}, cost});
    total += cost;
  }
  const int ranks = context.comm.size();
  Schedule schedule{first_indices(rows.size()), {}, {}};
  for (const Piece& image : images) {
    const auto& [sample, places, cost] = image;
    if (header_of(row_plan, sample).windowed) {
      // Every rank must cut alike, and their thread counts may differ.
      cut_into_windows(row_plan, rows, image, total / cost / (64 * ranks), schedule);
      continue;
    }
    // Only an image that would unbalance the ranks is worth decoding more than once.
    const auto count = std::min({static_cast<size_t>(std::ceil(2 * ranks * cost / total)),
                                 static_cast<size_t>(ranks), places.size()});
    for (size_t k = 0; k < count; ++k) {
      const auto edge = [&](size_t at) { return places.begin + places.size() * at / count; };
      schedule.whole.push_back({sample, {edge(k), edge(k + 1)}, cost / count});
    }
  }
  std::ranges::stable_sort(schedule.whole, std::greater(), &Piece::cost);
  return schedule;
}

/// A sample that is ready to give the pixels of its rows.
class OpenImage {
 public:
  OpenImage(const RowPlan& row_plan, int index) : sample(index) {
    cause = refusal_of([&] {
      PreparedImage file = row_plan.open(sample);
      if (!file.header().windowed) return decode_whole(file);
      pixel_hash = {file.source().content().low, file.content().low};
      windows_.emplace(std::move(file));
    });
    if (!windows_) return;
    // Without a small level there is no cheap thumbnail, and a blank signature matches nothing.
    signature.assign(signature_bytes, 0);
    const ImageHeader& header = windows_->header();
    if (header.size(header.levels - 1).pixels() > size_t{1} << 22) return;
    refusal_of([&] { signature.assign_range(signature_of(windows_->thumbnail(256).view())); });
  }

  bool windowed() const { return windows_.has_value(); }

  /// A view for each triple of bands. `held` keeps the pixels of a window.
  std::vector<ImageView> views(const Rectangle& area, std::vector<Image>& held) {
    if (windows_) held = windows_->read_triples(area);
    std::vector<ImageView> parts;
    for (const Image& triple : windows_ ? held : whole_) {
      parts.push_back(windows_ ? triple.view() : triple.view().part(area));
    }
    return parts;
  }

  int sample;
  std::string cause;  // set if it is bad
  PixelHash pixel_hash;
  std::vector<uint8_t> signature;

 private:
  void decode_whole(PreparedImage& file) {
    whole_ = file.read_triples(file.bounds(), [&](std::span<const Image> decoded) {
      Fingerprint hash = Fingerprint::of(decoded[0].width, decoded[0].rgb);
      for (const Image& triple : decoded.subspan(1)) hash.append(triple.rgb);
      pixel_hash.picture = pixel_hash.region = hash.low;
      signature.assign_range(signature_of(decoded[0].view()));
    });
    const Image& first = whole_[0];
    if (!first.mask.empty())
      pixel_hash.region = Fingerprint::of(first.width, first.rgb, first.mask).low;
  }

  std::vector<Image> whole_;
  std::optional<PreparedImage> windows_;
};

/// Keeps windowed images open from one piece to the next, since a slide can take seconds to open.
class ImagePool {
 public:
  std::unique_ptr<OpenImage> take(const RowPlan& row_plan, int sample) {
    std::unique_lock lock(mutex_);
    // Pieces come in the order of their samples, so the other images are finished.
    std::erase_if(idle_, [&](const auto& image) { return image->sample != sample; });
    if (idle_.empty()) {
      lock.unlock();
      return std::make_unique<OpenImage>(row_plan, sample);
    }
    std::unique_ptr<OpenImage> image = std::move(idle_.back());
    idle_.pop_back();
    return image;
  }

  void give_back(std::unique_ptr<OpenImage> image) {
    if (!image->windowed()) return;
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(image));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<OpenImage>> idle_;
};

/// Does one task's pieces, and sends rows on in batches.
class RowExtractor {
 public:
  RowExtractor(const RowPlan& row_plan, const ExtractionJob& job, const Emit& emit)
      : row_plan_(row_plan), job_(job), emit_(emit) {}

  void extract(OpenImage& image, std::span<const int> positions) {
    // One thread reads a run of windows, and all compute their features.
    const size_t fitting = (size_t{32} << 20) / window_bytes(row_plan_, job_.rows[positions[0]]);
    const size_t threads = thread_count();
    const size_t run = !image.windowed() ? 16 * threads
                       : threads == 1    ? 1
                                         : std::clamp<size_t>(fitting, 1, 4 * threads);
    for (const auto chunk : positions | std::views::chunk(run)) {
      std::vector<std::vector<Image>> held(chunk.size());
      std::vector<std::vector<ImageView>> views(chunk.size());
      for (size_t k = 0; k < chunk.size(); ++k) {
        ExtractedRow& row =
            batch_.emplace_back(job_.rows[chunk[k]], RowState::missing, image.pixel_hash,
                                std::vector<float>(), image.cause, image.signature);
        if (!row.cause.empty()) continue;
        row.cause = refusal_of([&] { views[k] = image.views(row_plan_.area(row.row), held[k]); });
      }
      const std::span<ExtractedRow> rows = std::span(batch_).last(chunk.size());
      parallel_for(chunk.size(), [&](size_t k) {
        if (rows[k].cause.empty()) extract_row(views[k], job_.extractor(chunk[k]), rows[k]);
      });
      if (batch_.size() >= 64 || since_sent_.seconds() > 0.25 || stop_requested()) send();
      throw_if_stopped();
    }
  }

  void send() {
    if (!batch_.empty()) emit_(job_.encode(batch_));
    batch_.clear();
    since_sent_.restart();
  }

 private:
  /// The triples of a row share one mask.
  void extract_row(std::span<ImageView> triples, const ColumnExtractor& extractor,
                   ExtractedRow& row) const {
    const Rectangle area = row_plan_.area(row.row);
    const size_t inside = triples[0].count_inside();
    const bool masked = inside < area.size().pixels();
    for (ImageView& view : triples) view.mask = masked ? view.mask : nullptr;
    const bool masked_tile = row_plan_.preparation().tile > 0 && masked;
    row.cause = refusal_of([&] {
      if (masked_tile && !is_half_inside(inside, area)) refuse("less than half of it is inside");
      std::vector<Image> altered;
      altered.reserve(triples.size());
      for (ImageView& view : row_plan_.is_altered() ? triples : triples.first(0))
        view = altered.emplace_back(alter(view, row_plan_.alteration(row.row))).view();
      row.values = extractor.extract(triples);
      row.state = RowState::done;
    });
    // An image is not bad because an altered copy of it is too small.
    if ((masked_tile || row_plan_.is_altered()) && !row.cause.empty())
      row.state = RowState::left_out;
  }

  const RowPlan& row_plan_;
  const ExtractionJob& job_;
  const Emit& emit_;
  std::vector<ExtractedRow> batch_;
  Stopwatch since_sent_;
};

void extract_pieces(const Context& context, const RowPlan& row_plan, const ExtractionJob& job,
                    std::span<const int> positions, std::span<const Piece> pieces) {
  if (pieces.empty()) return;
  const Communicator& comm = context.comm;
  double left = 0;
  size_t largest = 0;
  for (const Piece& piece : pieces) {
    left += piece.cost;
    const ImageHeader& header = header_of(row_plan, piece.sample);
    const size_t window =
        header.windowed ? window_bytes(row_plan, job.rows[positions[piece.places.begin]]) : 0;
    largest = std::max(largest, bytes_to_read(header) + window);
  }
  // Tasks shrink towards the end, so that all workers finish together.
  std::vector<size_t> starts;
  for (size_t next = 0; next < pieces.size();) {
    starts.push_back(next);
    const double wanted = std::min(batch_cost, left / (32 * comm.size()));
    double cost = 0;
    do {
      cost += pieces[next++].cost;
    } while (next < pieces.size() && cost < wanted);
    left -= cost;
  }
  const size_t tasks = starts.size();
  starts.push_back(pieces.size());
  // With few tasks, threads are better spent inside each.
  const auto workers = static_cast<int>(
      std::min<size_t>(context.tasks_in_memory(largest), tasks / (2 * comm.size())));
  ImagePool pool;
  const auto run = [&](size_t task, const Emit& emit) {
    RowExtractor extractor(row_plan, job, emit);
    for (size_t k = starts[task]; k < starts[task + 1]; ++k) {
      std::unique_ptr<OpenImage> image = pool.take(row_plan, pieces[k].sample);
      extractor.extract(*image, positions.subspan(pieces[k].places.begin, pieces[k].places.size()));
      pool.give_back(std::move(image));
    }
    extractor.send();
  };
  distribute(comm, {tasks, workers, run, [&](size_t, std::string_view bytes) { job.take(bytes); }});
}

}  // namespace

void extract_rows(const Context& context, const RowPlan& row_plan, const ExtractionJob& job) {
  const auto [positions, whole, windows] = cut_into_pieces(context, row_plan, job.rows);
  // Large images run on fewer threads at once, which must not hold back the small ones.
  const auto small = std::ranges::partition_point(
      whole, [](const Piece& piece) { return piece.cost > large_cost; });
  extract_pieces(context, row_plan, job, positions, windows);
  extract_pieces(context, row_plan, job, positions, {whole.begin(), small});
  extract_pieces(context, row_plan, job, positions, {small, whole.end()});
}

void mark_fully_masked(RowPlan& row_plan, std::span<const RowState> states) {
  for (size_t sample = 0; sample < row_plan.input().dataset.samples.size(); ++sample) {
    const Range rows = row_plan.rows_of(sample);
    const auto own = states.subspan(rows.begin, rows.size());
    if (!own.empty() && std::count(own.begin(), own.end(), RowState::left_out) == std::ssize(own)) {
      row_plan.bad.emplace(
          sample,
          "no tile is at least half inside its mask, with pixels that these features can describe");
    }
  }
}

}  // namespace chromatex
