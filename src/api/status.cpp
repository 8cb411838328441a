#include "api/status.hpp"

#include <algorithm>
#include <set>

#include "api/output_folder.hpp"
#include "core/text.hpp"
#include "store/feature_store.hpp"

namespace chromatex {

FolderStatus folder_status(const fs::path& folder) {
  const bool has_store = fs::exists(folder / "features.h5");
  if (!has_store && !fs::exists(FolderLock::file_in(folder)))
    refuse("no job has run in {}", folder.string());
  FolderStatus status{FolderLock::in_use(folder), {}, {}};
  if (has_store) {
    const FeatureStore store(folder / "features.h5");
    const size_t left = std::ranges::count(store.states(), RowState::missing);
    status.store = {store.rows(), left, store.names().size()};
  }
  std::error_code missing;
  for (const fs::path& file :
       std::set<fs::path>(fs::directory_iterator(status_folder(folder), missing), {})) {
    if (file.has_extension()) continue;
    const std::string state(trimmed(read_file(file)));
    const bool ended = state == "finished" || state.contains(", then ");
    status.jobs.push_back({file.filename(), state, !status.running && !ended});
  }
  return status;
}

}  // namespace chromatex
