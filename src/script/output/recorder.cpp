#include "script/output/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "io/number.hpp"
#include "syntax/missing.hpp"

namespace orrery::script {
namespace {

using Kind = syntax::Output::Kind;

bool is(const runtime::OutputList& list, Kind kind) {
  return list.statement != nullptr && list.statement->kind == kind;
}

/// Those of t and of the list's columns.
std::vector<std::size_t> positions_of(const runtime::OutputList& list) {
  std::vector<std::size_t> positions = {0};
  for (const runtime::Column& column : list.columns) positions.push_back(column.position);
  return positions;
}

}  // namespace

void Recorder::begin(const runtime::RunStart& run) {
  const bool is_unbroken = !std::exchange(broken_off_, false);
  const bool continued = is_unbroken && run.continued;
  const bool resumed = std::exchange(paused_, false) && continued;
  span_ = run.end - run.start;
  pace_.start(span_ < 0 ? -run.start : run.start);
  if (!resumed) stash_.reset();
  if (last_run_.is_wanted()) last_run_.begin(run, resumed);
  const bool is_routed = std::exchange(routed_for_, 0) == caller_->occasion && caller_->occasion != 0;
  if ((!run.lists.empty() || selection.is_strict) && !(is_routed && continued && listings_.empty()))
    route({run.start, run.end, continued, run.row_width, run.lists, is_unbroken && run.adjoins}, resumed);
  routed_for_ = caller_->occasion;
}

/// Decides where the rows go.
[[gnu::noinline]] void Recorder::route(runtime::RunStart run, bool resumed) {
  const runtime::RunStart whole = run;
  std::vector<runtime::OutputList> selected;
  if (!selection.unseen.empty() || !selection.chosen.empty())
    run.lists = selected = selection.applied_to(run.lists);
  width_ = run.row_width;
  listings_.clear();
  stashed_.clear();
  graphics_.begin(run);
  graphics_.begin_on_plane(whole);
  for (const runtime::OutputList& list : run.lists) {
    if (is(list, Kind::Type)) begin_listing(list, run.continued, resumed);
    if (is(list, Kind::Stash) && caller_->stash) {
      stashed_ = positions_of(list);
      if (!stash_) stash_.emplace(channels_.stash_path(Host::Access::Write, caller_->where), caller_->where);
    }
  }
  recorded_.clear();
  if (history_ != nullptr && !graphics_.is_in_trial()) begin_history(run);
}

void Recorder::begin_listing(const runtime::OutputList& list, bool continued, bool resumed) {
  Listing& listing =
      listings_.emplace_back(Listing{.positions = positions_of(list), .bare = list.statement->bare});
  if (const auto& channel = list.statement->channel)
    listing.file = &channels_.output(caller_->channel(*channel), channel->where);
  if (listing.bare || resumed || (continued && listing.file == nullptr)) return;
  std::string header = fmt::format("{:>12}", "t");
  for (const runtime::Column& column : list.columns) header += fmt::format("  {:>12}", column.label);
  send(listing, header + '\n');
}

void Recorder::begin_history(const runtime::RunStart& run) {
  std::vector<std::string> labels = {"t"};
  recorded_ = {0};
  for (const runtime::OutputList& list : run.lists) {
    if (!selection.chosen.empty() && list.statement != nullptr) continue;
    for (const runtime::Column& column : list.columns) {
      if (is_band_edge(column) || std::ranges::find(labels, column.label) != labels.end()) continue;
      labels.push_back(column.label);
      recorded_.push_back(column.position);
    }
  }
  if (labels.size() > 1) {
    history_->begin(labels, run.continued);
  } else {
    recorded_.clear();
  }
}

void Recorder::rows(std::span<const double> values) {
  graphics_.draw(values, width_);
  last_run_.add(values, width_);
  for (const Listing& listing : listings_) list(listing, values);
  if (!recorded_.empty() && !values.empty())
    history_->rows(values, width_, recorded_, (values[values.size() - width_] - values[0]) / span_);
  for (std::size_t row = 0; !stashed_.empty() && row < values.size(); row += width_) {
    const std::span<const double> record = select(&values[row], stashed_);
    stash_->write({reinterpret_cast<const char*>(record.data()), record.size_bytes()});
  }
}

void Recorder::list(const Listing& listing, std::span<const double> values) {
  std::string text;
  for (std::size_t row = 0; row < values.size(); row += width_) {
    std::string_view separator;
    for (const double value : select(&values[row], listing.positions)) {
      text += std::exchange(separator, listing.bare ? "\t" : "  ");
      if (syntax::is_missing(value)) {
        text += fmt::format("{:>{}}", "NA", listing.bare ? 0 : 12);
      } else if (listing.bare) {
        io::append_number(text, value);
      } else {
        fmt::format_to(std::back_inserter(text), "{:12.5e}", value);
      }
    }
    text += '\n';
  }
  send(listing, text);
}

void Recorder::send(const Listing& listing, std::string_view text) {
  listing.file != nullptr ? listing.file->write(text) : host_.print(text);
}

std::span<const double> Recorder::select(const double* row, const Positions& positions) {
  selected_.clear();
  for (const std::size_t position : positions) selected_.push_back(row[position]);
  return selected_;
}

void Recorder::commit_stash() {
  stash_->commit();
  stash_.reset();
}

/// A stash file is rows of raw doubles, each starting with t.
std::vector<double> Recorder::recover(std::size_t columns, std::size_t rows, syntax::Location where) {
  std::optional<InputFile> own;
  InputFile* file = channels_.binary_input();
  if (file == nullptr) file = &own.emplace(channels_.stash_path(Host::Access::Read, where), where);
  std::vector<double> values;
  std::vector<double> record(columns + 1);
  const std::span bytes(reinterpret_cast<char*>(record.data()), record.size() * sizeof(double));
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t count = file->read(bytes, where);
    if (count == 0) break;
    if (count < bytes.size()) {
      throw syntax::Error(
          where, fmt::format("'{}' does not hold rows of t and {} more values", file->name(), columns),
          "`recover` must list as many variables as `stash` did");
    }
    values.insert(values.end(), record.begin() + 1, record.end());
  }
  return values;
}

bool Recorder::proceed(double time, double fraction_done) {
  do {
    host_.progress(time, fraction_done);
    if (is_interrupted()) return false;
  } while (!pace_.wait_for(span_ < 0 ? -time : time));
  return true;
}

}  // namespace orrery::script
