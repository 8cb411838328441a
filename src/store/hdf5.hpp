#pragma once

#include <cstdint>
#include <format>
#include <mutex>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/matrix.hpp"

namespace chromatex {

/// What a file is, as its root attributes `format` and `format_version` say.
struct Format {
  const char* name;
  int version;
};

/// An open HDF5 file in the earliest file format, with contiguous datasets. The library is not
/// thread-safe, so each H5File holds one shared mutex. It takes none of HDF5's file locks, so
/// readers and a running job never block each other.
class H5File {
 public:
  enum class Type { u8, i32, u32, u64, f32, f64 };
  using Shape = std::vector<size_t>;

  static constexpr size_t user_block_size = 512;

  /// A new file at `path`, with an empty user block; or in memory, without one, if `path` is empty.
  static H5File create(const fs::path& path, Format format);
  /// The file at `path`, or `image` if given. Refuses another format, and a newer version.
  static H5File open(const fs::path& path, Format format, std::string_view image = {});

  H5File(H5File&& other) noexcept;
  ~H5File();

  /// The bytes of a file in memory.
  std::string image() const;
  void flush() const;

  void set_text(const std::string& attribute, const std::string& text) const;
  std::string text(const std::string& attribute) const;

  /// Gives a dataset its place in the file, without writing it.
  void allocate(const std::string& name, Type type, const Shape& shape) const;
  /// Where the values start in the file. Refuses another type or shape.
  size_t offset(const std::string& name, Type type, const Shape& shape) const;
  bool has(const std::string& name) const;
  Shape shape(const std::string& name) const;
  std::vector<std::string> members(const std::string& group) const;

  template <class T>
  void write(const std::string& name, const std::vector<T>& values) const {
    write(name, type_of<T>(), {values.size()}, values.data());
  }
  template <class T>
  void write(const std::string& name, const Matrix<T>& values) const {
    write(name, type_of<T>(), {values.rows(), values.columns()}, values.data());
  }
  void write(const std::string& name, const std::vector<std::string>& texts) const;
  /// Structs of 64-bit words, as the rows of a table.
  template <class T>
  void write_words(const std::string& name, const std::vector<T>& structs) const {
    write(name, Type::u64, {structs.size(), sizeof(T) / 8}, structs.data());
  }

  template <class T>
  std::vector<T> read(const std::string& name) const {
    std::vector<T> values(extent(name, 1)[0]);
    read(name, type_of<T>(), values.data());
    return values;
  }
  template <class T>
  Matrix<T> read_matrix(const std::string& name) const {
    const Shape sides = extent(name, 2);
    Matrix<T> values(sides[0], sides[1]);
    read(name, type_of<T>(), values.data());
    return values;
  }
  template <class T>
  std::vector<T> read_words(const std::string& name) const {
    const Shape sides = extent(name, 2);
    if (sides[1] * 8 != sizeof(T)) damaged(name + " has the wrong shape");
    std::vector<T> structs(sides[0]);
    read(name, Type::u64, structs.data());
    return structs;
  }
  std::vector<std::string> read_texts(const std::string& name) const;

  /// Throws the error for a file that has changed since it was written.
  [[noreturn]] void damaged(const std::string& cause) const;

 private:
  class Handle;

  explicit H5File(fs::path path);

  template <class T>
  static constexpr Type type_of() {
    if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
    if constexpr (std::is_signed_v<T>) return Type::i32;
    return sizeof(T) == 1 ? Type::u8 : sizeof(T) == 4 ? Type::u32 : Type::u64;
  }

  int64_t checked(int64_t result, const std::string& subject) const;
  Handle create_dataset(const std::string& name, int64_t type, const Shape& shape) const;
  Handle open_dataset(const std::string& name) const;
  Handle text_type() const;
  Shape extent(const std::string& name, size_t rank) const;
  void write(const std::string& name, Type type, const Shape& shape, const void* values) const;
  void read(const std::string& name, Type type, void* values) const;

  std::unique_lock<std::recursive_mutex> lock_;
  fs::path path_;
  int64_t id_ = -1;
  bool writing_ = false;
};

/// A file that has changed since it was written.
class DamagedFile : public Error {
 public:
  DamagedFile(const fs::path& path, const std::string& cause)
      : Error(Status::bad_input, std::format("{} is damaged: {}", path.string(), cause)) {}
};

/// A file from a later release, which must be left as it is.
class NewerFile : public Error {
 public:
  explicit NewerFile(const fs::path& path)
      : Error(Status::bad_input,
              std::format("{} was written by a newer version of chromatex, and is left as it is; "
                          "upgrade, or choose another folder",
                          path.string())) {}
};

}  // namespace chromatex
