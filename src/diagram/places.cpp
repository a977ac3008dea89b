#include "diagram/places.hpp"

#include <fmt/core.h>

#include <sstream>

namespace orrery::diagram {
namespace {

constexpr std::string_view kHeading = "-- layout:";
constexpr std::size_t kLongestLine = 100;

using Places = std::vector<std::pair<std::string, Place>>;

/// Nothing unless all of it is a list of places.
Places parse(std::string_view list) {
  Places places;
  std::istringstream items{std::string(list)};
  for (std::string item; std::getline(items, item, ',');) {
    std::istringstream words(item);
    auto& [id, place] = places.emplace_back();
    Box box;
    if (!(words >> id >> box.x >> box.y)) return {};
    if (id.starts_with("frame:") && !(words >> box.width >> box.height)) return {};
    place.box = {snapped(box.x), snapped(box.y), snapped(box.width), snapped(box.height)};
    std::string word;
    place.is_flipped = words >> word && word == "flipped";
    if (place.is_flipped ? static_cast<bool>(words >> word) : !word.empty()) return {};
  }
  return places;
}

}  // namespace

void read_places(Sheet& sheet) {
  const std::string_view text = std::string_view(sheet.tokens->source.text).substr(0, sheet.span.end);
  std::map<std::string, Place> known;
  for (std::size_t at = sheet.span.begin; (at = text.find(kHeading, at)) != std::string_view::npos;) {
    const std::size_t before = text.find_last_not_of(" \t", at - 1);
    const Span line{at, std::min(text.find_first_of("\r\n", at), text.size())};
    at = line.end;
    const Places places = parse(text.substr(line.begin, line.size()).substr(kHeading.size()));
    if (text[before] != '\n' || places.empty()) continue;
    sheet.layout.push_back(line);
    known.insert(places.begin(), places.end());
  }
  for (Part& part : sheet.parts) {
    const auto found = known.find(part.id);
    part.is_placed = found != known.end();
    if (part.is_placed) part.place = found->second;
  }
}

std::vector<std::string> layout_comment(const Sheet& sheet) {
  std::vector<std::string> lines;
  for (const Part& part : sheet.parts) {
    const auto& [box, is_flipped] = part.place;
    std::string item = fmt::format(" {} {} {}", part.id, box.x, box.y);
    if (part.kind == Part::Kind::Frame) item += fmt::format(" {} {}", box.width, box.height);
    if (is_flipped) item += " flipped";
    if (lines.empty() || lines.back().size() + item.size() >= kLongestLine) {
      lines.push_back(std::string(kHeading) + item);
    } else {
      lines.back() += ',' + item;
    }
  }
  return lines;
}

}  // namespace orrery::diagram
