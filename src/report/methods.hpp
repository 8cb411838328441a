#pragma once

#include "report/results.hpp"

namespace chromatex {

/// A study as the methods section of a paper would describe it, in plain text.
struct Methods {
  std::string paragraph;
  std::string command;                  // for a shell; it repeats the study
  std::vector<std::string> references;  // the paragraph cites them by number, from 1
};

Methods describe_methods(const Result& result);

/// methods.md. Like result.json, it does not depend on ranks, threads, time or the output folder.
std::string to_markdown(const Methods& methods);

}  // namespace chromatex
