#include "analysis/state_form.hpp"

#include <algorithm>
#include <set>

#include "passes/differentiate.hpp"
#include "passes/marks.hpp"
#include "passes/writer.hpp"

namespace orrery::analysis {
namespace {

using ir::Expr;
using model::Equation;
using passes::Equations;
using passes::Marks;
using Lifetime = model::Variable::Lifetime;
using Timing = Equation::Timing;

Expr read(Element first, std::size_t size = 0) {
  return Expr::read({.variable = first.variable, .offset = first.index, .strides = {size > 0 ? 1 : 0, 0}});
}

Equation copying(const Expr& target, const Expr& value, std::size_t size = 0) {
  return model::equation(target, value, size, Timing::Continuous);
}

ir::Footprint written_by(const Equation& equation) { return {equation.target.node(), equation.extents}; }

bool implies(const Expr& guard, const Expr& other) {
  return other.is_true() || guard.is(other) ||
         (passes::applies(guard, {ir::Op::And}) && implies(guard->operands[0], other));
}

/// The variables that are read while they may still have their values from before these equations ran.
Marks live_at_entry(const Equations& equations, std::size_t variables) {
  Marks live;
  std::vector<std::vector<const Equation*>> writers(variables);
  for (const Equation& equation : equations) {
    equation.for_each_read([&](const ir::Node& node) {
      const std::vector<const Equation*>& earlier = writers[node.access.variable];
      const ir::Footprint wanted(node, equation.extents);
      const auto supplies = [&](const Equation* writer) {
        return written_by(*writer).overlaps(wanted) && implies(equation.guard, writer->guard);
      };
      if (std::ranges::none_of(earlier, supplies) && !equation.in_order) live.add(node.access.variable);
    });
    writers[equation.variable()].push_back(&equation);
  }
  return live;
}

void set_sums_apart(model::Model& model) {
  constexpr std::int64_t kLongSum = 200;
  const Marks moving = Marks::of_states(model, false).forward(model, model.equations);
  const auto scalar = [&] { return model.add("sum", Lifetime::Run); };
  for (Equation& equation : std::exchange(model.equations, {})) {
    const Expr target = equation.target;
    const bool is_long = equation.reduction == ir::Op::Add && equation.extents[0] > kLongSum &&
                         equation.extents[1] == 1 && equation.timing == Timing::Continuous &&
                         equation.is_watched && equation.guard.is_true() && moving.is_read_by(equation.value);
    model.equations.push_back(equation);
    if (!is_long) continue;
    const int zero = scalar();
    const model::TransportDelay link{
        .input = scalar(), .duration = zero, .initial = zero, .output = scalar(), .where = equation.where};
    model.delays.push_back(link);
    model.equations.back().target = Expr::read(link.input);
    static_cast<ir::Assignment&>(equation) = {.target = target, .value = Expr::read(link.output)};
    model.equations.push_back(equation);
  }
}

class Builder {
 public:
  Builder(StateForm& form, const Subject& subject) : form_(form), model_(form.model), subject_(subject) {}

  void build(Loop loop) {
    form_.point = model_.add("point", Lifetime::Run);
    form_.results = model_.add("results", Lifetime::Run);
    divide_equations();
    for (const Equation& equation : joined({&continuous_, &sampled_})) assigned_.add(equation.variable());
    const std::vector<Expr> items = std::move(model_.outputs.back().items);
    outputs_.assign(items.begin() + static_cast<std::ptrdiff_t>(subject_.inputs), items.end());
    for (const Expr& input : std::span(items).first(subject_.inputs)) add_input(input, loop);
    form_.outputs = outputs_.size();
    repeat_for_late_values();
    drop_idle_sections();
    add_integrated_states();
    add_held_states();
    for (const model::TransportDelay& delay : model_.delays) {
      add_states({.kind = State::Kind::Delayed,
                  .element = {delay.output},
                  .where = delay.where,
                  .duration = delay.duration},
                 0, {delay.input});
    }
    assemble();
  }

 private:
  /// States that lie side by side, and where their results are.
  struct Run {
    std::size_t first;
    std::size_t size;  ///< 0 for a scalar
    Element result;
  };

  [[nodiscard]] bool has_rates() const { return !model_.states.empty(); }

