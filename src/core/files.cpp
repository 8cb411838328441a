#include "core/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <format>
#include <system_error>
#include <utility>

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
  refuse("cannot read {}: {}", path.string(), std::generic_category().message(code));
}

}  // namespace

File::File(fs::path path, Mode mode) : path_(std::move(path)) {
  // O_NONBLOCK keeps a named pipe from hanging the open.
  const int flags = mode == Mode::read     ? O_RDONLY | O_NONBLOCK
                    : mode == Mode::update ? O_RDWR
                                           : O_RDWR | O_CREAT | O_TRUNC;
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
  if (const int code = ::posix_fallocate(descriptor_, 0, size)) cannot_write(path_, code);
}

void File::sync() const {
  if (::fdatasync(descriptor_) != 0) cannot_write(path_, errno);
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
  if (::rename(draft_of(path).c_str(), path.c_str()) != 0) cannot_write(path, errno);
}

void write_file(const fs::path& path, std::string_view bytes, Durability durability) {
  std::error_code ignored;
  if (fs::file_size(path, ignored) == bytes.size() && read_file(path) == bytes) return;
  try {
    File(draft_of(path), File::Mode::create).write(0, bytes.data(), bytes.size());
    publish(path, durability);
  } catch (const Error&) {
    fs::remove(draft_of(path), ignored);
    throw;
  }
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) cannot_write(path, error.value());
}

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) < text.size())
    cannot_write("the output", errno);
}

void flush_results() {
  if (std::fflush(stdout) != 0) cannot_write("the output", errno);
}

}  // namespace chromatex
