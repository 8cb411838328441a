// The maps of slides and scenes, as GDAL reads them.
#include <csignal>

#include "end_to_end/large_images.hpp"

namespace chromatex {
namespace {

/// Checks a map's files against predict's lines, and prints the raster's size and the total area.
constexpr const char* map_checker = R"(
def check_map(name, tile, stride=None, place=(0, 1, 0, 0, 0, 1)):
    stride = stride or tile
    rows = [row for row in csv.DictReader(open('predicted.csv')) if row['x']]
    raster, chances = gdal.Open(f'maps/{name}.tif'), gdal.Open(f'maps/{name}.probability.tif').ReadAsArray()
    cells, names = raster.ReadAsArray(), raster.GetRasterBand(1).GetMetadata()
    margin = (tile - stride) / 2
    x, y = gdal.ApplyGeoTransform(place, margin, margin)
    assert np.allclose(raster.GetGeoTransform(), (x, *np.multiply(place[1:3], stride), y, *np.multiply(place[4:], stride)), 0, 1e-7)
    assert np.count_nonzero(cells) == len(rows)
    for row in rows:
        cell = int(row['y']) // stride, int(row['x']) // stride
        assert names[f'CLASS_{cells[cell]}'] == row['label'] and chances[cell] == np.float32(row['probability'])

    polygons = ogr.Open(f'maps/{name}.geojson')
    if raster.GetSpatialRef():
        assert polygons.GetLayer().GetSpatialRef().IsSame(raster.GetSpatialRef(), ['CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS'])
    burnt = gdal.GetDriverByName('MEM').CreateCopy('', raster)
    burnt.GetRasterBand(1).Fill(0)
    assert all(region.GetGeometryRef().IsValid() for region in polygons.GetLayer())
    traced = ogr.GetDriverByName('GPKG').CreateDataSource('/vsimem/traced.gpkg')
    gdal.Polygonize(raster.GetRasterBand(1), raster.GetRasterBand(1).GetMaskBand(), traced.CreateLayer('a'), -1)
    assert len(polygons.GetLayer()) == len(traced.GetLayer())
    for key, label in names.items():
        polygons.GetLayer().SetAttributeFilter(f"class = '{label}'")
        gdal.RasterizeLayer(burnt, [1], polygons.GetLayer(), burn_values=[int(key[6:])])
    assert (burnt.ReadAsArray() == cells).all()
    properties = [one['properties'] for one in json.load(open(f'maps/{name}.geojson'))['features']]
    assert np.isclose(sum(one['probability'] * one['tiles'] for one in properties), np.nansum(chances), 1e-4)

    areas = [line for line in csv.DictReader(open('maps/areas.csv')) if line['path'] == rows[0]['path']]
    for line in areas:
        count = sum(row['label'] == line['label'] for row in rows)
        assert int(line['tiles']) == count and float(line['share']) == count / len(rows)
    print(*cells.shape[::-1], f"{sum(float(line['area']) for line in areas):.6g}", areas[0]['unit'])
)";

class Maps : public LargeImages {
 protected:
  /// Loose tiles of 64 pixels in two classes, and a slide of 16 x 8 such tiles at random. They
  /// include rings, and tiles that meet only at a corner.
  void train_on_loose_tiles(const std::string& options) const {
    python(R"(
def patch(kind):
    return stain(64, 64) if kind else stain(8, 8).repeat(8, 0).repeat(8, 1)
for k in range(12): save(f'data/{"ab"[k % 2]}/{k}.png', patch(k % 2))
truth = (random.random((8, 16)) < 0.6).astype(int)
np.save('truth', truth)
pixels = np.vstack([np.hstack([patch(kind) for kind in row]) for row in truth])
pixels[:64, :64] = 240
slide('a.tif', pixels)
aperio('fine.tif', pixels.repeat(2, 0).repeat(2, 1), mpp=0.25)
save('./plain.png', pixels)
)");
    run_job("classify", data, out, options + " --search none --metric range --augment 0" + few);
  }

  Words command(const std::string& image, const std::string& options) const {
    return Words{"predict", out / "model.h5", scratch / image, "--maps", maps} + words(options);
  }

  /// Predicts, and runs `checks` in Python.
  std::string map(const std::string& image, const std::string& options, const std::string& checks,
                  int ranks = 0) const {
    write_file(scratch / "predicted.csv", succeed(command(image, options), ranks));
    return python(map_checker + checks);
  }

  std::map<fs::path, std::string> map_files() const {
    std::map<fs::path, std::string> files;
    for (const fs::path& file : files_below(maps)) files[file] = read_file(file);
    return files;
  }

  static constexpr const char* is_true = R"(
truth = np.load('truth.npy') + 1
truth[0, 0] = 0
assert (gdal.Open(f'maps/{name}.tif').ReadAsArray() == truth).all()
)";
  const fs::path maps = scratch / "maps";
};

