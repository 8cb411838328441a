#include "image/mask.hpp"

#include <cmath>

#include "image/encode.hpp"
#include "image/image_files.hpp"
#include "image/prepared_image.hpp"
#include "support/support.hpp"

namespace chromatex {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::HasSubstr;

template <class T>
std::string number_mask(int format, std::array<T, 3> values) {
  return raw_tiff_file({{TIFFTAG_IMAGEWIDTH, 3},
                        {TIFFTAG_IMAGELENGTH, 1},
                        {TIFFTAG_BITSPERSAMPLE, 8 * sizeof(T)},
                        {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
                        {TIFFTAG_SAMPLEFORMAT, format}},
                       {reinterpret_cast<const char*>(values.data()), sizeof values});
}

TEST(Mask, AnyStoredNumberButZeroIsInside) {
  const Samples indices = one_row(1, 8, {0, 1, 1});
  for (const std::string& file :
       {png_file(indices), png_file(one_row(1, 16, {0, 1, 256})),
        png_file(one_row(1, 1, {0, 1, 1})), png_file(one_row(3, 8, {0, 0, 0, 0, 0, 1, 1, 0, 0})),
        png_file(one_row(2, 8, {255, 0, 255, 255, 1, 1})),
        png_file(indices, {.palette = {{0, 0, 0}, {0, 0, 0}}}),
        png_file(indices, {.palette = {{68, 1, 84}, {253, 231, 37}}}),
        tiff_file(one_row(1, 16, {0, 1, 2}), {.photometric = 1}), opencv_file(indices, ".bmp"),
        number_mask<uint32_t>(SAMPLEFORMAT_UINT, {0, 65536, 1}),
        number_mask<int8_t>(SAMPLEFORMAT_INT, {0, -1, 1}),
        number_mask<int64_t>(SAMPLEFORMAT_INT, {0, int64_t{1} << 40, -3}),
        number_mask<float>(SAMPLEFORMAT_IEEEFP, {-0.0F, 1e-9F, 1}),
        number_mask<double>(SAMPLEFORMAT_IEEEFP, {NAN, 1, 2})}) {
    EXPECT_EQ(decode_mask(file, {3, 1}), (FileBytes{0, 255, 255}));
    EXPECT_FALSE(inspect_mask(file).revised);
  }
}

TEST(Mask, TheColoursThatShowItDoNotMatter) {
  const Samples indices = one_row(1, 8, {0, 1, 1});
  for (const std::string& file :
       {tiff_file(one_row(1, 1, {0, 1, 1}), {.photometric = PHOTOMETRIC_MINISWHITE}),
        tiff_file(one_row(1, 8, {0, 255, 3}), {.photometric = PHOTOMETRIC_MINISWHITE}),
        tiff_file(one_row(1, 8, {255, 1, 1}), {.photometric = 1, .no_data = "255"}),
        png_file(indices, {.palette = {{255, 255, 255}, {0, 0, 0}}}),
        bmp_file(3, 1, 8, 0, {0xFF0000, 0x00FF00}, "\0\1\1\0"s)}) {
    EXPECT_EQ(decode_mask(file, {3, 1}), (FileBytes{0, 255, 255}));
    EXPECT_TRUE(inspect_mask(file).revised);
  }
}

TEST(Mask, WithoutZeroItNeedsAValue) {
  const std::string file = png_file(one_row(1, 8, {2, 1, 2}));
  EXPECT_THAT(refusal([&] { decode_mask(file, {3, 1}); }),
              AllOf(HasSubstr("are 1, 2."), HasSubstr("--mask-value")));
  EXPECT_EQ(decode_mask(file, {3, 1}, {.value = 1}), (FileBytes{0, 255, 0}));
  EXPECT_EQ(decode_mask(png_file(one_row(1, 8, {0, 1, 0})), {3, 1}, {.value = 0}),
            (FileBytes{255, 0, 255}));
  EXPECT_EQ(decode_mask(png_file(one_row(1, 8, {9, 9})), {2, 1}), (FileBytes{255, 255}));
}

TEST(Mask, ItsSizeOrAnOptionSaysWhichWayUpItWasDrawn) {
  const std::string row = png_file(one_row(1, 8, {1, 0, 0}));
  const FileBytes as_drawn{255, 0, 0}, reversed{0, 0, 255};
  EXPECT_EQ(decode_mask(row, {.width = 3, .height = 1, .orientation = 8}), as_drawn);
  EXPECT_EQ(decode_mask(row, {.width = 1, .height = 3, .orientation = 8}), reversed);
  const ImageHeader half_turn{.width = 3, .height = 1, .orientation = 3};
  EXPECT_THAT(refusal([&] { decode_mask(row, half_turn); }), HasSubstr("--mask-orientation"));
  EXPECT_EQ(decode_mask(row, half_turn, {{}, MaskOrientation::upright}), as_drawn);
  EXPECT_EQ(decode_mask(row, half_turn, {{}, MaskOrientation::stored}), reversed);
  const std::string tagged =
      png_file(one_row(1, 8, {1, 0, 0}), {.chunks = {{"eXIf", exif_block(3)}}});
  EXPECT_EQ(decode_mask(tagged, half_turn), reversed);
}

TEST(Mask, MustFitAndBeExact) {
  EXPECT_THAT(refusal([&] { decode_mask(png_file(noise_samples(1, 2, 1)), {2, 1}); }),
              HasSubstr("1 x 2"));
  EXPECT_THAT(refusal([&] { inspect_mask(jpeg_file(noise_samples(2, 1, 1))); }),
              HasSubstr("lossy"));
}

TEST(PreparedImage, JoinsTransparencyWithTheMaskAndBlamesTheRightFile) {
  const Scratch scratch;
  const fs::path path = scratch.write("a", png_file(one_row(2, 8, {5, 255, 6, 255, 7, 0})));
  const std::string mask = png_file(one_row(1, 8, {0, 1, 1}));
  PreparedImage file(path, {}, scratch.write("mask", mask), "m.png");
  const Image image = file.read(file.bounds());
  EXPECT_EQ(image.mask, (FileBytes{0, 255, 0}));
  EXPECT_EQ(image.rgb, greys({0, 6, 0}));
  const PreparedImage broken(path, {}, scratch.write("mask", mask.substr(0, 50)), "m.png");
  EXPECT_THAT(refusal([&] { broken.mask_facts(); }), HasSubstr("its mask m.png: the PNG"));
}

TEST(PreparedImage, ATileCountsFromExactlyHalf) {
  const Scratch scratch;
  const Samples mask{8, 2, 1, 8, {1, 1, 1, 1, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0}};
  PreparedImage file(scratch.write("a", encode_png(Image(8, 2).view())), {.tile = 2},
                     scratch.write("mask", png_file(mask)));
  EXPECT_EQ(file.tiles_inside(), (std::vector{0, 1}));
}

}  // namespace
}  // namespace chromatex
