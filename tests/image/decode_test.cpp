#include "image/decode.hpp"

#include <rapidcheck.h>

#include <cmath>
#include <format>
#include <map>
#include <opencv2/imgcodecs.hpp>
#include <random>
#include <thread>

#include "core/error.hpp"
#include "image/encode.hpp"
#include "image/image_files.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

std::string why_bad(const std::string& file, int bit_depth = 0) {
  return refusal([&] { decode(file, bit_depth); });
}

Samples with_alpha(const Samples& opaque, uint16_t alpha) {
  Samples samples{opaque.width, opaque.height, opaque.channels + 1, opaque.bits, {}};
  for (size_t i = 0; i < opaque.values.size(); ++i) {
    samples.values.push_back(opaque.values[i]);
    if ((i + 1) % opaque.channels == 0) samples.values.push_back(alpha);
  }
  return samples;
}

/// Every way to store 8-bit grey or RGB samples without loss.
std::map<std::string, std::string> lossless_files(const Samples& picture) {
  const bool grey = picture.channels == 1;
  std::map<std::string, std::string> files{
      {"bmp", opencv_file(picture, ".bmp")},
      {"pnm", opencv_file(picture, ".pnm")},
      {"pnm text", opencv_file(picture, ".pnm", {cv::IMWRITE_PXM_BINARY, 0})},
      {"ras", opencv_file(picture, ".ras")},
      {"webp", opencv_file(picture, ".webp", {cv::IMWRITE_WEBP_QUALITY, 101})}};
  for (const Samples& samples :
       {picture, widened(picture), with_alpha(picture, 255), widened(with_alpha(picture, 255))}) {
    const std::string kind = std::format(" {} x {} bits", samples.channels, samples.bits);
    files["png" + kind] = png_file(samples);
    files["interlaced png" + kind] = png_file(samples, {.interlaced = true});
    for (int way = 0; way < 8; ++way) {
      files[std::format("tiff {}{}", way, kind)] =
          tiff_file(samples, {.photometric = grey ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB,
                              .compression = way < 4 ? COMPRESSION_NONE
                                             : grey  ? COMPRESSION_LZW
                                                     : COMPRESSION_ADOBE_DEFLATE,
                              .planar = bool(way & 1),
                              .tiled = bool(way & 2),
                              .mode = way % 3 == 0   ? "wl"
                                      : way % 3 == 1 ? "wb"
                                                     : "w8",
                              .extra = samples.channels % 2 ? -1 : way % 3});
    }
  }
  return files;
}

TEST(Decode, OnePictureIsTheSameInEveryLosslessFormat) {
  for (const int channels : {1, 3}) {
    const Samples picture = noise_samples(37, 19, channels);
    for (const auto& [name, file] : lossless_files(picture)) {
      SCOPED_TRACE(name);
      const Image image = decode(file);
      EXPECT_EQ(image.rgb, as_rgb(picture));
      EXPECT_TRUE(image.mask.empty());
      EXPECT_EQ(read_header(file).width, 37);
      EXPECT_EQ(read_header(file).sixteen_bit, name.ends_with("16 bits"));
      EXPECT_EQ(depth_evidence(file), DepthEvidence::none);
    }
  }
}

TEST(Decode, UndoesEveryPngFilterAtAnySize) {
  const auto property = [] {
    // Few levels make the Paeth predictor's ties common.
    Samples picture = noise_samples(*rc::gen::element(0, 230) + *rc::gen::inRange(1, 40),
                                    *rc::gen::inRange(1, 40), *rc::gen::element(1, 3),
                                    *rc::gen::element(2, 8), *rc::gen::arbitrary<unsigned>());
    picture.bits = 8;
    const Samples stored = *rc::gen::arbitrary<bool>() ? with_alpha(picture, 9) : picture;
    for (const int filter : {PNG_FILTER_NONE, PNG_FILTER_SUB, PNG_FILTER_UP, PNG_FILTER_AVG,
                             PNG_FILTER_PAETH, PNG_ALL_FILTERS}) {
      RC_ASSERT(decode(png_file(stored, {.filters = filter})).rgb == as_rgb(picture));
    }
    RC_ASSERT(decode(png_file(stored, {.interlaced = true})).rgb == as_rgb(picture));
  };
  on_every_simd_target([&] { EXPECT_TRUE(rc::check(property)); });
}

