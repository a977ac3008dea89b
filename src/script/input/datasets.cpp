// TABLE and GRID.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/cell.hpp"
#include "io/csv_writer.hpp"
#include "io/data_file.hpp"
#include "io/matrix.hpp"
#include "io/table.hpp"
#include "io/text.hpp"
#include "script/expressions/sample.hpp"
#include "script/statements.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;

std::filesystem::path path_of(const std::string& name, Host::Access access, const Context& context) {
  Channels& channels = context.session.channels;
  std::filesystem::path path =
      context.session.host.resolve(channels.folder() / name, access, context.where());
  if (access == Host::Access::Write) channels.check_not_connected(path, context.where());
  return path;
}

syntax::Source read_file(const std::string& name, const Context& context) {
  return io::read_data_file(path_of(name, Host::Access::Read, context), context.where());
}

void define_array(const Expr& name, std::vector<std::size_t> shape, std::span<const double> values,
                  const Context& context) {
  Session& session = context.session;
  model::Symbol& array = *context.variable(name.name).symbol;
  session.workspace.declare(array, std::move(shape),
                            frontend::Workspace::allocate(static_cast<double>(values.size()), name.where), 0,
                            name.where);
  std::ranges::copy(values, array.elements().begin());
  ++session.workspace.generation;
  session.names_changed();
}

bool is_taken(const std::string& name, const Context& context) {
  return frontend::Workspace::is_system(name) || context.variable(name).symbol->defined();
}

/// A list need not name the columns of dates, nor those without any value.
void keep_listed(std::vector<io::Column>& columns, std::size_t listed) {
  using Test = bool (*)(const io::Column&);
  std::erase_if(columns, std::mem_fn(&io::Column::is_text));
  for (const Test is_left_out : std::initializer_list<Test>{
           [](const io::Column& column) { return !column.has_numbers(); },
           [](const io::Column& column) { return column.missing == column.values.size(); },
           [](const io::Column& column) { return column.is_date(); }}) {
    if (columns.size() - std::ranges::count_if(columns, is_left_out) == listed)
      std::erase_if(columns, is_left_out);
  }
}

/// Leaves out text, and what holds no plain numbers and cannot be named.
void keep_titled(std::vector<io::Column>& columns, const Context& context) {
  std::erase_if(columns, [&](const io::Column& column) {
    const std::string name = io::name_from_header(column.header);
    const bool has_no_name = name.empty() || is_taken(name, context);
    if (!column.is_text() && (column.has_numbers() || !has_no_name)) return false;
    if (!column.header.empty()) {
      context.session.host.warn(
          column.where, fmt::format("column '{}' {}, and is left out", io::printable_line(column.header),
                                    column.is_text() ? "holds no plain numbers"
                                                     : "needs another name, as TABLE 'FILE' = a, b gives"));
    }
    return true;
  });
}

void define_matrix(const command::Table& node, const io::Table& table, bool is_file, const Context& context) {
  const io::Matrix matrix = io::matrix_of(table, is_file ? std::optional(io::Shape()) : std::nullopt);
  if (matrix.values.empty())
    throw Error(context.where(), fmt::format("'{}' has labels, but no numbers", node.file));
  if (!matrix.guess.empty()) context.session.host.remark(context.where(), matrix.guess);
  define_array(node.names[0], {matrix.rows, matrix.columns}, matrix.values, context);
}

