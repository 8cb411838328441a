#include "core/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <format>
#include <mutex>
#include <shared_mutex>
#include <system_error>
#include <utility>
#include <vector>

#include "core/aligned.hpp"
#include "core/error.hpp"

namespace chromatex {
namespace {

[[noreturn]] void cannot_write(const fs::path& path, int code) {
  const bool full = code == ENOSPC || code == EDQUOT || code == EFBIG;
  const bool forbidden = code == EACCES || code == EROFS || code == EPERM;
  const char* advice = full        ? ". Free some disk space and run the same command again"
                       : forbidden ? ". Choose a folder that is not read-only"
                                   : "";
  throw Error(forbidden || code == ENOTDIR ? Status::bad_input : Status::failed,
              std::format("cannot write {}: {}{}", path.string(),
                          std::generic_category().message(code), advice));
}

[[noreturn]] void cannot_read(const fs::path& path, int code) {
  const std::string reason = std::generic_category().message(code);
  constexpr int bad_paths[] = {ENOENT, EACCES,       EPERM, EISDIR, ENOTDIR,
                               ELOOP,  ENAMETOOLONG, ENXIO, ESPIPE};
  if (std::ranges::contains(bad_paths, code)) refuse("cannot read {}: {}", path.string(), reason);
  fail("cannot read {} on host {}: {}", path.string(), host_name(), reason);
}

std::shared_mutex guards_mutex;
std::vector<const FolderGuard*> guards;

}  // namespace

File::File(fs::path path, Mode mode) : path_(std::move(path)) {
  // O_NONBLOCK keeps a named pipe from hanging the open.
  const int flags = mode == Mode::read     ? O_RDONLY | O_NONBLOCK
                    : mode == Mode::update ? O_RDWR
                                           : O_RDWR | O_CREAT | O_TRUNC;
  FolderGuard::check(path_);
  descriptor_ = ::open(path_.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor_ >= 0) return;
  if (mode == Mode::read) cannot_read(path_, errno);
  cannot_write(path_, errno);
}

File::~File() { ::close(descriptor_); }

size_t File::size() const {
  struct stat facts{};
  if (::fstat(descriptor_, &facts) != 0) cannot_read(path_, errno);
  if (!S_ISREG(facts.st_mode)) refuse("cannot read {}: it is not a file", path_.string());
  return facts.st_size;
}

void File::read(size_t offset, void* bytes, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count =
        ::pread(descriptor_, static_cast<char*>(bytes) + done, size - done, offset + done);
    if (count == 0) refuse("cannot read {}: it ends early", path_.string());
    if (count < 0 && errno != EINTR) cannot_read(path_, errno);
    if (count > 0) done += count;
  }
}

void File::write(size_t offset, const void* bytes, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count =
        ::pwrite(descriptor_, static_cast<const char*>(bytes) + done, size - done, offset + done);
    if (count < 0 && errno != EINTR) cannot_write(path_, errno);
    if (count > 0) done += count;
  }
}

void File::reserve(size_t size) const {
  if (::fallocate(descriptor_, 0, 0, static_cast<off_t>(size)) == 0) return;
  if (errno != EOPNOTSUPP) cannot_write(path_, errno);
  // posix_fallocate() would now write to every block, which takes very long on a network.
  struct statvfs disk{};
  if (::fstatvfs(descriptor_, &disk) == 0 && disk.f_blocks > 0 &&
      disk.f_bavail * disk.f_frsize < size) {
    cannot_write(path_, ENOSPC);
  }
  if (size > this->size() && ::ftruncate(descriptor_, static_cast<off_t>(size)) != 0)
    cannot_write(path_, errno);
}

void File::sync() const {
  if (::fdatasync(descriptor_) != 0) cannot_write(path_, errno);
}

FolderGuard::FolderGuard(const fs::path& marker)
    : marker_(marker), held_(marker, File::Mode::read) {
  const std::unique_lock lock(guards_mutex);
  guards.push_back(this);
}

FolderGuard::~FolderGuard() {
  const std::unique_lock lock(guards_mutex);
  std::erase(guards, this);
}

void FolderGuard::check(const fs::path& path) {
  const std::shared_lock lock(guards_mutex);
  for (const FolderGuard* guard : guards) {
    const fs::path folder = guard->marker_.parent_path();
    if (std::ranges::mismatch(folder, path).in1 != folder.end()) continue;
    struct stat held{};
    struct stat named{};
    if (::fstat(guard->held_.descriptor(), &held) != 0 ||
        ::stat(guard->marker_.c_str(), &named) != 0 || held.st_dev != named.st_dev ||
        held.st_ino != named.st_ino) {
      fail("{} was deleted or moved while the job ran", folder.string());
    }
  }
}

std::string read_file(const fs::path& path) {
  const File file(path, File::Mode::read);
  std::string bytes;
  resize_large(bytes, file.size());
  file.read(0, bytes.data(), bytes.size());
  return bytes;
}

fs::path draft_of(const fs::path& path) { return path.string() + ".part"; }

void publish(const fs::path& path, Durability durability) {
  if (durability == Durability::now) File(draft_of(path), File::Mode::update).sync();
  FolderGuard::check(path);
  if (::rename(draft_of(path).c_str(), path.c_str()) != 0) cannot_write(path, errno);
}

void write_file(const fs::path& path, std::string_view bytes, Durability durability) {
  std::error_code ignored;
  if (fs::file_size(path, ignored) == bytes.size() && read_file(path) == bytes) return;
  try {
    File(draft_of(path), File::Mode::create).write(0, bytes.data(), bytes.size());
    publish(path, durability);
  } catch (const Error&) {
    remove_file(draft_of(path));
    throw;
  }
}

void make_folder(const fs::path& path) {
  FolderGuard::check(path);
  std::error_code error;
  fs::create_directories(path, error);
  if (error) cannot_write(path, error.value());
}

void remove_file(const fs::path& path) {
  FolderGuard::check(path);
  std::error_code ignored;
  fs::remove(path, ignored);
}

std::string host_name() {
  char name[256] = {};
  ::gethostname(name, sizeof name - 1);
  return name;
}

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size())
    cannot_write("the output", errno);
}

void flush_results() {
  if (std::fflush(stdout) != 0) cannot_write("the output", errno);
}

}  // namespace chromatex
