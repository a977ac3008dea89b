#pragma once

#include <map>

#include "orrery/options.hpp"
#include "syntax/source.hpp"

/// Lets a session take an SBML model for a program.
namespace orrery::api {

/// Reads a program, or an SBML file, which may be longer.
syntax::Source read_program_or_model(const std::filesystem::path& file);

/// The source itself, or the program for it if it is SBML.
syntax::Source as_program(syntax::Source source, const Callbacks& callbacks);

/// The ids that an import had to rename. From outside they keep their old names.
class RenamedIds {
 public:
  explicit RenamedIds(const syntax::Source& program);

  /// `t` stays the time.
  [[nodiscard]] std::string_view of_variable(std::string_view name) const {
    return names_.empty() || name == "t" ? name : of_record(name);
  }
  [[nodiscard]] std::string_view of_record(std::string_view name) const;
  /// `TMAX` and `NN` stay those of the run.
  [[nodiscard]] std::string of_parameter(const std::string& name) const;

  template <class Value>
  [[nodiscard]] std::map<std::string, Value> of_parameters(std::map<std::string, Value> values) const {
    if (names_.empty()) return values;
    std::map<std::string, Value> renamed;
    for (auto& [name, value] : values) renamed[of_parameter(name)] = std::move(value);
    return renamed;
  }
  [[nodiscard]] Options of(Options options) const;

 private:
  std::map<std::string, std::string, std::less<>> names_;  ///< By id
};

}  // namespace orrery::api
