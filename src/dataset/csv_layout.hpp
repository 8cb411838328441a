#pragma once

#include "dataset/csv_reader.hpp"
#include "dataset/data_options.hpp"

namespace chromatex {

/// How a CSV file with a header was written.
struct CsvLayout {
  char separator = ',';
  int header_line = 0;
  bool has_title = false;      // rows stand above the header
  bool has_row_names = false;  // each row starts with a name that the header lacks, as R writes
};

/// Finds the layout from the first rows.
CsvLayout find_layout(const fs::path& file, const DataOptions& options);

/// A cell of the header as a name. It is empty for a column that pandas calls "Unnamed: 0".
std::string_view column_name(const CsvReader& header, size_t column);

}  // namespace chromatex
