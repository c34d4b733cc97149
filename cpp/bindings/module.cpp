#include <algorithm>
#include <chrono>
#include <new>
#include <string_view>
#include <thread>

#include "common.hpp"
#include "kernels/dispatch.hpp"
#include "sepset/errors.hpp"
#include "support/thread_pool.hpp"

namespace sepset::bindings {
namespace {

using Entry = std::pair<std::string_view, void (*)(py::module_&)>;

std::vector<Entry>& topics() {
  static std::vector<Entry> all;
  return all;
}

// A message may quote bytes of a file that are not UTF-8.
py::object to_text(std::string_view bytes) {
  return py::reinterpret_steal<py::object>(
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<py::ssize_t>(bytes.size()), "replace"));
}

template <class... Arguments>
void raise(const char* name, Arguments&&... arguments) {
  const py::object type = py::module_::import("sepset.errors").attr(name);
  py::set_error(type, type(std::forward<Arguments>(arguments)...));
}

void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const ParseError& error) {
    raise("ParseError", to_text(error.file()), error.line(), to_text(error.reason()));
  } catch (const ModelError& error) {
    raise("ModelError", to_text(error.what()));
  } catch (const QueryError& error) {
    raise("QueryError", to_text(error.what()));
  } catch (const ImpossibleEvidence& error) {
    raise("ImpossibleEvidence", to_text(error.what()));
  } catch (const TooExpensive& error) {
    raise("TooExpensive", to_text(error.what()));
  } catch (const NoEstimate& error) {
    raise("NoEstimate", to_text(error.what()));
  } catch (const SepsetError& error) {
    raise("SepsetError", to_text(error.what()));
  } catch (const std::bad_alloc&) {
    raise("TooExpensive", "the process ran out of memory; ask for less, or set a smaller `memory`");
  }
}

// Under pickle's protocols 0 and 1, pybind11 would abort the process. What 2 gives serves those too.
void allow_every_pickle_protocol(const py::module_& module) {
  for (const auto& [name, value] : py::dict(module.attr("__dict__"))) {
    if (!PyType_Check(value.ptr())) continue;
    const auto reduce = [](py::handle self, int) {
      return py::handle(reinterpret_cast<PyObject*>(&PyBaseObject_Type)).attr("__reduce_ex__")(self, 2);
    };
    value.attr("__reduce_ex__") = py::cpp_function(reduce, py::is_method(value));
  }
}

template <class Take>
void take_gil_or_sleep(Take&& take) {
  try {
    take();
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

}  // namespace

GilReleased::~GilReleased() {
  take_gil_or_sleep([&] { PyEval_RestoreThread(state_); });
}

GilHeld::GilHeld() {
  take_gil_or_sleep([&] { state_ = PyGILState_Ensure(); });
}

Topic::Topic(const char* name, void (*bind)(py::module_&)) { topics().emplace_back(name, bind); }

Control make_control(std::optional<int> threads, py::handle progress) {
  if (threads && *threads < 1)
    throw QueryError("threads must be at least 1, not " + std::to_string(*threads));
  return {threads.value_or(0), [progress](double fraction) {
            const GilHeld held;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            if (!progress.is_none()) progress(fraction);
          }};
}

py::dict to_dict(const Diagnostics& diagnostics) {
  py::dict figures;
  figures["method"] = diagnostics.method;
  const auto add = [&](const char* name, const auto& figure) {
    if (figure) figures[name] = *figure;
  };
  add("samples", diagnostics.samples);
  add("seed", diagnostics.seed);
  add("ess", diagnostics.ess);
  add("acceptance_rate", diagnostics.acceptance_rate);
  add("r_hat", diagnostics.r_hat);
  add("log_evidence_stderr", diagnostics.log_evidence_stderr);
  add("lower_bound", diagnostics.lower_bound);
  add("iterations", diagnostics.iterations);
  add("converged", diagnostics.converged);
  return figures;
}

py::tuple to_tuple(Answer&& answer) {
  py::object errors = py::none();
  if (!answer.standard_errors.empty()) errors = to_array(std::move(answer.standard_errors));
  return py::make_tuple(to_array(std::move(answer.probabilities)), errors, answer.log_evidence, answer.exact,
                        to_dict(answer.diagnostics));
}

}  // namespace sepset::bindings

PYBIND11_MODULE(_core, module) {
  using namespace sepset::bindings;
  sepset::prepare_to_throw();
  py::register_local_exception_translator(translate);
  module.def("instruction_set", &sepset::kernels::instruction_set_name);
  std::sort(topics().begin(), topics().end(),
            [](const Entry& a, const Entry& b) { return a.first < b.first; });
  for (const auto& [name, bind] : topics()) {
    py::module_ submodule = module.def_submodule(name.data());
    bind(submodule);
    allow_every_pickle_protocol(submodule);
  }
}
