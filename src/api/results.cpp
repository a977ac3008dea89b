#include <algorithm>

#include "api/errors.hpp"
#include "api/files.hpp"
#include "api/state.hpp"
#include "io/atomic_file.hpp"
#include "io/reserve.hpp"
#include "plot/json.hpp"
#include "plot/picture.hpp"
#include "plot/report.hpp"
#include "plot/terminal.hpp"
#include "syntax/date.hpp"

namespace orrery {
namespace {

void save_picture(std::span<const std::shared_ptr<const plot::Figure>> figures,
                  const std::filesystem::path& file) {
  api::with_public_errors([&] { io::write_file(file, plot::to_picture(figures, plot::format_of(file))); });
}

}  // namespace

const std::vector<double>& History::operator[](std::string_view name) const {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    api::fail("'" + std::string(name) + "' was not recorded", syntax::suggest(name, names));
  return columns[static_cast<std::size_t>(found - names.begin())];
}

std::string Figure::text(int columns, int rows, bool coloured) const {
  return plot::to_text(*figure_, {columns, rows, coloured});
}

std::string Figure::json() const { return plot::to_json(*figure_); }

std::string Figure::svg() const {
  return api::with_public_errors([&] { return plot::to_picture({&figure_, 1}, plot::Format::Svg); });
}

void Figure::save(const std::filesystem::path& file) const { save_picture({&figure_, 1}, file); }

void check_writable(const std::filesystem::path& file) {
  api::with_public_errors([&] { io::check_writable(file); });
}

bool would_replace(const std::filesystem::path& file, const std::filesystem::path& other) {
  return io::would_replace(file, other);
}

int write_all(int descriptor, std::string_view bytes) { return io::write_all(descriptor, bytes); }

std::optional<double> days(std::string_view text) {
  const std::optional<syntax::DateText> date = syntax::read_date(text);
  return date && !date->is_time_of_day ? date->only_value() : std::nullopt;
}

void write_file(const std::filesystem::path& file, std::string_view bytes) {
  api::with_public_errors([&] { io::write_file(file, bytes); });
}

void check_picture_name(const std::filesystem::path& file) {
  api::with_public_errors([&] { plot::format_of(file); });
}

std::string Session::output() const { return state_->experiment->host.output(); }

const std::vector<History>& Session::histories() const { return state_->experiment->samples.histories(); }

std::vector<History> Session::copy_histories() const {
  std::vector<History> copies;
  for (const History& history : histories()) {
    History& copy = copies.emplace_back(History{.names = history.names});
    for (const std::vector<double>& column : history.columns) {
      io::reserve(copy.columns.emplace_back(), column.size());
      copy.columns.back().assign(column.begin(), column.end());
    }
  }
  return copies;
}

std::vector<Figure> Session::figures() const {
  const auto drawn = state_->experiment->document.figures();
  return {drawn.begin(), drawn.end()};
}

std::size_t Session::omitted_figures() const { return state_->experiment->document.omitted_figures(); }

Statistics Session::statistics() const {
  const engines::Totals& totals = state_->experiment->interpreter.totals();
  std::string rule = totals.rule;
  if (totals.has_stiffened && rule.starts_with("auto")) rule += ", then stiff";
  if (totals.extra_steps > 0 && rule.ends_with("checked")) rule += " and divided";
  return {.runs = totals.runs,
          .steps = totals.steps + totals.extra_steps,
          .rejected_steps = totals.rejected_steps,
          .events = totals.events,
          .build_seconds = totals.build_seconds,
          .compile_seconds = totals.compile_seconds,
          .run_seconds = totals.run_seconds,
          .native = totals.native,
          .vector_width = totals.vector_width,
          .threads = totals.threads,
          .busy_lanes = totals.busy_lanes,
          .rule = rule,
          .reason = std::string(totals.reason)};
}

const std::string& Session::listing() const { return state_->source.text; }

std::string Session::report() const {
  const std::string title = std::filesystem::path(state_->source.name).filename();
  return plot::to_report(state_->experiment->document, {title, listing(), output()});
}

void Session::check_spares_program(const std::filesystem::path& file) const {
  api::with_public_errors([&] { api::check_spares_files(file, state_->experiment->interpreter.program()); });
}

void Session::save_plot(const std::filesystem::path& file) const {
  save_picture(state_->experiment->document.figures(), file);
}

void Session::save_report(const std::filesystem::path& file) const {
  api::with_public_errors([&] { io::write_file(file, report()); });
}

}  // namespace orrery
