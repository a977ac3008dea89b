#include "plot/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/text.hpp"
#include "plot/json.hpp"

namespace orrery::embedded {
extern const std::string_view kPlotScript;
extern const std::string_view kPlotStyle;
extern const std::string_view kPlotLicence;
extern const std::string_view kReportScript;
extern const std::string_view kReportStyle;
}  // namespace orrery::embedded

namespace orrery::plot {
namespace {

constexpr std::string_view kPage = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{plot_style}{report_style}</style>
</head>
<body>
<header><h1>{title}</h1><button id="theme" type="button">Light / dark</button></header>
<main>
{body}</main>
<footer>Made with Orrery. Drag across a plot to zoom, and double-click to go back. Click a legend entry to hide it.</footer>
<!-- uPlot: {licence}-->
<script>{plot_script}{report_script}</script>
</body>
</html>
)";

using Kind = ReportPart::Kind;

ReportPart part_of(const std::shared_ptr<Figure>& /*figure*/) { return {Kind::Figure}; }
ReportPart part_of(const Document::Heading& heading) { return {Kind::Heading, heading.text}; }
ReportPart part_of(const Document::Prose& prose) { return {Kind::Prose, prose.text}; }
ReportPart part_of(const Document::Omission& gap) { return {Kind::Omission, std::to_string(gap.figures)}; }

/// With no '<', JSON cannot end the element that holds it.
std::string embeddable(std::string_view json) {
  std::string text;
  for (const char c : json) text += c == '<' ? "\\u003c" : std::string_view(&c, 1);
  return text;
}

/// Each line is an element, so that the style sheet can number it.
std::string numbered(std::string_view listing) {
  std::string html;
  while (!listing.empty()) {
    const std::size_t end = std::min(listing.find('\n'), listing.size());
    html += "<span>" + io::escaped_markup(listing.substr(0, end)) + "</span>\n";
    listing.remove_prefix(std::min(end + 1, listing.size()));
  }
  return html;
}

/// No script runs in an image.
std::string as_address(std::string_view svg) {
  std::string address = "data:image/svg+xml,";
  for (const char c : svg) {
    const bool is_special = c < ' ' || std::string_view("\"#%&<>").find(c) != std::string_view::npos;
    address += is_special ? fmt::format("%{:02X}", static_cast<unsigned char>(c)) : std::string(1, c);
  }
  return address;
}

std::string html_of(const ReportPart& part) {
  const auto& [kind, text] = part;
  switch (kind) {
    case Kind::Heading: return "<h2>" + io::escaped_markup(text) + "</h2>\n";
    case Kind::Figure:
      return "<figure><script type=\"application/json\">" + embeddable(text) + "</script></figure>\n";
    case Kind::Omission:
      return "<p class=\"omission\">" + io::escaped_markup(text) + " more left out here</p>\n";
    case Kind::Output: return "<pre class=\"output\">" + io::escaped_markup(text) + "</pre>\n";
    case Kind::Listing: return "<pre class=\"listing\">" + numbered(text) + "</pre>\n";
    case Kind::Diagram:
      return "<div class=\"diagram\"><img alt=\"Block diagram\" src=\"" + as_address(text) + "\"></div>\n";
    default: return "<p>" + io::escaped_markup(text) + "</p>\n";
  }
}

}  // namespace

std::vector<ReportPart> outline_of(const Document& document) {
  std::vector<ReportPart> parts;
  for (const Document::Item& item : document.items()) {
    const auto* figure = std::get_if<std::shared_ptr<Figure>>(&item);
    if (figure == nullptr || !(*figure)->empty())
      parts.push_back(std::visit([](const auto& content) { return part_of(content); }, item));
  }
  return parts;
}

std::string to_report(const Document& document, const Transcript& transcript,
                      std::span<const ReportPart> diagrams) {
  std::vector<ReportPart> parts = outline_of(document);
  const auto figures = document.figures();
  auto figure = figures.begin();
  for (ReportPart& part : parts) {
    if (part.kind == Kind::Figure) part.text = to_json(**figure++, {.is_zoomable = true});
  }
  const auto add = [&](const char* heading, Kind kind, std::string_view text) {
    if (!text.empty()) parts.insert(parts.end(), {{Kind::Heading, heading}, {kind, std::string(text)}});
  };
  add("Output", Kind::Output, transcript.output);
  add("Values used in place of the program's", Kind::Prose, transcript.parameters);
  parts.insert(parts.end(), diagrams.begin(), diagrams.end());
  add("Program", Kind::Listing, transcript.listing);
  return to_report(transcript.title, parts);
}

std::string to_report(std::string_view title, std::span<const ReportPart> parts) {
  std::string body;
  for (const ReportPart& part : parts) body += html_of(part);
  return fmt::format(
      kPage, fmt::arg("title", io::escaped_markup(title)), fmt::arg("body", body),
      fmt::arg("plot_style", embedded::kPlotStyle), fmt::arg("report_style", embedded::kReportStyle),
      fmt::arg("licence", embedded::kPlotLicence), fmt::arg("plot_script", embedded::kPlotScript),
      fmt::arg("report_script", embedded::kReportScript));
}

}  // namespace orrery::plot