TEST(Decode, JpegAgreesWithOpenCv) {
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const std::string file = jpeg_file(noise_samples(21, 13, orientation < 7 ? 3 : 1),
                                       "Exif\0\0"s + exif_block(orientation), orientation % 2);
    const cv::Mat bgr = cv::imdecode(FileBytes(file.begin(), file.end()), cv::IMREAD_COLOR);
    FileBytes rgb(bgr.datastart, bgr.dataend);
    for (size_t i = 0; i < rgb.size(); i += 3) std::swap(rgb[i], rgb[i + 2]);
    EXPECT_EQ(decode(file).rgb, rgb) << orientation;
    EXPECT_EQ(read_header(file).width, bgr.cols);
  }
}

TEST(Decode, TurnsPngAndTiffUpright) {
  const Samples stored{3, 2, 1, 8, {1, 2, 3, 4, 5, 6}};
  const std::map<int, std::vector<uint16_t>> upright{
      {3, {6, 5, 4, 3, 2, 1}}, {6, {4, 1, 5, 2, 6, 3}}, {8, {3, 6, 2, 5, 1, 4}}};
  for (const auto& [turn, values] : upright) {
    EXPECT_EQ(decode(png_file(stored, {.chunks = {{"eXIf", exif_block(turn)}}})).rgb,
              greys(values));
    EXPECT_EQ(decode(tiff_file(stored, {.photometric = 1, .orientation = turn})).rgb,
              greys(values));
  }
}

TEST(Decode, ExpandsPalettesAndFewBits) {
  const Samples bits = one_row(1, 1, {0, 1, 1});
  EXPECT_EQ(decode(png_file(bits)).rgb, greys({0, 255, 255}));
  EXPECT_EQ(decode(tiff_file(bits, {.photometric = PHOTOMETRIC_MINISWHITE})).rgb,
            greys({255, 0, 0}));
  EXPECT_EQ(decode("P4\n3 1\n\x60").rgb, greys({255, 0, 0}));
  EXPECT_EQ(decode("P1 # note\n3 1\n011").rgb, greys({255, 0, 0}));
  EXPECT_EQ(decode(png_file(one_row(1, 2, {1, 2}))).rgb, greys({85, 170}));
  EXPECT_EQ(decode(png_file(bits, {.palette = {{1, 2, 3}, {4, 5, 6}}})).rgb,
            (FileBytes{1, 2, 3, 4, 5, 6, 4, 5, 6}));
  EXPECT_EQ(
      decode(tiff_file(bits, {.photometric = PHOTOMETRIC_PALETTE, .grey_map = {2570, 514}})).rgb,
      greys({10, 2, 2}));
  EXPECT_THAT(why_bad(png_file(bits, {.palette = {{1, 2, 3}}})), HasSubstr("palette"));
}

TEST(Decode, ConvertsCmykAndYCbCr) {
  const FileBytes orange{200, 100, 0};
  EXPECT_EQ(
      decode(tiff_file(one_row(4, 8, {0, 128, 255, 55}), {.photometric = PHOTOMETRIC_SEPARATED}))
          .rgb,
      orange);
  EXPECT_EQ(decode(jpeg_file(one_row(4, 8, {255, 127, 0, 200}))).rgb, orange);
  const Samples flat{32, 32, 3, 8, std::vector<uint16_t>(32 * 32 * 3, 128)};
  for (const bool tiled : {false, true}) {
    const TiffStyle style{PHOTOMETRIC_YCBCR, COMPRESSION_JPEG, false, tiled};
    EXPECT_EQ(decode(tiff_file(flat, style)).rgb, as_rgb(flat));
  }
}

