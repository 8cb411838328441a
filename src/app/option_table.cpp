#include "app/option_table.hpp"

#include <climits>
#include <format>
#include <limits>

#include "app/values.hpp"
#include "core/text.hpp"
#include "models/estimator.hpp"

// An accessor for a member of Options, which serves both reading and writing.
#define AT(member) ([](auto& options) -> auto& { return options.member; })

namespace chromatex {
namespace {

using Words = std::vector<std::string>;

/// A kind of value: how it is shown, read and written.
template <class T>
struct Codec {
  std::string shown;
  std::function<T(std::string_view)> read;
  std::function<std::string(const T&)> write;
  Words choices = {};
};

template <class T>
Codec<T> number(T least, T most) {
  return {std::is_integral_v<T> ? "N" : "X",
          [=](std::string_view text) { return read_number(text, least, most); },
          [](T value) { return std::format("{}", value); }};
}

/// `word` stands for the value `unset`.
template <class T, class Inner>
Codec<T> or_word(const Codec<Inner>& inner, const std::string& word, const T& unset) {
  Codec<T> codec{
      inner.shown,
      [=](std::string_view text) { return lower_case(text) == word ? unset : T(inner.read(text)); },
      [=](const T& value) {
        if (value == unset) return word;
        if constexpr (std::is_same_v<T, Inner>)
          return inner.write(value);
        else
          return inner.write(*value);
      },
      inner.choices};
  if (!codec.choices.empty()) codec.choices.push_back(word);
  return codec;
}

Codec<int> or_off(int least, int most) {
  Codec<int> codec = or_word(number(least, most), "off", 0);
  codec.read = [read = codec.read](std::string_view text) { return text == "0" ? 0 : read(text); };
  return codec;
}

Codec<int> outer_folds() {
  Codec<int> codec =
      or_word(or_word(or_off(2, 10000), "groups", fold_for_each_group), "own", own_folds);
  codec.shown = "N|groups|own";
  codec.read = [read = codec.read](std::string_view text) {
    try {
      return read(text);
    } catch (const Error&) {
      refuse("it must be groups, own, off, or a whole number from 2 to 10000");
    }
  };
  return codec;
}

template <class T>
Codec<std::optional<T>> or_auto(const Codec<T>& inner) {
  return or_word(inner, "auto", std::optional<T>());
}

/// The words are in the order of the enumeration.
template <class T>
Codec<T> choice(const Words& words) {
  return {joined(words, "|"),
          [=](std::string_view text) { return static_cast<T>(read_choice(text, words)); },
          [=](T value) { return words[static_cast<size_t>(value)]; }, words};
}

template <class T>
Codec<std::vector<T>> list(const Codec<T>& item) {
  return {"LIST", [=](std::string_view text) { return read_list(text, item.read); },
          [=](const std::vector<T>& values) {
            std::string text;
            for (const T& value : values) text += (text.empty() ? "" : ",") + item.write(value);
            return text;
          },
          item.choices};
}

Codec<bool> yes_no(std::string shown = "") {
  return {std::move(shown), read_switch, [](bool value) { return value ? "yes" : "no"; }};
}

Codec<std::string> one_of(const Words& all) {
  return {joined(all, "|"), [=](std::string_view text) { return all[read_choice(text, all)]; },
          [](const std::string& name) { return name; }, all};
}

Codec<Words> spaces() {
  return or_word(list(one_of(colour_space_names())), "all", colour_space_names());
}

/// Only commas divide patterns, since a table's names may hold spaces.
Codec<Words> patterns() {
  return {"PATTERNS",
          [](std::string_view text) {
            Words found;
            for (const std::string& item : split_text(text, ',')) {
              if (!trimmed(item).empty()) found.emplace_back(trimmed(item));
            }
            return found;
          },
          [](const Words& words) { return joined(words, ","); }};
}

/// In group=patient,site the second name has the role of the first.
Codec<std::vector<DataOptions::Column>> column_roles() {
  using Columns = std::vector<DataOptions::Column>;
  const auto read = [](std::string_view text) {
    Columns columns;
    for (const std::string& item : split_text(text, ',')) {
      const size_t sign = item.find('=');
      if (sign == item.npos && (columns.empty() || columns.back().role != Role::group)) {
        refuse("it must be ROLE=NAME, such as group=patient");
      }
      const Role role =
          sign == item.npos ? Role::group : Role(read_choice(item.substr(0, sign), role_names));
      columns.push_back({role, std::string(trimmed(std::string_view(item).substr(sign + 1)))});
    }
    return columns;
  };
  const auto write = [](const Columns& columns) {
    Words items;
    for (const auto& [role, name] : columns) items.push_back(role_names[size_t(role)] + '=' + name);
    return joined(items, ",");
  };
  return {"ROLE=NAME", read, write};
}

/// Unlike other lists, this one may repeat an entry.
Codec<std::vector<int>> band_list() {
  Codec<std::vector<int>> bands = list(number(1, 65535));
  bands.read = [](std::string_view text) {
    std::vector<int> numbers;
    for (const std::string& item : split_text(text, ','))
      numbers.push_back(read_number(item, 1, 65535));
    if (numbers.empty()) refuse("the list is empty");
    return numbers;
  };
  return or_word(or_word(bands, "all", std::vector{Preparation::all_bands}), "auto",
                 std::vector<int>());
}

Codec<std::vector<ValueRange>> value_range() {
  using Ranges = std::vector<ValueRange>;
  const Codec<Ranges> range{
      "LOW,HIGH",
      [](std::string_view text) {
        const Words ends = split_text(text, ',');
        if (ends.size() != 2) refuse("it must be two numbers, such as 0,3000");
        const ValueRange given{read_number(ends[0], -1e38, 1e38),
                               read_number(ends[1], -1e38, 1e38)};
        if (given.low >= given.high) refuse("the first number must be below the second");
        return Ranges{given};
      },
      [](const Ranges& ranges) { return std::format("{},{}", ranges[0].low, ranges[0].high); }};
  return or_word(range, "auto", Ranges());
}

template <class T>
Codec<T> text(std::string shown) {
  return {std::move(shown), [](std::string_view value) { return T(value); },
          [](const T& value) { return std::string(value); }};
}

class TableBuilder {
 public:
  std::vector<OptionSpec> specs;

