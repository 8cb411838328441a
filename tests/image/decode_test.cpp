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
using FileBytes = std::vector<uint8_t>;

std::string why_bad(const std::string& file, int bit_depth = 0) {
  return refusal([&] { decode(file, bit_depth); });
}

Samples one_row(int channels, int bits, const std::vector<uint16_t>& values) {
  return {int(values.size()) / channels, 1, channels, bits, values};
}

FileBytes greys(const std::vector<uint16_t>& values) { return as_rgb(one_row(1, 8, values)); }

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

TEST(Decode, ReadsSunRastersThatOpenCvMisreads) {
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

TEST(Mask, AnyValueButZeroIsInside) {
  const Samples indices = one_row(1, 8, {0, 1, 1});
  for (const std::string& file :
       {png_file(indices), png_file(one_row(1, 16, {0, 1, 256})),
        png_file(one_row(1, 1, {0, 1, 1})), png_file(one_row(3, 8, {0, 0, 0, 0, 0, 1, 1, 0, 0})),
        png_file(one_row(2, 8, {255, 0, 255, 255, 1, 1})),
        png_file(indices, {.palette = {{0, 0, 0}, {0, 0, 0}}}),
        png_file(indices, {.palette = {{68, 1, 84}, {253, 231, 37}}}),
        png_file(one_row(1, 8, {1, 0, 0}), {.palette = {{255, 255, 255}, {0, 0, 0}}}),
        tiff_file(one_row(1, 16, {0, 1, 2}), {.photometric = 1}), opencv_file(indices, ".bmp")}) {
    Image image = decode(png_file(one_row(2, 8, {5, 255, 6, 255, 7, 0})));
    apply_mask(image, file);
    EXPECT_EQ(image.mask, (FileBytes{0, 255, 0}));
    EXPECT_EQ(image.rgb, greys({0, 6, 0}));
  }
}

TEST(Mask, MustFitAndBeExact) {
  Image image(2, 1);
  EXPECT_THAT(refusal([&] { apply_mask(image, png_file(noise_samples(1, 2, 1))); }),
              HasSubstr("1 x 2"));
  EXPECT_THAT(refusal([&] { apply_mask(image, jpeg_file(noise_samples(2, 1, 1))); }),
              HasSubstr("lossy"));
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
      {tiff_file(rgb, {.pages = {0, 1, 0}}), "multi-page"},
      {tiff_file(widened(rgb), {.format = SAMPLEFORMAT_INT}), "signed"},
      {tiff_file(widened(rgb), {.format = SAMPLEFORMAT_IEEEFP}), "floating-point"},
      {tiff_file(rgb, {.photometric = PHOTOMETRIC_CIELAB}), "not RGB"},
      {tiff_file(noise_samples(4, 4, 6)), "6 bands"},
      {tiff_file(noise_samples(4, 4, 4), {.extra = EXTRASAMPLE_UNSPECIFIED}), "4 bands"}};
  for (const auto& [file, cause] : causes) EXPECT_THAT(why_bad(file), HasSubstr(cause));
  EXPECT_EQ(decode(tiff_file(rgb, {.pages = {0, FILETYPE_REDUCEDIMAGE}})).rgb, as_rgb(rgb));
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
