#include "report/methods.hpp"

#include <format>
#include <map>
#include <ranges>
#include <set>

#include "core/text.hpp"
#include "core/version.hpp"
#include "report/wording.hpp"

namespace chromatex {
namespace {

/// The sources, by the option value that names their method.
const std::map<std::string, std::string> method_sources = {
    {"haralick",
     "R. Haralick, K. Shanmugam and I. Dinstein. Textural features for image classification. IEEE "
     "Transactions on Systems, Man, and Cybernetics 3, 610-621, 1973."},
    {"sfs",
     "A. Porebski, N. Vandenbroucke and L. Macaire. Comparison of feature selection schemes for "
     "color texture classification."},
    {"sffs",
     "P. Pudil, J. Novovicova and J. Kittler. Floating search methods in feature selection. "
     "Pattern Recognition Letters 15(11), 1119-1125, 1994."},
    {"lbp",
     "T. Ojala, M. Pietikäinen and T. Mäenpää. Multiresolution gray-scale and rotation invariant "
     "texture classification with local binary patterns. IEEE Transactions on Pattern Analysis and "
     "Machine Intelligence 24(7), 2002."},
    {"neutrosophic",
     "A. Rashno and S. Sadri. Content-based image retrieval with color and texture features in "
     "neutrosophic domain."},
    {"kernel",
     "C. K. I. Williams and M. Seeger. Using the Nyström method to speed up kernel machines. "
     "Advances in Neural Information Processing Systems, 2001."},
    {"interval",
     "E. L. Korn and B. I. Graubard. Confidence intervals for proportions with small expected "
     "number of positive counts estimated from survey data. Survey Methodology 24(2), 193-201, "
     "1998."}};

const std::map<std::string, std::string> method_names = {
    {"haralick", "Haralick features of colour co-occurrence matrices"},
    {"lbp", "local binary patterns"},
    {"neutrosophic", "colour and wavelet features in the neutrosophic domain"},
    {"gradients", "second moments of local gradient and colour descriptors"},
    {"sfs", "sequential forward selection"},
    {"sffs", "sequential forward floating selection"},
    {"aco", "ant colony optimisation"},
    {"range", "a nearest-neighbour search on features scaled to their range"},
    {"blocks", "a nearest-neighbour search under a sum of distances, one for each kind of feature"},
    {"lda", "a nearest-neighbour search on linear discriminants"},
    {"pca", "a nearest-neighbour search on principal components"},
    {"kernel", "a discriminant analysis on a Nyström approximation of a Gaussian kernel"}};

/// "a", "a and b", "a, b and c".
std::string listed(std::span<const std::string> items) {
  if (items.size() < 2) return joined(items, "");
  return joined(items.first(items.size() - 1), ", ") + " and " + items.back();
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) || std::string_view("-_.,/=+:").contains(letter);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + joined(split_text(word, '\''), R"('\'')") + "'";
}

class MethodsWriter {
 public:
  explicit MethodsWriter(const Result& result)
      : result_(result), saved_(result.runs[result.chosen]) {
    add_data();
    add_features();
    if (!result.evaluates()) add_selection();
    add_model();
    if (result.test > 0) {
      add_protocol();
      add_scores();
    }
    methods.paragraph.pop_back();
    add_command();
  }

  Methods methods;

 private:
  template <class... Args>
  void say(std::format_string<Args...> format, Args&&... args) {
    methods.paragraph += std::format(format, std::forward<Args>(args)...) + ' ';
  }

  /// " [2]", or nothing for a method without a source.
  std::string cite(const std::string& method) {
    const auto source = method_sources.find(method == "aco" ? "neutrosophic" : method);
    if (source == method_sources.end()) return {};
    std::vector<std::string>& cited = methods.references;
    if (!std::ranges::contains(cited, source->second)) cited.push_back(source->second);
    return std::format(" [{}]", std::ranges::find(cited, source->second) - cited.begin() + 1);
  }

  std::string named(const std::string& method) {
    return (method_names.contains(method) ? method_names.at(method) : "the method " + method) +
           cite(method);
  }

  /// An option's value, or nothing if it is off or does not apply.
  std::string option(std::string_view name) const {
    const auto found = std::ranges::find(result_.options, name, &OptionTexts::value_type::first);
    return found == result_.options.end() || found->second == "off" ? "" : found->second;
  }

  void add_data() {
    say("We analysed {}{} with chromatex {}.",
        counted(result_.rows, result_.from_table ? "table row" : unit_of(result_)),
        result_.test > 0 ? " of " + counted(result_.classes.size(), "class") : "", version);
    std::vector<std::string> steps;
    if (const auto side = option("shrink"); !side.empty())
      steps.push_back("scaled down to at most " + side + " pixels");
    if (const auto side = option("crop"); !side.empty())
      steps.push_back("cropped to the central " + side + " pixels");
    if (const auto side = option("tile"); !side.empty())
      steps.push_back(std::format("cut into tiles of {0} × {0} pixels", side));
    if (!steps.empty()) say("Images were {}.", listed(steps));
    if (!result_.skipped.empty())
      say("We left out {} that could not be read.", counted(result_.skipped.size(), "file"));
    const size_t copies = result_.overlap.identical_images + result_.overlap.near_copies;
    if (copies > 0)
      say("Test data that copied training data were left out of all scores (n = {}).",
          with_commas(copies));
  }

