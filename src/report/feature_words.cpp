#include "report/feature_words.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <format>
#include <vector>

#include "core/text.hpp"
#include "image/colour/colour_spaces.hpp"
#include "report/wording.hpp"

namespace chromatex {
namespace {

using NameParts = std::vector<std::string>;
using Glossary = std::initializer_list<std::pair<std::string_view, const char*>>;

// Reads the parts of a name, and remembers whether all of them made sense.
class NameReader {
 public:
  const char* word(std::string_view part, Glossary glossary) {
    for (const auto& [key, meaning] : glossary) {
      if (key == part) return meaning;
    }
    sound_ = false;
    return "";
  }

  const char* channel(std::string_view part) {
    return word(part, {{"r", "red"}, {"g", "green"}, {"b", "blue"}});
  }

  const char* moment(std::string_view part) {
    return word(part, {{"mean", "Mean"}, {"std", "Standard deviation"}});
  }

  /// 16 for "n16"; `least` for anything out of place.
  size_t number(std::string_view part, char letter, size_t least, size_t most = 1 << 20) {
    size_t value = 0;
    if (part.starts_with(letter)) std::from_chars(&part[0] + 1, &part[0] + part.size(), value);
    if (part == letter + std::to_string(value) && value >= least && value <= most) return value;
    sound_ = false;
    return least;
  }

  std::optional<FeatureWords> result(std::string meaning, std::string source) const {
    if (!sound_) return {};
    return FeatureWords{std::move(meaning), std::move(source)};
  }

 private:
  bool sound_ = true;
};

std::optional<FeatureWords> haralick_words(const NameParts& parts) {
  const std::string& space = parts[1];
  const std::vector<std::string>& spaces = colour_space_names();
  if (std::count(spaces.begin(), spaces.end(), space) == 0 || parts[4].size() != 4) return {};
  NameReader read;
  const auto components = component_names(space);
  const size_t first = read.number(parts[4].substr(0, 2), 'c', 1, 3) - 1;
  const size_t second = read.number(parts[4].substr(2), 'c', 1, 3) - 1;
  const char* measure = read.word(parts[5], {{"energy", "Energy"},
                                             {"contrast", "Contrast"},
                                             {"correlation", "Correlation"},
                                             {"variance", "Variance"},
                                             {"homogeneity", "Homogeneity"},
                                             {"sum_average", "Sum average"},
                                             {"sum_variance", "Sum variance"},
                                             {"sum_entropy", "Sum entropy"},
                                             {"entropy", "Entropy"},
                                             {"difference_variance", "Difference variance"},
                                             {"difference_entropy", "Difference entropy"},
                                             {"imc1", "First information measure"},
                                             {"imc2", "Second information measure"}});
  const std::string planes =
      first == second ? components[first] : components[first] + " against " + components[second];
  const std::string meaning =
      std::format("{} of {} in {}, {} apart, at {} levels", measure, planes, space,
                  counted(read.number(parts[3], 'd', 1), "pixel"), read.number(parts[2], 'n', 2));
  return read.result(meaning, space);
}

// Bins count the uniform codes upwards. A set bit is a neighbour at least as high as the centre.
std::string pattern_words(size_t bin) {
  constexpr std::array sides = {"top left",     "top",    "top right",   "right",
                                "bottom right", "bottom", "bottom left", "left"};
  if (bin == 0) return "peaks";
  if (bin == 57) return "pits and flat patches";
  if (bin == 58) return "irregular patterns";
  uint8_t code = 0;
  while (bin > 0) {
    ++code;
    bin -= std::popcount(uint8_t(code ^ std::rotr(code, 1))) <= 2;
  }
  const int high = std::popcount(code);
  const int start = std::countr_zero(uint8_t(code & ~std::rotl(code, 1)));
  if (high == 1) return std::format("line ends (high at {})", sides[start]);
  const char* shape = high == 7 ? "line ends" : high >= 3 && high <= 5 ? "edges" : "corners";
  return std::format("{} (high from {} clockwise to {})", shape, sides[start],
                     sides[(start + high - 1) % 8]);
}

std::optional<FeatureWords> lbp_words(const NameParts& parts) {
  NameReader read;
  const bool opponent = parts[1].starts_with('i');
  const char* plane = opponent ? read.word(parts[1], {{"i1", "brightness"},
                                                      {"i2", "red minus blue"},
                                                      {"i3", "green minus magenta"}})
                               : read.channel(parts[1]);
  const std::string meaning = std::format("Share of {} in {}, at radius {}",
                                          pattern_words(read.number(parts[3], 'b', 0, 58)), plane,
                                          read.number(parts[2], 'r', 1));
  return read.result(meaning, opponent ? "i1i2i3 (patterns)" : "rgb (patterns)");
}

std::optional<FeatureWords> neutrosophic_words(const NameParts& parts) {
  NameReader read;
  if (parts[1] == "wavelet") {
    const char* band = read.word(
        parts[3], {{"ll", "coarse image"}, {"lh", "horizontal edges"}, {"hl", "vertical edges"}});
    const std::string meaning = std::format("{} of the strength of the {} in {}",
                                            read.moment(parts[4]), band, read.channel(parts[2]));
    return read.result(meaning, "wavelets");
  }
  std::string meaning;
  if (parts[1] == "dcd") {
    constexpr std::array octants = {"dark",    "bluish",   "greenish",  "cyan",
                                    "reddish", "purplish", "yellowish", "light"};
    const char* octant = octants[read.number(parts[3], 'k', 0, 7)];
    meaning = parts[4] == "share"
                  ? std::format("Share of {} pixels", octant)
                  : std::format("Mean {} of the {} pixels", read.channel(parts[4]), octant);
  } else if (parts[1] == "histogram") {
    const size_t bin = read.number(parts[4], 'b', 0, 7);
    meaning = std::format("Share of pixels with {} from {}/8 to {}/8", read.channel(parts[3]), bin,
                          bin + 1);
  } else {
    meaning = std::format("{} of {}", read.moment(parts[4]), read.channel(parts[3]));
  }
  const size_t segment = read.number(parts[2], 's', 1);
  meaning += std::format(" in segment {}{}", segment, segment == 1 ? ", the darkest" : "");
  return read.result(meaning, read.word(parts[1], {{"dcd", "dominant colours"},
                                                   {"histogram", "segment histograms"},
                                                   {"statistics", "segment statistics"}}));
}

}  // namespace

std::optional<FeatureWords> feature_in_words(std::string_view name) {
  const NameParts parts = split_text(name, '/');
  if (parts[0] == "haralick" && parts.size() == 6) return haralick_words(parts);
  if (parts[0] == "lbp" && parts.size() == 4) return lbp_words(parts);
  if (parts[0] == "ns" && parts.size() == 5) return neutrosophic_words(parts);
  return {};
}

}  // namespace chromatex
