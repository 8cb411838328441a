#pragma once

#include <vector>

#include "report/figures/svg.hpp"
#include "report/markup.hpp"
#include "report/report.hpp"
#include "report/wording.hpp"

namespace chromatex {

/// An HTML table. The first `text_columns` hold words, and the others numbers.
class PageTable {
 public:
  PageTable(std::vector<Markup> headings, size_t text_columns)
      : headings_(std::move(headings)), text_columns_(text_columns) {}
  void add(const std::vector<Markup>& contents, bool stressed = false);
  size_t size() const { return rows_.size(); }
  /// A long table shows `open_rows`, and folds the others away.
  Markup draw(size_t open_rows = 12) const;

 private:
  Markup cells(const char* tag, const std::vector<Markup>& contents) const;

  std::vector<Markup> headings_;
  size_t text_columns_;
  std::vector<Markup> rows_;
};

/// A percentage beside a small bar.
Markup share_bar(double share, int decimals);

/// Sets blocks next to each other where the page is wide enough.
Markup side_by_side(const Markup& first, const Markup& second = {});

/// An HTML file that needs no other, and the files of its figures.
class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  void add(const Markup& block) { body_ += markup("{}\n", block); }
  void heading(const Markup& text) { add(markup("<h2>{}</h2>", text)); }
  void paragraph(const Markup& text) { add(markup("<p>{}</p>", text)); }
  void footnote(const Markup& text) { paragraph(markup("<small>{}</small>", text)); }
  /// The rate in large type, with its name, its interval and a sentence on what it means.
  void headline(double rate, const Markup& name, const std::optional<Interval>& interval,
                const Markup& meaning);

  /// Keeps figures/NAME.svg and .csv, and returns the numbered figure for add().
  Markup figure(const std::string& name, const Figure& figure, const Markup& caption);

  /// The page as report.html, and the files of its figures.
  Files files() const;

 private:
  std::string title_;
  Markup body_;
  Files figure_files_;
};

}  // namespace chromatex
