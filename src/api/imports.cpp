#include "api/imports.hpp"

#include "api/errors.hpp"
#include "orrery/sbml.hpp"
#include "sbml/import.hpp"
#include "sbml/names.hpp"
#include "syntax/lexer.hpp"

namespace orrery {
namespace {

std::string imported(const syntax::Source& xml, const Callbacks& callbacks) {
  return sbml::import_model(xml, [&](const std::filesystem::path& part, syntax::Location where) {
    if (callbacks.may_open && !callbacks.may_open(part, false))
      throw syntax::Error(where, "this model may not read that file");
    return part;
  });
}

}  // namespace

std::string import_sbml(const std::filesystem::path& file, const Callbacks& callbacks) {
  return api::with_public_errors([&] { return imported(sbml::read_file(file), callbacks); });
}

namespace api {

syntax::Source read_program_or_model(const std::filesystem::path& file) {
  const bool is_model = file.extension() == ".xml" || file.extension() == ".sbml";
  return is_model ? sbml::read_file(file) : syntax::read_source(file);
}

syntax::Source as_program(syntax::Source source, const Callbacks& callbacks) {
  if (!sbml::is_xml(source.text)) return source;
  // From here on, a message's line is not one of the file.
  return {source.name + " (imported)", imported(source, callbacks)};
}

RenamedIds::RenamedIds(const syntax::Source& program) {
  if (program.text.find(sbml::kRenamed) == std::string::npos) return;
  syntax::Lexer lexer;
  for (const auto& [kind, text, where, number] : lexer.scan(program)) {
    if (kind == syntax::Token::Kind::Name && text.ends_with(sbml::kRenamed))
      names_.emplace(text.substr(0, text.size() - sbml::kRenamed.size()), text);
  }
}

std::string_view RenamedIds::of_record(std::string_view name) const {
  const auto found = names_.find(name);
  return found != names_.end() ? found->second : name;
}

std::string RenamedIds::of_parameter(const std::string& name) const {
  return std::string(name == "TMAX" || name == "NN" ? name : of_record(name));
}

Options RenamedIds::of(Options options) const {
  options.parameters = of_parameters(std::move(options.parameters));
  options.sweep = of_parameters(std::move(options.sweep));
  for (std::vector<std::string>* list : {&options.record, &options.columns}) {
    for (std::string& name : *list) name = std::string(of_record(name));
  }
  return options;
}

}  // namespace api
}  // namespace orrery
