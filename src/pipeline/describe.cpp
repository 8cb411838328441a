#include "pipeline/describe.hpp"

#include <algorithm>
#include <cmath>

#include "parallel/distribute.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

namespace chromatex {
namespace {

// Costs are in pixels described.
constexpr double batch_cost = 4e5;
constexpr double large_cost = 4e6;

/// Some rows of one image, as positions in the job.
struct Piece {
  int sample;
  Range positions;
  double cost;
};

std::vector<Piece> cut_into_pieces(const Inventory& inventory, const Indices& rows, int ranks) {
  std::vector<Piece> images;
  double total = 0;
  for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    const int sample = inventory.sample_of(rows[begin]);
    while (end < rows.size() && inventory.sample_of(rows[end]) == sample) ++end;
    const Rectangle area = inventory.area(rows[begin]);
    const ImageHeader& header = inventory.input().survey.facts[sample].header;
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
class Describer {
 public:
  Describer(const Inventory& inventory, const DescribeJob& job, const Emit& emit)
      : inventory_(inventory), job_(job), emit_(emit) {}

  void describe(const Piece& piece) {
    Image image;
    Likeness likeness;
    const std::string cause = cause_of([&] {
      const SampleFiles files(inventory_.input().dataset, piece.sample);
      if (files.content() != inventory_.input().survey.facts[piece.sample].content) {
        refuse("it changed while the job ran");
      }
      image = decode(files.image, inventory_.preparation().bit_depth);
      likeness.picture = likeness.region = Fingerprint::of(image.width, image.rgb).low;
      image = prepare(std::move(image), files.mask, inventory_.preparation());
      if (!image.mask.empty())
        likeness.region = Fingerprint::of(image.width, image.rgb, image.mask).low;
    });
    const size_t run = 16 * thread_count();
    for (size_t first = piece.positions.begin; first < piece.positions.end; first += run) {
      const size_t count = std::min(run, piece.positions.end - first);
      batch_.resize(batch_.size() + count);
      const std::span<DescribedRow> rows = std::span(batch_).last(count);
      parallel_for(count, [&](size_t k) {
        rows[k] = {job_.rows[first + k], RowState::missing, likeness, {}, cause};
        if (cause.empty()) describe(image, job_.extractor(first + k), rows[k]);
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
  static std::string cause_of(const std::function<void()>& step) {
    try {
      step();
      return "";
    } catch (const Error& error) {
      if (error.status() != Status::bad_input) throw;
      return error.what();
    }
  }

  void describe(const Image& image, const ColumnExtractor& extractor, DescribedRow& row) const {
    ImageView view = image.view().part(inventory_.area(row.row));
    const auto is_inside = [&](int y) {
      return std::find(view.mask_row(y), view.mask_row(y) + view.width, 0) ==
             view.mask_row(y) + view.width;
    };
    int inside = 0;
    while (view.mask != nullptr && inside < view.height && is_inside(inside)) ++inside;
    if (inside == view.height) view.mask = nullptr;
    row.cause = cause_of([&] { row.values = extractor.extract(view); });
    if (row.cause.empty()) {
      row.state = RowState::done;
      return;
    }
    if (inventory_.preparation().tile > 0 && view.mask != nullptr) row.state = RowState::left_out;
  }

  const Inventory& inventory_;
  const DescribeJob& job_;
  const Emit& emit_;
  std::vector<DescribedRow> batch_;
  Stopwatch since_sent_;
};

void describe_pieces(const Team& team, const Inventory& inventory, const DescribeJob& job,
                     std::span<const Piece> pieces) {
  double left = 0;
  int lanes = 1 << 20;
  for (const Piece& piece : pieces) {
    left += piece.cost;
    lanes = std::min(lanes, images_in_memory(inventory.input().survey.facts[piece.sample].header));
  }
  // Tasks shrink towards the end, so that all lanes finish together.
  std::vector<size_t> starts;
  for (size_t next = 0; next < pieces.size();) {
    starts.push_back(next);
    const double wanted = std::min(batch_cost, left / (32 * team.size()));
    double cost = 0;
    do {
      cost += pieces[next++].cost;
    } while (next < pieces.size() && cost < wanted);
    left -= cost;
  }
  const size_t tasks = starts.size();
  starts.push_back(pieces.size());
  // With few tasks, threads are better spent inside each.
  lanes = static_cast<int>(std::min<size_t>(lanes, tasks / (2 * team.size())));
  const auto run = [&](size_t task, const Emit& emit) {
    Describer describer(inventory, job, emit);
    for (size_t k = starts[task]; k < starts[task + 1]; ++k) describer.describe(pieces[k]);
    describer.send();
  };
  distribute(team, {tasks, lanes, run, [&](size_t, std::string_view bytes) { job.take(bytes); },
                    job.idle});
}

}  // namespace

void describe_rows(const Team& team, const Inventory& inventory, const DescribeJob& job) {
  const std::vector<Piece> pieces = cut_into_pieces(inventory, job.rows, team.size());
  const auto small = std::partition_point(
      pieces.begin(), pieces.end(), [](const Piece& piece) { return piece.cost > large_cost; });
  describe_pieces(team, inventory, job, {pieces.begin(), small});
  describe_pieces(team, inventory, job, {small, pieces.end()});
}

void mark_fully_masked(Inventory& inventory, std::span<const RowState> states) {
  for (size_t sample = 0; sample < inventory.input().dataset.samples.size(); ++sample) {
    const Range rows = inventory.rows_of(sample);
    const auto own = states.subspan(rows.begin, rows.size());
    if (!own.empty() && std::count(own.begin(), own.end(), RowState::left_out) == std::ssize(own)) {
      inventory.bad.emplace(sample, "its mask leaves no tile that these features can describe");
    }
  }
}

}  // namespace chromatex
