#include "dataset/samples.hpp"

namespace chromatex {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::UnorderedElementsAre;
using namespace std::string_literals;

class Folders : public testing::Test {
 protected:
  Dataset load(const Lines& files) {
    for (const std::string& file : files) scratch.write("data/" + file, file);
    return load_dataset(scratch / "data");
  }
  /// The samples of a folder that holds only these files.
  Lines samples_of(const Lines& files) {
    fs::remove_all(scratch / "data");
    return accepted(load(files));
  }
  Scratch scratch;
};

TEST_F(Folders, ClassesAreTheTopFoldersAndClutterIsNothing) {
  const Dataset data =
      load({"oak/b.PNG", "oak/day 1/a.jpeg", "chêne/c.tif", "oak/._b.PNG", "oak/Thumbs.db",
            ".DS_Store", ".git/x.png", "__MACOSX/oak/b.png", "README.md", "oak/@eaDir/t.jpg"});
  EXPECT_EQ(accepted(data),
            (Lines{"chêne/c.tif|chêne|", "oak/b.PNG|oak|", "oak/day 1/a.jpeg|oak|"}));
  EXPECT_EQ(data.notes, Lines());
}

TEST_F(Folders, NothingVanishesSilently) {
  fs::create_directories(scratch / "data/empty");
  const Dataset data = load({"a/x.gif", "b/y.HEIC", "b/z.xyz", "list.csv"});
  EXPECT_EQ(accepted(data), (Lines{"a/x.gif|a|", "b/y.HEIC|b|"}));
  EXPECT_THAT(data.notes, ElementsAre(says("b/z.xyz", "list.csv"), says("'empty'")));
  EXPECT_THAT(data.remarks, ElementsAre(says("manifest")));
  EXPECT_THAT(load({"loose.png", "a/\xE9.png"}).problems,
              ElementsAre(says("not UTF-8"), says("loose.png", "no label")));
}

TEST_F(Folders, APlainFolderHasNoLabels) {
  EXPECT_EQ(accepted(load({"b.png", "a.png"})), (Lines{"a.png||", "b.png||"}));
}

TEST_F(Folders, RefusesAFolderWithoutImages) {
  EXPECT_THAT(refusal([&] { load({"a/notes.txt"}); }), says("holds no images"));
}

TEST_F(Folders, TrainAndTestMatchByName) {
  EXPECT_EQ(accepted(load({"Train/a/1.png", "Train/b/1.png", "val/c/1.png"})),
            (Lines{"Train/a/1.png|a|train", "Train/b/1.png|b|train", "val/c/1.png|c|test"}));
  EXPECT_THAT(accepted(load({"TEST/b/2.png"})),
              testing::IsSupersetOf({"TEST/b/2.png|b|test", "val/c/1.png|c|train"}));
  EXPECT_THAT(load({"extra/1.png", "TEST/3.png"}).problems,
              ElementsAre(says("TEST/3.png", "no label"), says("extra/1.png", "outside")));
}

TEST_F(Folders, TheSplitMayLieInsideTheClasses) {
  EXPECT_EQ(
      accepted(load({"a/train/1.png", "a/test/1.png", "b/train_images/1.png"})),
      (Lines{"a/test/1.png|a|test", "a/train/1.png|a|train", "b/train_images/1.png|b|train"}));
}

TEST_F(Folders, SplitWordsCountInsideNames) {
  for (const auto& [train, test] : {std::pair("train_images", "test_images"),
                                    {"seg_train", "seg_test"},
                                    {"train2017", "val2017"},
                                    {"TrainingData", "My test set"},
                                    {"train/train", "test/test"},
                                    {"all/x_train/x_train", "all/x_test/images"}}) {
    const std::string a = train + "/a/1.png"s, b = train + "/b/2.png"s, c = test + "/a/3.png"s;
    EXPECT_THAT(samples_of({a, b, c}),
                UnorderedElementsAre(a + "|a|train", b + "|b|train", c + "|a|test"));
  }
  EXPECT_EQ(
      samples_of({"cat_test/1.png", "cat_train/2.png", "dog_train/3.png"}),
      (Lines{"cat_test/1.png|cat|test", "cat_train/2.png|cat|train", "dog_train/3.png|dog|train"}));
  EXPECT_EQ(samples_of({"bullet_train/1.png", "test_tube/2.png"}),
            (Lines{"bullet_train/1.png|bullet_train|", "test_tube/2.png|test_tube|"}));
}

TEST_F(Folders, WrappersArePassedThroughButASingleClassIsNot) {
  EXPECT_EQ(samples_of({"zip/v2/a/1.png", "zip/v2/b/2.png"}),
            (Lines{"zip/v2/a/1.png|a|", "zip/v2/b/2.png|b|"}));
  EXPECT_EQ(samples_of({"oak/1.png"}), Lines{"oak/1.png|oak|"});
  EXPECT_EQ(
      samples_of({"test/a/day/1.png", "train/a/day/2.png", "train/b/day/3.png"}),
      (Lines{"test/a/day/1.png|a|test", "train/a/day/2.png|a|train", "train/b/day/3.png|b|train"}));
}

TEST_F(Folders, AnArchiveUnpackedIntoItselfAddsNoClass) {
  for (const std::string copy : {"data/", "zip/zip/"}) {
    samples_of({"a/1.png", "b/1.png", "b/day/1.png", copy + "b/new.png"});
    for (const std::string file : {"a/1.png", "b/1.png"}) {
      scratch.write(fs::path("data") / copy / file, file);
    }
    EXPECT_EQ(accepted(load({})),
              (Lines{"a/1.png|a|", "b/1.png|b|", "b/day/1.png|b|", copy + "b/new.png|b|"}));
    EXPECT_THAT(load({}).notes, ElementsAre(says("Copies", copy + "a/1.png")));
  }
}

TEST_F(Folders, MasksArePairedWithTheirImages) {
  for (const std::string mask : {"a/x_mask.png", "a/x-MASK.tif", "a/x.jpg_mask.png", "a/mask_x.png",
                                 "a/x_gt.png", "a/masks/x.png", "masks/a/x_mask.png"}) {
    EXPECT_EQ(samples_of({"a/x.jpg", mask, "b/y.jpg"}),
              (Lines{"a/x.jpg|a||mask " + mask, "b/y.jpg|b|"}));
    EXPECT_THAT(load({}).notes, ElementsAre(says("serve as the masks", mask), says("b/y.jpg")));
  }
  EXPECT_EQ(
      samples_of(
          {"images/a/1.png", "images/b/1.png", "masks/a/1.png", "masks/b/1.png", "masks/b/2.png"}),
      (Lines{"images/a/1.png|a||mask masks/a/1.png", "images/b/1.png|b||mask masks/b/1.png"}));
  EXPECT_EQ(samples_of({"x (1).png", "x (1)_mask.png", "x (1)_mask_1.png"}),
            (Lines{"x (1).png|||group x (1).png|mask x (1)_mask.png",
                   "x (1).png|||group x (1).png|mask x (1)_mask_1.png"}));
}

TEST_F(Folders, AClassMayBeCalledMask) {
  EXPECT_EQ(samples_of({"face/1.png", "face_mask/1.png", "mask/1.png", "mask/2_mask.png"}),
            (Lines{"face/1.png|face|", "face_mask/1.png|face_mask|", "mask/1.png|mask|",
                   "mask/2_mask.png|mask|"}));
}

TEST_F(Folders, ResultsInsideTheDataAreNotData) {
  EXPECT_EQ(samples_of({"a/1.png", "out/.status/job", "out/report.html", "out/figure.png"}),
            Lines{"a/1.png|a|"});
  EXPECT_EQ(load({}).notes, Lines());
}

TEST_F(Folders, TrainIsAClassAmongVehicles) {
  EXPECT_EQ(accepted(load({"train/x/1.png"})), Lines{"train/x/1.png|x|"});
  EXPECT_EQ(accepted(load({"bus/1.png"})), (Lines{"bus/1.png|bus|", "train/x/1.png|train|"}));
}

TEST_F(Folders, LinksAreFollowedAndLoopsAreNot) {
  load({"b/1.png"});
  scratch.write("elsewhere/2.png", "");
  scratch.write("outside.png", "");
  fs::create_symlink("../elsewhere", scratch / "data/c");
  fs::create_symlink("../../outside.png", scratch / "data/b/3.png");
  fs::create_symlink("b", scratch / "data/a");
  fs::create_symlink("..", scratch / "data/b/up");
  fs::create_symlink("..", scratch / "elsewhere/up");
  fs::create_symlink("self", scratch / "data/self");
  const Dataset data = load({});
  EXPECT_EQ(accepted(data), (Lines{"b/1.png|b|", "b/3.png|b|", "c/2.png|c|"}));
  EXPECT_THAT(data.notes, ElementsAre(says("Links", "1 more")));
}

TEST_F(Folders, ListsFilesAsGivenAndFoldersInOrder) {
  load({"z/1.png", "2.jpg", ".3.png", "notes/a.txt"});
  const std::string data = scratch / "data";
  const Dataset listed = list_images(Lines{"x.dat", data});
  EXPECT_EQ(accepted(listed), (Lines{"x.dat||", data + "/2.jpg||", data + "/z/1.png||"}));
  EXPECT_THAT(listed.notes, Contains(says("ignored", "notes/a.txt")));
  EXPECT_THAT(refusal([&] { list_images(Lines{data + "/notes"}); }), says("holds no images"));
}

class Outex : public testing::Test {
 protected:
  Outex() {
    scratch.write("images/000000.bmp", "");
    scratch.write("000/classes.txt", "2\r\ncanvas\t0\t1\r\nwood\t1\t1\r\n");
    scratch.write("000/train.txt", "2\n000000.bmp 0\n000002.bmp 1\n");
    scratch.write("000/test.txt", "1 000001.bmp\n01");
  }
  std::string refused(std::string_view test_list) {
    scratch.write("000/test.txt", test_list);
    return refusal([&] { load_dataset(scratch.path()); });
  }
  Scratch scratch;
};

TEST_F(Outex, ReadsTheSuiteOrOneProblem) {
  scratch.write("001/train.txt", "1 000001.bmp 7");
  scratch.write("001/test.txt", "1 000000.bmp 7");
  for (const fs::path& given : {scratch.path(), scratch / "000", scratch / "000/"}) {
    const Dataset data = load_dataset(given);
    EXPECT_EQ(accepted(data),
              (Lines{"images/000000.bmp|canvas|train", "images/000002.bmp|wood|train",
                     "images/000001.bmp|wood|test"}));
    EXPECT_TRUE(fs::exists(data.root / data.samples[0].path));
  }
  EXPECT_THAT(load_dataset(scratch.path()).notes, Contains(says("2 problems")));
  EXPECT_EQ(accepted(load_dataset(scratch / "001")),
            (Lines{"images/000001.bmp|7|train", "images/000000.bmp|7|test"}));
}

TEST_F(Outex, NamesFaultsInItsLists) {
  EXPECT_THAT(refused("3\na.bmp 0\n"), says("test.txt", "announces 3", "after 1"));
  EXPECT_THAT(refused("1\na.bmp oak\n"), says("line 2", "'oak'"));
  EXPECT_THAT(refused("99999999999\n"), says("limit"));
  EXPECT_THAT(refused(""), says("is empty"));
  scratch.write("000/test.txt", "2\na.bmp 5\n000000.bmp 1\n");
  EXPECT_THAT(load_dataset(scratch.path()).problems,
              ElementsAre(says("test.txt, line 2", "class 5"), says("two labels")));
}

}  // namespace
}  // namespace chromatex
