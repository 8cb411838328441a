#include "extraction/extract_rows.hpp"

#include <algorithm>
#include <cmath>

#include "evaluation/near_copies.hpp"
#include "parallel/distribute.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

// A cost is a number of pixels whose features are computed.
constexpr double batch_cost = 4e5;
constexpr double large_cost = 4e6;

/// Some rows of one image, as positions in the job.
struct Piece {
  int sample;
  Range positions;
  double cost;
};

std::vector<Piece> cut_into_pieces(const RowPlan& row_plan, const Indices& rows, int ranks) {
  std::vector<Piece> images;
  double total = 0;
  for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    const int sample = row_plan.sample_of(rows[begin]);
    while (end < rows.size() && row_plan.sample_of(rows[end]) == sample) ++end;
    const Rectangle area = row_plan.area(rows[begin]);
    const ImageHeader& header = row_plan.input().scan.facts[sample].header;
    const double cost = (end - begin) * (double(area.width) * area.height + 4096) +
                        0.2 * header.width * header.height;
    images.push_back({sample, {begin, end}, cost});
    total += cost;
  }
  std::vector<Piece> pieces;
  for (const auto& [sample, positions, cost] : images) {
    // Only an image that would unbalance the ranks is worth decoding more than once.
    const auto count = std::min({static_cast<size_t>(std::ceil(2 * ranks * cost / total)),
                                 static_cast<size_t>(ranks), positions.size()});
    for (size_t k = 0; k < count; ++k) {
      const auto edge = [&, span = positions](size_t at) {
        return span.begin + span.size() * at / count;
      };
      pieces.push_back({sample, {edge(k), edge(k + 1)}, cost / count});
    }
  }
  std::stable_sort(pieces.begin(), pieces.end(),
                   [](const Piece& a, const Piece& b) { return a.cost > b.cost; });
  return pieces;
}

/// Does one task's pieces, and sends rows on in batches.
class RowExtractor {
 public:
  RowExtractor(const RowPlan& row_plan, const ExtractionJob& job, const Emit& emit)
      : row_plan_(row_plan), job_(job), emit_(emit) {}

  void extract(const Piece& piece) {
    Image image;
    PixelHash pixel_hash;
    std::vector<uint8_t> signature;
    const std::string cause = refusal_of([&] {
      PreparedImage file = row_plan_.open(piece.sample);
      image = file.read(file.bounds(), [&](const Image& decoded) {
        pixel_hash.picture = pixel_hash.region = Fingerprint::of(decoded.width, decoded.rgb).low;
        signature.assign_range(signature_of(decoded.view()));
      });
      if (!image.mask.empty())
        pixel_hash.region = Fingerprint::of(image.width, image.rgb, image.mask).low;
    });
    const size_t run = 16 * thread_count();
    for (size_t first = piece.positions.begin; first < piece.positions.end; first += run) {
      const size_t count = std::min(run, piece.positions.end - first);
      batch_.resize(batch_.size() + count);
      const std::span<ExtractedRow> rows = std::span(batch_).last(count);
      parallel_for(count, [&](size_t k) {
        rows[k] = {job_.rows[first + k], RowState::missing, pixel_hash, {}, cause, signature};
        if (cause.empty()) extract_row(image, job_.extractor(first + k), rows[k]);
      });
      if (batch_.size() >= 64 || since_sent_.seconds() > 0.25 || stop_requested()) send();
      throw_if_stopped();
    }
  }

  void send() {
    if (!batch_.empty()) emit_(job_.digest(batch_));
    batch_.clear();
    since_sent_.restart();
  }

 private:
  void extract_row(const Image& image, const ColumnExtractor& extractor, ExtractedRow& row) const {
    const Rectangle area = row_plan_.area(row.row);
    ImageView view = image.view().part(area);
    const size_t inside = view.count_inside();
    if (inside == size_t(view.width) * view.height) view.mask = nullptr;
    const bool masked_tile = row_plan_.preparation().tile > 0 && view.mask != nullptr;
    row.cause = refusal_of([&] {
      if (masked_tile && !is_half_inside(inside, area)) refuse("less than half of it is inside");
      row.values = extractor.extract(
          row_plan_.is_altered() ? alter(view, row_plan_.alteration(row.row)).view() : view);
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
                    std::span<const Piece> pieces) {
  const Communicator& comm = context.comm;
  double left = 0;
  size_t largest = 0;
  for (const Piece& piece : pieces) {
    left += piece.cost;
    largest = std::max(largest, bytes_to_read(row_plan.input().scan.facts[piece.sample].header));
  }
  // Tasks shrink towards the end, so that all lanes finish together.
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
  const auto lanes = static_cast<int>(
      std::min<size_t>(context.tasks_in_memory(largest), tasks / (2 * comm.size())));
  const auto run = [&](size_t task, const Emit& emit) {
    RowExtractor extractor(row_plan, job, emit);
    for (size_t k = starts[task]; k < starts[task + 1]; ++k) extractor.extract(pieces[k]);
    extractor.send();
  };
  distribute(comm, {tasks, lanes, run, [&](size_t, std::string_view bytes) { job.take(bytes); },
                    job.idle});
}

}  // namespace

void extract_rows(const Context& context, const RowPlan& row_plan, const ExtractionJob& job) {
  const std::vector<Piece> pieces = cut_into_pieces(row_plan, job.rows, context.comm.size());
  const auto small = std::partition_point(
      pieces.begin(), pieces.end(), [](const Piece& piece) { return piece.cost > large_cost; });
  extract_pieces(context, row_plan, job, {pieces.begin(), small});
  extract_pieces(context, row_plan, job, {small, pieces.end()});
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
