#include <cmath>

#include "store/checkpoint.hpp"
#include "store/feature_store.hpp"
#include "store/store_layout.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A row for each letter of `rows`, and a part of two columns for each letter of `parts`.
StoreLayout layout_of(const std::string& rows, const std::string& parts) {
  StoreLayout layout;
  layout.has_signatures = true;
  for (char row : rows) {
    layout.keys.push_back(Fingerprint::of(row));
    layout.rows.paths.emplace_back(1, row);
  }
  for (auto* texts : {&layout.rows.labels, &layout.rows.groups, &layout.rows.splits})
    texts->resize(rows.size());
  for (char part : parts) layout.parts.push_back({{Column{{part, '0'}}, Column{{part, '1'}}}});
  return layout;
}

void arrange_store(const fs::path& path, const StoreLayout& layout) {
  Progress silent;
  arrange_store(Communicator::solo(), path, [&] { return layout; }, silent);
}

void fill(const fs::path& path, size_t row, const std::vector<float>& values, bool commit = true) {
  FeatureStore store(path, File::Mode::update);
  store.write_row(row, {values,
                        {1, 2},
                        std::vector<uint8_t>(values.size() / 2, 1),
                        std::vector<uint8_t>(signature_bytes, 7)});
  if (commit) store.commit();
}

void flip_byte(const fs::path& path, size_t offset) {
  std::string bytes = read_file(path);
  bytes.at(offset) ^= 0x10;
  write_file(path, bytes);
}

TEST(FeatureStore, ARowCountsOnlyOnceCommitted) {
  const Scratch scratch;
  const fs::path path = scratch / "features.h5";
  arrange_store(path, layout_of("ab", "x"));
  fill(path, 0, {1, 2}, false);
  fill(path, 1, {3, 4});
  const FeatureStore store(path);
  EXPECT_THAT(store.states(), ElementsAre(RowState::missing, RowState::done));
  EXPECT_THAT(store.read_row(0).sound, ElementsAre(0));
  EXPECT_EQ(store.read(Indices{1}, Indices{1, 0})(0, 0), 4);
}

TEST(FeatureStore, FinishedWorkFollowsItsRowAndPartAndComesBackFromEarlierStores) {
  const Scratch scratch;
  const fs::path path = scratch / "features.h5";
  arrange_store(path, layout_of("ab", "xy"));
  fill(path, 1, {1, 2, 3, 4});
  arrange_store(path, layout_of("bcb", "zy"));
  for (int row : {0, 2}) {
    EXPECT_THAT(FeatureStore(path).read_row(row).sound, ElementsAre(0, 1));
    EXPECT_EQ(FeatureStore(path).read_row(row).values[3], 4);
  }
  arrange_store(path, layout_of("b", "yx"));
  EXPECT_THAT(FeatureStore(path).read_row(0).values, ElementsAre(3, 4, 1, 2));
  EXPECT_THAT(FeatureStore(path).states(), ElementsAre(RowState::done));
  EXPECT_TRUE(fs::is_empty(scratch / "earlier"));
}

TEST(FeatureStore, AChangedValueFailsOnlyItsPart) {
  const Scratch scratch;
  const fs::path path = scratch / "features.h5";
  arrange_store(path, layout_of("a", "xy"));
  const float marker = 1234.5678F;
  fill(path, 0, {1, 2, marker, 4});
  flip_byte(path, read_file(path).find({reinterpret_cast<const char*>(&marker), sizeof marker}));
  EXPECT_THAT(FeatureStore(path).read_row(0).sound, ElementsAre(1, 0));
}

TEST(FeatureStore, ASignatureIsCheckedApartFromTheFeatures) {
  const Scratch scratch;
  const fs::path path = scratch / "features.h5";
  arrange_store(path, layout_of("a", "x"));
  fill(path, 0, {1, 2});
  arrange_store(path, layout_of("ba", "x"));
  EXPECT_THAT(FeatureStore(path).signatures(Indices{1}).values(), testing::Each(7));
  flip_byte(path, read_store_header(path).at.signatures + signature_bytes + 5);
  EXPECT_THAT(FeatureStore(path).read_row(1).signature, testing::IsEmpty());
  EXPECT_EQ(FeatureStore(path).read_row(1).state(), RowState::done);
}

TEST(FeatureStore, DamageOutsideTheRowsIsNoticedAndRepairedWithoutLosingThem) {
  const Scratch scratch;
  const fs::path path = scratch / "features.h5";
  StoreLayout layout = layout_of("ab", "x");
  layout.rows.labels = {"granite", "slate"};
  arrange_store(path, layout);
  fill(path, 1, {3, 4});
  const std::string whole = read_file(path);
  for (size_t offset : {size_t{0}, size_t{40}, size_t{520}, size_t{700}, whole.find("granite"),
                        whole.find("x1"), whole.find("GCOL") + 8, whole.size() - 1}) {
    flip_byte(path, offset);
    EXPECT_THAT(refusal([&] { read_row_labels(path); }), HasSubstr("damaged")) << offset;
    arrange_store(path, layout);
    EXPECT_EQ(read_row_labels(path).labels, layout.rows.labels);
    EXPECT_THAT(FeatureStore(path).read_row(1).values, ElementsAre(3, 4)) << offset;
  }
}

TEST(FeatureStore, ABadImageIsNeverARowOfZeros) {
  const Scratch scratch;
  arrange_store(scratch / "features.h5", layout_of("a", "x"));
  FeatureStore store(scratch / "features.h5", File::Mode::update);
  store.write_row(0, store.read_row(0));
  EXPECT_TRUE(std::isnan(store.read(Indices{0}, Indices{0})(0, 0)));
}

TEST(FeatureStore, ATruncatedStoreIsRefusedAndLeftAlone) {
  const Scratch scratch;
  const fs::path path = scratch / "features.h5";
  arrange_store(path, layout_of("ab", "x"));
  fs::resize_file(path, 3000);
  EXPECT_THAT(refusal([&] { arrange_store(path, layout_of("abc", "x")); }), HasSubstr("damaged"));
  EXPECT_EQ(fs::file_size(path), 3000);
}

TEST(Checkpoint, KeepsRecordsExactly) {
  const Scratch scratch;
  const Record record{{"a/b", {0.1, -1e300}}, {"empty", {}}};
  Checkpoint(scratch / "c.h5", 0).put(Fingerprint::of(1), record);
  Checkpoint reopened(scratch / "c.h5", 0);
  EXPECT_EQ(reopened.find(Fingerprint::of(1)), record);
  EXPECT_FALSE(reopened.find(Fingerprint::of(2)));
}

TEST(Checkpoint, DamageAnywhereIsNoticedAndTheFileIsSetAside) {
  const Scratch scratch;
  const fs::path path = scratch / "c.h5";
  for (size_t offset = 0; offset < 6000; offset += 397) {
    Checkpoint(path, 0).put(Fingerprint::of(1), {{"a", {1}}});
    flip_byte(path, offset);
    Checkpoint reopened(path, 0);
    EXPECT_THAT(reopened.warning(), HasSubstr("damaged")) << offset;
    EXPECT_FALSE(reopened.find(Fingerprint::of(1)));
    EXPECT_TRUE(fs::remove(scratch / "c.h5.damaged"));
  }
}

}  // namespace
}  // namespace chromatex
