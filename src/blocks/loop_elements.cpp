#include "blocks/loop_elements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "blocks/elements.hpp"

namespace orrery::blocks {
namespace {

constexpr std::int64_t kMostElements = 100'000;

/// The length of the loop's arrays, if they are whole variables that are only used element by element.
std::size_t common_length(std::span<const Equation> loop, std::span<const Constraints* const> constraints,
                          const Model& model) {
  const std::int64_t length = loop[0].extents[0];
  std::set<int> written;
  for (const Equation& equation : loop) written.insert(equation.variable());
  bool fits = !constraints.empty() && length > 1;
  const auto check = [&](const ir::Node& node) {
    const int variable = node.access.variable;
    fits = fits && (!written.contains(variable) ||
                    (same_element(node, model.whole(variable).node()) &&
                     model.variables[variable].size == static_cast<std::size_t>(length)));
  };
  for (const Equation& equation : loop) {
    fits = fits && equation.extents == std::array<std::int64_t, 2>{length, 1} && !equation.reduction;
    check(equation.target.node());
    const auto is_its_own = [&](const Constraints* one) { return one->placeholder.is(equation.value); };
    if (std::ranges::none_of(constraints, is_its_own)) equation.for_each_read(check);
  }
  return fits ? static_cast<std::size_t>(length) : 0;
}

syntax::Error undetermined(const Constraints& constraints, const Constraints::Residual& residual,
                           bool has_unknown) {
  return {residual.where,
          has_unknown
              ? fmt::format("the constraint `{}` has no unknown of its own, so the index is higher than 1",
                            residual.text)
              : fmt::format("the constraint `{}` does not depend on {}, so the index is higher than 1",
                            residual.text, constraints.names()),
          "each equation must determine an unknown; differentiate a constraint on states until one appears"};
}

}  // namespace

LoopElements::LoopElements(std::span<const Equation> loop, std::span<const Constraints* const> constraints,
                           const Model& model, LoopWriter& writer)
    : model_(model), writer_(writer) {
  writer.size = common_length(loop, constraints, model);
  std::int64_t count = 0;
  for (const Equation& equation : loop) count += equation.extents[0] * equation.extents[1];
  if (writer.size == 0 && count > kMostElements) throw writer.too_large();
  for (const Constraints* one : constraints) {
    for (const Constraints::Unknown& unknown : one->unknowns) add(unknown.start, one, &unknown);
  }
  unknowns_ = elements_.size();
  for (const Equation& equation : loop) {
    const auto is_its_own = [&](const Constraints* one) { return one->placeholder.is(equation.value); };
    if (std::ranges::none_of(constraints, is_its_own)) add(equation, nullptr, nullptr);
  }
  link();
  if (unknowns_ > 0) pair_unknowns(constraints);
}

void LoopElements::add(const ir::Assignment& equation, const Constraints* constraints,
                       const Constraints::Unknown* unknown) {
  const auto add_element = [&](const Expr& target, const Expr& value) {
    const bool is_new =
        places_.insert_or_assign({target->access.variable, target->access.offset}, elements_.size()).second;
    if (!is_new && unknown != nullptr)
      throw syntax::Error(constraints->where, fmt::format("'{}' is an unknown twice", unknown->name));
    elements_.push_back(unknown != nullptr ? Element{target, 0.0, constraints, unknown, value}
                                           : Element{target, value});
  };
  writer_.size > 0 ? add_element(equation.target, equation.value) : for_each_element(equation, add_element);
}

std::optional<std::size_t> LoopElements::read_by(const Expr& expr) const {
  if (!expr->reads_memory()) return std::nullopt;
  const auto found = places_.find({expr->access.variable, expr->access.offset});
  return found != places_.end() ? std::optional(found->second) : std::nullopt;
}

void LoopElements::link() {
  for (const Element& element : elements_) {
    std::vector<std::size_t>& sources = sources_.emplace_back();
    visit(element.value, [&](const Expr& expr) {
      if (expr->kind == ir::Node::Kind::Statistic)
        throw writer_.error(" takes a statistic over replicas of its own values", "move that out of it");
      const auto source = read_by(expr);
      if (!source) return;
      if (!expr->operands.empty() || expr->access.variable == model_.signals.stream) {
        throw writer_.error(" looks up its own values, or draws arrays of random numbers",
                            "move that out of the loop");
      }
      sources.push_back(*source);
    });
  }
}

std::vector<std::size_t> LoopElements::unknowns_behind(std::size_t element) const {
  std::set<std::size_t> seen = {element};
  for (std::vector<std::size_t> open = {element}; !open.empty();) {
    const std::size_t next = open.back();
    open.pop_back();
    for (const std::size_t source : sources_[next]) {
      if (seen.insert(source).second) open.push_back(source);
    }
  }
  return {seen.begin(), seen.lower_bound(unknowns_)};
}

/// A system has index 1 only if each equation can be given an unknown of its own.
void LoopElements::pair_unknowns(std::span<const Constraints* const> constraints) {
  struct Row {
    const Constraints* constraints;
    const Constraints::Residual* residual;
    std::size_t element;
  };
  std::vector<Row> rows;
  std::vector<std::vector<std::size_t>> incidence;
  for (const Constraints* one : constraints) {
    for (const Constraints::Residual& residual : one->residuals) {
      const std::size_t count =
          writer_.size > 0 ? 1 : std::max<std::size_t>(model_.variables[residual.variable].size, 1);
      for (std::size_t i = 0; i < count; ++i) {
        const auto place = places_.find({residual.variable, i});
        if (place != places_.end()) incidence.push_back(unknowns_behind(place->second));
        if (place == places_.end() || incidence.back().empty()) throw undetermined(*one, residual, false);
        rows.push_back({one, &residual, place->second});
      }
    }
  }
  const std::vector<std::size_t> partners = match(incidence, unknowns_);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (partners[row] == unknowns_) throw undetermined(*rows[row].constraints, *rows[row].residual, true);
    elements_[partners[row]].value = elements_[rows[row].element].target;
    sources_[partners[row]] = {rows[row].element};
  }
}

}  // namespace orrery::blocks