TEST_F(Maps, AModelOfLooseTilesMapsASlideAtItsScale) {
  train_on_loose_tiles("--mpp 0.5");
  EXPECT_EQ(map("a.tif", "", "name = 'a'; check_map(name, 64)"s + is_true), "16 8 0.130048 mm2\n");
  EXPECT_EQ(map("fine.tif", "", "name = 'fine'; check_map(name, 128)"s + is_true, 3),
            "16 8 0.130048 mm2\n");
  EXPECT_EQ(map("plain.png", "--tile 64 --stride 16", "check_map('plain', 64, 16)"),
            "61 29 452864 px\n");
  EXPECT_EQ(csv_rows(read_file(maps / "areas.csv")).size(), 1 + 3 * 2)
      << "earlier maps stay listed";
  EXPECT_THAT(read_file(maps / "1-fine.png"), testing::StartsWith("\x89PNG"));
}

TEST_F(Maps, TilesAreShrunkAsTheLooseOnesWere) {
  train_on_loose_tiles("--shrink 32");
  for (const char* options : {"", "--tile 64"})
    EXPECT_EQ(map("a.tif", options, "name = 'a'; check_map(name, 64)"s + is_true),
              "16 8 0.130048 mm2\n");
}

TEST_F(Maps, TheGeoJsonHasQuPathsFormAndReadsBackAsTheSameClasses) {
  train_on_loose_tiles("");
  const std::string expected = map("a.tif", "", R"(
file = json.load(open('maps/a.geojson'))
assert file['type'] == 'FeatureCollection' and 'crs' not in file
assert any(len(one['geometry']['coordinates']) > 1 for one in file['features'])
for one in file['features']:
    own = one['properties']
    assert one['type'] == 'Feature' and own['objectType'] == 'annotation'
    assert own['classification']['name'] == own['class'] and len(own['classification']['color']) == 3
    assert own['measurements'] == {'probability': own['probability']}
for row in list(csv.DictReader(open('predicted.csv')))[1:]: print(f"a.tif#x={row['x']}&y={row['y']} {row['label']}")
)");
  for (const char* file : {"maps/a.geojson", "maps/a.tif"}) {
    const Table table = features(scratch.write("list.csv", "path,annotations\na.tif,"s + file),
                                 "--tile 64 --tissue no");
    std::string lines;
    for (const auto& [name, label] : std::views::zip(table.names, table.labels))
      lines += std::format("{} {}\n", name, label);
    EXPECT_EQ(lines, expected) << file;
  }
}

TEST_F(Maps, AKilledRunResumesAndGivesTheSameFilesOnAnyRanks) {
  train_on_loose_tiles("");
  const Words mapping = command("a.tif", "--stride 6 --threads 1");
  const std::string unbroken = succeed(mapping);
  const auto files = map_files();
  fs::remove_all(maps);
  Process run(chromatex_command(mapping));
  ASSERT_TRUE(eventually([&] {
    if (!fs::exists(maps / ".progress")) return false;
    return std::ranges::any_of(files_below(maps / ".progress"), [](const fs::path& file) {
      return read_file(file).find_first_not_of('\0') != std::string::npos;
    });
  }));
  ::kill(run.id(), SIGKILL);
  ASSERT_EQ(run.wait().status, 128 + SIGKILL);
  const Ended resumed = run_chromatex(mapping, 2);
  EXPECT_THAT(resumed.err, HasSubstr("rows are done already"));
  EXPECT_TRUE(resumed.out == unbroken);
  EXPECT_TRUE(map_files() == files);
}

TEST_F(Maps, BadSlidesAreNamedAndTheOthersAreMapped) {
  train_on_loose_tiles("--mpp 0.5");
  python(R"(
os.makedirs('new')
slide('new/good.tif', stain(256, 1024))
slide('new/unscaled.tif', stain(256, 1024), mpp=0)
for name, page in (('block', 0), ('level', 1)):
    aperio(f'new/{name}.tif', stain(512, 1024))
    start = tifffile.TiffFile(f'new/{name}.tif').pages[page].dataoffsets[0]
    with open(f'new/{name}.tif', 'r+b') as file:
        file.seek(start if page == 0 else start + 100)
        file.write(bytes(500)) if page == 0 else file.truncate()
)");
  scratch.write("maps/areas.csv", "the user's");
  EXPECT_THAT(refused(command("new", "")),
              AllOf(HasSubstr("block.tif: it is truncated, damaged"), HasSubstr("level.tif: it is"),
                    HasSubstr("unscaled.tif: it does not state its scale")));
  EXPECT_THAT(read_file(maps / "areas.csv"), AllOf(HasSubstr("good.tif"), Not(HasSubstr("block"))));
  EXPECT_EQ(read_file(maps / "areas.csv.kept"), "the user's");
}

