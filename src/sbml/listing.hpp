#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace orrery::sbml {

/// Lays out a program: long statements are continued, and remarks are aligned. A remark may be any text.
class Listing {
 public:
  /// Starts a paragraph, once it gets a line.
  void paragraph(std::string_view heading = {});
  void comment(std::string_view text);
  void statement(std::string code, std::string_view remark = {});

  [[nodiscard]] std::string text() &&;

 private:
  struct Line {
    std::string code;
    std::string remark;
  };

  void flush();

  std::string text_;
  std::string heading_;
  std::vector<Line> lines_;
};

}  // namespace orrery::sbml
