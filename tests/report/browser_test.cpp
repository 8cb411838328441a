#include <unistd.h>

#include <cstdlib>
#include <format>

#include "core/text.hpp"
#include "report/fixtures.hpp"
#include "support/program.hpp"

namespace chromatex {
namespace {

// Holds each page in a frame as narrow as a phone, and each SVG file as an image, which decodes
// only if it is well-formed XML. Writes a line of findings for each.
constexpr const char* inspector = R"js(
<script>
addEventListener('load', () => {
  const lines = [];
  for (const frame of document.querySelectorAll('iframe')) {
    const page = frame.contentDocument, all = (what) => [...page.querySelectorAll(what)];
    const spills = (text) => {
      const box = text.getBoundingClientRect(), svg = text.closest('svg').getBoundingClientRect();
      return box.left < svg.left - 1 || box.right > svg.right + 1 || box.top < svg.top - 1 ||
             box.bottom > svg.bottom + 1;
    };
    lines.push(`${frame.name}` +
      ` figures=${all('svg').filter((svg) => svg.clientWidth > 200 && svg.clientHeight > 50).length}` +
      ` pictures=${all('img').filter((img) => img.naturalWidth > 0 && img.width > 0).length}` +
      ` injected=${all('script, [onerror]').length}` +
      ` label=${page.body.innerText.includes('<script>')}` +
      ` spills=${all('svg text').filter(spills).length}` +
      ` fits=${page.documentElement.scrollWidth <= frame.clientWidth};`);
  }
  for (const file of document.images) lines.push(`${file.alt} decoded=${file.naturalWidth > 0};`);
  document.body.textContent = lines.join('\n');
});
</script>)js";

std::optional<fs::path> find_chromium() {
  const char* folders = std::getenv("PATH");
  for (const std::string& folder : split_text(folders ? folders : "", ':')) {
    fs::path program = fs::path(folder) / "chromium";
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return {};
}

std::string findings_of(const fs::path& chromium, const Scratch& scratch, const std::string& body) {
  const fs::path page = scratch.write("inspect.html", "<!DOCTYPE html>" + body + inspector);
  const std::string command = std::format(
      "cd '{}' && timeout -k 5 120 '{}' --headless --disable-gpu --disable-quic --no-first-run "
      "--disable-background-networking --disable-component-update --disable-sync {} "
      "--user-data-dir=profile --allow-file-access-from-files --dump-dom 'file://{}' >found 2>log",
      scratch.path().string(), chromium.string(), geteuid() == 0 ? "--no-sandbox" : "",
      page.string());
  EXPECT_EQ(Process({"sh", "-c", command}).wait().status, 0) << read_file(scratch / "log");
  return read_file(scratch / "found");
}

TEST(Browser, DrawsEveryFigureAndKeepsLabelsAsText) {
  const std::optional<fs::path> chromium = find_chromium();
  if (!chromium) GTEST_SKIP() << "there is no chromium on PATH";

  const Scratch scratch;
  std::string body;
  std::vector<std::string> expected;
  const std::map<std::string, std::string> labels = {
      {"tag", "<script>"},
      {"long", "<script>\"><img src=x onerror=y>\x01\xFF&" + std::string(400, 'W') + "<script>"}};
  for (const auto& [label_kind, label] : labels) {
    for (const auto& [page_kind, files] : pages_full_of(label)) {
      for (const auto& [file, contents] : files) {
        const std::string path = std::format("{}-{}/{}", page_kind, label_kind, file);
        scratch.write(path, contents);
        if (path.ends_with(".svg")) {
          body += std::format(R"(<img alt="{0}" src="{0}">)", path);
          expected.push_back(path + " decoded=true;");
        } else if (path.ends_with(".html")) {
          body += std::format(R"(<iframe name="{0}" src="{0}" width="360"></iframe>)", path);
          expected.push_back(
              std::format("{} figures={} pictures={} injected=0 label=true spills=0 fits=true;",
                          path, occurrences(contents, "<svg"), occurrences(contents, "<img alt")));
        }
      }
    }
  }
  const std::string findings = findings_of(*chromium, scratch, body);
  const size_t start = findings.find("<body>") + 6;
  EXPECT_THAT(split_text(findings.substr(start, findings.find("</body>") - start), '\n'),
              testing::UnorderedElementsAreArray(expected));
}

}  // namespace
}  // namespace chromatex
