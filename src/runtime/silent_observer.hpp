#pragma once

#include "runtime/observer.hpp"

namespace orrery::runtime {

/// Drops all that a run produces, and lets it go on.
class SilentObserver : public Observer {
 public:
  void begin(const RunStart& /*run*/) override {}
  void rows(std::span<const double> /*values*/) override {}
  void show(const model::Symbol& /*array*/, std::size_t /*columns*/) override {}
  std::vector<double> recover(std::size_t /*columns*/, std::size_t /*rows*/,
                              syntax::Location /*where*/) override {
    return {};
  }
  void warn(syntax::Location /*where*/, const std::string& /*message*/) override {}
  bool proceed(double /*time*/, double /*fraction_done*/) override { return true; }
};

}  // namespace orrery::runtime
