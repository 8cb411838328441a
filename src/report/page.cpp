#include "report/page.hpp"

#include "report/style_sheet.hpp"

namespace chromatex {

Markup PageTable::cells(const char* tag, const std::vector<Markup>& contents) const {
  Markup row;
  for (size_t i = 0; i < contents.size(); ++i) {
    row += i < text_columns_ ? markup("<{0}>{1}</{0}>", tag, contents[i])
                             : markup(R"(<{0} class="number">{1}</{0}>)", tag, contents[i]);
  }
  return row;
}

void PageTable::add(const std::vector<Markup>& contents, bool stressed) {
  rows_.push_back(markup("<tr{}>{}</tr>\n", stressed ? markup(R"( class="stressed")") : Markup(),
                         cells("td", contents)));
}

Markup PageTable::draw(size_t open_rows) const {
  const auto part = [&](size_t begin, size_t end) {
    Markup rows;
    for (size_t i = begin; i < end; ++i) rows += rows_[i];
    return markup("<div class=\"scrolls\"><table><thead><tr>{}</tr></thead>\n{}</table></div>\n",
                  cells("th", headings_), rows);
  };
  // Hiding only a few lines would save no space.
  if (size() <= open_rows + 3) return part(0, size());
  return markup("{}<details><summary>{} more</summary>{}</details>", part(0, open_rows),
                with_commas(size() - open_rows), part(open_rows, size()));
}

Markup share_bar(double share, int decimals) {
  return markup(R"({}<span class="bar"><i style="width:{:.0f}%"></i></span>)",
                percent(share, decimals), 100 * share);
}

Markup side_by_side(const Markup& first, const Markup& second) {
  return markup(R"(<div class="beside">{}{}</div>)", first, second);
}

void Page::headline(double rate, const Markup& name, const std::optional<Interval>& interval,
                    const Markup& meaning) {
  add(markup(R"(<p class="headline"><b>{}</b> {}</p>)", percent(rate), name));
  add(markup(R"(<p class="interval">95% interval: {}<small>{}</small></p>)",
             interval_words(interval), meaning));
}

Markup Page::figure(const std::string& name, const Figure& figure, const Markup& caption) {
  const std::string path = "figures/" + name;
  figure_files_[path + ".svg"] = figure.svg.source();
  figure_files_[path + ".csv"] = figure.csv;
  return markup(R"(<figure>{0}<figcaption><b>Figure {1}.</b> {2} )"
                R"(<span class="files"><a href="{3}.svg">SVG</a> <a href="{3}.csv">CSV</a></span>)"
                "</figcaption></figure>\n",
                figure.svg, figure_files_.size() / 2, caption, path);
}

Files Page::files() const {
  Files all = figure_files_;
  all["report.html"] = markup(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}</body>
</html>
)",
                              "chromatex: " + title_, Markup::trusted(style_sheet), body_)
                           .source();
  return all;
}

}  // namespace chromatex