  /// The options that follow go under this heading, and have an effect where `applies` says so.
  void begin(Group group, const char* heading, bool (*applies)(const Options&) = nullptr) {
    section_ = {.name = "",
                .value = "",
                .help = "",
                .group = group,
                .heading = heading,
                .applies = applies};
  }

  template <class At, class T>
  OptionSpec& add(const char* name, At at, const Codec<T>& codec, const std::string& help) {
    OptionSpec& spec = add(name, codec.shown, help);
    spec.choices = codec.choices;
    spec.read = [=](Options& options, std::string_view value) { at(options) = codec.read(value); };
    if (spec.group < Group::sweep)
      spec.write = [=](const Options& options) { return codec.write(at(options)); };
    return spec;
  }

  OptionSpec& add(const char* name, const std::string& shown, const std::string& help) {
    OptionSpec& spec = specs.emplace_back(section_);
    std::tie(spec.name, spec.value, spec.help) = std::tie(name, shown, help);
    if (spec.group == Group::features) spec.applies = std::bind_front(family_reads, spec.name);
    return spec;
  }

 private:
  static bool family_reads(const std::string& option, const Options& options) {
    return !options.table && std::ranges::any_of(options.features.families, [&](auto& family) {
      return std::ranges::contains(family_named(family).option_names(), option);
    });
  }

