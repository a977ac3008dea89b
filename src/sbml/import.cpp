#include "sbml/import.hpp"

#include <dlfcn.h>
#include <link.h>

#include "io/data_file.hpp"
#include "io/text.hpp"
#include "sbml/program.hpp"
#include "sbml/translation.hpp"

namespace orrery::sbml {
namespace {

namespace fs = std::filesystem;

/// The executable, or the shared library, that this code is part of.
fs::path own_file() {
  Dl_info info{};
  void* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_file), &info, &map, RTLD_DL_LINKMAP);
  const char* library = map != nullptr ? static_cast<link_map*>(map)->l_name : "";
  std::error_code ignored;
  return fs::canonical(*library != '\0' ? library : "/proc/self/exe", ignored);
}

Read* load_plugin() {
  // Seen from bin or lib, from a lib for one architecture, and from the Python package.
  std::string fault = "its plug-in, lib/orrery/sbml.so, is missing";
  for (const char* folder : {"../lib/orrery", "../orrery", "plugins"}) {
    const fs::path file = own_file().parent_path() / folder / "sbml.so";
    if (std::error_code ignored; !fs::exists(file, ignored)) continue;
    void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (void* read = library != nullptr ? dlsym(library, kRead) : nullptr)
      return reinterpret_cast<Read*>(read);
    fault = dlerror();
  }
  throw syntax::Error({}, "this Orrery cannot read SBML: " + fault,
                      "install libSBML (libsbml5-dev), and build Orrery again");
}

std::variant<std::string, Refusal> read_part(const fs::path& path, const syntax::PathFilter& filter) {
  try {
    const fs::path admitted = filter ? filter(path, {}) : path;
    // A device or a pipe might never end.
    if (std::error_code ignored; !fs::is_regular_file(admitted, ignored))
      return Refusal{{}, "there is no such file"};
    return read_file(admitted).text;
  } catch (const syntax::Error& error) {
    return Refusal{{}, error.message};
  }
}

}  // namespace

syntax::Source read_file(const fs::path& file) {
  try {
    return io::read_data_file(file, {});
  } catch (const syntax::Error& error) {
    std::error_code ignored;
    throw syntax::Error({}, error.message,
                        fs::is_regular_file(file, ignored) ? "if it is an archive, unpack it" : "");
  }
}

bool is_xml(std::string_view bytes) {
  const std::size_t first = bytes.find_first_not_of(std::string_view(" \t\r\n\0\xEF\xBB\xBF\xFE\xFF", 10));
  return first != std::string_view::npos && bytes[first] == '<';
}

std::string import_model(const syntax::Source& xml, const syntax::PathFilter& filter) {
  static Read* const read = load_plugin();
  const fs::path file = xml.name;
  syntax::Source source{xml.name, io::to_utf8(xml.text).value_or("")};
  if (source.text.starts_with(syntax::kByteOrderMark)) source.text.erase(0, syntax::kByteOrderMark.size());
  try {
    std::variant<Description, Refusal> result;
    std::error_code ignored;
    read(
        source.text, fs::absolute(file, ignored).lexically_normal(),
        [&](const std::string& part) { return read_part(part, filter); }, result);
    if (const auto* refusal = std::get_if<Refusal>(&result)) throw Refusal(*refusal);
    const auto& model = std::get<Description>(result);
    return write_program(model, translate(model), file.filename().string());
  } catch (const Refusal& refusal) {
    syntax::Location where{&source, std::max(refusal.place.line, 1), 1};
    where.column +=
        static_cast<int>(std::min(line_at(where).find_first_not_of(" \t"), line_at(where).size()));
    throw syntax::Error(where, io::printable_line(refusal.message), refusal.hint);
  }
}

}  // namespace orrery::sbml
