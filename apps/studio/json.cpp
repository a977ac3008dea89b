#include "json.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "folder.hpp"

namespace orrery {

void to_json(Json& json, const Curve& curve) {
  json = {{"x", curve.x}, {"y", curve.y}, {"apart", curve.apart}};
  if (curve.start) json["start"] = *curve.start;
}

void from_json(const Json& json, Curve& curve) {
  curve = {json.at("x"), json.at("y"), json.at("apart")};
  if (json.contains("start")) json["start"].get_to(curve.start.emplace());
}

void from_json(const Json& json, View& view) {
  view = {.is_zoomable = json.value("isZoomable", false)};
  if (json.contains("x")) json["x"].get_to(view.x.emplace());
  if (json.contains("y")) json["y"].get_to(view.y.emplace());
}

}  // namespace orrery

namespace orrery::studio {
namespace {

constexpr std::array<std::string_view, 7> kActs = {"enter", "steer", "answer", "pause",
                                                   "go",    "stop",  "watch"};

/// JSON has null for what is not finite.
double number_of(const Json& json) { return json.is_null() ? NAN : json.get<double>(); }

}  // namespace

void to_json(Json& json, const Source& source) {
  json = {{"text", source.text}, {"version", source.version ? Json(*source.version) : Json()}};
}

void from_json(const Json& json, Source& source) {
  source.text = json.at("text");
  if (const Json& version = json.at("version"); !version.is_null()) source.version = version;
}

void to_json(Json& json, const Instant& instant) {
  json = {{"run", instant.run},
          {"steps", instant.steps},
          {"share", instant.share},
          {"time", instant.time},
          {"isExact", instant.is_exact}};
}

void from_json(const Json& json, Instant& instant) {
  instant = {json.at("run"), json.at("steps"), number_of(json.at("share")), number_of(json.at("time")),
             json.at("isExact")};
}

void to_json(Json& json, const Act& act) {
  json = {{"kind", kActs.at(static_cast<std::size_t>(act.kind))},
          {"line", act.line},
          {"at", act.at},
          {"breaksIn", act.breaks_in},
          {"hasFailed", act.has_failed},
          {"isDeferred", act.is_deferred},
          {"values", act.values}};
}

void from_json(const Json& json, Act& act) {
  act = {.kind = kind_of_act(json.at("kind")),
         .line = json.at("line"),
         .at = json.at("at"),
         .breaks_in = json.at("breaksIn")};
}

void from_json(const Json& json, Record& record) {
  record = {.name = json.at("name"),
            .text = json.at("text"),
            .sources = json.at("sources"),
            .data = json.at("data"),
            .parameters = json.at("parameters"),
            .curves = json.at("curves"),
            .acts = json.at("acts"),
            .device = json.value("device", "cpu"),
            .is_preview = json.at("isPreview"),
            .is_idle = json.at("isIdle")};
}

Act::Kind kind_of_act(const std::string& name) {
  const auto* const found = std::ranges::find(kActs, name);
  if (found == kActs.end()) throw Refusal(400, "there is no such action");
  return static_cast<Act::Kind>(found - kActs.begin());
}

Json constants_of(const Session& session) {
  constexpr std::size_t kListed = 1000;
  const std::set<std::string> whole = session.whole_numbers();
  Json list = Json::array();
  for (const auto& [name, value, file, line, column] : session.constants()) {
    if (list.size() == kListed) break;
    list.push_back({{"name", name},
                    {"value", value},
                    {"isWhole", whole.contains(name) && value == std::floor(value)},
                    {"file", file},
                    {"line", line},
                    {"column", column}});
  }
  return list;
}

Json json_of(const Error& error) {
  return {{"file", error.file},       {"line", error.line}, {"column", error.column},
          {"message", error.message}, {"hint", error.hint}, {"text", error.what()}};
}

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace orrery::studio
