// Labels from polygons and rasters, against what GDAL and NumPy make of the same files.
#include <set>

#include "end_to_end/large_images.hpp"

namespace chromatex {
namespace {

class Annotations : public LargeImages {
 protected:
  static constexpr const char* plain = " --search none --metric range --augment 0 --robustness 0";

  fs::path list_of(const std::string& image, const std::string& annotations) const {
    return scratch.write("list.csv", std::format("path,annotations\n{},{}\n", image, annotations));
  }

  /// A line for each tile, with its place and class.
  std::string tile_classes(const fs::path& list, const std::string& options, int ranks = 0) const {
    const Table table = features(list, options, ranks);
    std::string lines;
    for (const auto& [name, label] : std::views::zip(table.names, table.labels))
      lines += std::format("{} {}\n", name.substr(name.find('#') + 1), label);
    return lines;
  }

  std::string why(const std::string& annotations, const std::string& options = "--tile 32") const {
    return refused(Words{"extract", list_of("a.png", annotations), "--out", out} +
                   words(options + few));
  }
};

TEST_F(Annotations, QuPathsPolygonsLabelTheTilesThatTheyHalfCover) {
  python(R"(
slide('a.tif', stain(512, 1536))
cell = qupath('Cell', box(0, 0, 200, 200))
cell['properties']['objectType'] = 'cell'
derived = feature([box(1280, 256, 1536, 512)], {'classification': {'names': ['Tumor', 'Positive']}})
features = [qupath('Tumor', box(512, 0, 768, 200)), qupath('Stroma', box(0, 0, 1024, 256), box(260, 10, 500, 250)),
            qupath('Half', box(0, 256, 128, 512)), qupath('Less', box(256, 256, 383, 512)),
            qupath('Twice', box(512, 256, 612, 512)), qupath('Twice', box(520, 256, 620, 512)),
            qupath('Slope', [[768, 256], [1026, 256], [768, 514]]), derived, cell,
            feature([box(1024, 0, 1280, 256)], {}), qupath('Tumor', box(5000, 0, 6000, 256))]
geojson('a.geojson', features)
json.dump(features, open('bare.json', 'w'))
)");
  const std::string expected =
      "x=0&y=0 Stroma\nx=512&y=0 Tumor\nx=768&y=0 Stroma\nx=0&y=256 Half\nx=768&y=256 Slope\n"
      "x=1280&y=256 Tumor: Positive\n";
  EXPECT_EQ(tile_classes(list_of("a.tif", "a.geojson"), "--tile 256", 2), expected);
  const fs::path bare = list_of("a.tif", "bare.json");
  EXPECT_EQ(tile_classes(bare, "--tile 64 --level 1"), expected);
  EXPECT_THAT(
      run_chromatex(Words{"extract", bare, "--out", out} + words("--tile 256"s + few)).err,
      AllOf(HasSubstr("outside their image are ignored: 1, in 'bare.json'"),
            HasSubstr("have no class are ignored: 1"), HasSubstr("get no tile: 'Less', 'Twice'")));
}

TEST_F(Annotations, PolygonsAndRastersInAnyCoordinateSystemGiveGdalsClasses) {
  const std::string expected = python(R"(
scene('a.tif', random.integers(0, 3000, (3, 96, 128)))
def ground(ring): return [[500000 + 30 * x, 4000000 - 30 * y] for x, y in ring]
features = [feature([ground(box(-20, 0, 62, 70)), ground(box(17, 15, 47, 33))], {'class': 3}),
            feature([ground([[70, 3], [143, 20], [100, 92], [70, 3]])], {'class': 7})]
geojson('own.geojson', features)
geojson('named.geojson', features, crs={'type': 'name', 'properties': {'name': 'EPSG:32615'}})
gdal.VectorTranslate('degrees.geojson', 'named.geojson', layerCreationOptions=['RFC7946=YES'])
for name in ('mercator.geojson', 'mercator.gpkg', 'mercator.shp'):
    gdal.VectorTranslate(name, 'named.geojson', dstSRS='EPSG:3857')
def burn(name, margin, size):
    bounds = [500000 - margin, 4000000 - 2880 - margin, 503840 + margin, 4000000 + margin]
    gdal.Rasterize(name, 'named.geojson', attribute='class', outputType=gdal.GDT_Byte, outputBounds=bounds, xRes=size, yRes=size)
    return gdal.Open(name).ReadAsArray()
fine = burn('fine.tif', 0, 3)
burn('wide.tif', 600, 10)
gdal.Warp('degrees.tif', 'wide.tif', dstSRS='EPSG:4326')
save('./small.png', fine[10::20, 10::20])
for y in range(6):
    for x in range(8):
        shares = np.bincount(fine[160 * y:, 160 * x:][:160, :160].ravel(), minlength=8)[1:] / 160**2
        if shares.max() >= 0.5: print(f'x={16 * x}&y={16 * y} {shares.argmax() + 1}')
)");
  EXPECT_THAT(expected, AllOf(HasSubstr(" 3\n"), HasSubstr(" 7\n"), Not(HasSubstr("x=16&y=16"))));
  for (const char* file : {"own.geojson", "degrees.geojson", "mercator.geojson", "mercator.gpkg",
                           "mercator.shp", "wide.tif", "degrees.tif", "small.png"}) {
    EXPECT_EQ(tile_classes(list_of("a.tif", file), "--tile 16"), expected) << file;
  }
}

TEST_F(Annotations, OneSceneIsSplitByItsRegionsAndSeveralByImage) {
  python(R"(
classes = np.zeros((64, 160), 'u1')
for k in range(6):
    classes[:, 24 * k:24 * k + 16] = 1 + k % 2
    classes[8:, 24 * k + 7] = 0
for k in range(4):
    scene(f'{k}.tif', random.normal(1000, 50 * (1 + 4.0 * classes), (3, 64, 160)))
scene('classes.tif', classes[None])
scene('lone.tif', (classes * (np.arange(160) < 72))[None])
scene('top.tif', (classes * (np.arange(64) < 32)[:, None])[None])
scene('bottom.tif', (classes * (np.arange(64) >= 32)[:, None])[None])
)");
  const auto classify = [&](const fs::path& list, const char* folder) {
    return run_job("classify", list, scratch / folder, "--tile 8"s + plain + few);
  };
  EXPECT_THAT(classify(list_of("0.tif", "classes.tif"), "one")["warnings"].dump(),
              HasSubstr("grouped by polygon or connected region"));
  std::map<int, std::set<std::string>> sides;
  for (const Words& row : csv_rows(read_file(scratch / "one/split.csv")) | std::views::drop(1))
    sides[std::stoi(row[0].substr(row[0].find('=') + 1)) / 24].insert(row[2]);
  ASSERT_EQ(sides.size(), 6);
  for (const auto& [region, taken] : sides) EXPECT_EQ(taken.size(), 1) << region;

  EXPECT_THAT(
      refused(Words{"classify", list_of("0.tif", "lone.tif"), "--out", out} + words("--tile 4")),
      HasSubstr("two annotated regions, one to train on and one to test: '2' has"));

  const auto several =
      classify(scratch.write("list.csv",
                             "path,annotations\n0.tif,classes.tif\n1.tif,classes.tif\n"
                             "2.tif,classes.tif\n3.tif,classes.tif\n"),
               "several");
  EXPECT_THAT(several["warnings"].dump(), Not(HasSubstr("connected region")));
  EXPECT_EQ(csv_rows(read_file(scratch / "several/groups.csv")).size(), 1 + 2);

  // Two files of annotations for one scene make a split, or a cohort.
  const auto own = classify(
      scratch.write("list.csv",
                    "path,annotations,split\n0.tif,top.tif,train\n0.tif,bottom.tif,test\n"),
      "own");
  EXPECT_EQ(own["test"], 48);
  const auto evaluate = [&](const char* image, const char* annotations) {
    succeed({"evaluate", scratch / "own/model.h5", list_of(image, annotations), "--out", out});
    return read_json(out / "result.json");
  };
  const auto same = evaluate("0.tif", "classes.tif");
  EXPECT_EQ(same["test"], 48);
  EXPECT_EQ(same["accuracy"], own["accuracy"]);
  EXPECT_THAT(same["warnings"].dump(), HasSubstr("trained on other tiles of these images"));
  EXPECT_EQ(evaluate("1.tif", "classes.tif")["test"], 96);
}

TEST_F(Annotations, FaultsAreNamedAndFinishedWorkIsKept) {
  python(R"(
for name in 'ab': save(f'./{name}.png', stain(64, 64))
geojson('good.geojson', [qupath('A', box(0, 0, 64, 64))])
geojson('outside.geojson', [qupath('A', box(100, 0, 200, 64))])
geojson('small.geojson', [qupath('A', box(0, 0, 9, 9))])
geojson('unnamed.geojson', [feature([box(0, 0, 64, 64)], None)])
geojson('words.geojson', [qupath('A', [['a', 'b']])])
open('cut.geojson', 'w').write(open('good.geojson').read()[:90])
save('./wide.png', np.ones((64, 70), 'u1'))
save('./blank.png', np.zeros((64, 64), 'u1'))
)");
  for (const auto& [file, cause] : std::map<std::string, std::string>{
           {"outside.geojson", "all polygons lie outside the image"},
           {"small.geojson", "no class covers half of any tile"},
           {"unnamed.geojson", "no polygon has a class"},
           {"words.geojson", "it is not valid GeoJSON"},
           {"cut.geojson", "it is not valid GeoJSON"},
           {"wide.png", "it has 70 x 64 pixels, and the image 64 x 64"},
           {"blank.png", "it has no class"},
           {"b.png", "it has 3 bands"},
           {"absent.geojson", ""}}) {
    EXPECT_THAT(why(file), HasSubstr(std::format("a.png: its annotations {}: {}", file, cause)));
  }
  EXPECT_THAT(why("good.geojson", ""), HasSubstr("add --tile"));

  const auto extract = [&](const char* second) {
    const fs::path list = list_of("a.png,good.geojson\nb.png", second);
    return run_chromatex(Words{"extract", list, "--out", out} + words("--tile 32"s + few)).status;
  };
  EXPECT_EQ(extract(""), 2);
  EXPECT_EQ(extract("outside.geojson"), 2);
  EXPECT_EQ(extract("good.geojson"), 0);
  EXPECT_EQ(extracted(), 1);
  EXPECT_EQ(extract("cut.geojson"), 2);
  EXPECT_EQ(extract("good.geojson"), 0);
  EXPECT_EQ(extracted(), 0);
}

}  // namespace
}  // namespace chromatex
