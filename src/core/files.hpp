#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace chromatex {

namespace fs = std::filesystem;

/// An open file, read and written at offsets. Each failure names the file and the system's reason.
/// A missing or forbidden file is bad input. A fault of the system is a failure, and names the
/// host.
class File {
 public:
  enum class Mode { read, update, create };

  File(fs::path path, Mode mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  size_t size() const;
  void read(size_t offset, void* bytes, size_t size) const;
  void write(size_t offset, const void* bytes, size_t size) const;
  /// Makes the file at least this long, and checks for disk space now rather than during the work.
  void reserve(size_t size) const;
  void sync() const;
  int descriptor() const { return descriptor_; }

 private:
  fs::path path_;
  int descriptor_;
};

/// Protects a job from the deletion, or replacement, of its folder. While the guard lives, the
/// functions here refuse a path in the folder of `marker` once that is no longer the same file.
class FolderGuard {
 public:
  explicit FolderGuard(const fs::path& marker);
  ~FolderGuard();

  /// Throws if `path` is in a guarded folder that is gone.
  static void check(const fs::path& path);

 private:
  fs::path marker_;
  File held_;  // While a file is open, no other file can get its inode.
};

std::string read_file(const fs::path& path);

/// Where a file is built before publish() gives it its name.
fs::path draft_of(const fs::path& path);

/// When a file must be safe from a power cut. A file that can be made again may wait.
enum class Durability { now, later };

/// Renames the draft of `path`, so that readers see the old file or the whole new one.
void publish(const fs::path& path, Durability durability = Durability::now);

/// Replaces `path` by way of its draft, unless it already holds `bytes`.
void write_file(const fs::path& path, std::string_view bytes,
                Durability durability = Durability::now);

void make_folder(const fs::path& path);

/// Removes a file, if it is there.
void remove_file(const fs::path& path);

/// This machine's name, for errors that other machines of the job may not have.
std::string host_name();

/// Writes to standard output, and fails if that cannot take it.
void print_result(std::string_view text);
void flush_results();

}  // namespace chromatex
