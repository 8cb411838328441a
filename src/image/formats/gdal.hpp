#pragma once

// GDAL's C interface, loaded at its first use and confined to local files. Call a function as
// GDAL(GDALGetRasterCount)(dataset). CHROMATEX_GDAL is not defined in a build without GDAL.
#include "image/formats/readers.hpp"

#ifdef CHROMATEX_GDAL
#include <gdal.h>

#define GDAL(name) (start_gdal(), CHROMATEX_LIBRARY_FUNCTION(CHROMATEX_GDAL, name))
#endif

namespace chromatex {

/// Fails with a message that `path` needs the library.
[[noreturn]] void fail_without_gdal(const fs::path& path);

#ifdef CHROMATEX_GDAL

/// Registers the drivers of local formats, and shuts off GDAL's access to networks. Only the first
/// call does anything.
void start_gdal();

struct CloseDataset {
  void operator()(void* dataset) const { GDAL(GDALClose)(dataset); }
};
using GdalDataset = std::unique_ptr<void, CloseDataset>;

/// Opens a file, or the page of a TIFF that has this number from 0.
GdalDataset open_dataset(const fs::path& path, unsigned flags = GDAL_OF_RASTER, int page = 0);

/// GDAL has one cache of decoded blocks. Each reader adds its own need to the size of that.
class CacheShare {
 public:
  CacheShare() = default;
  CacheShare(const CacheShare&) = delete;
  CacheShare& operator=(const CacheShare&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the function that it calls is loaded by then.
  ~CacheShare() { resize(0); }

  void resize(int64_t bytes);

 private:
  int64_t bytes_ = 0;
};

Size size_of_band(GDALRasterBandH band);
Size block_size(GDALRasterBandH band);
std::optional<Georeference> georeference_of(GDALDatasetH dataset);

/// Forgets this thread's earlier errors.
void clear_gdal_error();
/// Reports a failure to read `path`, if a call failed or GDAL has since noted an error.
void check_gdal(bool succeeded, const fs::path& path);

/// A file, and all that it refers to if it is a VRT. Refuses a source that is not a local file.
std::vector<fs::path> files_of_scene(const fs::path& path);

#endif

}  // namespace chromatex
