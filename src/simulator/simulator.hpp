#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/subject.hpp"
#include "engines/settings.hpp"
#include "ensemble/share.hpp"
#include "frontend/workspace.hpp"
#include "runtime/observer.hpp"
#include "runtime/solver_memory.hpp"
#include "syntax/segment.hpp"

namespace orrery::simulator {

/// What to record besides the segment's own output lists.
struct Request {
  std::vector<std::string> histories;  ///< Scalars and elements; those that are not defined are skipped
  bool all_if_no_list = false;         ///< Every scalar that a segment without an output list computes

  bool operator==(const Request&) const = default;
};

/// A place in every replica's random stream.
struct StreamMark {
  model::Random seed;
  std::shared_ptr<const ir::Memory> states;
};

/// What a segment carries from one run into the next, besides the script's variables.
struct SegmentState {
  std::vector<model::Symbol> hidden;
  std::map<double, ir::Memory> delay_blocks;  ///< See Histories
  std::vector<std::string> delay_indices;     ///< The hidden symbols that refer to those blocks
  runtime::SolverMemory solver;
  std::optional<double> end;  ///< Of the run that the next one continues
};

/// The equation that gives a variable a new value, whatever it held.
struct Replacement {
  syntax::Location where;
  bool is_immediate = false;  ///< Nothing reads the old value first
};

/// Runs segments on a Workspace. The syntax trees that it is given must outlive it.
class Simulator {
 public:
  Simulator(frontend::Workspace& workspace, engines::Settings settings);
  ~Simulator();

  /// `drun`. After a pause, it takes that run to its end instead. A positive `span` stands in for TMAX.
  runtime::Ending run(const syntax::Segment& segment, runtime::Observer& observer,
                      const Request& request = {}, double span = 0);
  /// Builds the model, so that its variables have their final shapes, and its states a value.
  void prepare(const syntax::Segment& segment, const Request& request);
  /// `segment` may be null. Throws during a pause.
  [[nodiscard]] SegmentState save_state(const syntax::Segment* segment) const;
  void recall(const syntax::Segment* segment, const SegmentState& carried);
  [[nodiscard]] bool would_resume(const syntax::Segment& segment) const;
  /// Whether some segment would.
  [[nodiscard]] bool is_paused() const;
  /// Whether the members of the paused run have come to different times.
  [[nodiscard]] bool is_scattered() const;
  // These two speak of the segment of the last run, if that can be continued.
  [[nodiscard]] bool changes(const model::Symbol& variable) const;
  [[nodiscard]] std::optional<Replacement> replacement_of(const model::Symbol& scalar) const;
  /// Forgets every run, for a script that starts again, but keeps what was built and compiled.
  void restart();
  /// `reset`
  void reset();
  /// A Vector, DOT, AVG or `solve` statement of the script, perhaps as if it were in the body of REPLICATE.
  void execute(const syntax::Statement& statement, bool in_each_replica = false);
  /// `REPLICATE count`, with its body.
  void replicate(std::size_t count, const std::vector<syntax::Statement>& body, syntax::Location where);
  [[nodiscard]] StreamMark mark_streams() const;
  /// Makes the replicas draw the same numbers again.
  void rewind_streams(const StreamMark& mark);
  /// The value of `expression` for each element, or each replica, of the arrays in it.
  ir::Memory elements(const syntax::Expr& expression);
  /// The same for this rank's replicas alone. It must be elementwise in `variables`, which are replicated.
  ir::Memory own_elements(const syntax::Expr& expression, const std::vector<model::Symbol*>& variables);
  /// The replicas that this rank holds.
  [[nodiscard]] ensemble::Share share() const;
  /// A segment for analysis, with `probes` as the items of its last output list, the `inputs` first.
  analysis::Subject subject(const syntax::Segment& segment, std::vector<syntax::Expr> probes,
                            std::size_t inputs, syntax::Location where, const runtime::Observer& caller);
  /// Makes the next run start its clocks and delays afresh, as the state has been moved.
  void break_continuity();

  [[nodiscard]] const engines::Settings& settings() const;
  [[nodiscard]] engines::Totals& totals() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace orrery::simulator
