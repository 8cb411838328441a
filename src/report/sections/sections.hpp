#pragma once

#include "report/methods.hpp"
#include "report/page.hpp"

// The parts of a report. Each adds nothing where it has nothing to say.
namespace chromatex {

// overview.cpp
void add_headline(Page& page, const Result& result);
void add_cautions(Page& page, const std::vector<std::string>& warnings,
                  const std::vector<BadImage>& skipped);
void add_key_facts(Page& page, const Result& result);
void add_runs(Page& page, const Result& result);
void add_methods(Page& page, const Methods& methods);
void add_options(Page& page, const OptionTexts& options);

// scores.cpp
void add_scores(Page& page, const Result& result);
void add_robustness(Page& page, const Result& result);

// groups.cpp
void add_groups(Page& page, const Result& result, const Evidence& evidence);

// selection.cpp
void add_search_curves(Page& page, const Result& result);
void add_chosen_features(Page& page, const Result& result);
/// For Series::style, so that a search looks the same in every figure.
size_t style_of(const RunResult& run);

// confusion.cpp
void add_confusion(Page& page, const Result& result);

// classes.cpp
void add_retrieval_classes(Page& page, const Result& result);
void add_votes(Page& page, const Result& result, const Evidence& evidence);
/// The class that won, marked as right or wrong.
Markup vote_cell(const Result& result, const ImageVote& vote);
/// The tested classes, weakest first.
std::vector<ClassResult> weakest_first(const Scores& scores);

// pictures.cpp
void add_mistakes(Page& page, const Result& result, const Evidence& evidence);
void add_example_queries(Page& page, const Result& result, const Evidence& evidence);

}  // namespace chromatex
