// Slides and scenes, against the same pixels cut with openslide-python and GDAL.
#include <format>

#include "end_to_end/large_images.hpp"

namespace chromatex {
namespace {

TEST_F(LargeImages, TilesOfARealSlideEqualThoseOfOpenSlidePython) {
  const auto slide = shared_path("data/large/cmu-1-small-region.svs");
  if (!slide) GTEST_SKIP() << "the shared data is missing";
  fs::copy(*slide, data / "a.svs");
  python(R"(
slide = openslide.OpenSlide('data/a.svs')
for k in range(88):
    save(f'cut/{k:02}.png', slide.read_region((k % 8 * 256, k // 8 * 256), 0, (256, 256)).convert('RGB'))
)");
  const Table all = features(data, "--tile 256 --tissue no", 2);
  EXPECT_TRUE(all.values == features(cut).values);
  const Table tissue = features(data, "--tile 256");
  EXPECT_THAT(tissue.names, AllOf(testing::Contains("a.svs#x=1024&y=1024"),
                                  Not(testing::Contains("a.svs#x=0&y=0"))));
}

TEST_F(LargeImages, BandsOfARealSceneEqualThoseOfGdal) {
  const auto scene = shared_path("data/large/landsat7-8-bands.tif");
  if (!scene) GTEST_SKIP() << "the shared data is missing";
  fs::copy(*scene, data / "a.tif");
  python(R"(
for k in range(4):
    window = [k % 2 * 100, k // 2 * 100, 100, 100]
    gdal.Translate('part.tif', 'data/a.tif', bandList=[4, 3, 2], srcWin=window, noData='none',
                   outputType=gdal.GDT_Byte, scaleParams=[[0, 4096, 0, 255]])
    save(f'cut/{k}.png', np.moveaxis(gdal.Open('part.tif').ReadAsArray(), 0, 2))
)");
  EXPECT_EQ(features(data, "--tile 100 --bands 4,3,2 --range 0,4096").values, features(cut).values);
}

TEST_F(LargeImages, ASlideIsReadAtAScaleOrLevelAndNamedInItsFinestPixels) {
  python(R"(
pixels = stain(1024, 2048)
slide('data/a.tif', pixels)
for folder, small in (('half', halved(pixels)), ('quarter', halved(halved(pixels)))):
    save(f'{folder}/a.png', small)
)");
  const Table half = features(data, "--tile 128 --mpp 1", 3);
  EXPECT_EQ(half.names.at(9), "a.tif#x=256&y=256");
  EXPECT_TRUE(half.values == features(scratch / "half", "--tile 128").values);
  const Table quarter = features(scratch / "quarter", "--tile 128");
  EXPECT_TRUE(features(data, "--tile 128 --level 1").values == quarter.values);
  EXPECT_TRUE(features(data, "--tile 128 --mpp 2").values == quarter.values);
  EXPECT_EQ(extracted(), 0);
  EXPECT_THAT(why_refused("--level 2"), HasSubstr("a.tif: it has no level 2"));
}

TEST_F(LargeImages, GlassPenAndBordersAreNoTissueAndASmallerMaskServes) {
  python(R"(
pixels = random.integers(238, 245, (512, 1536, 3)).astype('u1')
pixels[:256, :666] = stain(256, 666)
pixels[256:, :100] = stain(256, 100)
for x, colour in ((768, (10, 10, 12)), (1024, (40, 160, 110)), (1280, (30, 70, 200))):
    pixels[:256, x:x + 256] = colour
slide('data/a.tif', pixels)
save('masks/a.png', np.array([[0, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0]], 'u1'))
)");
  EXPECT_EQ(features(data, "--tile 256").names,
            (Words{"a.tif#x=0&y=0", "a.tif#x=256&y=0", "a.tif#x=512&y=0"}));
  const fs::path list = scratch.write("list.csv", "path,mask\ndata/a.tif,masks/a.png\n");
  EXPECT_EQ(features(list, "--tile 256").names, Words{"data/a.tif#x=256&y=0"});
  EXPECT_EQ(features(list, "--tile 256 --tissue no").names.size(), 2);
}

TEST_F(LargeImages, ADamagedBlockAndAMissingScaleAreNamedAndGoodTilesAreKept) {
  python(R"(
slide('data/a.tif', stain(512, 1024), mpp=0, compression='zlib')
start = tifffile.TiffFile('data/a.tif').pages[0].dataoffsets[0]
with open('data/a.tif', 'r+b') as file:
    file.seek(start)
    file.write(bytes(500))
)");
  EXPECT_THAT(why_refused("--tile 256 --mpp 1"), HasSubstr("a.tif: it does not state its scale"));
  EXPECT_THAT(why_refused("--tile 256"), HasSubstr("a.tif: it is truncated, damaged"));
  EXPECT_EQ(run_python("import h5py; print((h5py.File('out/features.h5')['done'][:] == 1).sum())",
                       {}, scratch.path()),
            "7\n");
}

TEST_F(LargeImages, EveryTripleOfALargeSceneGetsTheFeaturesAndNoDataIsOutside) {
  python(R"(
bands = random.integers(-500, 3000, (4, 2048, 2304)).astype('i2')
bands[3, :700, :1024] = -9999
scene('data/a.tif', bands, no_data=-9999, options=['TILED=YES'])
scene('strips.tif', bands, no_data=-9999)
save('first/a.png', to_bytes(bands[:3, 1024:, 1024:2048], -100, 2000))
save('second/a.png', to_bytes(bands[[3, 3, 3], 1024:, 1024:2048], -100, 2000))
)");
  const Table tiles = features(data, "--tile 1024 --range -100,2000", 2);
  ASSERT_EQ(tiles.names, (Words{"a.tif#x=1024&y=0", "a.tif#x=0&y=1024", "a.tif#x=1024&y=1024"}));
  EXPECT_THAT(succeed({"export", out}), HasSubstr("/triple2"));
  EXPECT_EQ(tiles.values[2],
            features(scratch / "first").values[0] + features(scratch / "second").values[0]);
  EXPECT_EQ(
      features(scratch.write("list.csv", "path\nstrips.tif\n"), "--tile 1024 --range -100,2000")
          .values,
      tiles.values);
  EXPECT_THAT(why_refused("--bands 1,2,5"), HasSubstr("a.tif: it has 4 bands, and lacks band 5"));
}

TEST_F(LargeImages, ChannelPagesJpeg2000AndAVrtGiveTheSameBands) {
  python(R"(
bands = random.integers(0, 4000, (3, 80, 96)).astype('u2')
scene('data/a.tif', bands, gdal.GDT_Float32)
tifffile.imwrite('data/b.tif', bands, imagej=True, photometric='minisblack', metadata={'axes': 'CYX'})
gdal.Translate('data/c.jp2', 'data/a.tif', outputType=gdal.GDT_UInt16, creationOptions=['REVERSIBLE=YES', 'QUALITY=100'])
gdal.Translate('data/d.vrt', 'data/a.tif')
tifffile.imwrite('data/e.tif', np.moveaxis(bands, 0, 2), photometric='rgb')
save('cut/a.png', to_bytes(bands[::-1], 100, 3000))
)");
  EXPECT_EQ(features(data, "--bands 3,2,1 --range 100,3000").values,
            std::vector(5, features(cut).values[0]));
  python(
      "tifffile.imwrite('data/b.tif', np.ones((3, 9, 9), 'u1'), imagej=True, metadata={'axes': "
      "'ZYX'})");
  EXPECT_THAT(why_refused("--range 0,255"), HasSubstr("b.tif: it is a multi-page TIFF or a stack"));
}

TEST_F(LargeImages, RangesComeFromTheTrainingImagesAndStayInTheStoreAndTheModel) {
  const std::string expected = python(R"(
lines, training = ['path,label,split'], []
for k in range(16):
    bands = random.normal(1000 + 300 * (k % 2), 100 * (1 + k // 12), (4, 32, 32)).astype('f4')
    scene(f'data/{k}.tif', bands, gdal.GDT_Float32)
    lines.append(f'data/{k}.tif,{"ab"[k % 2]},{"train" if k < 12 else "test"}')
    if k < 12: training.append(bands[3].astype(float))
open('list.csv', 'w').write('\n'.join(lines) + '\n')
scene('new.tif', random.normal(9000, 100, (4, 32, 32)), gdal.GDT_Float32)
print(np.percentile(training, (0.5, 99.5)).round(3))
)");
  const fs::path list = scratch / "list.csv";
  run_job("classify", list, out, "--search none --metric range"s + few);
  EXPECT_EQ(python("import h5py; print(h5py.File('out/model.h5')['options/ranges'][6:8].round(3))"),
            expected);
  // Alone, an image is scaled as it was in training, and so finds itself.
  EXPECT_THAT(succeed({"query", out / "model.h5", data / "1.tif", "--top", "1"}),
              HasSubstr(",data/1.tif,0,b"));
  EXPECT_THAT(refused({"predict", out / "model.h5", files_below(textures)[0]}),
              HasSubstr("lacks band 4, which the model needs"));
  write_file(list, read_file(list) + "new.tif,b,train\n");
  features(list);
  EXPECT_EQ(extracted(), 1);
}

TEST_F(LargeImages, AModelReadsAnotherScannersSlideAtItsOwnScale) {
  python(R"(
for k in range(4):
    os.makedirs(f'data/{k % 2}', exist_ok=True)
    pixels = stain(256, 1024) // (1 + k % 2)
    slide(f'data/{k % 2}/{k}.tif', pixels)
slide('fine.tif', pixels.repeat(2, 0).repeat(2, 1), mpp=0.25)
)");
  run_job("retrieve", data, out, "--tile 256 --search none --metric range --top 2"s + few);
  EXPECT_THAT(succeed({"query", out / "model.h5", scratch / "fine.tif", "--top", "1"}),
              HasSubstr("fine.tif#x=512&y=0,1,1/3.tif#x=256&y=0,0,1"));
}

TEST_F(LargeImages, TheLimitsAreRefusedFromTheHeader) {
  const std::string vrt =
      R"(<VRTDataset rasterXSize="{}" rasterYSize="9000"><VRTRasterBand dataType="Byte"/></VRTDataset>)";
  const auto write = [&](int width) {
    write_file(data / "a.vrt", std::vformat(vrt, std::make_format_args(width)));
  };
  write(250'001);
  EXPECT_THAT(why_refused("--tile 256"), HasSubstr("limit of 250000 a side"));
  write(250'000);
  EXPECT_THAT(why_refused(""), HasSubstr("Add --tile"));
}

TEST_F(LargeImages, NoFileMakesItContactAServer) {
  // The only address in these files is that of the test's own listener.
  EXPECT_EQ(python(R"(
import socket, subprocess
listener = socket.create_server(('127.0.0.1', 0))
url = f'http://127.0.0.1:{listener.getsockname()[1]}/a.tif'
def vrt(source):
    return f'''<VRTDataset rasterXSize="2400" rasterYSize="2400"><VRTRasterBand dataType="Byte"><SimpleSource>
        <SourceFilename>{source}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>'''
scene('local.tif', np.ones((1, 2400, 2400), 'u1'), gdal.GDT_Byte)
open('inner.vrt', 'w').write(vrt('/vsicurl/' + url))
open('service.xml', 'w').write(f'<GDAL_WMTS><GetCapabilitiesUrl>{url}</GetCapabilitiesUrl></GDAL_WMTS>')
def extract(path):
    open('list.csv', 'w').write(f'path\n{path}\n')
    return subprocess.run([sys.argv[1], 'extract', 'list.csv', '--out', 'out', '--shrink', '64'],
                          capture_output=True, text=True, timeout=200)
for source in (url, '/vsicurl/' + url, '/vsicurl_streaming/' + url, 'inner.vrt', 'service.xml'):
    open('a.vrt', 'w').write(vrt(source))
    ended = extract('a.vrt')
    assert ended.returncode == 2 and 'a.vrt: ' in ended.stderr, ended
    assert source == 'service.xml' or 'not a local file' in ended.stderr, ended
for source in (url, '/vsicurl/' + url, '/vsicurl?url=' + url):
    open('local.tif.aux.xml', 'w').write(
        f'<PAMDataset><Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{source}</MDI></Metadata></PAMDataset>')
    assert extract('local.tif').returncode == 0
listener.setblocking(False)
try: listener.accept()
except BlockingIOError: print('no connection')
)",
                   {program_path()}),
            "no connection\n");
}

TEST_F(LargeImages, ARunOnPicturesLoadsNeitherLibrary) {
  const Ended ended =
      Process(Words{"env", "LD_DEBUG=libs"} +
              chromatex_command(Words{"extract", textures, "--out", out} + words(quick)))
          .wait();
  EXPECT_THAT(ended.err, AllOf(HasSubstr("libtiff"), Not(HasSubstr("libgdal")),
                               Not(HasSubstr("libopenslide"))));
}

}  // namespace
}  // namespace chromatex
