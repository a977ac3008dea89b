// `at`: the rows of a timetable, and the section that runs for each.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/translator.hpp"
#include "passes/marks.hpp"

namespace orrery::frontend {
namespace {

using ir::Node;
using syntax::Error;

/// Element `row` of a list whose first element has the number `first`.
Expr chosen_from(std::span<const Expr> list, const Expr& row, std::size_t first = 1) {
  if (list.size() == 1) return list[0];
  const std::size_t half = list.size() / 2;
  return select(row < static_cast<double>(first + half), chosen_from(list.first(half), row, first),
                chosen_from(list.subspan(half), row, first + half));
}

/// Element `row` of a vector expression. A shifted vector stays as it is.
Expr in_row(const Expr& vector, const Expr& row) {
  return ir::Rewriter([&](const Expr& part) {
    if (part->kind == Node::Kind::Index) return to_int(row - 1.0);
    const ir::Access& all = part->access;
    if (part->kind != Node::Kind::Read || all.strides[0] == 0 || all.is_shifted()) return part;
    Expr place = (row - 1.0) * static_cast<double>(all.strides[0]);
    if (!part->operands.empty())
      place = fma(part->operands[0], static_cast<double>(all.lookup_stride), place);
    return Expr::read({.variable = all.variable, .offset = all.offset, .lookup_stride = 1}, place);
  })(vector);
}

bool reads(const Expr& expr, int variable) {
  passes::Marks marks;
  marks.add(variable);
  return marks.is_read_by(expr);
}

/// Leaves only the reductions as preparations. The other equations, which may differ from row to row, go into
/// the expressions that read them.
void inline_preparations(model::Timetable& timetable, const Inliner& earlier_lines, const Model& model) {
  std::map<int, Expr> formulas = {{model.signals.fault, 0.0}};
  const auto with_formulas = [&](const Expr& expr) {
    return earlier_lines.inlined(ir::Rewriter([&](const Expr& part) {
      const auto known = formulas.find(part->kind == Node::Kind::Read ? part->access.variable : -1);
      const bool is_whole =
          known != formulas.end() && same_element(part.node(), model.whole(known->first).node());
      return is_whole ? known->second : part;
    })(expr));
  };
  // An element such as `dose[k]` is that row of its vector's formula, which may have such elements itself.
  const std::function<Expr(const Expr&)> inlined = [&](const Expr& expr) {
    return ir::Rewriter([&](const Expr& part) {
      if (part->kind != Node::Kind::Read || part->operands.empty() || part->axes != 0) return part;
      const ir::Access& access = part->access;
      const Expr whole = model.whole(access.variable);
      const Expr formula = with_formulas(whole);
      if (reads(formula, access.variable)) return part;
      const Expr place = fma(part->operands[0], static_cast<double>(access.lookup_stride),
                             static_cast<double>(access.offset));
      return in_row(inlined(formula), place + 1.0);
    })(with_formulas(expr));
  };
  for (Equation& equation : std::exchange(timetable.preparations, {})) {
    equation.value = inlined(equation.value);
    if (equation.reduction) {
      timetable.preparations.push_back(std::move(equation));
    } else {
      formulas.insert_or_assign(equation.variable(), equation.value);
    }
  }
  const Expr row = Expr::read(timetable.row);
  timetable.time = in_row(inlined(timetable.time), row);
  timetable.is_chosen = in_row(inlined(timetable.is_chosen), row);
  timetable.fault = formulas.at(model.signals.fault);
}

/// Throws unless the host can work out the rows before a run. Returns whether they differ between replicas.
bool check_known(const model::Timetable& timetable, const Model& model, const Workspace& workspace,
                 syntax::Location where) {
  bool is_individual = false;
  passes::Marks prepared;
  passes::Marks moving = passes::Marks::of_states(model, reads(timetable.is_chosen, model.signals.time));
  for (const Equation& equation : model.equations) {
    if (equation.timing == Equation::Timing::Continuous) moving.add(equation.variable());
  }
  const auto check = [&](const Expr& part, bool is_for_one_row) {
    if (!part->reads_memory() && part->kind != Node::Kind::Draw && part->kind != Node::Kind::Statistic)
      return;
    const int number = part->access.variable;
    const Variable& variable = model.variables[number];
    const bool is_own = variable.per_lane || number == model.signals.replica;
    const bool has_value =
        variable.is_named()
            ? workspace[variable.slot].defined() || Workspace::is_system(variable.name)
            : number == timetable.row || number == model.signals.replica || prepared.has(number) ||
                  std::ranges::count(model.settings, number, &model::Setting::variable) > 0;
    const bool fits = is_for_one_row ? part->axes == 0 && !(is_own && part->kind == Node::Kind::Search)
                                     : !is_own && number != timetable.row;
    if (!part->reads_memory() || !has_value || !fits || moving.has(number)) {
      throw Error(where, "the times and rows of this `at` cannot be worked out before the run",
                  "compute them in the script or in REPLICATE; for what depends on the run, use `when`, or "
                  "`if` in the body");
    }
    is_individual = is_individual || is_own;
  };
  for (const Equation& equation : timetable.preparations) {
    visit(equation.value, [&](const Expr& part) { check(part, false); });
    prepared.add(equation.variable());
  }
  for (const Expr& expr : {timetable.time, timetable.is_chosen, timetable.fault})
    visit(expr, [&](const Expr& part) { check(part, true); });
  return is_individual;
}

}  // namespace

void Translator::add(const syntax::At& at) {
  if (section_.timing != Timing::Continuous)
    throw Error(where_, "`at` belongs in the continuous part", "move it before step, OUT and SAMPLE");
  const int row = hidden("row", Lifetime::Scratch);
  if (!at.row.empty()) arguments_[at.row] = {Expr::read(row)};
  add_listed(read_timetable(at, row), at.times[0].where, [&] { translate_all(at.body); });
  arguments_.erase(at.row);
}

model::Timetable Translator::read_timetable(const syntax::At& at, int row) {
  model::Timetable timetable{.length = at.times.size(), .row = row};
  const Section outer = std::exchange(section_, {.timing = Timing::Discrete, .follows_subscripts = true});
  std::vector<Equation>* const collector = std::exchange(collector_, &timetable.preparations);
  const auto check_length = [&](const Operand& column, const syntax::Expr& text) {
    if (column.rank == 0 || (column.rank == 1 && column.size() == timetable.length)) return;
    throw Error(text.where,
                fmt::format("'{}' is {}, but `at` needs a number for each of its {} row{}", to_string(text),
                            column.describe(), timetable.length, timetable.length == 1 ? "" : "s"));
  };
  if (at.times.size() == 1) {
    const Operand times = operand(at.times[0]);
    if (times.rank > 0) timetable.length = static_cast<std::size_t>(times.extents[0]);
    check_length(times, at.times[0]);
    timetable.time = times.value;
  } else {
    std::vector<Expr> times;
    times.reserve(at.times.size());
    for (const syntax::Expr& time : at.times) times.push_back(scalar(time));
    timetable.time = chosen_from(times, Expr::read(row));
  }
  row_counts_[row] = timetable.length;
  if (at.condition) {
    const Operand condition = operand(*at.condition);
    check_length(condition, *at.condition);
    timetable.is_chosen = truth_of(condition.value);
  }
  collector_ = collector;
  section_ = outer;
  return timetable;
}

void Translator::add_listed(model::Timetable timetable, syntax::Location where,
                            const std::function<void()>& body) {
  inliner_.catch_up(model_);
  inline_preparations(timetable, inliner_, model_);
  timetable.is_individual = check_known(timetable, model_, workspace_, where);
  if (!model_.has_timetables()) model_.reached = hidden("reached", Lifetime::Rewound);
  for (int* list : {&timetable.times, &timetable.rows}) *list = hidden("list", Lifetime::Scratch, 1);
  timetable.first_due = hidden("entry", Lifetime::Scratch);
  timetable.upcoming = hidden("entry", Lifetime::Run);

  const Section outer = section_;
  const std::size_t clock = model_.clocks.size();
  Section section = open_every(0.0, 0.0, where);
  const int due = model_.clocks[clock].due;
  for (const int own : {due, timetable.row, timetable.first_due, timetable.upcoming})
    model_.variables[own].per_lane = timetable.is_individual;
  const Expr entry = Expr::read(timetable.first_due);
  const Expr goes_on = model::is_set(due) && entry < Expr::read(timetable.upcoming);
  section.period = Expr::read(model_.signals.time) - Expr::read(model_.signals.start);
  section_ = section;

  const std::vector<Equation>& equations = discrete_[static_cast<int>(section.phase)];
  const std::size_t first = equations.size();
  timetable.loop = add_loop(goes_on, outer.guard, entry, [&] {
    assign(Expr::read(timetable.row), Expr::read({.variable = timetable.rows, .lookup_stride = 1}, entry));
    body();
  });
  section_ = outer;

  for (const Equation& equation : std::span(equations).subspan(first)) {
    if (equation.value->kind != Node::Kind::Statistic) continue;
    timetable.has_statistic = true;
    if (!timetable.is_individual) continue;
    throw Error(equation.where, "a statistic over replicas needs times that they all share",
                "move it to OUT, or to an `at` whose times and `where` are the same for all");
  }
  model_.clocks[clock].timetable = std::move(timetable);
}

}  // namespace orrery::frontend
