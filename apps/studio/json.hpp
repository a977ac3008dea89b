#pragma once

#include <nlohmann/json.hpp>

#include "orrery/session.hpp"
#include "record.hpp"

/// The forms in which studio/src/server.ts and record.ts know these.
namespace orrery {

using Json = nlohmann::json;

NLOHMANN_JSON_SERIALIZE_ENUM(ReportPart::Kind, {{ReportPart::Kind::Prose, "prose"},
                                                {ReportPart::Kind::Heading, "heading"},
                                                {ReportPart::Kind::Figure, "figure"},
                                                {ReportPart::Kind::Omission, "omission"},
                                                {ReportPart::Kind::Output, "output"},
                                                {ReportPart::Kind::Listing, "listing"},
                                                {ReportPart::Kind::Diagram, "diagram"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReportPart, kind, text)

void to_json(Json& json, const Curve& curve);
void from_json(const Json& json, Curve& curve);
void from_json(const Json& json, View& view);

namespace studio {

void to_json(Json& json, const Source& source);
void from_json(const Json& json, Source& source);
void to_json(Json& json, const Instant& instant);
void from_json(const Json& json, Instant& instant);
void to_json(Json& json, const Act& act);
void from_json(const Json& json, Act& act);
void from_json(const Json& json, Record& record);

/// Throws Refusal if there is no act of that name.
Act::Kind kind_of_act(const std::string& name);
Json constants_of(const Session& session);
Json json_of(const Error& error);
/// Bytes that are not UTF-8 are replaced.
std::string text_of(const Json& json);

}  // namespace studio
}  // namespace orrery
