#include "snapshot.hpp"

#include <algorithm>
#include <array>

#include "json.hpp"

namespace orrery::studio {
namespace {

constexpr std::size_t kListed = 1000;
constexpr std::size_t kShownElements = 6;

/// Copies that are at different times have no values to show.
Json variables_of(const Session& session, bool is_running) {
  const bool is_scattered = session.paused_run() == PausedRun::Scattered;
  Json list = Json::array();
  for (const Variable& variable : session.variables()) {
    if (list.size() == kListed) break;
    const bool is_unsettled =
        (is_running && variable.is_replicated) || (is_scattered && !variable.shape.empty());
    const auto shown =
        variable.values.first(is_unsettled ? 0 : std::min(variable.values.size(), kShownElements));
    list.push_back({{"name", variable.name},
                    {"shape", variable.shape},
                    {"isReplicated", variable.is_replicated},
                    {"values", std::vector(shown.begin(), shown.end())}});
  }
  return list;
}

}  // namespace

std::string snapshot_of(const Experiment& experiment, const Postmark& postmark) {
  constexpr std::array kPhases = {"unread", "idle",   "running", "asking",
                                  "paused", "failed", "stopped", "done"};
  static const Session kEmpty = Session::from_text("");
  const Situation& situation = experiment.situation();
  const Record& record = experiment.record();
  const Session& session = situation.phase == Phase::Unread ? kEmpty : experiment.session();
  const Json json = {{"serial", postmark.serial},
                     {"run", postmark.run},
                     {"request", postmark.request},
                     {"sources", record.sources},
                     {"data", record.data},
                     {"parameters", record.parameters},
                     {"acts", record.acts},
                     {"isPreview", record.is_preview},
                     {"isRepeating", experiment.is_repeating()},
                     {"isFaithful", situation.is_faithful},
                     {"phase", kPhases.at(static_cast<std::size_t>(situation.phase))},
                     {"now", experiment.now()},
                     {"isScattered", situation.is_scattered},
                     {"activity", situation.activity},
                     {"prompt", situation.prompt},
                     {"position", session.position()},
                     {"error", situation.error ? json_of(*situation.error) : Json()},
                     {"isWithheld", situation.is_withheld},
                     {"transcript", situation.transcript},
                     {"variables", variables_of(session, situation.phase == Phase::Running)},
                     {"constants", constants_of(session)},
                     {"fitted", session.fitted()},
                     {"undrawnCurves", session.undrawn_curves()},
                     {"outline", session.outline()},
                     {"omittedFigures", session.omitted_figures()},
                     {"native", session.statistics().native},
                     {"device", session.statistics().device}};
  // The figures are JSON already, and are most of the text.
  std::string text = R"({"figures":[)";
  for (const Figure& figure : session.figures()) text.append(text.ends_with('[') ? "" : ",") += figure.json();
  return text + "]," + text_of(json).substr(1);
}

}  // namespace orrery::studio
