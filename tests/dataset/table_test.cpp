#include "dataset/table.hpp"

#include <rapidcheck.h>

#include <bit>
#include <cmath>
#include <format>
#include <random>

#include "core/limits.hpp"
#include "dataset/samples.hpp"

namespace chromatex {
namespace {

using testing::Contains;
using testing::ElementsAre;
using Values = std::vector<float>;

class Table : public testing::Test {
 protected:
  TableOutline outline(std::string_view text) {
    return outline_table(scratch.write("t.csv", text), options, choice);
  }

  Values values(std::string_view text) {
    Values all;
    read_table(scratch / "t.csv", outline(text).layout,
               [&](size_t row, std::span<const float> cells) {
                 EXPECT_EQ(row * cells.size(), all.size());
                 all.insert(all.end(), cells.begin(), cells.end());
               });
    return all;
  }

  std::string refused(std::string_view text) {
    return refusal([&] { values(text); });
  }

  /// The features of a table of 200 rows with a label, a measurement `f`, and one more column.
  Lines features_with(const std::string& name, const std::function<double(int)>& value) {
    std::string text = "label,f," + name;
    for (int row = 0; row < 200; ++row) {
      text += std::format("\n{},{},{}", row / 100, std::sin(row + 1), value(row));
    }
    return outline(text).layout.names;
  }

