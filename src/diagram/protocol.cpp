#include "diagram/protocol.hpp"

#include <nlohmann/json.hpp>

#include "diagram/editing/gestures.hpp"
#include "diagram/editing/palette.hpp"
#include "diagram/layout.hpp"
#include "diagram/loops.hpp"
#include "diagram/pictures.hpp"
#include "diagram/reading.hpp"
#include "diagram/routing.hpp"
#include "diagram/symbol.hpp"
#include "diagram/trail.hpp"

namespace orrery::diagram {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, x, y)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Box, x, y, width, height)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Port, part, port)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Crumb, sheet, part)

namespace {

template <class Enum>
const char* word_for(Enum value, std::initializer_list<const char*> words) {
  return words.begin()[static_cast<int>(value)];
}

Gesture gesture_of(const Json& json) {
  using namespace gesture;
  const std::string kind = json.at("kind");
  if (kind == "add") return Add{json.at("entry"), json.at("at"), json.value("into", Port())};
  if (kind == "connect") return Connect{json.at("from"), json.at("to")};
  if (kind == "set") return Set{json.at("at"), json.at("text")};
  if (kind == "rename") return Rename{json.at("at"), json.at("name")};
  if (kind == "delete") return Delete{json.at("parts"), json.at("wires")};
  if (kind == "copy") return Copy{json.at("parts")};
  if (kind == "paste") return Paste{json.at("text"), json.at("at")};
  if (kind == "group") return Group{json.at("parts"), json.at("name")};
  if (kind == "tidy") return Tidy{};
  Move move;
  for (const auto& [id, place] : json.at("places").items())
    move.places[id] = {place.at("box"), place.at("isFlipped")};
  return move;
}

Json json_of(Span span, const Tokens& tokens) {
  const syntax::Location from = tokens.location_of(span.begin);
  const syntax::Location to = tokens.location_of(span.end);
  return {{"from", {from.line, from.column}}, {"to", {to.line, to.column}}};
}

Json json_of(const Caption& caption) {
  return {{"text", caption.text},
          {"at", caption.at},
          {"anchor", word_for(caption.anchor, {"start", "middle", "end"})},
          {"style", caption.style},
          {"field", word_for(caption.field, {"", "setting", "input", "name"})},
          {"port", caption.port}};
}

Json json_of(const Part& part, const Sheet& sheet) {
  const Symbol symbol = symbol_of(part);
  Json json = {{"id", part.id},
               {"kind", name_of(part.kind)},
               {"title", part.title},
               {"setting", part.setting},
               {"block", part.block},
               {"problem", part.problem},
               {"frame", part.frame == kNone ? "" : sheet.parts[part.frame].id},
               {"box", part.place.box},
               {"isFlipped", part.place.is_flipped}};
  for (const char* list : {"strokes", "captions", "inputs", "outputs"}) json[list] = Json::array();
  for (const auto& [path, style] : symbol.strokes)
    json["strokes"].push_back({{"path", path}, {"style", style}});
  for (const Caption& caption : symbol.captions) json["captions"].push_back(json_of(caption));
  for (std::size_t i = 0; i < part.inputs.size(); ++i) {
    const Input& input = part.inputs[i];
    json["inputs"].push_back({{"at", symbol.inputs[i]},
                              {"label", input.label},
                              {"text", input.text},
                              {"state", word_for(input.state, {"open", "wired", "value", "spare"})}});
  }
  for (std::size_t i = 0; i < part.outputs.size(); ++i) {
    const Output& output = part.outputs[i];
    json["outputs"].push_back(
        {{"at", symbol.outputs[i]}, {"signal", output.signal}, {"isNamed", !part.is_nested()}});
  }
  return json;
}

Port port_of(Terminal terminal, const Sheet& sheet) { return {sheet.parts[terminal.part].id, terminal.port}; }

/// The whole text that a part stands for.
Span extent_of(const Part& part) {
  return part.is_nested() || part.statement.empty() ? part.span : part.statement;
}

Json drawing_of(const Catalogue& catalogue, const Trail& trail) {
  Json json = {
      {"trail", trail}, {"isSegment", false}, {"isOwn", false}, {"lock", ""}, {"spans", Json::object()}};
  for (const char* list : {"sheets", "parts", "wires", "palette"}) json[list] = Json::array();
  for (const std::string& name : catalogue.sheets()) {
    Json& entry = json["sheets"].emplace_back(Json{{"name", name}});
    try {
      const Sheet sheet = read_sheet(catalogue, name);
      if (sheet.is_own) entry["span"] = json_of(sheet.span, *sheet.tokens);
    } catch (const syntax::Error&) {  // NOLINT(bugprone-empty-catch): it is reported if that sheet is opened
    }
  }
  if (trail.empty()) return json;
  Sheet sheet = read_sheet(catalogue, trail.back().sheet);
  arrange(sheet);
  route(sheet);
  json.update({{"isSegment", sheet.is_segment}, {"isOwn", sheet.is_own}, {"lock", sheet.lock}});
  for (const Part& part : sheet.parts) {
    json["parts"].push_back(json_of(part, sheet));
    if (sheet.is_own) json["spans"][part.id] = json_of(extent_of(part), *sheet.tokens);
  }
  std::map<std::string, int> last_sources;
  for (int i = 0; i < std::ssize(sheet.parts); ++i) {
    for (const Output& output : sheet.parts[i].outputs) last_sources[output.signal] = i;
  }
  for (const Wire& wire : sheet.wires) {
    json["wires"].push_back({{"from", port_of(wire.from, sheet)},
                             {"to", port_of(wire.to, sheet)},
                             {"signal", sheet.source_of(wire).signal},
                             {"isOverwritten", last_sources[sheet.source_of(wire).signal] != wire.from.part},
                             {"route", wire.route},
                             {"line", line_of(wire)},
                             {"tips", tips_of(wire)}});
  }
  for (const Entry& entry : palette(catalogue, sheet.name))
    json["palette"].push_back({{"name", entry.name}, {"group", entry.group}, {"help", entry.help}});
  return json;
}

Trail trail_for(Trail wanted, const Catalogue& catalogue) {
  const auto exists = [&](const std::string& sheet) {
    return catalogue.block(sheet) != nullptr || catalogue.segment(sheet) != nullptr;
  };
  while (!wanted.empty() && !exists(wanted.back().sheet)) wanted.pop_back();
  if (!wanted.empty()) return checked(wanted, catalogue);
  const std::vector<std::string>& sheets = catalogue.sheets();
  const std::size_t blocks = catalogue.definitions.blocks.size();
  return sheets.empty() ? Trail() : checked({{sheets[blocks == 0 ? 0 : blocks - 1]}}, catalogue);
}

Json checks_of(const Catalogue& catalogue, const std::string& name, frontend::Workspace& workspace) {
  Sheet sheet = read_sheet(catalogue, name);
  const syntax::Block* block = sheet.is_segment ? nullptr : catalogue.block(name);
  const std::optional<syntax::Error> error =
      block != nullptr ? mark_loops(sheet, *block, workspace) : std::nullopt;
  Json json = {{"note", sheet.note}, {"loops", Json::array()}, {"problem", nullptr}};
  for (const Wire& wire : sheet.wires) {
    if (wire.is_in_loop) json["loops"].push_back(port_of(wire.to, sheet));
  }
  // With inputs, the error may only be that they should have been arrays.
  if (error && block->inputs.empty()) {
    json["note"] = "";
    json["problem"] = {
        {"file", error->file}, {"line", error->line}, {"column", error->column}, {"message", error->message}};
  }
  return json;
}

Json answer(const Json& request, const syntax::Program& program, frontend::Workspace& workspace) {
  const Catalogue catalogue(program);
  const Trail trail = trail_for(request.at("trail"), catalogue);
  if (trail.empty() || !(request.contains("gesture") || request.contains("checks")))
    return drawing_of(catalogue, trail);
  if (request.contains("checks")) return checks_of(catalogue, trail.back().sheet, workspace);
  const Outcome outcome = perform(gesture_of(request["gesture"]), program, trail.back().sheet);
  const syntax::Program changed = with_text(program, outcome.text);
  const Catalogue after(changed);
  return {{"text", outcome.text},
          {"clipboard", outcome.clipboard},
          {"selection", outcome.selection},
          {"signals", outcome.signals},
          {"drawing", drawing_of(after, trail_for(trail, after))}};
}

}  // namespace

std::string serve(const std::string& request, const syntax::Program& program,
                  frontend::Workspace& workspace) {
  try {
    return answer(Json::parse(request), program, workspace)
        .dump(-1, ' ', false, Json::error_handler_t::replace);
  } catch (const Json::exception& fault) {
    throw syntax::Error({}, std::string("this is no request for a diagram: ") + fault.what());
  }
}

}  // namespace orrery::diagram
