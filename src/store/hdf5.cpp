#include "store/hdf5.hpp"

#include <hdf5.h>

#include <atomic>
#include <format>
#include <utility>

namespace chromatex {
namespace {

hid_t native(H5File::Type type) {
  const hid_t types[] = {H5T_NATIVE_UINT8,  H5T_NATIVE_INT32, H5T_NATIVE_UINT32,
                         H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types[static_cast<int>(type)];
}

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

/// Each file in memory needs its own name, or HDF5 would take two for one.
std::string memory_name() {
  static std::atomic<int> count = 0;
  return std::format("/nonexistent/chromatex-{}", count++);
}

}  // namespace

/// Owns any kind of identifier.
class H5File::Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

H5File::H5File(fs::path path) : lock_(library_mutex()), path_(std::move(path)) {
  // The library's own clean-up at exit crashes on a file that a full disk kept it from closing.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

H5File::H5File(H5File&& other) noexcept
    : lock_(std::move(other.lock_)),
      path_(std::move(other.path_)),
      id_(std::exchange(other.id_, -1)),
      writing_(other.writing_) {}

H5File::~H5File() {
  if (id_ >= 0) H5Fclose(id_);
}

void H5File::damaged(const std::string& cause) const { throw DamagedFile(path_, cause); }

int64_t H5File::checked(int64_t result, const std::string& subject) const {
  if (result >= 0) return result;
  if (writing_) fail("cannot write {} in {}; is the disk full?", subject, path_.string());
  damaged(std::format("HDF5 cannot read {}", subject));
}

H5File H5File::create(const fs::path& path, Format format) {
  H5File file(path);
  file.writing_ = true;
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);
  if (path.empty()) H5Pset_fapl_core(access, 1 << 16, false);
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  H5Pset_userblock(creation, path.empty() ? 0 : user_block_size);
  FolderGuard::check(path);
  const std::string name = path.empty() ? memory_name() : path.string();
  file.id_ = file.checked(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, creation, access), "the header");
  file.set_text("format", format.name);
  const Handle space(H5Screate(H5S_SCALAR));
  const Handle version(
      H5Acreate2(file.id_, "format_version", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT));
  file.checked(H5Awrite(version, H5T_NATIVE_INT, &format.version), "the version");
  return file;
}

H5File H5File::open(const fs::path& path, Format format, std::string_view image) {
  H5File file(path);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(access, false, true);
  if (!image.empty()) {
    H5Pset_fapl_core(access, 1 << 16, false);
    H5Pset_file_image(access, const_cast<char*>(image.data()), image.size());
  } else {
    // Under the usual driver, HDF5 refuses a file that h5py has open with locks in this process.
    H5Pset_fapl_stdio(access);
  }
  const std::string name = image.empty() ? path.string() : memory_name();
  file.id_ = file.checked(H5Fopen(name.c_str(), H5F_ACC_RDONLY, access), "its header");
  const Handle attribute(H5Aopen(file.id_, "format_version", H5P_DEFAULT));
  const Handle space(H5Aget_space(attribute));
  int version = 0;
  if (H5Sget_simple_extent_npoints(space) != 1) file.damaged("it has no format version");
  file.checked(H5Aread(attribute, H5T_NATIVE_INT, &version), "its format version");
  if (const std::string found = file.text("format"); found != format.name) {
    refuse("{} is a {} file, not a {} file", path.string(), found, format.name);
  }
  if (version > format.version) throw NewerFile(path);
  return file;
}

void H5File::flush() const { checked(H5Fflush(id_, H5F_SCOPE_LOCAL), "the metadata"); }

std::string H5File::image() const {
  flush();
  const size_t size = checked(H5Fget_file_image(id_, nullptr, 0), "the image");
  std::string bytes;
  bytes.reserve(size + user_block_size);  // A checksum then goes in front without a second copy.
  resize_large(bytes, size);
  checked(H5Fget_file_image(id_, bytes.data(), bytes.size()), "the image");
  return bytes;
}

H5File::Handle H5File::text_type() const {
  Handle type(checked(H5Tcopy(H5T_C_S1), "a text"));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

void H5File::set_text(const std::string& attribute, const std::string& text) const {
  const Handle type = text_type();
  const Handle space(H5Screate(H5S_SCALAR));
  const Handle handle(H5Acreate2(id_, attribute.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
  const char* letters = text.c_str();
  checked(H5Awrite(handle, type, &letters), attribute);
}

std::string H5File::text(const std::string& attribute) const {
  const Handle handle(H5Aopen(id_, attribute.c_str(), H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(handle))) != 1) {
    damaged(std::format("it has no attribute '{}'", attribute));
  }
  char* letters = nullptr;
  checked(H5Aread(handle, text_type(), &letters), attribute);
  std::string text = letters != nullptr ? letters : "";
  H5free_memory(letters);
  return text;
}

H5File::Handle H5File::create_dataset(const std::string& name, int64_t type,
                                      const Shape& shape) const {
  const std::vector<hsize_t> sides(shape.begin(), shape.end());
  const Handle space(H5Screate_simple(static_cast<int>(sides.size()), sides.data(), nullptr));
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(links, 1);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(creation, false);  // equal contents give equal bytes
  if (H5Tis_variable_str(type) <= 0) {
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  }
  return Handle(
      checked(H5Dcreate2(id_, name.c_str(), type, space, links, creation, H5P_DEFAULT), name));
}

H5File::Handle H5File::open_dataset(const std::string& name) const {
  return Handle(checked(H5Dopen2(id_, name.c_str(), H5P_DEFAULT), name));
}

void H5File::allocate(const std::string& name, Type type, const Shape& shape) const {
  create_dataset(name, native(type), shape);
}

size_t H5File::offset(const std::string& name, Type type, const Shape& shape) const {
  const Handle dataset = open_dataset(name);
  const haddr_t address = H5Dget_offset(dataset);
  if (address == HADDR_UNDEF || H5Tequal(Handle(H5Dget_type(dataset)), native(type)) <= 0 ||
      this->shape(name) != shape) {
    damaged(std::format("{} has another type, shape or layout than it was given", name));
  }
  return address;
}

bool H5File::has(const std::string& name) const {
  return H5Lexists(id_, name.c_str(), H5P_DEFAULT) > 0;
}

H5File::Shape H5File::shape(const std::string& name) const {
  const Handle space(H5Dget_space(open_dataset(name)));
  std::vector<hsize_t> sides(checked(H5Sget_simple_extent_ndims(space), name));
  H5Sget_simple_extent_dims(space, sides.data(), nullptr);
  return {sides.begin(), sides.end()};
}

H5File::Shape H5File::extent(const std::string& name, size_t rank) const {
  Shape sides = shape(name);
  hsize_t file_size = 0;
  H5Fget_filesize(id_, &file_size);
  double count = 1;
  for (size_t side : sides) count *= static_cast<double>(std::max<size_t>(side, 1));
  if (sides.size() != rank || count > static_cast<double>(file_size)) {
    damaged(std::format("{} has the wrong shape", name));
  }
  return sides;
}

std::vector<std::string> H5File::members(const std::string& group) const {
  H5G_info_t info;
  checked(H5Gget_info_by_name(id_, group.c_str(), &info, H5P_DEFAULT), group);
  std::vector<std::string> names;
  for (hsize_t index = 0; index < info.nlinks; ++index) {
    char name[256] = {};
    checked(H5Lget_name_by_idx(id_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, index, name,
                               sizeof name, H5P_DEFAULT),
            group);
    names.emplace_back(name);
  }
  return names;
}

void H5File::write(const std::string& name, Type type, const Shape& shape,
                   const void* values) const {
  const Handle dataset = create_dataset(name, native(type), shape);
  if (values == nullptr) return;
  checked(H5Dwrite(dataset, native(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, values), name);
}

void H5File::write(const std::string& name, const std::vector<std::string>& texts) const {
  const Handle type = text_type();
  const Handle dataset = create_dataset(name, type, {texts.size()});
  std::vector<const char*> letters;
  letters.reserve(texts.size());
  // A null reads as an empty text, and costs no object in the file's heap.
  for (const std::string& text : texts) letters.push_back(text.empty() ? nullptr : text.c_str());
  if (texts.empty()) return;
  checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, letters.data()), name);
}

void H5File::read(const std::string& name, Type type, void* values) const {
  if (values == nullptr) return;
  checked(H5Dread(open_dataset(name), native(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, values), name);
}

std::vector<std::string> H5File::read_texts(const std::string& name) const {
  std::vector<char*> letters(extent(name, 1)[0]);
  if (letters.empty()) return {};
  checked(H5Dread(open_dataset(name), text_type(), H5S_ALL, H5S_ALL, H5P_DEFAULT, letters.data()),
          name);
  std::vector<std::string> texts;
  texts.reserve(letters.size());
  for (char* text : letters) {
    texts.emplace_back(text != nullptr ? text : "");
    H5free_memory(text);
  }
  return texts;
}

}  // namespace chromatex
