#include "errands.hpp"

#include <chrono>

#include "experiment.hpp"

namespace orrery::studio {

std::string with_variables(const Record& record, const Folder& folder,
                           const std::function<std::string(const Session&)>& use) {
  using Clock = std::chrono::steady_clock;
  // The script may never come to a run.
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(1);
  std::optional<Session> session;
  const auto heartbeat = [&] {
    if (Clock::now() > deadline) session->interrupt();
  };
  Sources included;
  session = read_program(record, folder, {.figures = false, .callbacks = {.heartbeat = heartbeat}}, included);
  try {
    session->start();
  } catch (const Error&) {
    // What the script defined before it failed may be all that the block needs.
    return use(*session);
  }
  return use(*session);
}

Exporter::Outcome Exporter::write(const std::string& request, Record record, const std::string& file) {
  const auto refuse_input = []() -> std::optional<std::string> {
    throw Error("error: the program asks for input; answer it first");
  };
  for (const auto& [name, stamp] : record.data) {
    if (folder_.stamp(name) != stamp) throw Error(name + " has changed since the run. Press Run first.");
  }
  std::optional<Experiment> experiment;
  const auto heartbeat = [&] {
    if (is_cancelled(request)) experiment->interrupt();
  };
  experiment.emplace(folder_, Experiment::Owner{heartbeat, refuse_input}, folder_.admitted(file));
  experiment->start(std::move(record));
  while (experiment->is_busy() && !is_cancelled(request)) experiment->advance();
  if (is_cancelled(request)) return Outcome::Cancelled;
  const Situation& situation = experiment->situation();
  if (situation.error) throw Error(*situation.error);
  experiment->conclude();
  return situation.is_faithful ? Outcome::Exact : Outcome::Approximate;
}

void Exporter::cancel(const std::string& request) {
  const std::scoped_lock lock(mutex_);
  cancelled_.insert(request);
}

bool Exporter::is_cancelled(const std::string& request) {
  const std::scoped_lock lock(mutex_);
  return cancelled_.contains(request);
}

}  // namespace orrery::studio
