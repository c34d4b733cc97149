// Python exports its expat to extension modules, so that no Python object is made for an element.
#include "expat.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "common.hpp"
#include "model/names.hpp"

namespace sepset::bindings {

// The start of PyExpat_CAPI, which only ever grows at its end. Python's pyexpat.h cannot be included, because
// it needs expat.h, which Python does not install.
struct ExpatApi {
  using Parser = void*;
  using OnText = void (*)(void*, const char*, int);
  using OnName = void (*)(void*, const char*);
  using OnEncoding = int (*)(void*, const char*, void*);

  const char* magic;
  int size, major_version, minor_version, micro_version;
  const char* (*error_string)(int code);
  int (*error_code)(Parser);
  unsigned long (*column)(Parser);
  unsigned long (*line)(Parser);
  int (*parse)(Parser, const char*, int length, int is_final);
  Parser (*create)(const char* encoding, const void* allocator, const char* namespace_separator);
  void (*free)(Parser);
  void (*on_text)(Parser, OnText);
  void (*on_comment)(Parser, OnName);
  void (*on_anything_else)(Parser, OnText);
  void (*on_element)(Parser, void (*start)(void*, const char*, const char**), OnName end);
  void (*on_namespace)(Parser, void (*)(), void (*)());
  void (*on_instruction)(Parser, void (*)(void*, const char*, const char*));
  void (*on_unknown_encoding)(Parser, OnEncoding, void*);
  void (*set_user_data)(Parser, void*);
  void (*on_doctype)(Parser, void (*)());
  int (*set_encoding)(Parser, const char*);
  OnEncoding use_python_codec;
};

namespace {

constexpr int invalid_token = 4, unknown_encoding = 18;

const ExpatApi& import_api() {
  // A copy, because the original goes with the module if a program drops that from sys.modules.
  static std::optional<ExpatApi> known;
  if (known) return *known;
  py::module_::import("pyexpat");
  const auto* api = static_cast<const ExpatApi*>(PyCapsule_Import("pyexpat.expat_CAPI", 0));
  if (!api) throw py::error_already_set();
  if (std::strcmp(api->magic, "pyexpat.expat_CAPI 1.1") != 0 || api->size < int{sizeof(ExpatApi)})
    throw py::import_error("this Python's XML parser has an interface that sepset does not know");
  return known.emplace(*api);
}

// One parse. No exception may pass through expat, so the first is kept and later events are ignored.
struct Run {
  const ExpatApi& api;
  formats::XmlTree& tree;
  std::size_t lines_before;
  std::unique_ptr<void, void (*)(void*)> parser;
  std::exception_ptr failure;

  std::size_t line() const { return lines_before + api.line(parser.get()); }
  [[noreturn]] void fail(const std::string& reason) const { throw ParseError(tree.file(), line(), reason); }

  template <class Step>
  static void handle(void* self, Step&& step) {
    Run& run = *static_cast<Run*>(self);
    try {
      if (!run.failure) step(run);
    } catch (...) {
      run.failure = std::current_exception();
    }
  }

  static void on_start(void* self, const char* tag, const char** attributes) {
    handle(self, [&](Run& run) { run.tree.open(tag, attributes, run.line()); });
  }
  static void on_end(void* self, const char*) {
    handle(self, [](Run& run) { run.tree.close(); });
  }
  static void on_text(void* self, const char* text, int length) {
    handle(self, [&](Run& run) { run.tree.add_text({text, static_cast<std::size_t>(length)}); });
  }
  // Gets the tokens of a DTD, and references to entities that are not declared.
  static void on_anything_else(void* self, const char* text, int length) {
    const std::string_view token(text, static_cast<std::size_t>(length));
    if (token != "<!ENTITY" && token.substr(0, 1) != "&") return;
    handle(self, [&](Run& run) {
      run.fail("found " + quote(token) + ", but no entity is expanded except XML's own five");
    });
  }
  static int on_unknown_encoding(void* self, const char* name, void* table) {
    const GilHeld held;
    const int status = static_cast<Run*>(self)->api.use_python_codec(nullptr, name, table);
    PyErr_Clear();
    return status;
  }

  void feed(std::string_view piece, bool is_last) const {
    const bool parsed = api.parse(parser.get(), piece.data(), static_cast<int>(piece.size()), is_last);
    if (failure) std::rethrow_exception(failure);
    if (parsed) return tree.job().poll();
    const int code = api.error_code(parser.get());
    if (code == unknown_encoding) fail("cannot use the declared encoding; pass `encoding`");
    fail(std::string("not well-formed XML: ") + api.error_string(code) +
         (code == invalid_token ? "; if the file is not in the encoding that it declares, pass `encoding`"
                                : ""));
  }
};

}  // namespace

Expat::Expat() : api_(import_api()) {}

void Expat::parse(std::string_view text, bool is_utf8, formats::XmlTree& tree) const {
  const bool has_mark = text.substr(0, 3) == "\xEF\xBB\xBF";
  text.remove_prefix(has_mark ? 3 : 0);
  const std::string_view blanks = text.substr(0, text.find_first_not_of(formats::xml_blanks));
  text.remove_prefix(blanks.size());
  Run run{api_,
          tree,
          static_cast<std::size_t>(std::count(blanks.begin(), blanks.end(), '\n')),
          {api_.create(is_utf8 || has_mark ? "utf-8" : nullptr, nullptr, nullptr), api_.free},
          {}};
  void* const parser = run.parser.get();
  if (!parser) throw std::bad_alloc();
  api_.set_user_data(parser, &run);
  api_.on_element(parser, Run::on_start, Run::on_end);
  api_.on_text(parser, Run::on_text);
  api_.on_comment(parser, [](void*, const char*) {});
  api_.on_instruction(parser, [](void*, const char*, const char*) {});
  api_.on_anything_else(parser, Run::on_anything_else);
  api_.on_unknown_encoding(parser, Run::on_unknown_encoding, &run);
  // JavaBayes writes a declaration that no XML parser takes.
  if (text.substr(0, 5) == "<?XML") {
    run.feed("<?bif", false);
    text.remove_prefix(5);
  }
  // A failure ends the parse after its piece. Older releases of expat scan an unfinished token again with
  // each piece, so pieces grow with the file.
  const std::size_t piece = std::max<std::size_t>(1 << 16, text.size() / 64);
  for (; text.size() > piece; text.remove_prefix(piece)) run.feed(text.substr(0, piece), false);
  run.feed(text, true);
}

}  // namespace sepset::bindings
