#pragma once

#include "report/page.hpp"
#include "report/thumbnails.hpp"

// The parts of a report. Each adds nothing where it has nothing to say.
namespace chromatex {

/// What a report is about.
struct Subject {
  const Result& result;
  const Evidence& evidence;

  /// What one row is: "image", "tile" or "row".
  const char* unit() const { return result.tiled ? "tile" : evidence.picture ? "image" : "row"; }
};

// overview.cpp
/// "accuracy" or "precision at 20".
std::string rate_words(Task task, int top);
/// "SFS", or "All features" for `none`.
std::string search_title(const std::string& search);
/// For Series::look, so that a search looks the same in every figure.
size_t look_of(const RunResult& run);
/// "93.1% to 96.8%".
std::string interval_words(const std::optional<Interval>& interval);
void add_headline(Page& page, const Subject& subject);
void add_cautions(Page& page, const std::vector<std::string>& warnings,
                  const std::vector<BadImage>& skipped);
void add_runs(Page& page, const Result& result);
void add_options(Page& page, const OptionTexts& options);

// selection_sections.cpp
void add_search_curves(Page& page, const Result& result);
void add_chosen_features(Page& page, const Result& result);

// confusion_section.cpp
void add_confusion(Page& page, const Subject& subject);

// class_sections.cpp
void add_retrieval_classes(Page& page, const Result& result);
void add_votes(Page& page, const Subject& subject);
/// The tested classes, weakest first.
std::vector<const ClassResult*> weakest_first(const Scores& scores);

// picture_sections.cpp
void add_mistakes(Page& page, const Subject& subject);
void add_example_queries(Page& page, const Subject& subject);

}  // namespace chromatex
