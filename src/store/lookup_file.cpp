#include "store/lookup_file.hpp"

#include "store/sealed.hpp"

namespace chromatex {

void write_lookup(const fs::path& path, Format format, const Matrix<uint64_t>& entries) {
  make_folder(path.parent_path());
  write_sealed(path, format, [&](const H5File& file) { file.write("entries", entries); });
}

Matrix<uint64_t> read_lookup(const fs::path& path, Format format, size_t columns) {
  if (!fs::exists(path)) return {0, columns};
  const H5File file = open_sealed(path, format);
  Matrix<uint64_t> entries = file.read_matrix<uint64_t>("entries");
  if (entries.columns() != columns) file.damaged("its entries are misshapen");
  return entries;
}

}  // namespace chromatex
