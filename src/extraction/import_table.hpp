#pragma once

#include "extraction/fill_store.hpp"

namespace chromatex {

/// Changes whenever the file is changed or replaced.
Fingerprint table_stamp(const fs::path& table);
void refuse_if_changed(const fs::path& table, const Fingerprint& stamp);

/// Reads the table's values into the store, from where an earlier run stopped. `stamp` is from
/// before the table was first read. If the table has changed since, or has bad values, the store is
/// removed. Only rank 0 calls this.
void import_table(const FillJob& job, const Input& input, const Fingerprint& stamp,
                  Progress& progress);

}  // namespace chromatex