/// The names of the columns, each of them new.
std::vector<Expr> names_of(const command::Table& node, const std::vector<io::Column>& columns,
                           const Context& context) {
  const std::string hint = fmt::format("name the columns yourself, as in TABLE '{}' = a, b", node.file);
  std::vector<Expr> names = node.names;
  if (!names.empty() && names.size() != columns.size()) {
    throw Error(names[0].where, fmt::format("'{}' has {} columns of numbers or dates, but the list names {}",
                                            node.file, columns.size(), names.size()));
  }
  for (std::size_t i = names.size(); i < columns.size(); ++i) {
    names.push_back({.kind = Expr::Kind::Name,
                     .where = context.where(),
                     .name = io::name_from_header(columns[i].header)});
    if (!names.back().name.empty()) continue;
    if (!columns[i].header.empty())
      throw Error(columns[i].where, "this header has none of the letters or digits that a name is made of",
                  hint);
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

/// A spreadsheet may save a date as its days since 1900, and a database as 20240301.
void check_dates_as_numbers(const io::Column& column, const Context& context) {
  constexpr double kSerialOf1970 = 25569;
  const std::string name = io::name_from_header(column.header);
  const bool says_date =
      std::ranges::any_of(std::array{"date", "Date", "DATE"}, [&](const std::string& word) {
        return name == word || name.starts_with(word + '_') || name.ends_with('_' + word);
      });
  if (!says_date || !column.has_numbers() ||
      std::ranges::any_of(column.values, [](double x) { return x < kSerialOf1970; }))
    return;
  context.session.host.warn(
      column.where, fmt::format("column '{}' holds plain numbers, not dates; save them as 2024-03-01, or "
                                "subtract {} from a spreadsheet's serial numbers",
                                io::printable_line(column.header), kSerialOf1970));
}

void define_columns(const command::Table& node, std::vector<io::Column>& columns, syntax::Source& source,
                    const Context& context) {
  node.names.empty() ? keep_titled(columns, context) : keep_listed(columns, node.names.size());
  for (const io::Column& column : columns) {
    if (column.fault) throw Error(*column.fault);
    check_dates_as_numbers(column, context);
  }
  // Nothing else would show that the header has swallowed a value, as the program does not use it.
  if (columns.size() == 1 && !node.names.empty() && !source.text.empty() &&
      io::is_nearly_number(columns[0].header)) {
    context.session.host.warn(columns[0].where,
                              fmt::format("`{}` is taken as the header, not as a mistyped value",
                                          io::printable_line(columns[0].header)));
  }
  const std::vector<Expr> names = names_of(node, columns, context);
  // Each vector takes memory that has just been given back.
  std::string().swap(source.text);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::vector<double> values = std::exchange(columns[i].values, {});
    define_array(names[i], {values.size()}, values, context);
    context.session.dates.set(names[i].name, columns[i].quantity);
    columns[i].header = names[i].name;
  }
}

}  // namespace

void perform(const command::Table& node, const Context& context) {
  Session& session = context.session;
  if (node.is_matrix) require_new(node.names[0], context);
  const io::Table* const given = session.host.table(node.file);
  syntax::Source source = given != nullptr ? syntax::Source() : read_file(node.file, context);
  io::Table table = given != nullptr ? *given
                                     : io::read_table(source, node.is_matrix ? io::Labels::TextOrNumbers
                                                                             : io::Labels::Text);
  for (const std::string& guess : table.guesses)
    session.host.remark(context.where(), fmt::format("in '{}', {}", node.file, guess));
  std::vector<io::Column>& columns = table.columns;
  if (node.is_matrix) {
    define_matrix(node, table, given == nullptr, context);
  } else {
    define_columns(node, columns, source, context);
  }
  const std::string missing = io::count_of_missing(columns);
  if (missing.empty()) return;
  session.admit_missing();
  if (given == nullptr) session.host.remark(context.where(), fmt::format("in '{}', {}", node.file, missing));
}

void perform(const command::WriteTable& node, const Context& context) {
  std::vector<std::string> labels;
  std::vector<Sample> samples;
  for (const Expr& column : node.columns) {
    labels.push_back(to_string(column));
    samples.emplace_back(column, context.session, context.frame.scope);
  }
  std::vector<ir::Memory> storage(samples.size());
  std::vector<io::CsvWriter::Values> columns;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    columns.push_back({samples[i].values(storage[i]), context.session.dates.quantity_of(node.columns[i])});
    if (columns[i].values.size() == columns[0].values.size()) continue;
    throw Error(node.columns[i].where,
                fmt::format("'{}' has {} values, but '{}' has {}", labels[i], columns[i].values.size(),
                            labels[0], columns[0].values.size()));
  }
  io::CsvWriter file(path_of(node.file, Host::Access::Write, context), context.where());
  file.header(labels);
  file.columns(columns);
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
    define_array(node.array, {grid.values.size()}, grid.values, context);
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
