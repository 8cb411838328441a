#include "api/sweep.hpp"

#include <set>

#include "app/command.hpp"
#include "app/values.hpp"
#include "core/limits.hpp"

namespace chromatex {
namespace {

using Varied = std::pair<std::string, std::vector<std::string>>;

Varied read_varied(std::string_view text) {
  const size_t sign = text.find('=');
  if (sign == std::string::npos) refuse("it must be OPTION=VALUE,VALUE, such as levels=8,16,32");
  Varied varied{lower_case(trimmed(text.substr(0, sign))), {}};
  auto& [name, values] = varied;
  std::ranges::replace(name, '_', '-');
  std::vector<std::string> known;
  for (const OptionSpec& spec : option_table()) {
    if (spec.write && spec.may_vary) known.push_back(spec.name);
  }
  if (std::ranges::count(known, name) == 0) {
    refuse("'{}' is not an option that a sweep can vary{}", name, suggestion(name, known));
  }
  std::set<std::string> seen;
  for (const std::string& item : split_text(text.substr(sign + 1), ',')) {
    const std::string value(trimmed(item));
    for (const std::string& one :
         name == "spaces" && value == "each" ? colour_space_names() : std::vector{value}) {
      if (!one.empty() && seen.insert(one).second) values.push_back(one);
    }
  }
  if (values.empty()) refuse("the list is empty");
  return varied;
}

/// The options that the job file and the command line vary. The command line overrides the file.
std::vector<Varied> varied_options(const Settings& settings) {
  std::vector<Varied> all;
  for (const std::string source : {"vary in job", "vary"}) {
    if (!settings.contains(source)) continue;
    const size_t from_job = all.size();
    for (const std::string& text : settings.at(source).values) {
      read_setting("vary", {{text}, settings.at(source).origin}, [&](const std::string& value) {
        Varied varied = read_varied(value);
        const bool fixed =
            settings.contains(varied.first) && settings.at(varied.first).origin.empty();
        if (fixed && source == "vary") refuse("--{} is given too", varied.first);
        if (fixed) return;
        const auto earlier = std::ranges::find(all, varied.first, &Varied::first);
        if (earlier == all.end()) return all.push_back(std::move(varied));
        if (size_t(earlier - all.begin()) >= from_job) refuse("{} is varied twice", varied.first);
        *earlier = std::move(varied);
      });
    }
  }
  if (all.empty()) refuse("`sweep` needs --vary, such as --vary levels=8,16,32");
  return all;
}

Shard read_shard(std::string_view text) {
  const std::vector<std::string> parts = split_text(text, '/');
  if (parts.size() != 2) refuse("it must be I/N, such as 0/8");
  const int count = read_number(parts[1], 1, 1'000'000);
  return {read_number(parts[0], 0, count - 1), count};
}

SweepOptions plan_sweep(const Invocation& invocation) {
  Settings settings = invocation.settings;
  SweepOptions sweep{varied_options(settings), {}, invocation.is_on("extract-only"), {}};
  if (settings.contains("shard")) {
    read_setting("shard", settings.at("shard"),
                 [&](const std::string& text) { sweep.shard = read_shard(text); });
  }
  size_t count = 1;
  for (const auto& [name, values] : sweep.varied) {
    count *= values.size();
    if (count > limits::sweep_cells)
      refuse("the sweep has more than the limit of {} cells", limits::sweep_cells);
    if (name == "spaces" || name == "levels")
      settings.emplace("features", Setting{{"haralick"}, ""});
  }
  for (size_t number = 0; number < count; ++number) {
    SweepOptions::Cell& cell = sweep.cells.emplace_back();
    size_t stride = count;
    for (const auto& [name, values] : sweep.varied) {
      stride /= values.size();
      std::string value = cell.values.emplace_back(values[number / stride % values.size()]);
      std::ranges::replace(value, '+', ',');
      settings[name] = {{value}, "--vary"};
    }
    cell.options = interpret(settings);
    cell.options.data = invocation.options.data;
  }
  // Cells that differ only in an option that nothing uses would look like a finding.
  for (const auto& varied : sweep.varied) {
    const auto uses = [&](const SweepOptions::Cell& cell) {
      return std::ranges::count(cell.options.texts, varied.first, &OptionTexts::value_type::first) >
             0;
    };
    if (std::ranges::none_of(sweep.cells, uses)) {
      refuse("--vary {} has no effect with these --features, --search and --metric", varied.first);
    }
  }
  return sweep;
}

}  // namespace

Command sweep_command() {
  Command command = classify_command();
  command.name = "sweep";
  command.summary = "Run every combination of some options, and rank them by validation";
  command.example =
      "chromatex sweep photos --out grid --vary levels=8,16,32 --vary spaces=rgb,lab,all";
  command.groups.insert(command.groups.begin(), Group::sweep);
  command.run = [](const Context& context, const Invocation& invocation) {
    SweepOptions sweep;
    context.comm.agree([&] { sweep = plan_sweep(invocation); });
    const SweepSummary summary = run_sweep(context, sweep);
    context.comm.on_root([&] { print_result(summary.text); });
  };
  return command;
}

}  // namespace chromatex