TEST(Decode, ReadsGreyAndRgbSunRasters) {
  EXPECT_EQ(decode(big_endian({0x59A66A95, 2, 1, 8, 2, 1, 0, 0}) + "\5\7").rgb, greys({5, 7}));
  EXPECT_EQ(decode(big_endian({0x59A66A95, 1, 1, 24, 4, 3, 0, 0}) + "\1\2\3\4").rgb,
            (FileBytes{1, 2, 3}));
}

TEST(Decode, TransparentPixelsAreOutside) {
  const Samples rgba = one_row(4, 8, {9, 9, 9, 0, 0, 0, 0, 255, 7, 7, 7, 1});
  const std::string bmp =
      "BM" + little_endian({82,     0,    70,         56,       3,          1,         0x200001,
                            3,      12,   0,          0,        0,          0,         0xFF0000,
                            0xFF00, 0xFF, 0xFF000000, 0x090909, 0xFF000000, 0x01070707});
  for (const std::string& file :
       {png_file(rgba), png_file(widened(rgba)), tiff_file(rgba, {.extra = EXTRASAMPLE_UNASSALPHA}),
        tiff_file(one_row(4, 8, {0, 0, 0, 0, 0, 0, 0, 255, 1, 1, 1, 36}),
                  {.extra = EXTRASAMPLE_ASSOCALPHA}),
        opencv_file(rgba, ".webp", {cv::IMWRITE_WEBP_QUALITY, 101}), bmp,
        png_file(one_row(1, 8, {9, 0, 7}), {.transparent_grey = 9}),
        png_file(one_row(1, 8, {0, 1, 2}),
                 {.palette = {{9, 9, 9}, {0, 0, 0}, {7, 7, 7}}, .palette_alpha = {0}})}) {
    const Image image = decode(file);
    EXPECT_EQ(image.mask, (FileBytes{0, 255, 255}));
    EXPECT_EQ(image.rgb, greys({0, 0, 7}));
  }
}

TEST(Decode, ScalesEveryValueByTheBitDepth) {
  for (const int depth : {10, 12, 16}) {
    std::vector<uint16_t> values, scaled;
    for (int value = 0; value < 1 << depth; ++value) {
      values.push_back(value);
      scaled.push_back(std::lround(value * 255.0 / ((1 << depth) - 1)));
    }
    EXPECT_TRUE(decode(png_file(one_row(1, 16, values)), depth).rgb == greys(scaled)) << depth;
  }
  EXPECT_THAT(why_bad(png_file(one_row(1, 16, {4096})), 12), HasSubstr("--bit-depth 12"));
  EXPECT_EQ(decode(png_file(one_row(1, 8, {200})), 12).rgb, greys({200}));
}

TEST(Decode, BelievesAFileThatStatesItsDepth) {
  for (const std::string& file :
       {"P5 2 1 4095\n\x0F\xFF\x05\x55"s, "P2 2 1 4095 4095 1365"s, "P5 2 1 15\n\x0F\x05"s,
        "P2 2 1 15 15 5"s, tiff_file(one_row(1, 12, {4095, 1365}), {.photometric = 1})}) {
    EXPECT_EQ(decode(file).rgb, greys({255, 85}));
    EXPECT_FALSE(read_header(file).sixteen_bit);
  }
}

TEST(Decode, WeighsTheEvidenceOfDepth) {
  EXPECT_EQ(depth_evidence(png_file(one_row(2, 16, {16383, 65535, 50000, 0}))),
            DepthEvidence::dark);
  EXPECT_EQ(depth_evidence(png_file(one_row(1, 16, {3, 16384}))), DepthEvidence::full);
  EXPECT_EQ(depth_evidence(png_file(one_row(1, 16, {0, 514}))), DepthEvidence::none);
}

