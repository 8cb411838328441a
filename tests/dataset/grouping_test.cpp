#include <format>

#include "dataset/samples.hpp"
#include "dataset/table.hpp"

namespace chromatex {
namespace {

using testing::Contains;
using testing::ElementsAre;

class Roles : public testing::Test {
 protected:
  Dataset load(std::string_view text) {
    return load_dataset(scratch.write("list.csv", text), options);
  }
  std::string refused(std::string_view text) {
    return refusal([&] { load(text); });
  }
  Lines groups(std::string_view text) {
    Lines found;
    for (const Sample& sample : load(text).samples) found.push_back(sample.group);
    return found;
  }
  /// A manifest of `count` rows, each given by `row` as "PATH,LABEL".
  Dataset load_rows(int count, const std::function<std::string(int)>& row) {
    std::string text = "path,label\n";
    for (int k = 0; k < count; ++k) text += row(k) + '\n';
    return load(text);
  }

  DataOptions options;
  Scratch scratch;
};

TEST_F(Roles, TheUserNamesColumns) {
  options.columns = {{Role::path, "where"}, {Role::label, "GRADE"}, {Role::split, "part"}};
  EXPECT_EQ(accepted(load("A title\nwhere,label,Grade,part\na,x,1,train\nb,x,2,test\n")),
            (Lines{"a|1|train", "b|2|test"}));
  EXPECT_THAT(refused("where,grades,part\na,1,train\n"),
              says("line 1", "label=GRADE", "none", "did you mean 'grades'"));
  scratch.write("images/a.png", "");
  EXPECT_THAT(refusal([&] { load_dataset(scratch / "images", options); }),
              says("needs a manifest"));
}

TEST_F(Roles, UsualNamesGroupTheRows) {
  for (const std::string name : {"patient", "Subject ID", "case_id", "SlideID", "id_specimen",
                                 "scene", "site", "Metadata_Patient", "lesion_id"}) {
    const std::string text = "path,label," + name + "\na,x,1\nb,y,1\nc,x,2\nd,x,NA\n";
    EXPECT_EQ(groups(text), (Lines{"1", "1", "2", ""}));
    EXPECT_THAT(load(text).notes, ElementsAre(says(name, "2 groups")));
  }
  EXPECT_EQ(groups("path,patient_age\na,50\nb,50\nc,60\n"), (Lines{"", "", ""}));
}

TEST_F(Roles, SeveralGroupColumnsAllBind) {
  const char* text = "path,slide,patient\na,s1,p1\nb,s2,p1\nc,s2,\nd,s3,p2\ne,s4,\n";
  EXPECT_EQ(groups(text),
            (Lines{"patient p1", "patient p1", "patient p1", "patient p2", "slide s4"}));
  options.columns = {{Role::group, "slide"}};
  EXPECT_EQ(groups(text), (Lines{"s1", "s2", "s2", "s3", "s4"}));
  options.columns = {{Role::group, ""}};
  EXPECT_EQ(groups(text), Lines(5));
}

TEST_F(Roles, AColumnThatRepeatsTheLabelIsNoGroup) {
  const char* text = "path,label,case,site,patient\na,x,yes,A,1\nb,x,yes,A,2\nc,y,no,A,3\n";
  EXPECT_EQ(groups(text), (Lines{"1", "2", "3"}));
  EXPECT_THAT(load(text).notes, Contains(says("'case' does not group")));
}

TEST_F(Roles, ColumnsWithARoleAreNoFeatures) {
  const fs::path file = scratch.write(
      "t.csv",
      "grade,label,site,fold,batch size,f\n1,0.5,1,1,3,7\n2,0.7,2,2,4,8\nTotal,1,3,3,7,15\n");
  options.columns = {{Role::label, "grade"}, {Role::group, "batch size"}};
  const TableOutline table = outline_table(file, options);
  EXPECT_EQ(table.layout.names, Lines{"f"});
  EXPECT_EQ(accepted(table.dataset), (Lines{"row 1|1||group 3", "row 2|2||group 4"}));
  EXPECT_EQ(outline_table(file, {}, {.only = {"site"}}).layout.names, Lines{"site"});
}

TEST_F(Roles, APatternFindsGroupsInPaths) {
  options.group_pattern = R"(HE-(\d+))";
  EXPECT_EQ(groups("path\na/1_HE-07_2.png\nHE-10/b.png\n"), (Lines{"07", "10"}));
  EXPECT_THAT(load("path\nHE-1.png\nb.png\n").problems, ElementsAre(says("line 3", "'b.png'")));
  EXPECT_THAT(refused("path\na.png\n"), says("matches none", "'a.png'"));
  scratch.write("images/x/HE-3.png", "");
  EXPECT_EQ(accepted(load_dataset(scratch / "images", options)), Lines{"x/HE-3.png|x||group 3"});
  options.group_pattern = "HE";
  EXPECT_THAT(refused("path\nHE.png\n"), says("parentheses"));
  options.group_pattern = "(HE";
  EXPECT_THAT(refused("path\nHE.png\n"), says("not a regular expression"));
}

TEST_F(Roles, TheSuggestedPatternFindsTheSources) {
  for (const char* form : {"{2:X}A_CRC-HE-0{0}_0{1}.tif_Row_{1}.tif", "TCGA-{0}-B_{1}_{2}.png",
                           "scan {0}/{2}.png", "slide{0}x{1}y{2}.png"}) {
    const auto row = [&](int k) {
      const int source = k / 10, tile = k % 10;
      return std::vformat(form, std::make_format_args(source, tile, k)) + (k % 2 ? ",a" : ",b");
    };
    options = {};
    const Lines notes = load_rows(60, row).notes;
    ASSERT_THAT(notes, ElementsAre(says("--group-pattern '"))) << form;
    const size_t start = notes[0].rfind(" '") + 2;
    options.group_pattern = notes[0].substr(start, notes[0].rfind('\'') - start);
    const Dataset grouped = load_rows(60, row);
    EXPECT_EQ(grouped.notes, Lines());
    for (int k = 1; k < 60; ++k) {
      EXPECT_EQ(grouped.samples[k].group == grouped.samples[k - 1].group, k % 10 != 0) << form;
    }
  }
}

TEST_F(Roles, ClassesAndCountersInNamesSuggestNothing) {
  for (const char* form : {"c{0}_{1}.png,{0}", "class{0}/sample_{1}.png,{0}", "{0}{1}.png,{0}"}) {
    const auto row = [&](int k) {
      const int label = k / 10, number = k % 10;
      return std::vformat(form, std::make_format_args(label, number));
    };
    EXPECT_EQ(load_rows(60, row).notes, Lines()) << form;
  }
}

TEST_F(Roles, MeasurementsAreNoClasses) {
  const auto labelled = [&](int count, const std::function<double(int)>& label) {
    return load_rows(count, [&](int k) { return std::format("{}.png,{}", k, label(k)); });
  };
  EXPECT_THAT(labelled(40, [](int k) { return k * 0.37; }).label_problem, says("measurements"));
  EXPECT_THAT(labelled(60, [](int k) { return 20 + k % 45; }).label_problem, says("45 different"));
  EXPECT_THAT(labelled(450, [](int k) { return 20 + k % 45; }).notes,
              ElementsAre(says("45 numbers")));
  for (const Dataset& data : {labelled(400, [](int k) { return k / 2; }),
                              labelled(120, [](int k) { return k % 12 * 0.5; })}) {
    EXPECT_EQ(data.label_problem, "");
    EXPECT_EQ(data.notes, Lines());
  }
}

TEST_F(Roles, MasksInFoldersCanBeTurnedOff) {
  for (const char* file : {"images/a/x.png", "images/a/x_mask.png"}) scratch.write(file, file);
  options.columns = {{Role::mask, ""}};
  EXPECT_EQ(accepted(load_dataset(scratch / "images", options)), Lines{"a/x.png|a|"});
}

}  // namespace
}  // namespace chromatex
