#include <fmt/core.h>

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
#include "script/session.hpp"
#include "syntax/date.hpp"

namespace orrery {
namespace {

void save_picture(std::span<const std::shared_ptr<const plot::Figure>> figures,
                  const std::filesystem::path& file) {
  api::with_public_errors([&] { io::write_file(file, plot::to_picture(figures, plot::format_of(file))); });
}

/// The public parts of a report mirror the renderer's.
template <class Part, class Others>
std::vector<Part> converted(const Others& others) {
  std::vector<Part> parts;
  parts.reserve(others.size());
  for (const auto& [kind, text] : others) parts.push_back({static_cast<typename Part::Kind>(kind), text});
  return parts;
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

std::string Figure::json(const View& view) const {
  const auto range = [](const auto& ends) {
    return ends ? plot::Range{(*ends)[0], (*ends)[1]} : plot::Range();
  };
  return plot::to_json(*figure_, {range(view.x), range(view.y), view.is_zoomable});
}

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

std::vector<Curve> Session::undrawn_curves() const {
  const script::Graphics& graphics = state_->experiment->interpreter.session().graphics;
  const std::vector<Curve>& curves = state_->options.curves;
  std::vector<Curve> undrawn;
  for (std::size_t i = 0; i < curves.size(); ++i) {
    if (!graphics.has_drawn_extra(i)) undrawn.push_back(curves[i]);
  }
  return undrawn;
}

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
          .reason = std::string(totals.reason),
          .device = totals.device,
          .device_seconds = totals.device_seconds};
}

const std::string& Session::listing() const { return state_->source.text; }

std::vector<ReportPart> Session::outline() const {
  return converted<ReportPart>(plot::outline_of(state_->experiment->document));
}

std::string report_of(std::string_view title, std::span<const ReportPart> parts) {
  return plot::to_report(title, converted<plot::ReportPart>(parts));
}

std::string Session::report() const {
  std::string parameters;
  for (const auto& [name, value] : state_->options.parameters)
    parameters += fmt::format("{} = {}\n", name, value);
  const std::string title = std::filesystem::path(state_->source.name).filename();
  return plot::to_report(state_->experiment->document, {title, listing(), output(), parameters},
                         converted<plot::ReportPart>(diagrams()));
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
