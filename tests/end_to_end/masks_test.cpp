#include <format>

#include "end_to_end/sets.hpp"
#include "image/encode.hpp"
#include "image/synthetic/synthetic.hpp"

namespace chromatex {
namespace {

class MaskedJob : public Job {
 protected:
  /// A manifest of one image, whose mask has `inside` in its first columns and else `outside`.
  fs::path masked_image(int columns, char inside, char outside) const {
    std::string mask = "P5 100 100 255\n";
    for (int y = 0; y < 100; ++y) {
      mask += std::string(columns, inside) + std::string(100 - columns, outside);
    }
    scratch.write("mask.pgm", mask);
    scratch.write("a.png", encode_png(synthetic_texture(0, 0, 100, 1).view()));
    return scratch.write("list.csv", "path,mask\na.png,mask.pgm\n");
  }
};

TEST_F(MaskedJob, ATileNeedsHalfOfItsPixelsInside) {
  for (const auto& [columns, tiles] : {std::pair{37, 4}, {38, 8}}) {
    run_job("extract", masked_image(columns, 1, 0), out, quick + " --tile 25");
    EXPECT_EQ(csv_rows(succeed({"export", out})).size(), 1 + tiles);
  }
  EXPECT_THAT(refused({"extract", masked_image(12, 1, 0), "--out", out, "--tile", "25"}),
              HasSubstr("a.png: no tile is at least half inside"));
}

TEST_F(MaskedJob, AMaskWithoutZeroIsNamedAndAValueChoosesItsInside) {
  run_job("extract", masked_image(40, 1, 0), out, quick);
  const std::string expected = succeed({"export", out});
  const fs::path list = masked_image(40, 2, 1);
  EXPECT_THAT(refused({"extract", list, "--out", out}),
              HasSubstr("its mask mask.pgm: it has no zero, and its values are 1, 2"));
  run_job("extract", list, out, quick + " --mask-value 1");
  EXPECT_NE(succeed({"export", out}), expected);
  run_job("extract", list, out, quick + " --mask-value 2");
  EXPECT_EQ(succeed({"export", out}), expected);
}

TEST_F(MaskedJob, AHostWithoutTheDataStopsARunThatSkipsBadImages) {
  // The second rank starts in a folder where the relative path leads nowhere.
  own_textures();
  make_folder(scratch / "elsewhere");
  const std::string choose_folder =
      R"(if [ "$PMIX_RANK" = 1 ]; then cd elsewhere; fi; exec "$0" "$@")";
  Words command =
      chromatex_command(Words{"extract", "data", "--out", out, "--skip-bad", "--threads", "1"}, 2);
  command.insert_range(std::ranges::find(command, program_path().string()),
                       Words{"sh", "-c", choose_folder});
  const Ended ended = Process(command, scratch.path()).wait();
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.err, AllOf(HasSubstr("host " + host_name()), Not(HasSubstr("skipped"))));
}

}  // namespace
}  // namespace chromatex
