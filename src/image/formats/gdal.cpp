#include "image/formats/gdal.hpp"

#include <algorithm>
#include <cerrno>
#include <format>
#include <mutex>

#include "core/text.hpp"

#ifdef CHROMATEX_GDAL
#include <cpl_conv.h>
#include <cpl_http.h>
#include <cpl_minixml.h>
#include <cpl_vsi.h>
#include <ogr_srs_api.h>
#endif

namespace chromatex {

void fail_without_gdal(const fs::path& path) {
  fail("{} needs GDAL, and this chromatex was built without it. Install GDAL, and build again",
       path.string());
}

#ifdef CHROMATEX_GDAL

// These calls come before GDAL has started.
#define UNSTARTED(name) CHROMATEX_LIBRARY_FUNCTION(CHROMATEX_GDAL, name)

namespace {

/// Many of GDAL's drivers are clients of servers, and a VRT may name any of them as its source.
void keep_only_local_drivers() {
  constexpr std::array<std::string_view, 14> local{
      "GTiff", "COG",  "VRT", "JP2OpenJPEG", "PNG",     "JPEG", "HFA",
      "ENVI",  "EHdr", "MEM", "Memory",      "GeoJSON", "GPKG", "ESRI Shapefile"};
  for (int k = UNSTARTED(GDALGetDriverCount)() - 1; k >= 0; --k) {
    GDALDriverH driver = UNSTARTED(GDALGetDriver)(k);
    if (!std::ranges::contains(local, UNSTARTED(GDALGetDriverShortName)(driver))) {
      UNSTARTED(GDALDeregisterDriver)(driver);
    }
  }
}

/// Replaces /vsicurl/, /vsis3/ and the like by file systems that hold no files.
void close_remote_file_systems() {
  constexpr std::array<std::string_view, 3> local{"/vsimem/", "/vsisubfile/", "/vsisparse/"};
  // GDAL keeps pointers to the prefixes, so their list is never freed.
  static char** const prefixes = UNSTARTED(VSIGetFileSystemsPrefixes)();
  static VSIFilesystemPluginCallbacksStruct* const empty =
      UNSTARTED(VSIAllocFilesystemPluginCallbacksStruct)();
  empty->open = [](void*, const char*, const char*) -> void* { return nullptr; };
  empty->stat = [](void*, const char*, VSIStatBufL*, int) { return -1; };
  UNSTARTED(VSIInstallPluginHandler)("/vsicurl?", empty);
  for (char** prefix = prefixes; *prefix != nullptr; ++prefix) {
    if (!std::ranges::contains(local, *prefix)) UNSTARTED(VSIInstallPluginHandler)(*prefix, empty);
  }
}

CPLHTTPResult* refuse_request(const char*, CSLConstList, GDALProgressFunc, void*,
                              CPLHTTPFetchWriteFunc, void*, void*) {
  auto* result = static_cast<CPLHTTPResult*>(UNSTARTED(CPLCalloc)(1, sizeof(CPLHTTPResult)));
  result->nStatus = 1;
  return result;
}

void add_files(const fs::path& path, std::vector<fs::path>& files);

void add_sources(const CPLXMLNode* node, const fs::path& vrt, std::vector<fs::path>& files) {
  for (; node != nullptr; node = node->psNext) {
    const std::string tag = node->eType == CXT_Text ? "" : lower_case(node->pszValue);
    if (tag != "sourcefilename" && tag != "sourcedataset") {
      add_sources(node->psChild, vrt, files);
      continue;
    }
    const std::string name = GDAL(CPLGetXMLValue)(node, "", "");
    const bool relative = GDAL(CPLGetXMLValue)(node, "relativeToVRT", "0") != std::string_view("0");
    const fs::path source = (relative ? vrt.parent_path() : "") / name;
    if (std::error_code absent; !fs::is_regular_file(source, absent)) {
      refuse("its source {} is not a local file. Only local files are opened", excerpt(name));
    }
    add_files(source, files);
  }
}

void add_files(const fs::path& path, std::vector<fs::path>& files) {
  const fs::path real = fs::canonical(path);
  if (std::ranges::contains(files, real)) return;
  files.push_back(real);
  const File file(real, File::Mode::read);
  std::string start(std::min<size_t>(file.size(), 1024), '\0');
  file.read(0, start.data(), start.size());
  // These hold a scene's mask, pyramid and no-data value, where it lacks its own.
  for (const char* extension : {".msk", ".ovr", ".aux.xml"}) {
    const fs::path beside = path.string() + extension;
    if (std::error_code absent; fs::is_regular_file(beside, absent)) add_files(beside, files);
  }
  if (!start.contains("<VRTDataset")) return;
  clear_gdal_error();
  const std::unique_ptr<CPLXMLNode, void (*)(CPLXMLNode*)> xml(GDAL(CPLParseXMLFile)(real.c_str()),
                                                               GDAL(CPLDestroyXMLNode));
  check_gdal(xml != nullptr, path);
  add_sources(xml.get(), real, files);
}

}  // namespace

void start_gdal() {
  static std::once_flag started;
  std::call_once(started, [] {
    UNSTARTED(CPLSetErrorHandler)([](CPLErr, CPLErrorNum, const char*) {});
    for (const auto& [option, value] : {std::pair{"GDAL_VRT_ENABLE_PYTHON", "NO"},
                                        {"GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE"},
                                        {"GDAL_NUM_THREADS", "1"},
                                        // Listing a folder of many small scenes is slow.
                                        {"GDAL_DISABLE_READDIR_ON_OPEN", "TRUE"}}) {
      UNSTARTED(CPLSetConfigOption)(option, value);
    }
    UNSTARTED(GDALAllRegister)();
    keep_only_local_drivers();
    close_remote_file_systems();
    UNSTARTED(CPLHTTPSetFetchCallback)(refuse_request, nullptr);
    UNSTARTED(OSRSetPROJEnableNetwork)(0);
  });
}

GdalDataset open_dataset(const fs::path& path, unsigned flags, int page) {
  // An absolute path cannot be taken for a connection string.
  const std::string file = fs::absolute(path);
  const std::string name = page > 0 ? std::format("GTIFF_DIR:{}:{}", page + 1, file) : file;
  clear_gdal_error();
  GdalDataset dataset(
      GDAL(GDALOpenEx)(name.c_str(), flags | GDAL_OF_VERBOSE_ERROR, nullptr, nullptr, nullptr));
  if (!dataset) check_gdal(false, path);
  return dataset;
}

void CacheShare::resize(int64_t bytes) {
  static std::mutex mutex;
  static int64_t total = int64_t{16} << 20;
  if (bytes == bytes_) return;
  const std::scoped_lock lock(mutex);
  total += bytes - std::exchange(bytes_, bytes);
  GDAL(GDALSetCacheMax64)(total);
}

Size size_of_band(GDALRasterBandH band) {
  return {GDAL(GDALGetRasterBandXSize)(band), GDAL(GDALGetRasterBandYSize)(band)};
}

Size block_size(GDALRasterBandH band) {
  Size block;
  GDAL(GDALGetBlockSize)(band, &block.width, &block.height);
  return block;
}

std::optional<Georeference> georeference_of(GDALDatasetH dataset) {
  Georeference place;
  if (GDAL(GDALGetGeoTransform)(dataset, place.transform.data()) != CE_None) return std::nullopt;
  if (const char* wkt = GDAL(GDALGetProjectionRef)(dataset)) place.wkt = wkt;
  return place;
}

void clear_gdal_error() {
  GDAL(CPLErrorReset)();
  errno = 0;
}

void check_gdal(bool succeeded, const fs::path& path) {
  const CPLErr kind = GDAL(CPLGetLastErrorType)();
  if (succeeded && kind == CE_None) return;
  if (GDAL(CPLGetLastErrorNo)() == CPLE_OutOfMemory) throw std::bad_alloc();
  const std::string_view message = GDAL(CPLGetLastErrorMsg)();
  // The JPEG codec only warns when it makes up pixels.
  if (succeeded && kind < CE_Failure && !message.starts_with("JPEGLib")) return;
  report_read_failure(path, message);
}

std::vector<fs::path> files_of_scene(const fs::path& path) {
  std::vector<fs::path> files;
  add_files(path, files);
  return files;
}

#endif

}  // namespace chromatex