  OptionSpec section_;
};

/// Keeps an option that few jobs need out of result.json while it has its default.
void state_only_if_given(OptionSpec& spec) {
  spec.write = [write = spec.write, usual = spec.write({})](const Options& options) {
    const std::string text = write(options);
    return text == usual ? "" : text;
  };
}

void add_feature_options(TableBuilder& table) {
  table.begin(Group::input, "Data");
  table
      .add("column", AT(dataset.columns), column_roles(),
           "which column is the " + joined(role_names, ", "))
      .repeats = true;
  table.add("group-pattern", AT(dataset.group_pattern), text<std::string>("REGEX"),
            "its first capture in a path is the group, as in 'patient(\\d+)'");
  for (OptionSpec& spec : table.specs) spec.may_vary = false;

  table.begin(Group::input, "Input", [](const Options& options) { return !options.table; });
  table.add("table", AT(table), yes_no(), "DATA is a CSV of ready-made features").write = {};
  table.add("skip-bad", AT(skip_bad), yes_no(), "go on without images that cannot be read")
      .write = {};
  table.add("bit-depth", AT(preparation.bit_depth), or_off(8, 16), "bits used in 16-bit files");
  table.add("shrink", AT(preparation.shrink), or_off(8, 65536),
            "scale larger images down to this longest side");
  table.add("crop", AT(preparation.crop), or_off(2, 16384), "keep a central square of this side");
  table.add("tile", AT(preparation.tile), or_off(2, 16384),
            "cut each image into squares of this side");
  state_only_if_given(table.add("mask-value", AT(preparation.mask.value),
                                or_auto(number(INT_MIN, INT_MAX)),
                                "the one value of a mask that is inside; auto is all but 0"));
  state_only_if_given(table.add("mask-orientation", AT(preparation.mask.orientation),
                                choice<MaskOrientation>({"auto", "upright", "stored"}),
                                "how masks were drawn, for images with an orientation tag"));
  state_only_if_given(table.add("mpp", AT(preparation.mpp), or_word(number(0.001, 1e4), "off", 0.0),
                                "read slides at this many micrometres a pixel"));
  state_only_if_given(table.add("level", AT(preparation.level),
                                number(0, ImageHeader::most_levels - 1),
                                "read this level of a pyramid; 0 is the finest"));
  state_only_if_given(table.add("tissue", AT(preparation.tissue), or_auto(yes_no("yes|no")),
                                "leave out tiles of glass; auto is yes for slides"));
  state_only_if_given(table.add("bands", AT(preparation.bands), band_list(),
                                "bands from 1, three at a time, such as 4,3,2; or all"));
  state_only_if_given(table.add("range", AT(preparation.ranges), value_range(),
                                "the values that become 0 and 255; auto measures them"));
  table.add("features", AT(features.families), list(one_of(family_names())),
            "of " + joined(family_names(), ", "));

  table.begin(Group::features, "Haralick features");
  table.add("spaces", AT(features.spaces), spaces(), "colour spaces, such as rgb,lab,hsv");
  table.add("levels", AT(features.levels), list(number(2, 256)), "levels of each component");
  table.add("distances", AT(features.distances), list(number(1, 1024)), "pixels to a neighbour");
  table.add("illuminant", AT(features.illuminant), choice<Illuminant>({"d65", "a"}),
            "the light that the images were taken in");

  table.begin(Group::features, "Neutrosophic features");
  table.add("transform", AT(features.neutrosophic.transform), yes_no("yes|no"), "no: plain RGB");
  table.add("segments", AT(features.neutrosophic.segments), number(1, 64), "k-means segments");
  table.add("alpha", AT(features.neutrosophic.alpha), number(0.0, 1.0),
            "threshold of the mean step");
  table.add("beta", AT(features.neutrosophic.beta), number(0.0, 1.0),
            "threshold of the enhancement step");
  table.add("window", AT(features.neutrosophic.window), number(3, 63), "side of the mean filter");
  table.add("enhance-rounds", AT(features.neutrosophic.max_rounds), number(0, 1000),
            "most rounds of the two steps");
  table.add("entropy-tolerance", AT(features.neutrosophic.tolerance), number(0.0, 10.0),
            "change in entropy that ends the rounds");
  table.add("resize", AT(features.neutrosophic.size), number(8, 2048),
            "side that images are resized to");
}

void add_study_options(TableBuilder& table) {
  table.begin(Group::study, "Selection", [](const Options& options) {
    return options.study.searches != std::vector{SearchKind::none};
  });
  table
      .add("search", AT(study.searches),
           or_word(list(choice<SearchKind>(search_names)), "auto", std::vector<SearchKind>()),
           "of sfs, sffs, aco, none; auto is sfs,none, or none without labels")
      .applies = {};
  table.add("criterion", AT(study.selection.criterion),
            choice<CriterionKind>({"wilks", "trace", "knn", "precision"}),
            "what a search maximises");
  table.add("max-features", AT(study.selection.max_features), number(1, 10000), "largest subset");
  table.add("max-correlation", AT(study.selection.max_correlation), number(0.01, 1.0),
            "between two chosen features; 1 is no limit");
  table.add("force", AT(study.force), patterns(), "features that every subset holds").repeats =
      true;
  table.add("exclude", AT(study.exclude), patterns(), "features to leave out, such as 'lbp/*'")
      .repeats = true;
  table.specs.back().applies = {};

  table.begin(Group::study, "Ant colony", [](const Options& options) {
    return std::ranges::contains(options.study.searches, SearchKind::aco);
  });
  table.add("ants", AT(study.selection.ants), number(1, 100000), "ants in a round");
  table.add("ant-rounds", AT(study.selection.ant_rounds), number(1, 1000000), "most rounds");
  table.add("evaporation", AT(study.selection.evaporation), number(0.001, 1.0),
            "share of pheromone lost in a round");

  table.begin(Group::study, "Evaluation");
  table.add("metric", AT(study.metric), or_word(one_of(estimator_names()), "auto", std::string()),
            "auto is kernel, or pca without labels");
  table
      .add("shrinkage", AT(study.shrinkage), or_auto(number(1e-9, 1e3)),
           "of kernel or lda; auto validates it")
      .applies = [](const Options& options) {
    return options.study.metric.empty() ||
           find_estimator(options.study.metric).traits.shrinkages.size() > 1;
  };
  table.add("neighbours", AT(study.neighbours), or_auto(number(1, 1000)),
            "how many vote, except under kernel; auto validates 1, 5 and 15");
  table
      .add("landmarks", AT(study.landmarks), number(2, 32768),
           "training rows that the kernel model keeps")
      .applies = [](const Options& options) {
    return options.study.metric.empty() || options.study.metric == "kernel";
  };
  table.add(
      "augment", AT(study.augment), or_auto(number(0, 16)),
      "altered copies of each training image; auto is 1 for kernel, unless it validates worse");
  table.add("robustness", AT(study.robustness), or_auto(number(0, 1000000)),
            "test images that are scored again when altered; auto is up to 1,000");
  table.add("protocol", AT(study.protocol), choice<Protocol>({"honest", "paper"}),
            "paper lets the test rows choose");
  table.add("folds", AT(study.folds), outer_folds(),
            "cross-validate in N folds, by group, or by the fold column");
  table.add("repeats", AT(study.repeats), number(1, 1000), "draw the split or the folds N times");
  table.add("ignore-groups", AT(study.ignore_groups), yes_no(),
            "let splits divide groups, which is optimistic");
  table.add("positive", AT(study.positive), text<std::string>("CLASS"),
            "of two classes, the one that sensitivity is about (the rarer)");
  table.add("seed", AT(study.selection.seed),
            number<uint64_t>(0, std::numeric_limits<uint64_t>::max()), "of every random draw");
  table.add("top", AT(study.selection.top), number(1, 1000000), "retrieval depth");
  table.add("expand", AT(study.expand), or_off(1, 1000),
            "query expansion over this many neighbours");
  table.add("refit", AT(study.refit), yes_no(), "after scoring, fit the saved model on all rows");
}

void add_control_options(TableBuilder& table) {
  table.begin(Group::sweep, "Sweep");
  table
      .add("vary", "OPTION=LIST",
           "values to try; + joins a list, and spaces=each gives all 28 in turn")
      .repeats = true;
  table.add("task", AT(study.task), choice<Task>({"classify", "retrieve"}),
            "what each cell does (classify)");
  table.add("extract-only", "", "stop when the features are stored");
  table.add("shard", "I/N", "run every Nth cell, from cell I, counted from 0");

  table.begin(Group::job, "Job");
  table.add("out", AT(out), text<fs::path>("DIR"), "the folder for all results (required)");
  table.add("job", "FILE", "read options from an INI file; the command line wins");
  table.add("dry-run", AT(dry_run), yes_no(), "check the data and forecast the cost, then stop");
  table.add("time-limit", AT(time_limit), Codec<double>{"TIME", read_duration, {}},
            "stop cleanly before this, such as 90, 15m or 01:30:00");
  table.add("checkpoint-interval", AT(checkpoint_interval), number(0.0, 86400.0),
            "seconds between saves (2)");

  table.begin(Group::running, "Running");
  table.add("threads", AT(threads), number(1, 4096), "on each rank (the cores allotted to it)");
  table.add("memory", AT(memory), Codec<size_t>{"SIZE", read_size, {}},
            "for each rank, such as 500M or 8G (its share of what is allowed)");
  table.add("simd", AT(simd), text<std::string>("NAME"),
            "instruction set, such as avx2 (the best)");
  table.add("quiet", AT(quiet), yes_no(), "show no progress");
}

}  // namespace

const std::vector<OptionSpec>& option_table() {
  static const std::vector<OptionSpec> specs = [] {
    TableBuilder table;
    add_feature_options(table);
    add_study_options(table);
    add_control_options(table);
    return std::move(table.specs);
  }();
  return specs;
}

const OptionSpec* find_option(std::string_view name) {
  const auto found = std::ranges::find(option_table(), name, &OptionSpec::name);
  return found == option_table().end() ? nullptr : &*found;
}

OptionTexts texts_of(const Options& options) {
  OptionTexts texts;
  for (const OptionSpec& spec : option_table()) {
    if (!spec.write || (spec.applies && !spec.applies(options))) continue;
    if (std::string value = spec.write(options); !value.empty())
      texts.emplace_back(spec.name, std::move(value));
  }
  return texts;
}

std::vector<std::string> arguments_of(const Options& options) {
  std::vector<std::string> words;
  if (options.table) words.emplace_back("--table");
  for (const auto& [name, value] : options.texts) {
    const OptionSpec& spec = *find_option(name);
    if (value == spec.write(Options())) continue;
    words.push_back((spec.value.empty() && value == "no" ? "--no-" : "--") + name);
    if (!spec.value.empty()) words.push_back(value);
  }
  return words;
}

}  // namespace chromatex
