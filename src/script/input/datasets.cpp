// TABLE and GRID.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/csv_writer.hpp"
#include "io/data_file.hpp"
#include "io/table.hpp"
#include "io/text.hpp"
#include "script/expressions/sample.hpp"
#include "script/statements.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;

std::filesystem::path path_of(const std::string& name, Host::Access access, const Context& context) {
  return context.session.host.resolve(context.session.channels.folder() / name, access, context.where());
}

syntax::Source read_file(const std::string& name, const Context& context) {
  return io::read_data_file(path_of(name, Host::Access::Read, context), context.where());
}

void define_vector(const Expr& name, std::span<const double> values, const Context& context) {
  Session& session = context.session;
  model::Symbol& array = *context.variable(name.name).symbol;
  session.workspace.declare(array, {values.size()},
                            frontend::Workspace::allocate(static_cast<double>(values.size()), name.where), 0,
                            name.where);
  std::ranges::copy(values, array.elements().begin());
  ++session.workspace.generation;
  session.names_changed();
}

/// The names of the columns, each of them new.
std::vector<Expr> names_of(const command::Table& node, const std::vector<io::Column>& columns,
                           const Context& context) {
  const std::string hint = fmt::format("name the columns yourself, as in TABLE '{}' = a, b", node.file);
  std::vector<Expr> names = node.names;
  if (!names.empty() && names.size() != columns.size()) {
    throw Error(names[0].where, fmt::format("'{}' has {} columns of numbers, but the list names {}",
                                            node.file, columns.size(), names.size()));
  }
  for (std::size_t i = names.size(); i < columns.size(); ++i) {
    names.push_back({.kind = Expr::Kind::Name,
                     .where = context.where(),
                     .name = io::name_from_header(columns[i].header)});
    if (names.back().name.empty())
      throw Error(columns[i].where, "this column has no header to name it by",
                  hint + "; a header between blanks must have one word for each column");
  }
  for (const Expr& name : names) {
    const bool is_system = frontend::Workspace::is_system(name.name);
    const bool is_repeated = &*std::ranges::find(names, name.name, &Expr::name) != &name;
    if (!is_system && !is_repeated && !context.variable(name.name).symbol->defined()) continue;
    const std::string_view clash = is_system     ? "is a system variable"
                                   : is_repeated ? "names two columns"
                                                 : "is already defined";
    throw Error(name.where, fmt::format("the column name '{}' {}", name.name, clash),
                node.names.empty() ? hint : "choose another name");
  }
  return names;
}

}  // namespace

void perform(const command::Table& node, const Context& context) {
  syntax::Source source = read_file(node.file, context);
  std::vector<io::Column> columns = io::read_table(source);
  std::erase_if(columns, [&](const io::Column& column) {
    if (column.values.empty() && !column.header.empty() && node.names.empty()) {
      context.session.host.warn(column.where,
                                fmt::format("column '{}' holds no plain numbers, and is left out",
                                            io::printable_line(column.header)));
    }
    return column.values.empty();
  });
  // Nothing else would show that the header has swallowed a value, as the program does not use it.
  if (columns.size() == 1 && !node.names.empty() && io::is_nearly_number(columns[0].header)) {
    context.session.host.warn(columns[0].where,
                              fmt::format("`{}` is taken as the header, not as a mistyped value",
                                          io::printable_line(columns[0].header)));
  }
  const std::vector<Expr> names = names_of(node, columns, context);
  // Each vector takes memory that has just been given back.
  std::string().swap(source.text);
  for (std::size_t i = 0; i < names.size(); ++i)
    define_vector(names[i], std::exchange(columns[i].values, {}), context);
}

void perform(const command::WriteTable& node, const Context& context) {
  std::vector<std::string> labels;
  std::vector<Sample> samples;
  for (const Expr& column : node.columns) {
    labels.push_back(to_string(column));
    samples.emplace_back(column, context.session, context.frame.scope);
  }
  std::vector<ir::Memory> storage(samples.size());
  std::vector<std::span<const double>> columns;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (columns.emplace_back(samples[i].values(storage[i])).size() == columns[0].size()) continue;
    throw Error(node.columns[i].where, fmt::format("'{}' has {} values, but '{}' has {}", labels[i],
                                                   columns[i].size(), labels[0], columns[0].size()));
  }
  io::CsvWriter file(path_of(node.file, Host::Access::Write, context), context.where());
  file.header(labels);
  std::vector<double> row(columns.size());
  for (std::size_t k = 0; k < columns[0].size(); ++k) {
    std::ranges::transform(columns, row.begin(), [k](std::span<const double> column) { return column[k]; });
    file.row(row);
  }
  file.commit();
}

void perform(const command::Grid& node, const Context& context) {
  Session& session = context.session;
  std::optional<io::Map>& map = session.graphics.map;
  if (!node.write) {
    require_new(node.array, context);
    const io::Grid grid = io::read_grid(read_file(node.file, context));
    if (const std::string difference = map ? map->difference(grid.map) : ""; !difference.empty()) {
      throw Error(context.where(),
                  fmt::format("'{}' is not on the map of the first GRID: {}", node.file, difference),
                  "resample and mask all grids alike");
    }
    define_vector(node.array, grid.values, context);
    if (!map) map = grid.map;
    return;
  }
  if (!map)
    throw Error(context.where(), "there is no map to write on", "read one first, with GRID NAME = 'FILE'");
  ir::Memory storage;
  const std::span<const double> values = Sample(node.array, session, context.frame.scope).values(storage);
  if (values.size() != map->valid_cells) {
    throw Error(node.array.where, fmt::format("the map has {} cells with data, but '{}' has {} values",
                                              map->valid_cells, to_string(node.array), values.size()));
  }
  io::AtomicFile file(path_of(node.file, Host::Access::Write, context), context.where());
  io::write_grid(file, *map, values);
  file.commit();
  session.graphics.show_on_map(to_string(node.array), values);
}

}  // namespace orrery::script
