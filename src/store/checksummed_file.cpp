#include "store/checksummed_file.hpp"

#include <format>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/fingerprint.hpp"

namespace chromatex {
namespace {

constexpr size_t seal_size = 512;

std::string seal_for(std::string_view image) {
  std::string seal = "chromatex xxh128 " + Fingerprint::of_bytes(image.data(), image.size()).hex();
  seal.resize(seal_size);
  return seal;
}

/// Tells a file that we did not seal from one that is broken, or throws the refusal of a sound
/// file. A child process takes the first look, since a broken file can crash or hang the library.
[[noreturn]] void explain_broken_seal(const fs::path& path, Format format) {
  constexpr int refused = 3;
  const pid_t child = fork();
  if (child == 0) {
    close(STDERR_FILENO);
    const rlimit seconds{2, 2};
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CPU, &seconds);
    setrlimit(RLIMIT_CORE, &no_core);
    alarm(5);
    signal(SIGALRM, SIG_DFL);
    try {
      H5File::open(path, format);
    } catch (const DamagedFile&) {
      _exit(0);
    } catch (const Error&) {
      _exit(refused);
    } catch (const std::exception&) {
      _exit(0);
    }
    _exit(0);
  }
  int status = 0;
  if (child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
      WEXITSTATUS(status) == refused) {
    H5File::open(path, format);
  }
  throw DamagedFile(path, std::format("it is not a whole, unchanged {} file", format.name));
}

}  // namespace

std::string checksummed_file(Format format, const std::function<void(const H5File&)>& fill) {
  const H5File file = H5File::create("", format);
  fill(file);
  const std::string image = file.image();
  return seal_for(image) + image;
}

H5File open_checksummed(const fs::path& path, Format format) {
  constexpr std::string_view mark = "chromatex xxh128 ";
  const File file(path, File::Mode::read);
  std::string seal(std::min(seal_size, file.size()), '\0');
  file.read(0, seal.data(), seal.size());
  if (!seal.starts_with(mark) || file.size() <= seal_size) explain_broken_seal(path, format);
  std::string image(file.size() - seal_size, '\0');
  file.read(seal_size, image.data(), image.size());
  if (seal != seal_for(image)) explain_broken_seal(path, format);
  return H5File::open(path, format, image);
}

std::string read_or_set_aside(const fs::path& path, Format format,
                              const std::function<void(const H5File&)>& read) {
  if (!fs::exists(path)) return "";
  try {
    read(open_checksummed(path, format));
    return "";
  } catch (const DamagedFile& damage) {
    fs::rename(path, path.string() + ".damaged");
    return std::format("{}. It is kept as {}.damaged, and its work will be done again",
                       damage.what(), path.filename().string());
  }
}

}  // namespace chromatex