  DataOptions options;
  FeatureChoice choice;
  Scratch scratch;
};

TEST_F(Table, EveryWayOfSavingGivesTheSameValues) {
  for (const char* text : {
           "label,a,b\nx,0.5,-2\ny,1.125,300\n",
           "label;a;b\r\nx;0,5;-2\r\ny;1,125;300\r\n",
           "label,a,b\nx,\"0,5\",-2\ny,\"1,125\",300\n",
           "a\tb\tLabel\n5E-1\t\u22122\tx\n+1.125\t3.0e2\ty\n",
           "Features;;;\n;;;\n;label;a;b\n0;x; .5 ;-2.\n1;y;1.125;300;;\n",
           "\"\",\"label\",\"a\",\"b\"\n\"1\",\"x\",0.5,-2\n\"2\",\"y\",1.125,300\n",
           "Unnamed: 0,label,a,b\n0,x,0.5,-2\n1,y,1.125,300\n",
           "label,a,b\ns1,x,0.5,-2\ns2,y,1.125,300\n",
           "label,a,b\nx,0.5,-2\ny,1.125,300\nTotal,1.625,298\nMean,,149\n",
           "id,a,b,Class\n1,0.5,-2,x\n2,1.125,300,y\nGrand total:,1.625,298,\n",
           "# label,a,b\nx,0.5,-2\ny,1.125,300\n",
           "label,a,remarks,b\nx,0.5,,-2\ny,1.125,checked,300\n",
       }) {
    SCOPED_TRACE(text);
    const TableOutline table = outline(text);
    EXPECT_EQ(table.layout.names, (Lines{"a", "b"}));
    EXPECT_EQ(accepted(table.dataset), (Lines{"row 1|x|", "row 2|y|"}));
    EXPECT_EQ(values(text), (Values{0.5, -2, 1.125, 300}));
  }
}

TEST_F(Table, FindsAHeaderWithoutSpecialNames) {
  EXPECT_EQ(values("My data, 2024\na;b\n0,5;2\n1,5;3\n"), (Values{0.5, 2, 1.5, 3}));
  EXPECT_EQ(values("Title,,\n,a,b\n0,1,2\n1,3,4\n"), (Values{1, 2, 3, 4}));
  EXPECT_EQ(values("0,1\n0,1\n3,4\n"), (Values{0, 1, 3, 4}));
  EXPECT_EQ(values("a\n1\n2\n"), (Values{1, 2}));
  EXPECT_EQ(outline("label,400.5,401\nx,1,2\n").layout.names, (Lines{"400.5", "401"}));
  EXPECT_EQ(values(",label,a\n0,mask,1.5\n1,bare,2\n"), (Values{1.5, 2}));
  EXPECT_EQ(values("Made,today\na,b,c\n1,2,3\n"), (Values{1, 2, 3}));
  const TableOutline faces = outline("class,a,b\nmask,1,2\nbare,3,4\n");
  EXPECT_EQ(faces.layout.names, (Lines{"a", "b"}));
  EXPECT_EQ(accepted(faces.dataset), (Lines{"row 1|mask|", "row 2|bare|"}));
  EXPECT_EQ(values("a,b\nx,1,2\ny,3,4\n"), (Values{1, 2, 3, 4}));
}

TEST_F(Table, CountersAreNotFeaturesWhateverTheirName) {
  const Lines only_f{"f"};
  EXPECT_EQ(features_with("k", [](int row) { return row; }), only_f);
  EXPECT_EQ(features_with("k", [](int row) { return 9000 - 7 * row - row % 3; }), only_f);
  EXPECT_EQ(features_with("k", [](int row) { return row % 30; }), only_f);
  EXPECT_EQ(features_with("k", [](int row) { return row / 8; }), only_f);
  EXPECT_EQ(features_with("k", [](int row) { return row * 37 % 211; }), only_f);
  for (const int range : {2, 50, 1'000'000}) {
    std::mt19937 random(1);
    EXPECT_EQ(features_with("k", [&](int) { return random() % range; }), (Lines{"f", "k"}));
  }
  EXPECT_EQ(features_with("k", [](int row) { return row / 100; }), (Lines{"f", "k"}));
}

TEST_F(Table, AnOnlyFeatureMayBeSorted) {
  std::string text = "id,size\n";
  for (int row = 0; row < 20; ++row) text += std::format("{0},{0}\n", row);
  EXPECT_EQ(outline(text).layout.names, Lines{"size"});
  EXPECT_THAT(outline(text).dataset.notes, Contains(says("look like counters", "'size'")));
}

TEST_F(Table, IdentifiersAndBookkeepingAreKnownByName) {
  const auto whole = [](int row) { return row * row % 7; };
  for (const char* name :
       {"ID", "sampleId", "lesion_id", "Row No.", "ObjectNumber", "class_id", "#"}) {
    EXPECT_EQ(features_with(name, whole), Lines{"f"});
  }
  const auto fractions = [](int row) { return std::cos(row); };
  for (const char* name : {"diagnostics_Image-original_Mean", "Image_Metadata_Dose"}) {
    EXPECT_EQ(features_with(name, fractions), Lines{"f"});
  }
  for (const char* name : {"original_glcm_Id", "acid", "body mass index", "EulerNumber"}) {
    EXPECT_EQ(features_with(name, whole), (Lines{"f", name}));
  }
  EXPECT_EQ(outline("ImageNumber,Location_Center_X,Area_Channel_1\n1,0.5,3\n").layout.names,
            Lines{"Area_Channel_1"});
  EXPECT_THAT(outline("id,a\n1,2\n").dataset.notes, ElementsAre(says("'id'", "--force")));
}

TEST_F(Table, TheUserAndTheModelHaveTheLastWord) {
  const char* text = "label,id,a,gaps,fold\nx,1,2,NA,5\ny,2,3,,6\n";
  choice = {.force = {"id"}, .exclude = {"ga*"}};
  EXPECT_EQ(values(text), (Values{1, 2, 2, 3}));
  choice = {.exclude = {"gaps", "id"}};
  EXPECT_EQ(values(text), (Values{2, 3}));
  choice = {.only = {"fold", "id"}};
  EXPECT_EQ(values(text), (Values{1, 5, 2, 6}));
  choice = {.only = {"b"}};
  EXPECT_THAT(refused(text), says("lacks the model's feature 'b'"));
  choice = {.exclude = {"b"}};
  EXPECT_THAT(refused(text), says("matches no feature"));
}

TEST_F(Table, AWordOfSummaryIsAClassIfItRepeats) {
  EXPECT_EQ(values("label,a\ngood,1\naverage,2\naverage,3\nMean,2\n"), (Values{1, 2, 3}));
  EXPECT_EQ(values("path,label,a\np,Max,1\nq,Rex,2\n"), (Values{1, 2}));
}

TEST_F(Table, ReadsWhatExportWrites) {
  EXPECT_EQ(
      accepted(outline("path,label,split,group,f\n'=a.png,'=1+1,,,1\nb.png,-1,,,2\n").dataset),
      (Lines{"=a.png|=1+1|", "b.png|-1|"}));
  EXPECT_TRUE(rc::check([&] {
    // Neighbouring floats of any size.
    const uint32_t bits = *rc::gen::resize(100, rc::gen::inRange(0U, 0x7F7FFFFFU));
    const Values pair{std::bit_cast<float>(bits), std::bit_cast<float>(bits + 1)};
    RC_ASSERT(values(std::format("label,f\nx,{}\ny,{}\n", pair[0], pair[1])) == pair);
  }));
}

TEST_F(Table, RowsOfOneImageStayAndShareAGroup) {
  EXPECT_EQ(accepted(outline("path,f\na,1\nb,2\na,3\n").dataset),
            (Lines{"a|||group a", "b||", "a|||group a"}));
  EXPECT_THAT(outline("path,label,f\na,x,1\na,y,3\n").dataset.problems,
              ElementsAre(says("line 3", "two labels")));
}

TEST_F(Table, NamesEachBadCell) {
  const std::string message =
      refused("label,a,b\nx,1,2\nx,,NA\nx,inf,1e39\nx,1.2.3,nan\nx,#DIV/0!,5%\n");
  EXPECT_THAT(message, says("line 3, column 2 ('a'): the cell is empty",
                            "line 3, column 3 ('b'): 'NA' marks a missing", "'inf' is outside",
                            "'1e39' is outside", "thousands", "'nan'", "'#DIV/0!'", "'5%'"));
  EXPECT_THAT(refused("label,a\n" + repeated("x,NA\n", 25)), says("and 5 more"));
  EXPECT_THAT(refused("label,a\nx,oops\nx,1\n"), says("line 2", "'oops' is not a number"));
}

TEST_F(Table, DoesNotGuessAtThousands) {
  EXPECT_THAT(refused("a;b\n7;1,234\n8;12\n"), says("line 2, column 2", "ambiguous"));
  EXPECT_THAT(refused("a;b\n7;1.234\n8;12\n"), says("ambiguous"));
  EXPECT_THAT(refused("a;b\n7;1.234\n0,5;12\n"), says("ambiguous"));
  EXPECT_THAT(refused("a,b\n0.5,\"1,234\"\n8,12\n"), says("ambiguous"));
  EXPECT_THAT(refused("a;b\n1;1\n0,5;1.234,5\n"), says("thousands"));
  EXPECT_EQ(values("a,b\n7,1.250\n"), (Values{7, 1.25}));
  EXPECT_EQ(values("a;b\n1,250;0,125\n"), (Values{1.25, 0.125}));
}

TEST_F(Table, RefusesVariationThatFloatsLose) {
  EXPECT_THAT(refused("a,t\n1,1700000001\n2,1700000002\n"), says("column 2", "differ too little"));
  EXPECT_THAT(refused("a,p\n1,1e-60\n2,3e-70\n"), says("differ too little"));
  EXPECT_EQ(values("a,b\n1,1e-60\n0.9999999999999998,2\n"), (Values{1, 0, 1, 2}));
}

TEST_F(Table, TheOutlineShowsFaultsOfShape) {
  EXPECT_THAT(
      outline("label,a,a\nx,NA,2\nx,1\nx,1,5,2\n").dataset.problems,
      testing::UnorderedElementsAre(says("columns 2 and 3"), says("line 2", "'NA'"),
                                    says("line 3", "ends early"), says("line 4", "no name")));
  EXPECT_THAT(refusal([&] { outline("1.5,2\n3,4\n"); }), says("Add a header"));
  EXPECT_THAT(refusal([&] { outline("path,label\na,x\n"); }), says("leave out --table"));
  EXPECT_THAT(refusal([&] { outline("label" + repeated(",f", limits::columns + 1)); }),
              says("limit of 200000"));
}

}  // namespace
}  // namespace chromatex
