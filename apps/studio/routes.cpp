#include "routes.hpp"

#include <array>

#include "json.hpp"
#include "orrery/devices.hpp"
#include "orrery/help.hpp"
#include "orrery/sbml.hpp"

namespace orrery::embedded {
extern const std::string_view kStudioPage;
extern const std::string_view kStudioScript;
extern const std::string_view kStudioStyle;
extern const std::string_view kStudioLicences;
extern const std::map<std::string_view, std::string_view> kExamples;
extern const std::map<std::string_view, std::string_view> kManual;
}  // namespace orrery::embedded

namespace orrery::studio {
namespace {

Reply reply_with(const Json& json) { return {text_of(json), "application/json"}; }

const std::string& argument(const Call& call, const std::string& name) {
  const auto found = call.query.find(name);
  if (found == call.query.end()) throw Refusal(400, "the request has no '" + name + "'");
  return found->second;
}

Record record_in(const Call& call) { return Json::parse(call.body); }

Json list_devices() {
  Json list = Json::array();
  for (const Device& device : devices())
    list.push_back({{"choice", device.choice}, {"name", device.name}, {"obstacle", device.obstacle}});
  return list;
}

}  // namespace

Reply Routes::answer(const Call& call) {
  const std::string& route = call.route;
  if (route == "GET ") return {std::string(embedded::kStudioPage), "text/html"};
  if (route == "GET studio.js") return {std::string(embedded::kStudioScript), "text/javascript"};
  if (route == "GET studio.css") return {std::string(embedded::kStudioStyle), "text/css"};
  if (route == "GET licences") return {std::string(embedded::kStudioLicences)};
  if (route == "GET introduction") return introduction();
  if (route == "GET devices") return reply_with(list_devices());
  if (route == "GET programs") return reply_with(folder_.programs());
  if (route == "GET exists") return reply_with(folder_.has(argument(call, "name")));
  if (route == "GET file") return read(call);
  if (route == "GET import") {
    const auto may_open = [this](const std::filesystem::path& file, bool) { return folder_.admits(file); };
    return {import_sbml(folder_.admitted(argument(call, "name")), {.may_open = may_open})};
  }
  if (route == "GET manual") return reply_with(embedded::kManual);
  if (route == "GET name") return {folder_.name_for(argument(call, "typed"))};
  if (route == "POST versions") return versions(call);
  if (route == "POST report")
    return {report_of(argument(call, "title"), Json::parse(call.body).get<std::vector<ReportPart>>())};
  if (route == "POST diagram") return diagram(call);
  if (route == "POST picture") {
    const auto draw = [&](const Session& session) { return session.diagram(argument(call, "sheet")); };
    return {with_variables(record_in(call), folder_, draw)};
  }
  if (route == "POST pictures") {
    const auto draw = [](const Session& session) { return text_of(session.diagrams()); };
    return {with_variables(record_in(call), folder_, draw), "application/json"};
  }
  if (route == "POST constants") {
    Sources included;
    return reply_with(constants_of(read_program(record_in(call), folder_, {}, included)));
  }
  if (route == "POST samples") return export_samples(call);
  if (route == "POST cancel") {
    exporter_.cancel(argument(call, "request"));
    return {};
  }
  if (route == "GET snapshot") {
    return {*workbench_.snapshot_after(std::stoull(argument(call, "after"))), "application/json"};
  }
  if (route == "POST file") {
    folder_.write(argument(call, "name"), call.body, argument(call, "version"));
    return {.version = version_of(call.body)};
  }
  if (route == "POST detail") return detail(call);
  if (route == "POST act") return act(call);
  throw Refusal(404, "there is no such page");
}

Reply Routes::introduction() const {
  Json help = Json::array();
  for (const auto& [kind, topic, names, forms, text] : help_entries()) {
    if (kind != "Command")
      help.push_back({{"kind", kind}, {"topic", topic}, {"names", names}, {"forms", forms}, {"text", text}});
  }
  return reply_with({{"folder", folder_.root().string()},
                     {"file", first_file_},
                     {"device", first_device_},
                     {"help", help},
                     {"examples", embedded::kExamples}});
}

Reply Routes::read(const Call& call) const {
  const std::optional<std::string> text = folder_.read(argument(call, "name"));
  // A file without a version does not exist.
  return text ? Reply{.body = *text, .version = version_of(*text)} : Reply{};
}

Reply Routes::versions(const Call& call) const {
  const Json names = Json::parse(call.body);
  std::map<std::string, std::string> stamps;
  for (const std::string& name : names.at("data").get<std::vector<std::string>>())
    stamps[name] = folder_.stamp(name);
  std::map<std::string, std::string> versions;
  for (const std::string& name : names.at("programs").get<std::vector<std::string>>()) {
    try {
      const std::optional<std::string> text = folder_.has(name) ? folder_.read(name) : std::nullopt;
      versions[name] = text ? version_of(*text) : "";
    } catch (const std::runtime_error&) {
      // One file that cannot be read must not hide the others.
      versions[name] = "";
    }
  }
  return reply_with({{"folder", folder_.root().string()}, {"versions", versions}, {"stamps", stamps}});
}

Reply Routes::detail(const Call& call) {
  const std::size_t place = std::stoull(argument(call, "figure"));
  const View view = Json::parse(call.body);
  const auto draw = [&](const Session& session) {
    const std::vector<Figure> figures = session.figures();
    return place < figures.size() ? figures[place].json(view) : "null";
  };
  return {workbench_.inspect(argument(call, "run"), draw).value_or("null"), "application/json"};
}

Reply Routes::diagram(const Call& call) const {
  const Json json = Json::parse(call.body);
  const Json& request = json.at("request");
  const auto serve = [&](const Session& session) { return session.serve_diagram(text_of(request)); };
  try {
    Sources included;
    return {request.contains("checks") ? with_variables(json.at("record"), folder_, serve)
                                       : serve(read_program(json.at("record"), folder_, {}, included)),
            "application/json"};
  } catch (const Error& error) {
    return reply_with({{"error", json_of(error)}});
  }
}

Reply Routes::act(const Call& call) {
  const Json json = Json::parse(call.body);
  const std::string action = json.at("action");
  const std::string request = json.value("request", "");
  const std::string run = json.value("run", "");
  if (action == "run") {
    workbench_.start(request, json.at("record"), json.at("speed"));
  } else if (action == "speed") {
    workbench_.set_speed(run, json.at("speed"));
  } else {
    workbench_.perform(run, request, kind_of_act(action), json.value("line", ""));
  }
  return {};
}

Reply Routes::export_samples(const Call& call) {
  constexpr std::array kOutcomes = {"exact", "approximate", "cancelled"};
  const Exporter::Outcome outcome =
      exporter_.write(argument(call, "request"), record_in(call), argument(call, "name"));
  return reply_with(kOutcomes.at(static_cast<std::size_t>(outcome)));
}

}  // namespace orrery::studio
