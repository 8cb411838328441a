#include "store/folder_lock.hpp"

#include <fcntl.h>

#include <cerrno>
#include <thread>

#include "core/error.hpp"
#include "core/stopwatch.hpp"

namespace chromatex {
namespace {

// Ranks outlive a killed mpirun by about a second.
constexpr double patience_seconds = 4;

/// A whole job locks all bytes; a shard locks the byte with its number.
struct flock bytes_of(std::optional<int> shard) {
  struct flock range{};
  range.l_type = F_WRLCK;
  range.l_start = shard.value_or(0);
  range.l_len = shard ? 1 : 0;
  return range;
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder, std::optional<int> shard)
    : file_((make_folder(folder), file_in(folder)), File::Mode::create) {
  const Stopwatch waited;
  struct flock range = bytes_of(shard);
  while (fcntl(file_.descriptor(), F_OFD_SETLK, &range) != 0) {
    if (errno != EAGAIN && errno != EACCES) {
      held_ = false;
      return;
    }
    if (waited.seconds() > patience_seconds) {
      refuse("another job is using {}; wait for it, or choose another --out", folder.string());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

bool FolderLock::in_use(const fs::path& folder) {
  if (!fs::exists(file_in(folder))) return false;
  const File file(file_in(folder), File::Mode::read);
  struct flock range = bytes_of(std::nullopt);
  return fcntl(file.descriptor(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace chromatex
