#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace orrery::ranks {
class Ranks;
}

namespace orrery::engines {

enum class Engine { Auto, Interpret, Compile };

struct Settings {
  Engine engine = Engine::Auto;
  int threads = 0;                      ///< 0 is all cores
  std::string cpu;                      ///< Empty is this machine's
  std::string device;                   ///< For replicas, as opencl::open takes it. Empty is the processor
  std::shared_ptr<ranks::Ranks> ranks;  ///< That share the replicas. Null is this process alone
  bool may_draw = false;                ///< Runs can also give what plots alone need
  /// If set, it is shown the IR of each stage as that is built.
  std::function<void(std::string_view stage, std::string_view text)> show_ir;
};

/// Sums over all runs, for `--stats`.
struct Totals {
  std::uint64_t runs = 0;
  std::uint64_t steps = 0;  ///< Counted once per replica
  std::uint64_t rejected_steps = 0;
  std::uint64_t extra_steps = 0;  ///< From dividing DT. They are not among `steps`
  std::uint64_t events = 0;
  double build_seconds = 0;    ///< From syntax to IR
  double compile_seconds = 0;  ///< From IR to native code
  double run_seconds = 0;
  bool native = false;  ///< Whether native code ran
  int vector_width = 1;
  int threads = 1;
  double busy_lanes = 1;  ///< The share of an ensemble's vector lanes that did useful work
  std::string device;     ///< That replicas ran on, unless it was the processor
  double device_seconds = 0;
  // Of the last run with derivatives.
  std::string rule;
  std::string_view reason;
  bool has_stiffened = false;  ///< It took implicit steps
};

}  // namespace orrery::engines
