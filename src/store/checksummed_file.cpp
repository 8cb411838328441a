#include "store/checksummed_file.hpp"

#include <algorithm>
#include <cstring>
#include <format>
#include <sstream>

#include "core/fingerprint.hpp"

namespace chromatex {
namespace {

constexpr size_t block_size = H5File::user_block_size;
constexpr std::string_view whole_mark = "chromatex xxh128 ";
constexpr std::string_view partial_mark = "chromatex xxh128, without bytes";

std::string read_part(const File& file, size_t offset, size_t most) {
  std::string bytes(std::min(most, file.size() - offset), '\0');
  file.read(offset, bytes.data(), bytes.size());
  return bytes;
}

std::string user_block(std::string_view mark, const Fingerprint& checksum) {
  std::string block = std::string(mark) + checksum.hex();
  block.resize(block_size);
  return block;
}

/// The user block for `file` without the `changing` ranges, or nothing if they do not fit it.
std::string user_block(const File& file, std::vector<Range> changing) {
  constexpr size_t chunk = size_t{1} << 20;
  std::string mark(partial_mark);
  for (const auto& [begin, end] : changing) mark += std::format(" {} {}", begin, end);
  changing.push_back({file.size(), file.size()});
  Fingerprint checksum = Fingerprint::of(mark);
  size_t next = block_size;
  for (const auto& [begin, end] : changing) {
    if (begin < next || end < begin || end > file.size()) return "";
    for (; next < begin; next += chunk)
      checksum.append(read_part(file, next, std::min(chunk, begin - next)));
    next = end;
  }
  return user_block(mark + ": ", checksum);
}

/// Whether the bytes hold an HDF5 attribute `format_version` above `version`. The attribute's
/// message has the sizes of its type and shape, then its name, those two, and its value.
bool states_newer_version(std::string_view bytes, int version) {
  using namespace std::literals;
  constexpr std::string_view name = "format_version\0\0"sv;
  for (size_t at = 4; (at = bytes.find(name, at)) != std::string::npos; ++at) {
    uint16_t sizes[2];
    std::memcpy(sizes, &bytes[at - 4], sizeof sizes);
    const size_t value = at + name.size() + round_up(sizes[0], 8) + round_up(sizes[1], 8);
    if (value + 2 > bytes.size()) continue;
    if (uint8_t(bytes[value]) > version || bytes[value + 1] != 0) return true;
  }
  return false;
}

}  // namespace

std::string checksummed_file(Format format, const std::function<void(const H5File&)>& fill) {
  const H5File file = H5File::create("", format);
  fill(file);
  std::string image = file.image();
  image.insert(0, user_block(whole_mark, Fingerprint::of_bytes(image.data(), image.size())));
  return image;
}

void add_checksum(const fs::path& path, std::vector<Range> changing) {
  std::ranges::sort(changing, {}, &Range::begin);
  const File file(path, File::Mode::update);
  const std::string block = user_block(file, changing);
  file.write(0, block.data(), block.size());
}

H5File open_checksummed(const fs::path& path, Format format) {
  const File file(path, File::Mode::read);
  const std::string block = read_part(file, 0, block_size);
  if (block.starts_with(whole_mark) && file.size() > block_size) {
    const std::string image = read_part(file, block_size, file.size());
    if (block == user_block(whole_mark, Fingerprint::of_bytes(image.data(), image.size()))) {
      return H5File::open(path, format, image);
    }
  } else if (block.starts_with(partial_mark)) {
    std::vector<Range> changing;
    std::istringstream numbers(block.substr(partial_mark.size()));
    for (Range range; numbers >> range.begin >> range.end;) changing.push_back(range);
    if (block == user_block(file, changing)) return H5File::open(path, format);
  }
  // A later release may use another checksum. HDF5 keeps root attributes near either end.
  const size_t end = std::min<size_t>(file.size(), 1 << 20);
  if (states_newer_version(read_part(file, 0, end) + read_part(file, file.size() - end, end),
                           format.version)) {
    throw NewerFile(path);
  }
  throw DamagedFile(path, std::format("it is not a whole, unchanged {} file", format.name));
}

}  // namespace chromatex
