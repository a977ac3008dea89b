#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plot/figure.hpp"

namespace orrery::plot {

/// What a report shows besides the Document.
struct Transcript {
  std::string_view title;
  std::string_view listing;
  std::string_view output;
  std::string_view parameters;  ///< The values that took the place of the listing's
};

struct ReportPart {
  enum class Kind { Heading, Prose, Figure, Omission, Output, Listing, Diagram };

  Kind kind = Kind::Prose;
  std::string text;  ///< Of a figure, its JSON; of an omission, the number of figures; of a diagram, its SVG
};

/// The document's items, less its empty figures. The others have no text yet.
std::vector<ReportPart> outline_of(const Document& document);

/// One HTML page that needs no other file and no network.
std::string to_report(std::string_view title, std::span<const ReportPart> parts);
std::string to_report(const Document& document, const Transcript& transcript,
                      std::span<const ReportPart> diagrams = {});

}  // namespace orrery::plot
