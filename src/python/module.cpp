// The module chromatex._core, which the package in chromatex/ wraps. Arrays pass by the buffer
// protocol, so that one build serves every version of NumPy. Texts pass as bytes, as paths may be.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <future>

#include "api/image_list.hpp"
#include "api/table_model.hpp"
#include "app/command.hpp"
#include "app/values.hpp"
#include "core/version.hpp"
#include "parallel/resources.hpp"
#include "report/tables.hpp"

namespace chromatex {
namespace {

namespace py = pybind11;
using Words = std::vector<std::string>;
using Pairs = std::vector<std::pair<std::string, std::string>>;
/// The bit depth, the bands, and the low and high end of each band.
using BandScaling = std::tuple<int, Indices, std::vector<std::pair<double, double>>>;

/// Reads keyword arguments as the command line would.
Invocation invoke(const Command& command, const Pairs& keywords, const Words& operands = {}) {
  const std::vector<const OptionSpec*> specs = command.options();
  Words words;
  for (const auto& [name, value] : keywords) {
    if (name == "simd") refuse("--simd applies to the command only");
    const auto spec = std::ranges::find(specs, name, &OptionSpec::name);
    if (spec == specs.end() || !(*spec)->value.empty()) {
      words.insert(words.end(), {"--" + name, value});
      continue;
    }
    read_setting(name, {{value}, ""}, [&](const std::string& text) {
      words.push_back((read_switch(text) ? "--" : "--no-") + name);
    });
  }
  words.emplace_back("--");
  words.append_range(operands);
  Invocation invocation = parse(command, words);
  if (invocation.help) refuse("unknown option --help");
  return invocation;
}

Options extraction_options(const Pairs& keywords) {
  static const Command command = [] {
    Command own{"extract", "", "", "", {Group::features, Group::running}, {}, false, {}};
    const Words of_listings{"table", "column", "group-pattern"};
    for (const OptionSpec& spec : option_table()) {
      const bool of_images = !std::ranges::contains(of_listings, spec.name);
      if ((spec.group == Group::input && of_images) || spec.name == "job") own.own.push_back(spec);
    }
    return own;
  }();
  return invoke(command, keywords).options;
}

Options fit_options(const Pairs& keywords) {
  return invoke({"fit", "", "", "", {Group::study, Group::running}, {}, false, {}}, keywords)
      .options;
}

/// Runs `work` without the interpreter's lock. It gets a thread of its own, so that this one can
/// hear Ctrl-C, and so that no pool of OpenMP outlives it to hang a forked child.
void run(const Options& options, const std::function<void(const Context&)>& work,
         bool is_brief = false) {
  static const size_t cores =
      std::min(allowed_cores(), positive_variable("SLURM_CPUS_PER_TASK", SIZE_MAX));
  static const size_t memory = allowed_memory();
  const int threads =
      options.threads > 0 ? options.threads : int(std::min<size_t>(thread_count(), cores));
  StopSignal stop;
  limit_time(stop, options.time_limit);
  Progress progress(true, options.quiet);
  const Context context{Communicator::solo(), progress,
                        options.memory > 0 ? options.memory : memory, is_brief ? 1 : threads,
                        &stop};
  std::future<void> done =
      std::async(is_brief ? std::launch::deferred : std::launch::async, [&] { work(context); });
  bool interrupted = false;
  for (bool finished = false; !finished;) {
    // No destructor takes the lock back, since that ends a daemon thread once Python is exiting.
    PyThreadState* state = PyEval_SaveThread();
    if (is_brief || interrupted) done.wait();
    finished = done.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
    PyEval_RestoreThread(state);
    interrupted = interrupted || PyErr_CheckSignals() != 0;
    if (interrupted) stop.request();
  }
  if (interrupted) throw py::error_already_set();
  done.get();
}

/// An ImageList that keeps its arrays alive. It is made from (path, mask) pairs, and the arrays by
/// name.
struct HeldImages : ImageList {
  explicit HeldImages(const py::handle& given) {
    const auto [pairs, named] = given.cast<std::pair<Pairs, py::dict>>();
    for (const auto& [path, mask] : pairs) samples.push_back({.path = path, .mask = mask});
    for (const auto& [name, array] : named) {
      const py::buffer_info& info = held.emplace_back(array.cast<py::buffer>().request());
      if (info.ndim != 3 || info.itemsize > 2 || (info.shape[2] != 1 && info.shape[2] != 3))
        refuse("an image must have 1 or 3 channels of 8 or 16 bits");
      arrays[name.cast<std::string>()] = {static_cast<const uint8_t*>(info.ptr),
                                          {info.shape[0], info.shape[1], info.shape[2]},
                                          {info.strides[0], info.strides[1], info.strides[2]},
                                          info.itemsize == 2};
    }
  }