TEST(Decode, NoDataInternalMasksAndSparseTilesAreOutside) {
  const Image no_data = decode(tiff_file(one_row(3, 8, {7, 7, 7, 7, 0, 1}), {.no_data = "7"}));
  EXPECT_EQ(no_data.mask, (FileBytes{0, 255}));
  EXPECT_EQ(no_data.rgb, (FileBytes{0, 0, 0, 7, 0, 1}));
  // The no-data value is neither too large for the depth nor evidence of it.
  const std::string deep =
      tiff_file(one_row(1, 16, {65535, 4095}), {.photometric = 1, .no_data = "65535"});
  EXPECT_EQ(decode(deep, 12).rgb, greys({0, 255}));
  EXPECT_EQ(depth_evidence(deep), DepthEvidence::dark);
  EXPECT_TRUE(read_header(deep).revised);

  const std::string masked =
      tiff_pages_file({{one_row(1, 8, {5, 6, 7}), {.photometric = 1}},
                       {one_row(1, 1, {1, 0, 1}),
                        {.photometric = PHOTOMETRIC_MASK, .subfile_type = FILETYPE_MASK}}});
  EXPECT_EQ(decode(masked).mask, (FileBytes{255, 0, 255}));
  EXPECT_TRUE(read_header(masked).transparent);

  for (const int compression : {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE}) {
    const Image sparse = decode(tiff_file(
        noise_samples(48, 16, 3), {.compression = compression, .tiled = true, .sparse_tile = 1}));
    EXPECT_EQ(sparse.view().count_inside(), 2 * 16 * 16);
    EXPECT_EQ(sparse.view().part({16, 0, 16, 16}).count_inside(), 0);
  }
}

TEST(Decode, PassesOverThumbnailLabelAndPyramidPages) {
  const Samples rgb = noise_samples(20, 16, 3), small = noise_samples(10, 8, 3);
  for (const std::string& file :
       {tiff_pages_file({{rgb, {}}, {small, {}}, {noise_samples(5, 4, 3), {}}}),
        tiff_pages_file(
            {{small, {.subfile_type = FILETYPE_REDUCEDIMAGE}}, {rgb, {.planar = true}}}),
        tiff_pages_file({{rgb, {}}, {rgb, {.subfile_type = FILETYPE_REDUCEDIMAGE}}}),
        tiff_pages_file(
            {{rgb, {}}, {noise_samples(30, 30, 3), {.description = "Scanner\nlabel 30x30"}}})}) {
    EXPECT_EQ(decode(file).rgb, as_rgb(rgb));
  }
}

TEST(Decode, ReadsOldStyleJpegInTiff) {
  Samples ramp{32, 32, 3, 8, {}};
  for (int k = 0; k < 32 * 32; ++k) {
    ramp.values.append_range(
        std::array<uint16_t, 3>{uint16_t(60 + k % 32), uint16_t(90 + k / 32), 200});
  }
  const std::string jpeg = jpeg_file(ramp);
  const Image image = decode(raw_tiff_file({{TIFFTAG_IMAGEWIDTH, 32},
                                            {TIFFTAG_IMAGELENGTH, 32},
                                            {TIFFTAG_BITSPERSAMPLE, 8},
                                            {TIFFTAG_SAMPLESPERPIXEL, 3},
                                            {TIFFTAG_COMPRESSION, COMPRESSION_OJPEG},
                                            {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_YCBCR},
                                            {TIFFTAG_JPEGIFOFFSET, 8},
                                            {TIFFTAG_JPEGIFBYTECOUNT, jpeg.size()}},
                                           jpeg));
  ASSERT_EQ(image.rgb.size(), ramp.values.size());
  for (size_t k = 0; k < image.rgb.size(); ++k) ASSERT_NEAR(image.rgb[k], ramp.values[k], 4) << k;
}

