#include "report/thumbnails.hpp"

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "features/neutrosophic/stages.hpp"
#include "image/encode.hpp"
#include "image/resize.hpp"
#include "parallel/threads.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

constexpr int thumbnail_side = 128;

// Shrinks `picture` to the size of the thumbnail of `original`, and encodes it as JPEG in base 64.
std::string thumbnail_text(const Image& picture, const Image& original) {
  const int longer = std::max({original.width, original.height, thumbnail_side});
  const auto shrunk = [&](int length) { return std::max(length * thumbnail_side / longer, 1); };
  const Image small = resize(picture.view(), shrunk(original.width), shrunk(original.height));
  const std::string jpeg = encode_jpeg(small.view(), 80);
  namespace iterators = boost::archive::iterators;
  using Base64 = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  std::string text(Base64(jpeg.data()), Base64(jpeg.data() + jpeg.size()));
  return text.append((4 - text.size() % 4) % 4, '=');
}

Markup image_tag(const std::string& text, std::string_view description) {
  if (text.empty()) return markup(R"(<span class="absent">no picture</span>)");
  return markup(R"(<img alt="{}" src="data:image/jpeg;base64,{}">)", description,
                Markup::trusted(text));
}

}  // namespace

Thumbnails::Thumbnails(const Evidence& evidence, std::span<const int> rows,
                       std::span<const int> segmented)
    : evidence_(evidence) {
  if (!evidence.picture) return;
  for (int row : rows) rows_[row];
  if (evidence.segmentation) {
    for (int row : segmented) rows_[row].segmented = true;
  }
  parallel_for(rows_.size(), [&](size_t i) {
    Entry& made = rows_.begin()[i].second;
    // Segments of a thumbnail would not be those that the features saw.
    const int side = made.segmented ? 4 * evidence.segmentation->size : thumbnail_side;
    const std::optional<Image> picture = evidence.picture(rows_.keys()[i], side);
    if (!picture) return;
    made.picture = thumbnail_text(*picture, *picture);
    if (!made.segmented) return;
    made.segments =
        thumbnail_text(draw_segments(picture->view(), *evidence.segmentation), *picture);
  });
}

Markup Thumbnails::card(int row, const Markup& caption, const char* kind) const {
  const std::string path = shortened(row_path(evidence_.name(row)), 120);
  return markup("<div class=\"card {}\" title=\"{}\">{}{}</div>\n", kind, path,
                evidence_.picture ? image_tag(rows_.at(row).picture, path) : Markup(), caption);
}

Markup Thumbnails::file_name(int row) const {
  const RowName name = evidence_.name(row);
  const std::string file = shortened(name.path.substr(name.path.rfind('/') + 1), 18);
  return name.tile ? markup("<small>{} at {},&nbsp;{}</small>", file, name.tile->x, name.tile->y)
                   : markup("<small>{}</small>", file);
}

Markup Thumbnails::segment_pairs() const {
  Markup pairs;
  for (const auto& [row, made] : rows_) {
    if (made.segments.empty()) continue;
    pairs += markup(R"(<div class="pair">{}<div class="card">{}</div></div>)",
                    card(row, file_name(row)), image_tag(made.segments, "its segments"));
  }
  return pairs;
}

}  // namespace chromatex
