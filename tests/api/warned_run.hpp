#pragma once

#include <memory>
#include <string>
#include <vector>

#include "orrery/session.hpp"

namespace orrery::testing {

/// A program that has run, with its samples and its warnings.
struct WarnedRun {
  explicit WarnedRun(const std::string& text, Engine engine = Engine::Auto)
      : session(Session::from_text(text, {.engine = engine,
                                          .histories = true,
                                          .callbacks = {.warn = [all = warnings](std::string_view line) {
                                            all->emplace_back(line);
                                          }}})) {
    session.run();
  }

  double operator[](const char* name) const { return session.get(name); }
  [[nodiscard]] std::vector<double> values(const char* name) const {
    const std::span<double> found = session.variable(name).values;
    return {found.begin(), found.end()};
  }
  [[nodiscard]] const std::vector<double>& samples(const char* name) const {
    return session.histories().back()[name];
  }

  std::shared_ptr<std::vector<std::string>> warnings = std::make_shared<std::vector<std::string>>();
  Session session;
};

}  // namespace orrery::testing
