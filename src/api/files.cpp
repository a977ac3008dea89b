#include "api/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/atomic_file.hpp"
#include "script/channels.hpp"
#include "syntax/missing.hpp"

namespace orrery::api {

namespace command = syntax::command;
using syntax::Error;

void check_spares_files(const std::filesystem::path& output, const syntax::Program& program) {
  const auto check = [&](const std::filesystem::path& file, bool is_written, syntax::Location where) {
    if (!io::would_replace(output, file)) return;
    throw Error(where,
                fmt::format("writing '{}' would overwrite a file that the program {}", output.string(),
                            is_written ? "writes too" : "reads"),
                "choose another name for the results");
  };
  for (const auto& source : program.sources) check(source->name, false, {});
  const auto folder = std::filesystem::path(program.sources.front()->name).parent_path();
  for (const syntax::Command& next : program.script) {
    if (const auto* node = next.as<command::Table>()) check(folder / node->file, false, next.where);
    if (const auto* node = next.as<command::WriteTable>()) check(folder / node->file, true, next.where);
    if (const auto* node = next.as<command::Grid>()) check(folder / node->file, node->write, next.where);
    if (const auto* node = next.as<command::Connect>()) {
      check(script::with_default_extension(folder / node->file), node->output, next.where);
      if (!node->output) check(folder / node->file, false, next.where);
    }
  }
}

io::Table table_for(const std::string& file, std::vector<Column> columns, const syntax::Program& program) {
  std::vector<std::string> files;
  for (const syntax::Command& next : program.script) {
    if (const auto* node = next.as<command::Table>()) files.push_back(node->file);
  }
  if (std::ranges::count(files, file) == 0) {
    throw Error({}, fmt::format("the program has no TABLE that reads '{}'", file),
                files.size() == 1 ? fmt::format("it reads '{}'", files[0]) : syntax::suggest(file, files));
  }
  if (columns.empty() || columns[0].values.empty())
    throw Error({}, fmt::format("the table for '{}' has no numbers", file));
  const std::size_t rows = columns[0].values.size();
  io::Table table;
  for (auto& [name, values, holds_dates, is_index] : columns) {
    if (values.size() != rows) {
      throw Error({},
                  fmt::format("column '{}' has {} values, but the first has {}", name, values.size(), rows));
    }
    if (std::ranges::any_of(values, [](double x) { return std::isinf(x); }))
      throw Error({}, fmt::format("column '{}' has an infinite value", name));
    std::ranges::replace_if(
        values, [](double x) { return std::isnan(x); }, syntax::kMissing);
    const auto missing = static_cast<std::size_t>(std::ranges::count_if(values, syntax::is_missing));
    table.columns.push_back({.header = name,
                             .values = std::move(values),
                             .quantity = holds_dates ? syntax::Quantity::Date : syntax::Quantity::Number,
                             .missing = missing,
                             .is_index = is_index});
  }
  return table;
}

}  // namespace orrery::api