TEST(Decode, ReadsEveryKindOfBmp) {
  const std::string rgb555 = bmp_file(2, 1, 16, 0, {}, little_endian({0x7FFF | 0x0200 << 16}));
  EXPECT_EQ(decode(rgb555).rgb, (FileBytes{255, 255, 255, 0, 132, 0}));
  EXPECT_TRUE(read_header(rgb555).revised);
  EXPECT_EQ(decode(bmp_file(2, 1, 16, 3, {0xF800, 0x7E0, 0x1F}, little_endian({0x07E0F800}))).rgb,
            (FileBytes{255, 0, 0, 0, 255, 0}));
  EXPECT_EQ(decode(bmp_file(1, 1, 32, 3, {0xFF, 0xFF00, 0xFF0000}, "\1\2\3\4")).rgb,
            (FileBytes{1, 2, 3}));
  EXPECT_EQ(
      decode(bmp_file(1, 1, 32, 3, {0x3FF00000, 0xFFC00, 0x3FF}, little_endian({0x3FF00200}))).rgb,
      (FileBytes{255, 0, 128}));
  const std::vector<uint32_t> palette{0x050505, 0x060606, 0x070707};
  EXPECT_EQ(decode(bmp_file(3, -2, 4, 0, palette, "\x01\x20\0\0\x22\x10\0\0"s)).rgb,
            greys({5, 6, 7, 7, 7, 6}));
  EXPECT_EQ(decode(bmp_file(3, 1, 1, 0, palette, "\xA0\0\0\0"s)).rgb, greys({6, 5, 6}));
  // A run, a literal, a jump and an early end, from the bottom row up.
  const std::string rle8 = bmp_file(4, 2, 8, 1, palette, "\1\2\0\3\1\0\1\0\0\0\0\2\1\0\2\2\0\1"s);
  EXPECT_EQ(decode(rle8).rgb, greys({5, 7, 7, 5, 7, 6, 5, 6}));
  EXPECT_THAT(why_bad(rle8.substr(0, rle8.size() - 5)), HasSubstr("truncated"));
  EXPECT_EQ(decode(bmp_file(3, 1, 4, 2, palette, "\3\x12\0\1"s)).rgb, greys({6, 7, 6}));
  EXPECT_THAT(why_bad(bmp_file(3, 1, 8, 1, palette, "\x09\1\0\1"s)), HasSubstr("damaged"));
}

TEST(Decode, AWholeJpegMayHavePaddingOrATrailer) {
  for (const bool progressive : {false, true}) {
    const std::string whole = jpeg_file(noise_samples(48, 40, 3), "", progressive);
    const std::string data = whole.substr(0, whole.size() - 2), end = "\xFF\xD9";
    for (const std::string& tail :
         {std::string(3, '\0') + end, std::string(5000, '\0') + end, std::string(40, '\xFF') + end,
          std::string(40, 'U') + end, end + "more", ""s, std::string(300, '\0'),
          "\0\0 a camera's own trailer"s,
          "\x91\x13\xC7\x02\xEE\x80\x45\x99\xA1\x07\xFF\x31\x12"s}) {
      EXPECT_EQ(decode(data + tail).rgb, decode(whole).rgb) << progressive << tail.size();
    }
  }
}

