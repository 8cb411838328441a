#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace chromatex {

namespace fs = std::filesystem;

/// An open file, read and written at offsets. Each failure names the file and the system's reason.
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
  /// Claims disk space for the first `size` bytes, so that a full disk shows before the work.
  void reserve(size_t size) const;
  void sync() const;
  int descriptor() const { return descriptor_; }

 private:
  fs::path path_;
  int descriptor_;
};

std::string read_file(const fs::path& path);

/// Where a file is built before publish() gives it its name.
fs::path draft_of(const fs::path& path);

/// Whether a file must outlast a power cut from the moment that it has its name. One that can be
/// made again need not.
enum class Durability { now, later };

/// Renames the draft of `path`, so that readers see the old file or the whole new one.
void publish(const fs::path& path, Durability durability = Durability::now);

/// Replaces `path` by way of its draft, unless it already holds `bytes`.
void write_file(const fs::path& path, std::string_view bytes,
                Durability durability = Durability::now);

void make_folder(const fs::path& path);

/// Writes to standard output, and fails if that cannot take it.
void print_result(std::string_view text);
void flush_results();

}  // namespace chromatex
