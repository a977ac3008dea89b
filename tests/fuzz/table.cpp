// Any file is a table of finite numbers, with usable names, or gets a located error.

#include "io/table.hpp"

#include <algorithm>
#include <cmath>

#include "io/data_file.hpp"
#include "io/matrix.hpp"
#include "syntax/missing.hpp"
#include "syntax/program.hpp"
#include "target.hpp"

namespace orrery::fuzz {
namespace {

void check(const std::vector<io::Column>& columns) {
  std::size_t rows = 0;
  for (const io::Column& column : columns) rows = std::max(rows, column.values.size());
  require(rows > 0, "a table has numbers");
  for (const io::Column& column : columns) {
    require(column.values.empty() || column.values.size() == rows, "columns are equally long");
    require(std::ranges::all_of(column.values,
                                [](double x) { return std::isfinite(x) || syntax::is_missing(x); }),
            "cells are finite or missing");
    const syntax::Source name{"name", io::name_from_header(column.header.substr(0, 200))};
    require(name.text.empty() || syntax::parse_expression(name).name == name.text, "a header gives a name",
            name.text);
  }
}

void read(const std::filesystem::path& file) {
  static const syntax::Source program{"fuzz.src", "TABLE 'table.csv'"};
  try {
    check(io::read_table(io::read_data_file(file, {&program, 1, 1})).columns);
    io::matrix_of(io::read_table(io::read_data_file(file, {}), io::Labels::TextOrNumbers), io::Shape());
  } catch (const syntax::Error& error) {
    require(error.line > 0 && error.file != "name", "an error has a place in the file", error.what());
  }
}

}  // namespace
}  // namespace orrery::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace orrery::fuzz;  // NOLINT(google-build-using-namespace)
  read(Scratch::write("table.csv", text_of(data, size)));
  return 0;
}