  void add_features() {
    std::vector<std::string> families = split_text(option("features"), ',');
    if (result_.evaluates()) {
      families = saved_.columns | std::views::transform(&Column::family) |
                 std::ranges::to<std::set>() | std::ranges::to<std::vector>();
    }
    if (result_.from_table) families.clear();
    for (std::string& family : families) {
      const bool has_spaces = family == "haralick" && !option("spaces").empty();
      family = named(family);
      if (!has_spaces) continue;
      family += std::format(" (colour spaces: {}; levels: {}; distances: {})", option("spaces"),
                            option("levels"), option("distances"));
    }
    say("Each {} was described by {}{}{}.", unit_of(result_), counted(result_.columns, "feature"),
        families.empty() ? "" : ": ", listed(families));
  }

  void add_selection() {
    std::vector<std::string> searches;
    for (const RunResult& run : result_.runs) {
      if (run.search != "none") searches.push_back(named(run.search));
    }
    if (searches.empty()) return say("No features were selected.");
    const std::map<std::string, std::string> criteria = {{"wilks", "Wilks' lambda"},
                                                         {"trace", "the trace criterion"},
                                                         {"knn", "nearest-neighbour accuracy"},
                                                         {"precision", "retrieval precision"}};
    const auto criterion = criteria.find(option("criterion"));
    say("Subsets of the features were sought by {}{}{}; the final model used {}.", listed(searches),
        criterion == criteria.end() ? "" : ", judged by " + criterion->second,
        searches.size() < result_.runs.size() ? ", and compared with the full set" : "",
        model_words(saved_));
  }

  void add_model() {
    const std::string settings = setting_words(saved_);
    say("The model was {}{}.", named(saved_.model.metric),
        settings.empty() ? "" : " (" + settings + ")");
    if (result_.evaluates())
      say("It had been trained on {}.", counted(result_.train, unit_of(result_)));
    if (!option("expand").empty())
      say("Each query was expanded over its {} nearest neighbours.", option("expand"));
    if (result_.protocol == Protocol::paper) {
      say("The test {}s took part in choosing the model, as in the published protocol, so the "
          "scores are optimistic.",
          unit_of(result_));
    } else if (result_.validation_folds > 1) {
      say("All selection and all settings were decided by {}-fold cross-validation within the "
          "training {}s{}.",
          result_.validation_folds, unit_of(result_),
          0 < result_.fitted_folds && result_.fitted_folds < result_.validation_folds
              ? std::format(", stopped after {} folds", result_.fitted_folds)
              : "");
    }
  }

  void add_protocol() {
    say("{}", split_words(result_));
    if (result_.ignore_groups || result_.overlap.shared_groups > 0) {
      say("Related {}s could lie on both sides of the split, so the scores are optimistic.",
          unit_of(result_));
    }
    say("{}", independence_words(result_));
    if (result_.refit) say("After the test, the saved model was fitted again to all the data.");
  }

  void add_scores() {
    const Scores& scores = result_.scores;
    std::vector<std::string> found = {"the " + headline_name(result_) + " was " +
                                      estimate_words(scores.headline())};
    if (scores.auc)
      found.push_back(std::format("the {}AUC was {}",
                                  scores.positive ? "" : "mean one-against-rest ",
                                  estimate_words(*scores.auc, false)));
    if (scores.sensitivity && scores.specificity) {
      found.push_back(std::format("the sensitivity for “{}” was {}",
                                  result_.classes[*scores.positive],
                                  estimate_words(*scores.sensitivity)));
      found.push_back("the specificity was " + estimate_words(*scores.specificity));
    }
    say("On the test {}s, {}.", unit_of(result_), listed(found));
    say("{}", baseline_words(result_));
    say("Brackets give 95% Wilson intervals on an effective sample size{}, which was estimated "
        "from the variation between test {}s.",
        cite("interval"),
        result_.test_groups < result_.test || result_.named_groups ? "group" : unit_of(result_));
  }

  void add_command() {
    const char* task = result_.task == Task::classify ? "classify" : "retrieve";
    std::vector<std::string> words = {"chromatex", result_.evaluates() ? "evaluate" : task};
    words.append_range(result_.arguments);
    if (!result_.skipped.empty()) words.emplace_back("--skip-bad");
    words.insert(words.end(), {"--out", "results"});
    std::ranges::transform(words, words.begin(), shell_word);
    methods.command = joined(words, " ");
  }

  const Result& result_;
  const RunResult& saved_;
};

}  // namespace

Methods describe_methods(const Result& result) { return MethodsWriter(result).methods; }

std::string to_markdown(const Methods& methods) {
  std::string text = "# Methods\n\n";
  // The paragraph may hold a user's words. Markdown reads a link only where "(" follows "]".
  for (char letter : methods.paragraph) {
    if (std::string_view("\\`*_<>&").contains(letter) || (letter == '(' && text.back() == ']'))
      text += '\\';
    text += letter == '\n' || letter == '\r' ? ' ' : letter;
  }
  text += "\n\n## Command\n\n    ";
  for (char letter : methods.command)
    text +=
        letter == '\n' || letter == '\r' ? letter + std::string(4, ' ') : std::string(1, letter);
  text += methods.references.empty() ? "\n" : "\n\n## References\n\n";
  for (const auto [k, reference] : std::views::enumerate(methods.references))
    text += std::format("{}. {}\n", k + 1, reference);
  return text;
}

}  // namespace chromatex