  void divide_equations() {
    const model::Signals& s = model_.signals;
    Marks dropped;
    for (const int variable : {s.stop, s.stepped, s.sampled}) dropped.add(variable);
    for (const int noise : model_.noises) dropped.add(noise);
    for (const model::Sensitivity& sensitivity : model_.sensitivities) dropped.add(sensitivity.result);
    for (const model::TransportDelay& delay : model_.delays) dropped.add(delay.output);
    Marks sampling;
    sampling.add(s.sampled);
    Marks ticks = sampling;
    ticks.add(s.stepped);
    for (const model::Clock& clock : model_.clocks) {
      if (!clock.timetable) ticks.add(clock.due);
    }
    for (Equation& equation : model_.equations) {
      if (dropped.has(equation.variable())) continue;
      const bool is_probe = equation.where.source == subject_.where.source &&
                            equation.where.line == subject_.where.line &&
                            equation.where.column == subject_.where.column;
      if (is_probe) {
        equation.guard = Expr::truth(true);
        probes_.push_back(equation);
      } else if (equation.timing == Timing::Discrete) {
        if (ticks.is_read_by(equation.guard)) sampled_.push_back(equation);
      } else if (!sampling.is_read_by(equation.guard)) {
        continuous_.push_back(equation);
      }
    }
  }

  Expr new_scalar(const std::string& purpose, Lifetime lifetime) {
    return Expr::read(model_.add(purpose, lifetime));
  }

  static Expr replaced(const Expr& value, const Expr& signal, const Expr& by) {
    return ir::Rewriter([&](const Expr& x) { return passes::are_same(x, signal) ? by : x; })(value);
  }

  /// A held value that drives the plant is cut there, so that the controller still remembers its own output.
  bool open_after_hold(const Expr& signal) {
    Marks driving;
    for (const model::State& state : model_.states) driving.add(state.rate);
    for (const model::TransportDelay& delay : model_.delays) driving.add(delay.input);
    const int variable = passes::variable_of(signal);
    if (model_.variables[variable].size > 0 || !driving.backward(model_, continuous_).has(variable))
      return false;
    const Expr sum = passes::without_tangent(signal) + input_targets_.back();
    for (Equation& equation : continuous_) equation.value = replaced(equation.value, signal, sum);
    form_.inputs.back().is_sampled = false;
    outputs_.push_back(signal);
    return true;
  }

  /// A solver computes the signals of an algebraic loop from its unknowns, unwatched, before their own
  /// equations run. The input must be there too. Returns whether the signal is in such a loop.
  bool add_within_solver(const Expr& signal, Equations& part,
                         const std::function<bool(const Equation&)>& writes) {
    Marks signals;
    for (const Equation& equation : part) {
      if (equation.is_watched && model_.variables[equation.variable()].is_named())
        signals.add(equation.variable());
    }
    const bool is_unknown = !std::find_if(part.rbegin(), part.rend(), writes)->is_watched;
    bool is_in_loop = false;
    for (Equation& equation : part) {
      if (equation.is_watched || !equation.is_scalar() || !signals.has(equation.variable())) continue;
      const Expr before = equation.value;
      if (is_unknown && !writes(equation))
        equation.value = replaced(before, signal, signal + input_targets_.back());
      if (!is_unknown && writes(equation)) equation.value = before + input_targets_.back();
      is_in_loop = is_in_loop || !passes::are_same(equation.value, before);
    }
    return is_in_loop;
  }

  /// Runs the statement of a state's rate once more beforehand, without the input, for that rate alone.
  void keep_own_rate(const Expr& rate, const Expr& signal, const Expr& own, const Expr& sum) {
    const ir::Footprint place(rate.node(), {1, 1});
    const auto writes = [&](const Equation& equation) { return written_by(equation).overlaps(place); };
    const auto last = std::find_if(continuous_.rbegin(), continuous_.rend(), writes);
    if (last == continuous_.rend()) return;
    const auto first = std::find_if(last, continuous_.rend(), [&](const Equation& equation) {
      const model::Variable& target = model_.variables[equation.variable()];
      const bool is_part = target.lifetime == Lifetime::Scratch || equation.variable() == place.variable;
      return !is_part || !equation.is_watched || equation.where.line != last->where.line ||
             equation.where.column != last->where.column;
    });
    const Expr kept = new_scalar("own_rate", Lifetime::Run);
    const Equations statement(first.base(), last.base());
    const Equations before = {copying(signal, own)};
    const Equations between = {copying(kept, rate), copying(signal, sum)};
    const Equations after = {copying(rate, kept)};
    const Equations twice = joined({&before, &statement, &between, &statement, &after});
    continuous_.insert(continuous_.erase(first.base(), last.base()), twice.begin(), twice.end());
  }

