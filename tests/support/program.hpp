#pragma once

#include <sys/types.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/support.hpp"

// Runs programs as a user would, and reads what they leave.
namespace chromatex {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Splits options at spaces.
Words words(const std::string& text);

struct Ended {
  int status = 0;  // 128 + the signal, if one ended it
  std::string out;
  std::string err;
};

/// A running program. It is killed if it outlives this object.
class Process {
 public:
  explicit Process(const Words& command, const fs::path& folder = ".");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  /// The ranks of a launcher.
  std::vector<pid_t> children() const;
  bool running();
  /// Fails the test after five minutes, or longer under the sanitizers.
  Ended wait();

 private:
  Scratch streams_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

fs::path program_path();
/// chromatex with these arguments, under mpirun unless `ranks` is 0.
Words chromatex_command(const Words& arguments, int ranks = 0);
Ended run_chromatex(const Words& arguments, int ranks = 0);

/// Standard output of a run that must succeed.
std::string succeed(const Words& arguments, int ranks = 0);
/// Standard error of a run that must exit with 2.
std::string refused(const Words& arguments, int ranks = 0);

/// Runs `COMMAND DATA --out OUT OPTIONS`, and returns its result.json.
nlohmann::json run_job(const std::string& command, const fs::path& data, const fs::path& out,
                       const std::string& options = "", int ranks = 0);

nlohmann::json read_json(const fs::path& path);
/// For CSV without quotes. The first row is the header.
std::vector<Words> csv_rows(const std::string& text);

/// Standard output of a Python script with h5py, which must succeed.
std::string run_python(const std::string& script, const Words& arguments,
                       const fs::path& folder = ".");

/// Generates `folder`/textures, with a folder a class, and `folder`/scenes; returns the first.
fs::path generate_textures(const fs::path& folder, int classes, int images, int side);

/// The files below a folder, sorted.
std::vector<fs::path> files_below(const fs::path& folder);

/// Waits up to a minute for `condition`.
bool eventually(const std::function<bool()>& condition);

}  // namespace chromatex
