#include "routes.hpp"

#include <nlohmann/json.hpp>

#include "orrery/help.hpp"
#include "orrery/sbml.hpp"

namespace orrery::embedded {
extern const std::string_view kStudioPage;
extern const std::string_view kStudioScript;
extern const std::string_view kStudioStyle;
extern const std::string_view kStudioLicences;
extern const std::map<std::string_view, std::string_view> kExamples;
}  // namespace orrery::embedded

namespace orrery::studio {
namespace {

using Json = nlohmann::json;

Reply reply_with(const Json& json) {
  return {json.dump(-1, ' ', false, Json::error_handler_t::replace), "application/json"};
}

const std::string& argument(const Call& call, const std::string& name) {
  const auto found = call.query.find(name);
  if (found == call.query.end()) throw Refusal(400, "the request has no '" + name + "'");
  return found->second;
}

RunRequest run_request(const Json& json) {
  RunRequest run{.name = json.at("name"),
                 .text = json.at("text"),
                 .parameters = json.value("parameters", Json::object()),
                 .reload = json.value("reload", false),
                 .preview = json.value("preview", false),
                 .csv = json.value("csv", "")};
  for (const Json& curve : json.value("curves", Json::array())) {
    run.curves.push_back({curve.at("x"), curve.at("y"), curve.at("apart")});
  }
  return run;
}

}  // namespace

Reply Routes::answer(const Call& call) {
  const std::string& route = call.route;
  if (route == "GET ") return {std::string(embedded::kStudioPage), "text/html"};
  if (route == "GET studio.js") return {std::string(embedded::kStudioScript), "text/javascript"};
  if (route == "GET studio.css") return {std::string(embedded::kStudioStyle), "text/css"};
  if (route == "GET licences") return {std::string(embedded::kStudioLicences)};
  if (route == "GET introduction") return introduction();
  if (route == "GET programs") return reply_with(folder_.programs());
  if (route == "GET exists") return reply_with(folder_.has(argument(call, "name")));
  if (route == "GET file") return read(call);
  if (route == "GET import") {
    const auto may_open = [this](const std::filesystem::path& file, bool) { return folder_.admits(file); };
    return {import_sbml(folder_.admitted(argument(call, "name")), {.may_open = may_open})};
  }
  if (route == "GET report") return {workbench_.consult(&Session::report)};
  if (route == "GET diagram") {
    return {
        workbench_.consult([&](const Session& session) { return session.diagram(argument(call, "block")); })};
  }
  if (route == "GET snapshot") {
    return {*workbench_.snapshot_after(std::stoull(argument(call, "after"))), "application/json"};
  }
  if (route == "POST file") {
    folder_.write(argument(call, "name"), call.body, argument(call, "version"));
    return {.version = version_of(call.body)};
  }
  if (route == "POST act") return act(call);
  throw Refusal(404, "there is no such page");
}

Reply Routes::introduction() const {
  Json help = Json::array();
  for (const auto& [kind, topic, names, forms, text] : help_entries()) {
    if (kind != "Command")
      help.push_back({{"kind", kind}, {"names", names}, {"forms", forms}, {"text", text}});
  }
  Json examples = Json::object();
  for (const auto& [name, text] : embedded::kExamples) examples[std::string(name)] = text;
  return reply_with(
      {{"folder", folder_.root().string()}, {"file", first_file_}, {"help", help}, {"examples", examples}});
}

Reply Routes::read(const Call& call) const {
  const std::optional<std::string> text = folder_.read(argument(call, "name"));
  // A file without a version does not exist.
  return text ? Reply{.body = *text, .version = version_of(*text)} : Reply{};
}

Reply Routes::act(const Call& call) {
  const Json json = Json::parse(call.body);
  const std::string action = json.at("action");
  const std::string request = json.value("request", "");
  if (action == "run") {
    workbench_.run(request, run_request(json));
  } else if (action == "enter") {
    workbench_.enter(request, json.at("line"), json.value("quiet", false));
  } else if (action == "pause") {
    workbench_.pause(request);
  } else if (action == "go") {
    workbench_.go(request);
  } else if (action == "stop") {
    workbench_.stop(request);
  } else if (action == "speed") {
    workbench_.set_speed(json.at("speed"));
  } else {
    throw Refusal(400, "there is no such action");
  }
  return {};
}

}  // namespace orrery::studio
