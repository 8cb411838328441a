#pragma once

#include "parallel/context.hpp"
#include "store/model.hpp"

// New images against a saved model. All ranks call these; rank 0 prints CSV on standard output.
namespace chromatex {

struct LookupOptions {
  fs::path model;
  std::vector<std::string> inputs;  // images and folders, or one manifest or table
  bool table = false;
  bool skip_bad = false;
  bool quiet = false;
  int bit_depth = 0;
  MaskOptions mask;
  int top = 20;
  fs::path maps;   // the folder for class maps of tiled images; empty for none
  fs::path sheet;  // the contact sheet; empty for none
};

void predict(const Context& context, const LookupOptions& options);
void query(const Context& context, const LookupOptions& options);

}  // namespace chromatex
