#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "script/expressions/sample.hpp"

namespace orrery::script {

/// A `minimize`, `fit` or `influence` in progress. It is a loop like any other, so its body may pause, stop
/// or leave it. After the trials comes one more pass, which is drawn, and leaves every variable to match.
class Study {
 public:
  using Node = syntax::command::Study;

  Study(const Node& node, const Context& context);
  virtual ~Study() = default;

  [[nodiscard]] virtual bool is_trying() const = 0;
  /// Whether a trial may break down.
  [[nodiscard]] virtual bool may_fail() const { return true; }
  /// The values of the variables in this pass, end to end.
  [[nodiscard]] virtual std::span<const double> point() const = 0;
  /// Reads the objective after a trial, unless that `has_failed`, and moves on to the next point.
  virtual void take(const Context& context, bool has_failed) = 0;
  /// After the last pass.
  virtual void conclude(const Context& context) = 0;
  /// How the trials are getting on.
  [[nodiscard]] virtual std::string progress() const = 0;

  /// Those of its variables, end to end.
  [[nodiscard]] std::vector<double> values(const Context& context) const;
  void assign(std::span<const double> values, const Context& context) const;
  /// Gives the variables the point, and takes the random numbers back to the start.
  void start_pass(const Context& context);
  /// Gives up this pass, and tidies up as the rest of the body would have.
  void abandon_pass(Session& session);
  /// Takes its result, and shows the progress now and then.
  void end_trial(const Context& context);
  [[nodiscard]] bool has_run_in_pass(const Session& session) const {
    return runs_ != session.simulator.totals().runs;
  }

  const Node& node;

 protected:
  /// The objective's elements.
  std::vector<double> outputs(const Context& context);
  [[nodiscard]] std::size_t failures() const { return failures_; }

 private:
  std::vector<model::Symbol*> symbols_;  ///< Of its variables
  std::optional<Sample> objective_;
  std::uint64_t epoch_ = 0;  ///< In which that was resolved
  std::chrono::steady_clock::time_point next_status_;
  model::Random random_;
  simulator::StreamMark streams_;
  // At the start of this pass.
  std::vector<std::optional<double>> scalars_;  ///< Of each symbol
  std::uint64_t runs_ = 0;
  bool has_failed_ = false;
  std::size_t failures_ = 0;
};

std::unique_ptr<Study> make_minimization(const Study::Node& node, const Context& context);
std::unique_ptr<Study> make_fit(const Study::Node& node, const Context& context);
std::unique_ptr<Study> make_influence(const Study::Node& node, const Context& context);

/// The elements, if `name` stands for a whole array or a replicated number.
std::span<double> elements_of(const syntax::Expr& name, const Context& context);
/// The values of an array expression, or of a replicated one.
std::vector<double> elements_in(const syntax::Expr& expr, const Context& context);

/// One with nothing on it, for a study's picture. It is that of `figure`, if nothing has been drawn there.
/// The display must be on. What is drawn next starts another.
plot::Figure& blank_figure(Graphics& graphics);

/// Whether this is the body of a study that draws its own picture.
bool is_in_pictured_study(const Session& session);

/// After a run has broken down: gives up the point that a search is trying. False if none is being tried.
bool abandon_trial(Session& session);

/// `reset`, except that a state which a study varies returns to its trial value.
void reset_to_trial(Session& session);

}  // namespace orrery::script
