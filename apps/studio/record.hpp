#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "orrery/options.hpp"

/// All that a result was made from. studio/src/record.ts is the other side.
namespace orrery::studio {

/// The text of an included file.
struct Source {
  std::string text;
  /// Of the file that it was read from, and empty if there is none. Nothing for the text of a tab.
  std::optional<std::string> version;

  [[nodiscard]] bool is_absent() const { return version && version->empty(); }
  bool operator==(const Source&) const = default;
};

/// How far the script's simulation runs have come.
struct Instant {
  std::uint64_t run = 0;    ///< How many have begun
  std::uint64_t steps = 0;  ///< Of them all
  double share = 0;         ///< Of the last one. Unlike t, it never falls
  double time = 0;
  bool is_exact = false;  ///< It lies between two steps of a single run, where a repeat can find it again
};

/// Something that the user did to a run.
struct Act {
  enum class Kind {
    Enter,   ///< A line on the live state, after which a run goes on
    Steer,   ///< The same from a slider, which stays out of the transcript
    Answer,  ///< To `input`
    Pause,
    Go,
    Stop,
    Watch,  ///< Nothing. A repeat hurries as far as this
  };

  Kind kind = Kind::Enter;
  std::string line;
  Instant at;
  bool breaks_in = false;    ///< Otherwise the script had halted, or was asking
  bool has_failed = false;   ///< Of a line
  bool is_deferred = false;  ///< It came among copies at different times, so only a later run has it
  std::map<std::string, double> values;  ///< That a line has assigned
};

struct Record {
  std::string name;
  std::string text;
  std::map<std::string, Source> sources;    ///< By name. Other included files are read from the disk
  std::map<std::string, std::string> data;  ///< The stamps of the files that the run has read and not written
  std::map<std::string, double> parameters;
  std::vector<Curve> curves;
  std::vector<Act> acts;
  std::string device = "cpu";
  bool is_preview = false;  ///< The user has not asked for this run, so it may not write files
  bool is_idle = false;     ///< The program is only read, and waits for lines
};

}  // namespace orrery::studio
