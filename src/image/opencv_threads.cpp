#include "image/opencv_threads.hpp"

#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include <opencv2/core/utility.hpp>
#include <string_view>
#include <vector>

namespace chromatex {

void run_opencv_serially() { cv::setNumThreads(0); }

void restart_without_blas_threads(int /*argc*/, char** argv, char** environment) {
  const auto is_limited = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return;
  constexpr std::string_view setting = "OPENBLAS_NUM_THREADS=1";
  // The first of two settings of one variable counts.
  std::vector<const char*> variables{setting.data()};
  for (char** variable = environment; *variable != nullptr; ++variable) {
    if (*variable == setting) return;
    variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  const auto* program =
      reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(*-int-to-ptr)
  execve(program, argv, const_cast<char**>(variables.data()));
}

}  // namespace chromatex