  std::vector<py::buffer_info> held;
};

Matrix<float> matrix_of(const py::buffer& array) {
  const py::buffer_info info = array.request();
  if (info.ndim != 2 || info.format != "f" || PyBuffer_IsContiguous(info.view(), 'C') == 0)
    refuse("features must be a contiguous matrix of float32");
  Matrix<float> matrix(info.shape[0], info.shape[1]);
  std::copy_n(static_cast<const float*>(info.ptr), info.size, matrix.data());
  return matrix;
}

LabelledTable table_of(const py::handle& given) {
  auto [array, names, labels, groups] =
      given.cast<std::tuple<py::buffer, Words, Indices, Indices>>();
  Matrix<float> values = matrix_of(array);
  if (values.columns() != names.size() || values.rows() != labels.size() ||
      (!groups.empty() && groups.size() != labels.size())) {
    refuse("each column needs a name, and each row a label and a group");
  }
  return {{std::move(values), find_columns(names)}, std::move(labels), std::move(groups)};
}

py::list byte_strings(const Words& texts) {
  py::list list;
  for (const std::string& text : texts) list.append(py::bytes(text));
  return list;
}

template <class T>
py::bytearray raw_bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

py::tuple extract_list(const py::object& given, const Pairs& keywords,
                       const std::optional<BandScaling>& scaling) {
  Options options = extraction_options(keywords);
  if (scaling) {
    Preparation& preparation = options.preparation;
    std::tie(preparation.bit_depth, preparation.bands, std::ignore) = *scaling;
    preparation.ranges.clear();
    for (const auto& [low, high] : get<2>(*scaling)) preparation.ranges.push_back({low, high});
    preparation.from_model = true;
  }
  const HeldImages images(given);
  const PixelArray* only = images.only_array();
  FeatureRows rows;
  run(
      options, [&](const Context& context) { rows = extract_features(context, images, options); },
      only != nullptr && only->shape[0] * only->shape[1] <= 256 * 256);
  return py::make_tuple(std::move(rows.values), raw_bytes(rows.places));
}

BandScaling fit_scaling(const py::object& given, const Pairs& keywords) {
  const Options options = extraction_options(keywords);
  const HeldImages images(given);
  Preparation fitted;
  run(options, [&](const Context& context) {
    fitted = fit_preparation(context, images, options.preparation);
  });
  BandScaling scaling{fitted.bit_depth, fitted.bands, {}};
  for (const auto& [low, high] : fitted.ranges) get<2>(scaling).emplace_back(low, high);
  return scaling;
}

py::tuple select_columns(const py::object& given, const Pairs& keywords) {
  const Options options = fit_options(keywords);
  const LabelledTable table = table_of(given);
  Selection selection;
  run(options, [&](const Context& context) {
    selection = select_from_table(context, table, options.study);
  });
  py::list path;
  for (const Subset& subset : selection.path.subsets())
    path.append(py::make_tuple(subset.features, subset.score));
  return py::make_tuple(path, selection.stop_reason);
}

py::tuple fit_model(const py::object& given, const Pairs& keywords) {
  const Options options = fit_options(keywords);
  const LabelledTable table = table_of(given);
  TableModel fitted;
  run(options, [&](const Context& context) { fitted = fit_table(context, table, options.study); });
  return py::make_tuple(std::move(fitted.model), fitted.columns, search_names[int(fitted.search)]);
}

/// Answers of a model, as the columns of a table.
struct Answers {
  Words paths;
  Indices numbers;  // for each: the label, whether it is unfamiliar, and a tile's area
  std::vector<float> probabilities;
  std::vector<Neighbour> neighbours;

  void add(std::string path, const Classification& row, const Rectangle& area = {}) {
    paths.push_back(std::move(path));
    numbers.insert(numbers.end(),
                   {row.label, row.unfamiliar, area.x, area.y, area.width, area.height});
    probabilities.append_range(row.probabilities);
    neighbours.push_back({row.distance, row.nearest});
  }