TEST(Decode, AJpegThatIsCutOrFilledWithZerosIsBad) {
  for (const bool progressive : {false, true}) {
    const std::string whole = jpeg_file(noise_samples(48, 40, 3), "", progressive);
    for (const size_t kept : {whole.size() / 2, whole.size() * 9 / 10, whole.size() - 40,
                              whole.rfind("\xFF\xDA"), whole.rfind("\xFF\xC4")}) {
      const std::string cut = whole.substr(0, kept), zeros(whole.size() - kept, '\0');
      for (const std::string& file : {cut, cut + zeros, cut + zeros + std::string(9000, '\0')}) {
        EXPECT_NE(why_bad(file), "") << progressive << ' ' << kept << ' ' << file.size();
      }
    }
  }
  const std::string whole = jpeg_file(noise_samples(48, 40, 3));
  std::string hole = whole, filled = whole;
  hole.replace(whole.size() / 2, 400, 400, '\0');
  filled.replace(whole.size() / 2, whole.size() / 2 - 2, 9000, '\0');
  EXPECT_THAT(why_bad(hole), HasSubstr("damaged"));
  EXPECT_THAT(why_bad(filled), HasSubstr("damaged"));
}

TEST(ImageSource, ReadsAWindowAndRefusesAHugeFileUnread) {
  const Scratch scratch;
  const auto source = open_image(scratch.write("a", png_file({3, 2, 1, 8, {1, 2, 3, 4, 5, 6}})));
  EXPECT_EQ(source->header().bands, 1);
  EXPECT_EQ(source->read({1, 0, 1, 2}, 0, 0).rgb, greys({2, 5}));
  // Reading one of these sparse files would take 100 GB.
  for (const auto& [start, cause] : {std::pair{"P6 60000 60000 255\n", "60000 x 60000"},
                                     {"P6 6 6 255\n", "bytes, more than the limit"},
                                     {"notes", "not an image"}}) {
    fs::resize_file(scratch.write("huge", start), size_t{100} << 30);
    EXPECT_THAT(refusal([&] { open_image(scratch / "huge"); }), HasSubstr(cause));
  }
}

TEST(Decode, NamesWhatItDoesNotRead) {
  const Samples rgb = noise_samples(4, 4, 3);
  const std::vector<std::pair<std::string, std::string>> causes{
      {"", "empty"},
      {"BMW and other text", "not an image"},
      {"GIF89a", "GIF"},
      {"\0\0\0\x18"s + "ftypheic", "HEIC"},
      {png_file(rgb, {.chunks = {{"acTL", big_endian({2, 0})}}}), "animation of 2"},
      {"P5 1 1 255\naP5 1 1 255\nb", "several images"},
      {tiff_pages_file({{rgb, {}}, {rgb, {}}}), "multi-page"},
      {tiff_file(rgb, {.description = "ImageJ=1.54\nimages=3\nslices=3"}), "stack of 3"},
      {tiff_file(rgb, {.subfile_type = FILETYPE_REDUCEDIMAGE}), "preview"},
      {tiff_file(widened(rgb), {.format = SAMPLEFORMAT_INT}), "signed"},
      {tiff_file(widened(rgb), {.format = SAMPLEFORMAT_IEEEFP}), "floating-point"},
      {tiff_file(rgb, {.photometric = PHOTOMETRIC_CIELAB}), "not RGB"},
      {tiff_file(noise_samples(4, 4, 6)), "6 bands"},
      {tiff_file(noise_samples(4, 4, 4), {.extra = EXTRASAMPLE_UNSPECIFIED}), "4 bands"}};
  for (const auto& [file, cause] : causes) EXPECT_THAT(why_bad(file), HasSubstr(cause));
}

TEST(Decode, RefusesAHugeHeaderBeforeTakingMemory) {
  const Samples dot = noise_samples(1, 1, 1);
  std::string jpeg = jpeg_file(dot),
              tiff =
                  tiff_file(dot, {.photometric = 1, .compression = COMPRESSION_LZW, .mode = "wb"});
  jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, big_endian({60000U << 16 | 60000}));
  for (const uint32_t tag_and_type : {0x01000003, 0x01010003, 0x01160003}) {
    tiff.replace(tiff.find(big_endian({tag_and_type})) + 8, 4, big_endian({60000U << 16}));
  }
  const std::string png = "\x89PNG\r\n\x1A\n" +
                          big_endian({13, 0x49484452, 60000, 60000, 0x08020000}) + '\0' +
                          big_endian({0x0FB0E215, 0, 0x49444154});
  for (const std::string& file :
       {png, jpeg, tiff, "P6 60000 60000 255\n"s,
        big_endian({0x59A66A95, 60000, 60000, 8, 0, 1, 0, 0}),
        "BM" + little_endian({0, 0, 54, 40, 60000, 60000, 0x180001, 0})}) {
    EXPECT_THAT(refusal([&] { read_header(file); }), HasSubstr("limit of 268435456"));
    EXPECT_THAT(why_bad(file), HasSubstr("60000 x 60000"));
  }
}