  /// The signal's own equation goes on with the value from before the input was added.
  void add_input(const Expr& signal, Loop loop) {
    const Element element{signal->access.variable, signal->access.offset};
    if (!signal->reads_memory() || !signal->operands.empty() ||
        !model_.variables[element.variable].is_named())
      throw syntax::Error(subject_.where, "an input must be a variable, or a fixed element of an array");
    if (std::ranges::count(form_.inputs, element, &Input::element) > 0)
      throw syntax::Error(subject_.where, "an input is listed twice");
    const ir::Footprint place(signal.node(), {1, 1});
    const auto writes = [&](const Equation& equation) { return written_by(equation).overlaps(place); };
    const auto state = std::ranges::find_if(model_.states, [&](const model::State& one) {
      return one.variable == element.variable && element.index >= one.offset &&
             element.index < one.offset + std::max<std::int64_t>(static_cast<std::int64_t>(one.size), 1);
    });
    const bool is_state = state != model_.states.end();
    const bool is_sampled = !is_state && std::ranges::any_of(sampled_, writes);
    Equations& part = is_sampled ? sampled_ : continuous_;
    const bool is_parameter = !is_state && std::ranges::none_of(part, writes);
    form_.inputs.push_back({element, is_parameter, is_sampled});
    input_targets_.push_back(is_parameter ? signal : new_scalar("input", Lifetime::Run));
    if (is_parameter) return;
    if (is_sampled && loop == Loop::Open && open_after_hold(signal)) return;
    const bool is_solved_for = !is_state && add_within_solver(signal, part, writes);
    form_.inputs.back().stays_closed = is_solved_for && loop == Loop::Open;

    const Expr own = new_scalar(model_.variables[element.variable].name, Lifetime::Kept);
    form_.copies.emplace_back(passes::variable_of(own), element);
    if (loop == Loop::Open) outputs_.push_back(own);
    const Expr sum =
        (loop == Loop::Open && !is_solved_for ? passes::without_tangent(own) : own) + input_targets_.back();
    const auto insert = [&](Equations::iterator at, Equation like, const Expr& target, const Expr& value) {
      static_cast<ir::Assignment&>(like) = {.target = target, .value = value, .guard = like.guard};
      return part.insert(at, std::move(like)) + 1;
    };
    if (is_state) {
      const Equation plain = copying(own, signal);
      insert(insert(part.begin(), plain, own, signal), plain, signal, sum);
      return keep_own_rate(read({state->rate, element.index - state->offset}), signal, own, sum);
    }
    const auto last = std::find_if(part.rbegin(), part.rend(), writes).base();
    Equations writers;
    std::ranges::copy_if(part, std::back_inserter(writers), writes);
    const Equation& last_writer = writers.back();
    insert(insert(last, last_writer, own, signal), last_writer, signal, sum);
    if (live_at_entry(writers, model_.variables.size()).has(element.variable) && last_writer.is_watched)
      insert(std::ranges::find_if(part, writes), writers[0], signal, own);
  }

  /// Among differential equations, a line that reads what a later one computes gets the value of the
  /// evaluation before. That is the present value as the steps shrink, so the lines are run until it arrives.
  void repeat_for_late_values() {
    if (!has_rates()) return;
    recursive_ = Marks(passes::Slices(model_).recursive);
    const Marks states = Marks::of_states(model_, false);
    Equations again;
    std::ranges::copy_if(continuous_, std::back_inserter(again), [&](const Equation& equation) {
      return equation.timing == Timing::Continuous && !recursive_.has(equation.variable());
    });
    const Marks live = live_at_entry(again, model_.variables.size());
    // By variable, the number of further passes after which it is up to date.
    std::vector<int> lag(model_.variables.size());
    std::vector<std::size_t> first_writer(lag.size());
    for (std::size_t i = again.size(); i-- > 0;) {
      const int target = again[i].variable();
      if (live.has(target) && !states.has(target) && again[i].is_watched) first_writer[target] = i;
    }
    constexpr int kMostPasses = 20;
    int passes = 0;
    for (int before = -1; passes > before && passes < kMostPasses;) {
      before = passes;
      for (std::size_t i = 0; i < again.size(); ++i) {
        int& own = lag[again[i].variable()];
        again[i].for_each_read([&](const ir::Node& node) {
          own = std::max(own, lag[node.access.variable] + (first_writer[node.access.variable] > i ? 1 : 0));
        });
        passes = std::max(passes, own);
      }
    }
    repeats_.assign(passes, again);
  }