  py::tuple arrays() const {
    return py::make_tuple(byte_strings(paths), raw_bytes(numbers), raw_bytes(probabilities),
                          raw_bytes(neighbours));
  }
};

/// `source` is a path for the command to read, a list of images, or a matrix of features.
py::tuple look_up(const Model& model, const std::string& file, const py::object& source,
                  const Pairs& keywords, bool queries, bool tiles) {
  const bool is_path = py::isinstance<py::bytes>(source);
  const Invocation invocation = invoke(queries ? query_command() : predict_command(), keywords,
                                       {file, is_path ? source.cast<std::string>() : "images"});
  const Options& options = invocation.options;
  Answers answers;
  if (!is_path && py::isinstance<py::buffer>(source)) {
    Matrix<float> rows = matrix_of(source);
    run(options, [&](const Context& context) {
      const size_t depth = queries ? options.study.selection.top : 1;
      for (const Match& match : match_rows(context, model, std::move(rows), depth)) {
        const auto [distance, nearest] = match.neighbours.at(0);
        answers.add(std::to_string(answers.paths.size()),
                    {match.predicted, nearest, distance, match.unfamiliar, match.probabilities});
        answers.neighbours.append_range(std::span(match.neighbours).subspan(1, queries ? -1 : 0));
      }
    });
    return answers.arrays();
  }
  const auto images = is_path ? nullptr : std::make_unique<HeldImages>(source);
  const auto from_memory = [&](auto lookup) {
    lookup.loaded = &model;
    lookup.images = images.get();
    return lookup;
  };
  std::string path;
  bool tiled = false;
  const PredictionSink predictions{[&](const PredictionHeader& head) { tiled = head.tiled; },
                                   [&](const ImagePrediction& image) {
                                     path = image.path;
                                     if (!tiles) answers.add(path, image);
                                     if (tiles && !tiled)
                                       refuse("tiles=True needs a model of tiles, or --tile");
                                   },
                                   [&](const TilePrediction& tile) {
                                     if (tiles) answers.add(path, tile, tile.area);
                                   }};
  const QuerySink found{[](const std::vector<RowName>&) {},
                        [&](const QueryAnswer& answer) {
                          answers.paths.push_back(row_path(answer.query));
                          answers.neighbours.append_range(answer.neighbours);
                        }};
  run(options, [&](const Context& context) {
    const BadImages bad =
        queries ? query(context, from_memory(query_options(invocation)), found)
                : predict(context, from_memory(predict_options(invocation)), predictions);
    // The last line speaks of the command's output.
    if (!bad.error.empty()) refuse("{}", bad.error.substr(0, bad.error.rfind('\n')));
  });
  return answers.arrays();
}

/// Returns the output folder, or nothing and the forecast after a dry run.
py::list run_job(const std::string& name, const Words& operands, const Pairs& keywords) {
  const auto command = std::ranges::find(commands(), name, &Command::name);
  if (command == commands().end()) refuse("unknown command '{}'", name);
  const Invocation invocation = invoke(*command, keywords, operands);
  const Options& options = invocation.options;
  RunSummary summary;
  run(options, [&](const Context& context) {
    summary = name == "evaluate"   ? evaluate(context, evaluate_options(invocation))
              : name == "retrieve" ? retrieve(context, options)
                                   : classify(context, options);
  });
  return byte_strings({options.dry_run ? "" : options.out.string(), summary.text});
}

py::tuple describe_model(const Model& model) {
  Words paths;
  for (size_t row = 0; row < model.paths.size(); ++row)
    paths.push_back(row_path(indexed_name_of(model, row)));
  return py::make_tuple(model.from_table, byte_strings(names_of(model.columns)),
                        byte_strings(model.classes), byte_strings(paths), model.predictor.labels,
                        model.metric, model.training.validation);
}

void raise_in_python(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    PyObject* type = error.status() == Status::bad_input ? PyExc_ValueError
                     : error.status() == Status::stopped ? PyExc_TimeoutError
                                                         : PyExc_RuntimeError;
    const std::string text = error.what();
    const auto message = py::reinterpret_steal<py::object>(
        PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
    PyErr_SetObject(type, message.ptr());
  }
}

void define(py::module_& module) {
  py::register_local_exception_translator(raise_in_python);
  module.attr("version") = version;
  py::class_<Matrix<float>>(module, "Matrix", py::buffer_protocol())
      .def_buffer([](Matrix<float>& matrix) {
        return py::buffer_info(matrix.data(), {matrix.rows(), matrix.columns()},
                               {sizeof(float) * matrix.columns(), sizeof(float)});
      });
  py::class_<Model>(module, "Model")
      .def("describe", describe_model)
      .def("encode", [](const Model& model) { return py::bytes(encode_model(model)); })
      .def("look_up", look_up);
  module.def("load", [](const std::string& path) { return load_model(path); });
  module.def("feature_names",
             [](const Pairs& keywords) { return feature_names(extraction_options(keywords)); });
  module.def("extract", extract_list);
  module.def("fit_scaling", fit_scaling);
  module.def("select", select_columns);
  module.def("fit", fit_model);
  module.def("run_job", run_job);
}

}  // namespace
}  // namespace chromatex

PYBIND11_MODULE(_core, module) { chromatex::define(module); }
