#include "dataset/vocabulary.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace chromatex {

bool is_among(std::string_view word, std::string_view list) {
  for (size_t at = 0; !word.empty() && (at = list.find(word, at)) != list.npos; ++at) {
    const size_t end = at + word.size();
    if ((at > 0 && list[at - 1] != ' ') || (end < list.size() && list[end] != ' ')) continue;
    return !word.contains(' ');
  }
  return false;
}

std::optional<RoleMatch> role_named(std::string_view column) {
  using enum Role;
  static constexpr std::pair<RoleMatch, std::string_view> other_names[] = {
      {{path, 1}, "paths filepath fullpath relpath relativepath imagepath imgpath pathname"},
      {{path, 2}, "file files filename filenames fname imagefile imagefilename imgfile"},
      {{path, 3}, "image images img imagename imgname picture photo"},
      {{path, 4}, "imageid imgid"},
      {{label, 1}, "labels labelname class classes classname classlabel"},
      {{label, 2}, "category categoryname target diagnosis dx species"},
      {{label, 3}, "labelid labelidx labelindex classid classidx classindex categoryid"},
      {{mask, 1}, "masks maskpath maskfile maskname maskfilename"},
      {{fold, 1}, "kfold cvfold foldid"},
      {{annotations, 1}, "annotationspath annotationpath annotationfile"}};
  // Rows of numbers pass through here while the header is looked for.
  if (column.size() > 32 || column.empty() || uint8_t(column[0]) < 'A') return std::nullopt;
  const auto own = std::ranges::find(role_names, lower_case(column));
  if (own != role_names.end()) return RoleMatch{Role(own - role_names.begin()), 0};
  std::string name = joined(words_of(column), "");
  for (const auto& [match, names] : other_names) {
    if (is_among(name, names)) return match;
  }
  // CellProfiler numbers the image of each object. Its sites and group numbers are no sources.
  if (is_among(name, "imagenumber lesionid animalid mouseid")) return RoleMatch{group, 1};
  if (name.starts_with("metadata") && !name.contains("site")) name.erase(0, 8);
  if (name == "groupnumber") return std::nullopt;
  if (name.starts_with("id")) name.erase(0, 2);
  for (const std::string_view ending :
       {"ids", "uid", "id", "number", "num", "no", "nr", "name", "code"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  const bool names_group =
      is_among(name, "group patient subject case slide specimen scene site participant donor");
  return names_group ? std::optional(RoleMatch{group, 1}) : std::nullopt;
}

std::optional<SplitName> split_named(std::string_view word) {
  using enum SplitName;
  if (word.empty()) return none;
  std::string name = lower_case(word);
  std::erase_if(name, [](char letter) { return letter == ' ' || letter == '_' || letter == '-'; });
  for (const std::string_view ending : {"dataset", "set", "data", "images"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  if (is_among(name, "train training learn learning trainval")) return train;
  if (is_among(name, "test testing holdout heldout eval evaluation")) return test;
  if (is_among(name, "val valid validate validation dev")) return validation;
  return std::nullopt;
}

bool marks_missing(std::string_view cell) {
  return cell.size() <= 7 &&
         is_among(lower_case(cell),
                  "na n/a n.a. #n/a <na> nan -nan null \\n nil none unknown missing ? - -- .");
}

bool marks_summary(std::string_view cell) {
  if (cell.size() > 60 || cell.empty() || uint8_t(cell[0]) < 'A') return false;
  const std::vector<std::string> words = words_of(cell);
  return (!words.empty() && words.back() == "total") ||
         is_among(joined(words, ""),
                  "totals subtotal sum overall mean average avg median sd std stdev stddev min max "
                  "count summe gesamt totale totaal");
}

bool is_generic_folder(std::string_view name) {
  return std::ranges::all_of(words_of(name), [](const std::string& word) {
    return is_among(word, "image images img imgs pictures photos data dataset set files raw all");
  });
}

}  // namespace chromatex