  /// Keeps of the sampled sections what acts on a rate, a state or an output. Without d/dt, all is kept.
  void drop_idle_sections() {
    if (!has_rates()) return;
    Marks wanted = Marks::of_states(model_, false);
    for (const model::State& state : model_.states) wanted.add(state.rate);
    for (const model::TransportDelay& delay : model_.delays) wanted.add(delay.duration);
    for (const Expr& output : outputs_) wanted.add_reads(output);
    Equations all = joined({&continuous_, &probes_, &sampled_});
    for (const model::TransportDelay& delay : model_.delays)
      all.push_back(copying(Expr::read(delay.output), Expr::read(delay.input)));
    needed_ = wanted.backward(model_, all);
    std::erase_if(sampled_, [&](const Equation& equation) { return !needed_.has(equation.variable()); });
  }

  static Equations joined(std::initializer_list<const Equations*> parts) {
    Equations all;
    for (const Equations* part : parts) all.insert(all.end(), part->begin(), part->end());
    return all;
  }

  void add_states(State state, std::size_t size, Element result) {
    runs_.push_back({form_.states.size(), size, result});
    for (std::size_t i = 0; i < std::max<std::size_t>(size, 1); ++i, ++state.element.index)
      form_.states.push_back(state);
  }

  void add_integrated_states() {
    std::vector<std::size_t> place(model_.variables.size());
    for (std::size_t i = model_.equations.size(); i-- > 0;) place[model_.equations[i].variable()] = i;
    std::ranges::stable_sort(model_.states, {}, [&](const model::State& state) { return place[state.rate]; });
    for (const model::State& state : model_.states)
      add_states({.element = {state.variable, state.offset}, .where = state.where}, state.size, {state.rate});
  }

  /// Marks what the point may change: all that follows from a state, an input, or a value that feeds itself.
  [[nodiscard]] Marks moving(Equations equations, const Marks& remembered) const {
    Marks sources = Marks::of_states(model_, false);
    for (const Expr& input : input_targets_) sources.add_reads(input);
    for (const model::TransportDelay& delay : model_.delays) sources.add(delay.output);
    std::vector<std::vector<std::size_t>> graph(model_.variables.size());
    for (Equation& equation : equations) {
      equation.guard = Expr::truth(true);
      equation.for_each_read(
          [&](const ir::Node& node) { graph[equation.variable()].push_back(node.access.variable); });
    }
    for (const std::vector<std::size_t>& loop : passes::strong_components(graph)) {
      if (loop.size() == 1 && std::ranges::count(graph[loop[0]], loop[0]) == 0) continue;
      for (const std::size_t variable : loop) {
        if (remembered.has(static_cast<int>(variable))) sources.add(static_cast<int>(variable));
      }
    }
    return sources.forward(model_, equations);
  }

  void add_held_states() {
    Equations readings = probes_;
    for (const Expr& output : outputs_) readings.push_back(copying(Expr::read(form_.results), output));
    for (const model::State& state : model_.states)
      readings.push_back(copying(Expr::read(form_.results), model_.whole(state.rate), state.size));
    const Equations all = has_rates() ? joined({&continuous_, &readings, &sampled_})
                                      : joined({&continuous_, &sampled_, &readings});
    const Marks live = live_at_entry(all, model_.variables.size());
    Marks signals;
    for (const Equation& equation : all) {
      if (equation.is_watched) signals.add_reads(equation.value);
    }
    Marks excluded = Marks::of_states(model_, false);
    for (const Equation& equation : all) {
      const int target = equation.variable();
      const bool is_afresh = has_rates() && equation.timing == Timing::Continuous && !recursive_.has(target);
      // A solver's own variables carry nothing over, but a sampled section holds the unknowns that it finds.
      const bool is_held_unknown = equation.timing == Timing::Discrete && signals.has(target);
      if (is_afresh || !(equation.is_watched || is_held_unknown)) excluded.add(target);
      if (!equation.is_watched && equation.timing == Timing::Once && target != model_.signals.fault)
        form_.guesses.push_back(target);
    }
    Marks remembered;
    for (const Equation& equation : all) {
      const int target = equation.variable();
      const model::Variable& variable = model_.variables[target];
      if ((variable.lifetime == Lifetime::Kept || variable.lifetime == Lifetime::Rewound) &&
          live.has(target) && !excluded.has(target) && (needed_.has(target) || !has_rates()) &&
          purpose_of(variable) != "last_run")
        remembered.add(target);
    }
    const Marks moves = moving(all, remembered);
    std::set<std::pair<int, std::int64_t>> known;
    for (const Equation& equation : all) {
      const ir::Footprint written = written_by(equation);
      const int target = written.variable;
      if (!remembered.has(target)) continue;
      if (!moves.has(target)) {
        form_.constants.push_back(target);
        continue;
      }
      const auto end =
          std::min<std::int64_t>(written.end, std::max<std::size_t>(model_.variables[target].size, 1));
      for (std::int64_t i = written.begin; i < end; ++i) {
        const Element first{target, i};
        while (i < end && known.emplace(target, i).second) ++i;
        const auto size = static_cast<std::size_t>(i - first.index);
        if (size > 0)
          add_states({.kind = State::Kind::Held,
                      .element = first,
                      .where = equation.where,
                      .is_iterated = has_rates() && equation.timing == Timing::Continuous},
                     size > 1 ? size : 0, first);
      }
    }
  }

