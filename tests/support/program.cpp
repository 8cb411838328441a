#include "support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <format>
#include <fstream>
#include <thread>

#include "core/error.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"

namespace chromatex {

Words words(const std::string& text) {
  Words all = split_text(text, ' ');
  std::erase(all, "");
  return all;
}

Process::Process(const Words& command, const fs::path& folder) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, (streams_ / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, 2, (streams_ / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot start {}", command[0]);
}

Process::~Process() {
  if (!running()) return;
  for (pid_t child : children()) kill(child, SIGKILL);
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::vector<pid_t> Process::children() const {
  std::vector<pid_t> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator("/proc", ignored)) {
    pid_t id = 0;
    pid_t parent = 0;
    std::string name;
    std::string state;
    std::ifstream(entry.path() / "stat") >> id >> name >> state >> parent;
    if (parent == id_) found.push_back(id);
  }
  return found;
}

bool Process::running() {
  int status = 0;
  if (!status_ && waitpid(id_, &status, WNOHANG) == id_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

Ended Process::wait() {
  const Stopwatch watch;
  while (running() && watch.seconds() < 300 * SLOWDOWN)
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
  EXPECT_FALSE(running()) << "the program hangs";
  return {status_.value_or(-1), read_file(streams_ / "out"), read_file(streams_ / "err")};
}

fs::path program_path() { return PROGRAM; }

Words chromatex_command(const Words& arguments, int ranks) {
  return (ranks > 0 ? Words{LAUNCHER, "-np", std::to_string(ranks)} : Words{}) + Words{PROGRAM} +
         arguments;
}

Ended run_chromatex(const Words& arguments, int ranks) {
  return Process(chromatex_command(arguments, ranks)).wait();
}

std::string succeed(const Words& arguments, int ranks) {
  const Ended ended = run_chromatex(arguments, ranks);
  EXPECT_EQ(ended.status, 0) << ended.err;
  return ended.out;
}

std::string refused(const Words& arguments, int ranks) {
  const Ended ended = run_chromatex(arguments, ranks);
  EXPECT_EQ(ended.status, 2) << ended.err;
  return ended.err;
}

nlohmann::json run_job(const std::string& command, const fs::path& data, const fs::path& out,
                       const std::string& options, int ranks) {
  succeed(Words{command, data, "--out", out} + words(options), ranks);
  return read_json(out / (command == "extract" ? "timing.json" : "result.json"));
}

nlohmann::json read_json(const fs::path& path) { return nlohmann::json::parse(read_file(path)); }

std::vector<Words> csv_rows(const std::string& text) {
  std::vector<Words> rows;
  for (const std::string& line : split_text(text, '\n')) {
    if (!line.empty()) rows.push_back(split_text(line, ','));
  }
  return rows;
}

std::string run_python(const std::string& script, const Words& arguments, const fs::path& folder) {
  // The distribution's packages belong to the system's interpreter.
  const Ended ended =
      Process(Words{"/usr/bin/python3", "-B", "-c", script} + arguments, folder).wait();
  EXPECT_EQ(ended.status, 0) << ended.err;
  return ended.out;
}

fs::path generate_textures(const fs::path& folder, int classes, int images, int side) {
  succeed(Words{"demo", "--images-only", "--out", folder} +
          words(std::format("--classes {} --images {} --side {}", classes, images, side)));
  return folder / "textures";
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

bool eventually(const std::function<bool()>& condition) {
  for (const Stopwatch watch; watch.seconds() < 60;) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

}  // namespace chromatex
