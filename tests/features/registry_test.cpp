#include "features/registry.hpp"

#include <set>

#include "features/patchwork.hpp"
#include "support/named_features.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

FeatureOptions every_family() {
  FeatureOptions options;
  options.families = {"haralick", "gradients", "lbp", "neutrosophic"};
  return options;
}

struct Pin {
  const char* family;
  int version;
  const char* key;     // of the first part
  const char* values;  // a hash of their bits
};

// If values change on purpose, raise the family's version() and pin the new hashes. Otherwise
// stores of the old values would be reused.
TEST(FeatureFamilies, KeepTheirValuesWithinAVersion) {
  const std::vector<Pin> pins = {
      {"haralick", 1, "dd0a6a59da28196222a60735c72d5646", "6278a9583c2782311768cda96d5fdb00"},
      {"gradients", 1, "2fd00f9a22cec0a3b80c0a6dc25fdb2b", "f85f5cde6a4241714038ea93c3bfb857"},
      {"lbp", 1, "87ad39159a675f3117d5de70d82cc902", "726473e33253c1703e4d6c58f7e11e70"},
      {"neutrosophic", 1, "4cb2c1d5b6f1f651aad7edb8f9f28fd5", "972c5df422bae25529b4bc8736b923c7"},
  };
  ASSERT_EQ(pins.size(), every_family().families.size());
  for (const Pin& pin : pins) {
    FeatureOptions options;
    options.families = {pin.family};
    const std::vector<ColumnPart> parts = column_parts(options);
    const std::vector<float> values =
        ColumnExtractor(columns_of(parts)).extract(patchwork(131, 98, 1).view());
    EXPECT_EQ(parts[0].version, pin.version) << pin.family;
    EXPECT_EQ(key_of(parts[0]).hex(), pin.key) << pin.family;
    EXPECT_EQ(Fingerprint::of(values).hex(), pin.values) << pin.family;
  }
}

TEST(FeatureFamilies, GiveEveryColumnWordsOfItsOwn) {
  std::set<std::string> meanings;
  for (const Column& column : columns_for(every_family())) {
    ASSERT_TRUE(meanings.insert(column.meaning).second) << column.name;
    ASSERT_FALSE(column.source.empty()) << column.name;
  }
  const auto words = [](const std::string& name) { return find_columns({&name, 1})[0].meaning; };
  EXPECT_EQ(words("haralick/lab/n16/d3/c1c2/contrast"),
            "Contrast of L* against a* in lab, 3 pixels apart, at 16 levels");
  EXPECT_EQ(words("ns/dcd/s2/k4/share"), "Share of reddish pixels in segment 2");
  EXPECT_EQ(words("lbp/i1/r2/b58"), "Share of irregular patterns in brightness, at radius 2");
  // The uniform codes begin 0, 1, 2, 3, 4, 6, 7, and bits 0 to 2 are the row above.
  EXPECT_THAT(words("lbp/r/r1/b6"), HasSubstr("top left clockwise to top right"));
}

TEST(FindColumns, RestoresColumnsFromNamesAndSettings) {
  FeatureOptions options = every_family();
  options.illuminant = Illuminant::a;
  options.neutrosophic.segments = 3;
  const std::vector<Column> columns = columns_for(options);
  std::vector<std::string> settings;
  for (const Column& column : columns) settings.push_back(column.settings);
  const std::vector<Column> found = find_columns(names_of(columns), settings);
  const std::vector<Column> exported = find_columns(names_of(columns));
  for (const auto& [made, stored, in_table] : std::views::zip(columns, found, exported)) {
    ASSERT_EQ(std::tie(stored.family, stored.settings, stored.index, stored.parameters),
              std::tie(made.family, made.settings, made.index, made.parameters));
    ASSERT_EQ(std::tie(in_table.family, in_table.meaning, in_table.block, in_table.signed_root),
              std::tie(made.family, made.meaning, made.block, made.signed_root));
  }
  EXPECT_THAT(refusal([&] { ColumnExtractor{exported}; }), HasSubstr("cannot be computed"));
}

TEST(FindColumns, TakesOtherNamesAsAUsersOwn) {
  for (const std::string name :
       {"", "petal width", "lbp///", "lbp/r/r1/b59", "lbp/r/r1/b01", "ns////", "ns/dcd/s1/k8/share",
        "haralick/mine/n16/d1/c1c1/energy", "haralick/lab/n16/d1/c1c4/energy",
        "haralick/lab/n016/d1/c1c1/energy", "haralick/lab/n257/d1/c1c1/energy",
        "haralick/lab/n16/d99999999999/c1c1/energy", "haralick/lab////"}) {
    const Column column = find_columns({&name, 1})[0];
    EXPECT_EQ(column.family, table_family) << name;
    EXPECT_EQ(column.meaning, "") << name;
  }
  const std::vector<std::string> name = {"lbp/r/r1/b0"};
  const std::vector<std::string> foreign_settings = {"radius=3"};
  EXPECT_THAT(refusal([&] { ColumnExtractor{find_columns(name, foreign_settings)}; }),
              HasSubstr("'lbp/r/r1/b0' cannot be computed"));
}

TEST(ProbeColumns, AreOneForEachFamilyAndDistance) {
  EXPECT_EQ(probe_columns(columns_for(every_family())).size(), every_family().families.size() + 1);
}

class WidthFamily final : public FeatureFamily {
 public:
  std::string name() const override { return "width"; }
  int version() const override { return 2; }
  std::vector<Column> columns(const FeatureOptions& /*options*/, size_t /*part*/) const override {
    return {{.name = "width/pixels"}};
  }
  std::unique_ptr<Extractor> extractor(std::span<const Column> /*columns*/) const override {
    struct Width : Extractor {
      void extract(const ImageView& image, std::span<float> values) const override {
        values[0] = static_cast<float>(image.width);
      }
    };
    return std::make_unique<Width>();
  }
};

TEST(FeatureFamilies, TakeANewOneAtRunTime) {
  FeatureOptions options;
  options.families = {"width"};
  register_family(std::make_unique<WidthFamily>());
  const std::vector<ColumnPart> parts = column_parts(options);
  EXPECT_NE(key_of(parts[0]), key_of({parts[0].columns, 1}));
  EXPECT_THAT(extractor_for("width", {"width/pixels"}).extract(Image(7, 5).view()), ElementsAre(7));
  options.families = {"widht"};
  EXPECT_THAT(refusal([&] { column_parts(options); }), HasSubstr("did you mean 'width'"));
}

}  // namespace
}  // namespace chromatex
