#include "api/generate.hpp"

#include <format>

#include "image/encode.hpp"
#include "image/synthetic/synthetic.hpp"
#include "parallel/distribute.hpp"
#include "parallel/stop.hpp"
#include "parallel/threads.hpp"

namespace chromatex {

void generate_images(const Context& context, const fs::path& folder, const GeneratedSet& set) {
  const ContextScope scope(context);
  const auto write_class = [&](size_t task, const Emit&) {
    const auto label = static_cast<int>(task);
    const fs::path own =
        folder / (set.side > 0 ? texture_class_name(label) : scene_class_name(label));
    make_folder(own);
    for (int index = 0; index < set.images; ++index) {
      throw_if_stopped();
      const Image image = set.side > 0 ? synthetic_texture(label, index, set.side, set.seed)
                                       : synthetic_scene(label, index, set.seed);
      write_file(own / std::format("{:05}.png", index), encode_png(image.view()),
                 Durability::later);
    }
  };
  distribute(context.comm, {static_cast<size_t>(set.classes), thread_count(), write_class, {}});
}

}  // namespace chromatex