TEST_F(Maps, ScenesAreMappedAtTheModelsScaleWithTrueAreas) {
  python(R"(
classes = 4 + np.arange(128) // 16 % 2 * np.ones((64, 1), int)
bands = random.normal(1000, 100 * (4 * classes - 15), (5, 64, 128)).astype('i2')
bands[:, :16, :16] = -9999
scene('a.tif', bands, no_data=-9999)
scene('classes.tif', classes[None])
scene('fine.tif', bands.repeat(3, 1).repeat(3, 2), no_data=-9999, place=(500000, 10, 0, 4000000, 0, -10))
scene('turned.tif', bands, no_data=-9999, place=(500000, 24, 18, 4000000, 18, -24))
scene('degrees.tif', bands, no_data=-9999, place=(10, 1e-3, 0, 60.032, 0, -1e-3), code=4326)
scene('mercator.tif', bands, no_data=-9999, place=(0, 30, 0, 8400698, 0, -30), code=3857)
scene('few.tif', bands[:4])
)");
  // The default job, with its altered copies of each triple.
  const auto result =
      run_job("classify", scratch.write("list.csv", "path,annotations\na.tif,classes.tif\n"), out,
              "--tile 16 --spaces rgb");
  EXPECT_EQ(result["accuracy"], 1);
  EXPECT_EQ(result["robustness"]["turned"], 1);
  const std::string same =
      "; assert (gdal.Open(f'maps/{name}.tif').ReadAsArray()[1] == [4, 5] * 4).all()";
  EXPECT_EQ(map("a.tif", "",
                "name = 'a'; check_map(name, 16, place=(500000, 30, 0, 4000000, 0, -30))" + same),
            "8 4 714.24 ha\n");
  EXPECT_EQ(
      map("fine.tif", "",
          "name = 'fine'; check_map(name, 48, place=(500000, 10, 0, 4000000, 0, -10))" + same),
      "8 4 714.24 ha\n");
  EXPECT_EQ(
      map("turned.tif", "", "check_map('turned', 16, place=(500000, 24, 18, 4000000, 18, -24))"),
      "8 4 714.24 ha\n");
  // At 60 degrees north, a degree is 55,800 m wide and 111,412 m high, and Mercator doubles
  // lengths.
  const auto hectares = [&](const char* image, const char* check) {
    return std::stod(map(image, "", check).substr(4));
  };
  EXPECT_NEAR(
      hectares("degrees.tif", "check_map('degrees', 16, place=(10, 1e-3, 0, 60.032, 0, -1e-3))"),
      31 * 256 * 55.8 * 111.412 / 1e4, 1);
  EXPECT_NEAR(
      hectares("mercator.tif", "check_map('mercator', 16, place=(0, 30, 0, 8400698, 0, -30))"),
      714.24 / 4, 1);
  EXPECT_THAT(refused(command("few.tif", "")),
              HasSubstr("few.tif: it has 4 bands, and lacks band 5, which the model needs"));
}

TEST_F(Maps, TheDefaultJobLearnsFromAnnotatedSlides) {
  python(R"(
for k in range(4):
    slide(f'{k}.tif', np.hstack([stain(64, 512), stain(8, 64).repeat(8, 0).repeat(8, 1)]))
geojson('a.geojson', [qupath('grainy', box(0, 0, 512, 64)), qupath('smooth', box(512, 0, 1024, 64))])
open('list.csv', 'w').write('path,annotations\n' + ''.join(f'{k}.tif,a.geojson\n' for k in range(4)))
)");
  const auto result = run_job("classify", scratch / "list.csv", out, "--tile 64 --spaces rgb", 2);
  EXPECT_EQ(result["accuracy"], 1);
  EXPECT_EQ(result["robustness"]["turned"], 1);
  EXPECT_EQ(map("0.tif", "", "check_map('0', 64)"), "16 1 0.016384 mm2\n");
}

TEST_F(Maps, TheLandsatMapOverlaysItsScene) {
  const auto folder = shared_path("data/large");
  if (!folder) GTEST_SKIP() << "the shared data is missing";
  for (const char* name : {"landsat7-8-bands.tif", "landsat7-labels.tif"})
    fs::copy(*folder / name, scratch / name);
  run_job("classify",
          scratch.write("list.csv", "path,annotations\nlandsat7-8-bands.tif,landsat7-labels.tif\n"),
          out, "--tile 4 --spaces rgb");
  EXPECT_EQ(map("list.csv", "", R"(
own, drawn = gdal.Open('landsat7-8-bands.tif'), gdal.Open('maps/landsat7-8-bands.tif')
check_map('landsat7-8-bands', 4, place=own.GetGeoTransform())
assert drawn.GetSpatialRef().IsSame(own.GetSpatialRef())
labels = gdal.Open('landsat7-labels.tif').ReadAsArray()
laid = gdal.Warp('', drawn, format='MEM', outputBounds=(462405, 1734315, 469905, 1741815), width=250, height=250).ReadAsArray()
assert (laid == labels)[labels > 0].mean() > 0.8
)"),
            "62 62 5535.36 ha\n");
}

}  // namespace
}  // namespace chromatex