  void assemble() {
    Equations list;
    const auto append = [&](const Equations& part) { list.insert(list.end(), part.begin(), part.end()); };
    const auto give = [&](std::size_t row, Element first, std::size_t size) {
      list.push_back(
          copying(read({form_.results, static_cast<std::int64_t>(row)}, size), read(first, size), size));
    };
    const auto point = [&](std::size_t place, std::size_t size) {
      return read({form_.point, static_cast<std::int64_t>(place)}, size);
    };
    const auto for_each_run = [&](State::Kind kind, const auto& act) {
      for (const Run& run : runs_) {
        if (form_.states[run.first].kind == kind) act(run);
      }
    };
    const auto take = [&](const Run& run) {
      list.push_back(
          copying(read(form_.states[run.first].element, run.size), point(run.first, run.size), run.size));
    };
    const auto give_result = [&](const Run& run) { give(run.first, run.result, run.size); };
    std::size_t& rows = form_.result_count = form_.states.size();

    std::ranges::for_each(runs_, take);
    for (std::size_t i = 0; i < input_targets_.size(); ++i)
      list.push_back(copying(input_targets_[i], point(rows + i, 0)));
    append(continuous_);
    for (const Equations& again : repeats_) {
      for_each_run(State::Kind::Integrated, take);
      append(again);
    }
    if (!has_rates()) append(sampled_);
    append(probes_);
    for (const Expr& output : outputs_)
      list.push_back(copying(read({form_.results, static_cast<std::int64_t>(rows++)}), output));
    for_each_run(State::Kind::Integrated, give_result);
    for_each_run(State::Kind::Delayed, give_result);
    if (has_rates()) append(sampled_);
    for_each_run(State::Kind::Held, give_result);
    for_each_run(State::Kind::Integrated, [&](const Run& run) {
      const Element first = form_.states[run.first].element;
      if (!assigned_.has(first.variable)) return;
      give(rows, first, run.size);
      for (std::size_t i = 0; i < std::max<std::size_t>(run.size, 1); ++i)
        form_.states[run.first + i].assigned = rows++;
    });

    const std::size_t size = std::max({rows, form_.states.size() + form_.inputs.size(), std::size_t{1}});
    model_.variables[form_.point].size = model_.variables[form_.results].size = size;
    model_.equations = std::move(list);
  }

  StateForm& form_;
  model::Model& model_;
  const Subject& subject_;
  Equations continuous_;
  std::vector<Equations> repeats_;
  Equations probes_;  ///< They compute the outputs
  Equations sampled_;
  std::vector<Expr> input_targets_;
  std::vector<Expr> outputs_;
  std::vector<Run> runs_;
  Marks assigned_;
  Marks recursive_;
  Marks needed_;
};

}  // namespace

StateForm::StateForm(const Subject& subject, Loop loop, Sums sums) : model(subject.model) {
  if (sums == Sums::Apart && !model.states.empty()) set_sums_apart(model);
  Builder(*this, subject).build(loop);
}

std::string_view purpose_of(const model::Variable& variable) {
  return variable.is_named() ? "" : std::string_view(variable.name).substr(0, variable.name.find('#'));
}

}  // namespace orrery::analysis