TEST(Decode, CatchesDamageThatLibrariesOnlyWarnOf) {
  const Samples picture = noise_samples(40, 40, 3);
  for (std::string file : {jpeg_file(picture), png_file(picture), png_file(widened(picture)),
                           tiff_file(picture, {.compression = COMPRESSION_JPEG})}) {
    file.replace(file.size() / 3, 2, "\xFF\xD9");
    EXPECT_THAT(why_bad(file), HasSubstr("damaged"));
  }
  std::string png = png_file(picture);
  png[png.size() - 13] ^= 1;
  EXPECT_THAT(why_bad(png), HasSubstr("CRC"));
}

TEST(Decode, NoFlippedBitInADeflatedTiffGoesUnseen) {
  Samples picture = noise_samples(30, 16, 3, 2);
  picture.bits = 8;
  const std::string file = tiff_file(picture, {.compression = COMPRESSION_ADOBE_DEFLATE});
  for (size_t at = 100; at < 300; ++at) {
    std::string changed = file;
    changed[at] ^= 4;
    EXPECT_THAT(why_bad(changed), HasSubstr("damaged"));
  }
}

TEST(Decode, BrokenFilesAreRefusedWithoutAWordOnStandardError) {
  const Samples picture = noise_samples(20, 18, 3);
  auto files = lossless_files(picture);
  files["jpeg"] = jpeg_file(picture, "Exif\0\0"s + exif_block(6));
  files["progressive jpeg"] = jpeg_file(picture, "", true);
  std::mt19937 random(1);
  testing::internal::CaptureStderr();
  for (const auto& [name, file] : files) {
    SCOPED_TRACE(name);
    for (const size_t size : {size_t{9}, size_t{30}, file.size() / 2, file.size() * 9 / 10}) {
      EXPECT_NE(why_bad(file.substr(0, size)), "");
    }
    for (int trial = 0; trial < 20; ++trial) {
      std::string changed = file;
      // Headers lie at either end.
      changed[(file.size() - 200 + random() % 300) % file.size()] ^= char(1 << random() % 8);
      try {
        const Image image = decode(changed);
        EXPECT_EQ(image.width, read_header(changed).width);
      } catch (const Error& error) {
        EXPECT_EQ(error.status(), Status::bad_input);
      }
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Decode, RunsOnSeveralThreads) {
  const Samples picture = noise_samples(20, 18, 3);
  const auto files = lossless_files(picture);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (const auto& [name, file] : files) EXPECT_EQ(decode(file).rgb, as_rgb(picture)) << name;
    });
  }
}

TEST(Encode, WritesAPartOfAnImage) {
  Image image = decode(png_file(noise_samples(9, 9, 3)));
  const uint8_t* pixel = image.pixel(2, 3);
  EXPECT_EQ(decode(encode_png(image.view().part({2, 2, 1, 2}))).pixel(0, 1)[2], pixel[2]);
  EXPECT_EQ(decode(encode_png(image.view())).rgb, image.rgb);
  Image dot = decode(encode_jpeg(image.view().part({2, 3, 1, 1}), 100));
  for (int c = 0; c < 3; ++c) EXPECT_NEAR(dot.rgb[c], pixel[c], 2);
}

}  // namespace
}  // namespace chromatex
