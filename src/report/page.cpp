#include "report/page.hpp"

#include <algorithm>

namespace chromatex {
namespace {

constexpr const char* style_sheet = R"css(
*{box-sizing:border-box}
html{-webkit-text-size-adjust:100%;print-color-adjust:exact;-webkit-print-color-adjust:exact}
body{max-width:960px;margin:0 auto;padding:28px 16px 48px;background:#fff;color:#1c1c1c;
  font:16px/1.5 Helvetica,Arial,Roboto,sans-serif;overflow-wrap:break-word}
h1{margin:0;font-size:1rem;font-weight:400;color:#555}
h2{margin:2.2em 0 .5em;padding-top:.6em;border-top:1px solid #ccc;font-size:1.3rem}
h3{margin:1.2em 0 .3em;font-size:1rem}
p,figcaption{max-width:46rem}
p{margin:.6em 0}
a,summary{color:#005a8e}
summary{margin:.4em 0;cursor:pointer;font-size:.9rem}
small{display:block;font-size:.8rem;font-weight:400;color:#555}
.headline{max-width:none;margin:.2em 0 0;font-size:1.4rem;line-height:1.25}
.headline b{font-size:3rem;margin-right:.1em}
.interval{margin-top:0;font-size:1.1rem}
.facts{display:flex;flex-wrap:wrap;gap:8px 32px;margin:1em 0}
.facts dt{font-size:.8rem;color:#555}
.facts dd{margin:0;font-size:1.15rem;font-weight:600}
.note{margin:1em 0;padding:.3em 1em;border-left:4px solid #0072b2;background:#f1f7fb}
.note.caution{border-color:#d55e00;background:#fdf4ec}
.beside{display:flex;flex-wrap:wrap;gap:0 32px;align-items:flex-start}
.beside>*{flex:1 1 380px;min-width:0}
.scrolls{overflow-x:auto}
table{border-collapse:collapse;margin:.5em 0;font-size:.9rem;font-variant-numeric:tabular-nums}
th,td{padding:.3em 1.2em .3em 0;border-bottom:1px solid #e4e4e4;text-align:left;vertical-align:top}
th{border-bottom-color:#444;vertical-align:bottom}
td{max-width:34rem}
th.number,td.number{padding:.3em 0 .3em 1.2em;text-align:right}
td.number{white-space:nowrap}
tr.stressed{font-weight:700}
.bar{display:inline-block;width:56px;height:.65em;margin-left:.5em;background:#e4e4e4}
.bar i{display:block;height:100%;background:#0072b2}
figure{margin:1em 0}
figure svg{display:block;max-width:100%;height:auto}
figcaption{margin-top:.4em;font-size:.85rem;color:#444}
.cards{display:grid;gap:10px 6px;grid-template-columns:repeat(auto-fill,minmax(74px,1fr));
  align-content:start}
.pairs{display:grid;gap:20px 28px;grid-template-columns:repeat(auto-fill,minmax(210px,1fr));
  margin:1em 0}
.pair{display:grid;gap:6px;grid-template-columns:1fr 1fr}
.query{display:grid;gap:8px 16px;grid-template-columns:112px 1fr;margin:.7em 0;padding-top:.7em;
  border-top:1px solid #e4e4e4}
.card{min-width:0;font-size:.8rem;line-height:1.3;overflow-wrap:anywhere}
.card small{font-size:.7rem}
.card img,.absent{display:block;width:100%;aspect-ratio:1;margin-bottom:3px;object-fit:contain;
  background:#f2f2f2}
.absent{display:grid;place-content:center;color:#666}
.hit img{border-bottom:3px solid #0072b2}
.miss img{border:3px dashed #d55e00}
.miss{color:#9c4200;font-weight:700}
.options{columns:17rem;gap:32px;font-size:.85rem}
.options div{display:flex;gap:1em;justify-content:space-between;padding:.15em 0;
  border-bottom:1px solid #e4e4e4;break-inside:avoid}
.options dt{white-space:nowrap;color:#555;font-family:monospace,monospace}
.options dd{margin:0;text-align:right;overflow-wrap:anywhere}
@media screen and (max-width:600px){
  table{font-size:.8rem}
  th,td{padding-right:.5em}
  th.number,td.number{padding-left:.5em}
  .bar{display:none}
  .query{grid-template-columns:1fr}
  .query>.card{width:128px}
  .query .cards{grid-template-columns:repeat(5,1fr)}
}
@page{margin:16mm}
@media print{
  html{font-size:12px}
  body{padding:0;font-size:1rem}
  h2,h3,h2+p{break-after:avoid}
  figure,tr,.pair,.query,.note,.options{break-inside:avoid}
  figure svg{max-height:200mm}
  .beside>*{flex-basis:300px}
  .scrolls{overflow:visible}
  .pairs{grid-template-columns:repeat(4,1fr);gap:12px}
  .query{grid-template-columns:80px 1fr}
  .query .cards{grid-template-columns:repeat(10,1fr)}
  .files{display:none}
}
)css";

}  // namespace

PageTable::PageTable(std::vector<Markup> headings, size_t text_columns)
    : headings_(std::move(headings)), text_columns_(text_columns) {}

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
  // A fold that hides a line or two saves nothing.
  if (size() <= open_rows + 3) return part(0, size());
  return markup("{}<details><summary>{} more</summary>{}</details>", part(0, open_rows),
                with_commas(size() - open_rows), part(open_rows, size()));
}

Markup share_bar(double share, int decimals) {
  return markup(R"({}<span class="bar"><i style="width:{:.0f}%"></i></span>)",
                percent(share, decimals), 100 * share);
}

Markup side_by_side(const Markup& blocks) {
  return markup(R"(<div class="beside">{}</div>)", blocks);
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

std::string Page::html() const {
  return markup(R"(<!DOCTYPE html>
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
}

Files Page::files() const {
  Files all = figure_files_;
  all["report.html"] = html();
  return all;
}

}  // namespace chromatex
