#include <rapidcheck.h>

#include "core/limits.hpp"
#include "core/text.hpp"
#include "dataset/line_reader.hpp"
#include "dataset/samples.hpp"

namespace chromatex {
namespace {

using namespace std::string_literals;
using testing::Contains;
using testing::ElementsAre;

class Manifest : public testing::Test {
 protected:
  Dataset load(std::string_view text) { return load_dataset(scratch.write("list.csv", text)); }
  std::string refused(std::string_view text) {
    return refusal([&] { load(text); });
  }
  Scratch scratch;
};

TEST_F(Manifest, EveryWayOfSavingGivesTheSameSamples) {
  for (const char* text : {
           "path,label\nx/a.png,\"oak, red\"\nb.png,01\n",
           "\xEF\xBB\xBF\"path\",\"label\"\r\n\"x/a.png\",\"oak, red\"\r\n\"b.png\",\"01\"",
           "path,label\rx/a.png,\"oak, red\"\rb.png,01\r",
           "path;label\nx/a.png;oak, red\nb.png;01\n",
           "path\tlabel\n\"x/a.png\"\t\"oak, red\"\nb.png\t01\n",
           "sep=|\npath|label\nx/a.png|oak, red\nb.png|01\n",
           "\n\npath,label\n,\nx/a.png,\"oak, red\"\n  \nb.png,01\n,,\n",
           "Label, colour; and texture\nMade,today\n\npath,label\nx/a.png,\"oak, red\"\nb.png,01\n",
           " LABEL , Path\xC2\xA0\n \"oak, red\" , x/a.png\n01\xC2\xA0,b.png \n",
           "path,size,label,,\nx/a.png,5\" tile,\"oak, red\",,\nb.png,\"two\nlines\",01,,\n",
           ",path,label\n0,x/a.png,\"oak, red\"\n1,b.png,01\n",
           "path,label,split,group,mask\n.\\x\\a.png,\"oak, red\"\n./b.png,01,,,\n",
           "File Name,Class\nx/a.png,\"oak, red\"\nb.png,01\nTotal,2\n",
           "image,class_id,class_name\nx/a.png,0,\"oak, red\"\nb.png,1,01\n",
           "path\tlabel\n1\tx/a.png\toak, red\n2\tb.png\t01\n",
           "path,label,group,mask\nx/a.png,\"oak, red\",NA,nan\nb.png,01,N/A,null\n",
           "path,label\nx//a.png,\"oak, red\"\n\xEF\xBB\xBFpath,label\nb.png,01\n",
       }) {
    EXPECT_EQ(accepted(load(text)), (Lines{"x/a.png|oak, red|", "b.png|01|"})) << text;
  }
}

TEST_F(Manifest, KeepsAllColumnsItsFolderAndItsLines) {
  const Dataset data =
      load("path,label,split,group,mask\n\n/a.png,1,train,p,m\\a.png\nb.png,01,test\nc,é,test\n");
  EXPECT_EQ(accepted(data),
            (Lines{"/a.png|1|train|group p|mask m/a.png", "b.png|01|test", "c|é|test"}));
  EXPECT_EQ(data.root, scratch.path());
  EXPECT_EQ(data.samples[1].line, 4);
}

TEST_F(Manifest, BothEncodingsOfAnAccentAreOneLabelAndOneGroup) {
  EXPECT_EQ(accepted(load("path,label,group\na,e\u0301,\u00fc\nb,\u00e9,u\u0308\nc,e,u\n")),
            (Lines{"a|e\u0301||group \u00fc", "b|e\u0301||group \u00fc", "c|e||group u"}));
}

TEST_F(Manifest, NeedsOnlyPaths) {
  EXPECT_EQ(accepted(load("path\na;b.png\nc;d.png\n")), (Lines{"a;b.png||", "c;d.png||"}));
  EXPECT_THAT(load("path,lable\na.png,x\n").notes, Contains(says("did you mean 'label'")));
  EXPECT_THAT(load("path,kind\na.png,x\n").notes, Contains(says("no column called 'label'")));
}

TEST_F(Manifest, DoesNotGuessBetweenColumnsThatFitEqually) {
  const Dataset data = load("path,diagnosis,category\na.png,x,y\n");
  EXPECT_EQ(accepted(data), Lines{"a.png||"});
  EXPECT_THAT(data.notes, Contains(says("'diagnosis', 'category'", "could be the label")));
}

TEST_F(Manifest, CompletesAPathThatOneFileFits) {
  for (const char* file :
       {"i/1.png", "i/1.txt", "i/2.3.jpg", "i/4", "i/4.png", "i/5.png", "i/5.tif"}) {
    scratch.write(file, "");
  }
  EXPECT_EQ(accepted(load("path,mask\ni/1,i/2.3\ni/4\n")),
            (Lines{"i/1.png|||mask i/2.3.jpg", "i/4||"}));
  EXPECT_THAT(load("path\ni/5\n").problems, ElementsAre(says("line 2", "'5.png', '5.tif'")));
}

TEST_F(Manifest, AnnotationsStandInForTheLabel) {
  const Dataset data = load("path,label,annotations,fold\na.svs,,x\\a.geojson,2\nb.png,oak,,1\n");
  EXPECT_EQ(accepted(data), (Lines{"a.svs||", "b.png|oak|"}));
  EXPECT_EQ(data.samples[0].annotations, "x/a.geojson");
  EXPECT_EQ(data.samples[0].fold, "2");
}

TEST_F(Manifest, TakesSplitsAsPeopleTypeThem) {
  const Dataset three = load("path,split\na,Training\nb, VAL\nc,Test set\nd,hold-out\n");
  EXPECT_EQ(accepted(three), (Lines{"a||train", "b||train", "c||test", "d||test"}));
  EXPECT_THAT(three.notes, ElementsAre(says("validation set joins")));
  EXPECT_EQ(accepted(load("path,split\na,train\nb,valid\n")), (Lines{"a||train", "b||test"}));
  EXPECT_EQ(accepted(load("path,split\na,train\n")), Lines{"a||"});
  EXPECT_THAT(load("path,split\na,test\n").problems, ElementsAre(says("nothing to train on")));
}

TEST_F(Manifest, ListsAllProblemsInOrder) {
  EXPECT_THAT(load("path,label,split\na.png,x,train\nb.png,,test\n./a.png,y,train\nc.png,x,\n"
                   "d.png,x,1\n,x,test\ne.png,oak, red,test\nC:\\f.png,x,test\n")
                  .problems,
              ElementsAre(says("line 3", "empty label"), says("line 4", "two labels", "line 2"),
                          says("line 5", "empty split"), says("line 6", "split '1'"),
                          says("line 7", "path is empty"), says("line 8", "column 4"),
                          says("line 9", "Windows")));
}

TEST_F(Manifest, APathListedTwiceCountsOnce) {
  const Dataset data = load("path\na.png\nb.png\nx/../a.png\n" + (scratch / "a.png").string());
  EXPECT_EQ(accepted(data), (Lines{"a.png||", "b.png||"}));
  EXPECT_THAT(data.notes, ElementsAre(says("left out: 2", "line 4")));
  EXPECT_THAT(load("path,group\na,1\na,2\n").problems, ElementsAre(says("two groups")));
}

TEST_F(Manifest, APathOnBothSidesStaysOnceOnEach) {
  EXPECT_EQ(accepted(load("path,split\na,train\na,test\na,test\na,train\n")),
            (Lines{"a||train", "a||test"}));
}

TEST_F(Manifest, RegionsOfOneImageShareAGroup) {
  EXPECT_EQ(accepted(load("path,label,mask\na,x,m\na,y,n\n")),
            (Lines{"a|x||group a|mask m", "a|y||group a|mask n"}));
}

TEST_F(Manifest, PointsOutSuspiciousLabels) {
  EXPECT_THAT(load("path,label\na,Oak\nb,oak\nc,NA\n").notes,
              ElementsAre(says("differ only in case"), says("'NA'")));
}

TEST_F(Manifest, RefusesWhatCannotBeRead) {
  EXPECT_THAT(refused(""), says("is empty"));
  EXPECT_THAT(refused("path,label\n"), says("no rows"));
  EXPECT_THAT(refused("where,label\na,x\n"), says("line 1", "no column called 'path'", "'where'"));
  EXPECT_THAT(refused("path,label,Label\na,x,y\n"), says("columns 2 and 3"));
  EXPECT_THAT(refused("path,label\na,\"x\nb,y\n"), says("line 2", "quote"));
  EXPECT_THAT(refused("path,label\na,\"x\nb,\"y\"\n"), says("line 2", "quote"));
  EXPECT_THAT(refusal([&] { load_dataset(scratch / "none.csv"); }), says("No such file"));
  EXPECT_THAT(refusal([&] { load_dataset(scratch.write("a.png", "")); }), says("one image"));
}

TEST_F(Manifest, RefusesOtherEncodings) {
  EXPECT_THAT(refused("path,label\na,x\nb,ch\xEAne\n"), says("line 3", "1252", "CSV UTF-8"));
  EXPECT_THAT(refused("\xFF\xFEp\0a\0"s), says("line 1", "UTF-16", "CSV UTF-8"));
  EXPECT_THAT(refused("p\0a\0t\0h\0"s), says("UTF-16"));
  EXPECT_THAT(refused("PK\3\4\0\0"s), says("workbook"));
  for (const char* bytes : {"\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "a\xE2\x82", "\x80"}) {
    EXPECT_FALSE(is_text(bytes));
  }
  EXPECT_TRUE(is_text(repeated("é€𝄞", 500)));
}

TEST_F(Manifest, RefusesPastTheLimits) {
  EXPECT_THAT(refused("path" + std::string(2 * limits::columns, ',')), says("limit of 200000"));
  EXPECT_THAT(refused("path\n" + repeated(repeated("a\n", 1000), limits::rows / 1000 + 1)),
              says("limit of 20000000"));
  fs::resize_file(scratch.write("huge.csv", "path\n"), limits::manifest_bytes + 1);
  EXPECT_THAT(refusal([&] { load_dataset(scratch / "huge.csv"); }), says("larger than the limit"));
}

TEST_F(Manifest, AnyLabelSurvivesCsvCell) {
  EXPECT_TRUE(rc::check([&] {
    const auto letter = rc::gen::elementOf("ab1,;\t\n \"'=+-@<#"s);
    const std::string label(trimmed(*rc::gen::container<std::string>(letter)));
    RC_PRE(!label.empty());
    const Dataset data = load("path,label\na," + csv_cell(label) + "\nb,x\n");
    RC_ASSERT(described(data) == (Lines{"a|" + label + "|", "b|x|"}));
  }));
}

TEST(LineReader, LinesAreTheSameWhereverABufferEnds) {
  const auto read_text_file = [](const fs::path& file, size_t limit) {
    std::string text;
    for (LineReader lines(file, limit); lines.next();) text.append(lines.text()).push_back('\n');
    return text;
  };
  const Scratch scratch;
  for (const char* ending : {"\n", "\r\n", "\r"}) {
    for (size_t shift = 0; shift < 4; ++shift) {
      const std::string first(shift, 'x'), last(600'000, 'y');
      const fs::path file =
          scratch.write("a", (first + repeated(ending + "é"s, 150'000)).append(last));
      EXPECT_TRUE(read_text_file(file, 1 << 22) ==
                  (first + repeated("\né", 150'000)).append(last).append("\n"));
    }
  }
  EXPECT_EQ(read_text_file(scratch.write("a", "\xEF\xBB\xBFx\n"), 5), "x\n");
  EXPECT_THAT(refusal([&] { read_text_file(scratch / "a", 4); }), says("limit of 4 bytes"));
}

}  // namespace
}  // namespace chromatex
