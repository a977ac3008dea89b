// Takes expressions apart into sums, gains, products, calls and formulas.

#include <fmt/core.h>

#include <ranges>

#include "blocks/library.hpp"
#include "diagram/reader.hpp"
#include "syntax/open_ports.hpp"
#include "syntax/traversal.hpp"

namespace orrery::diagram {
namespace {

using syntax::Expr;
using Kind = Part::Kind;
using Op = Expr::Kind;
using State = Input::State;

/// With a function among more operations than this, a formula is easier to read than its parts.
constexpr int kMostOperations = 4;

bool is_sum(const Expr& expr) { return expr.kind == Op::Add || expr.kind == Op::Subtract; }
/// A name or a number, or an open port without subscripts.
bool is_leaf(const Expr& expr) {
  return expr.kind == Op::Name || (expr.kind == Op::Number && expr.operands.empty());
}
bool is_product(const Expr& expr) { return expr.kind == Op::Multiply || expr.kind == Op::Divide; }

std::vector<std::string> inputs_of_builtin(const std::string& name) {
  if (name == "Delay" || name == "Integral") return {"u", "ic"};
  if (name == "delayed") return {"u", "tau", "before"};
  if (name == "clamp") return {"u", "low", "high"};
  if (name == "comp") return {"test", "minus", "plus"};
  if (name == "slice") return {"x", "first", "count"};
  return {};
}

}  // namespace

void add_mention(Part& part, State state, const std::string& text, Mention mention) {
  const auto same = std::ranges::find_if(
      part.inputs, [&](const Input& input) { return !input.is_nested && input.text == text && text != "?"; });
  if (same != part.inputs.end()) return same->mentions.push_back(mention);
  part.inputs.push_back({state, text.substr(state == State::Open ? 1 : 0), text, {mention}});
}

bool Reader::is_signal(const Expr& expr) const {
  return expr.kind != Op::Call && signals_.contains(expr.name);
}

const syntax::Block* Reader::callee(const Expr& expr) const {
  if (expr.kind != Op::Call) return nullptr;
  return is_in_library_ ? blocks::find_library_block(expr.name) : catalogue_.block(expr.name);
}

bool Reader::has_state(const Expr& expr) const {
  return callee(expr) != nullptr ||
         (expr.kind == Op::Call &&
          (expr.name == "Delay" || expr.name == "Integral" || expr.name == "delayed"));
}

void Reader::note_live(const Expr& value) {
  std::vector<const Expr*> nodes;
  syntax::for_each_node(value, [&](const Expr& node) { nodes.push_back(&node); });
  for (const Expr* node : std::views::reverse(nodes)) {
    if (is_signal(*node) || has_state(*node) || syntax::is_open_port(*node) ||
        std::ranges::any_of(node->operands, [&](const Expr& operand) { return live_.contains(&operand); }))
      live_.insert(node);
  }
}

bool Reader::is_formula(const Expr& expr) const {
  int operations = 0;
  bool has_function = false;
  for (std::vector<const Expr*> open = {&expr}; !open.empty();) {
    const Expr& node = *open.back();
    open.pop_back();
    if (!live_.contains(&node) || has_state(node) || is_leaf(node)) continue;
    if (node.kind != Op::Call && node.kind != Op::Negate && !is_sum(node) && !is_product(node)) return true;
    ++operations;
    has_function = has_function || node.kind == Op::Call;
    for (const Expr& operand : node.operands) open.push_back(&operand);
  }
  return has_function && operations > kMostOperations;
}

int Reader::add_expression(const Expr& expr, int host) {
  const auto name = names_.find(&expr);
  const std::string id = name != names_.end() ? name->second : "";
  const int index = add_part({.id = id,
                              .outputs = {{"", id}},
                              .host = host,
                              .span = tokens_.inner(expr),
                              .bracketed = tokens_.outer(expr)});
  Part& part = sheet_.parts[index];
  if (!live_.contains(&expr)) {
    part.kind = Kind::Constant;
    part.title = part.setting = tokens_.spelling(part.span);
    return index;
  }
  if (is_leaf(expr)) {
    part.kind = Kind::Copy;
    add_input(index, expr, "");
    return index;
  }
  // A formula may begin with the first character of another part.
  if (expr.kind == Op::Call || expr.name.empty()) part.anchors = {tokens_.offset_of(expr.where)};
  if (is_formula(expr)) {
    fill_formula(index, expr);
  } else if (expr.kind == Op::Call) {
    fill_call(index, expr);
  } else if (!fill_gain(index, expr)) {
    fill_chain(index, expr);
  }
  return index;
}

void Reader::add_input(int part, const Expr& expr, std::string label) {
  const Span span = tokens_.inner(expr);
  Input input{State::Wired, std::move(label), expr.name, {{span, tokens_.outer(expr)}}};
  if (!live_.contains(&expr)) {
    const ListedArray* array =
        expr.kind == Op::Name && !is_in_library_ ? catalogue_.array(expr.name) : nullptr;
    input.state = State::Value;
    input.text = array != nullptr ? array->list : tokens_.spelling(span);
  } else if (syntax::is_open_port(expr) && is_leaf(expr)) {
    input.state = State::Open;
  } else if (expr.kind != Op::Name) {
    input.source = {add_expression(expr, part), 0};
    input.text = sheet_.parts[input.source.part].id;
    input.is_nested = true;
  }
  sheet_.parts[part].inputs.push_back(std::move(input));
}

void Reader::fill_call(int index, const Expr& call) {
  const syntax::Block* block = callee(call);
  const auto function = catalogue_.definitions.functions.find(call.name);
  const bool is_users = function != catalogue_.definitions.functions.end() && !is_in_library_;
  const std::vector<std::string> labels =
      block != nullptr ? block->inputs
                       : (is_users ? function->second->parameters : inputs_of_builtin(call.name));
  Part& part = sheet_.parts[index];
  part.kind = has_state(call) ? Kind::Block : Kind::Function;
  part.title = call.name;
  if (part.kind == Kind::Function) part.setting = tokens_.spelling(part.span);
  if (block != nullptr) part.block = block->name;
  if (block != nullptr && labels.size() != call.operands.size())
    part.problem = fmt::format("it takes {} inputs, not {}", labels.size(), call.operands.size());
  for (std::size_t i = 0; i < call.operands.size(); ++i)
    add_input(index, call.operands[i], i < labels.size() ? labels[i] : "");
}

bool Reader::fill_gain(int index, const Expr& expr) {
  const auto is_live = [&](const Expr& node) { return live_.contains(&node); };
  // The parser reads -2*x as -(2*x).
  const bool is_negated = expr.kind == Op::Negate;
  const Expr& term = is_negated ? expr.operands[0] : expr;
  const bool is_open_product = is_product(term) && !(is_negated && term.parenthesized);
  Part& part = sheet_.parts[index];
  const Expr* input = &term;
  if (is_open_product && term.kind == Op::Multiply && !is_live(term.operands[0])) {
    part.factor = {part.span.begin, tokens_.outer(term.operands[0]).end};
    part.setting = tokens_.spelling(is_negated ? part.factor : tokens_.inner(term.operands[0]));
    input = &term.operands[1];
  } else if (is_negated) {
    part.setting = "-1";
  } else if (is_open_product && !is_live(term.operands[1]) &&
             (!is_product(term.operands[0]) || term.operands[0].parenthesized)) {
    const bool divides = term.kind == Op::Divide;
    if (!divides) part.factor = tokens_.outer(term.operands[1]);
    part.setting = divides ? "1/" + tokens_.spelling(tokens_.outer(term.operands[1]))
                           : tokens_.spelling(tokens_.inner(term.operands[1]));
    input = term.operands.data();
  } else {
    return false;
  }
  part.kind = Kind::Gain;
  part.title = part.setting;
  add_input(index, *input, "");
  return true;
}

void Reader::fill_chain(int index, const Expr& chain) {
  const auto continues = is_sum(chain) ? is_sum : is_product;
  std::vector<std::pair<const Expr*, const Expr*>> links;  // Each operand, with the operation before it
  const Expr* left = &chain;
  for (; left == &chain || (continues(*left) && !left->parenthesized && live_.contains(left));
       left = left->operands.data())
    links.emplace_back(&left->operands[1], left);
  const bool is_negated =
      is_sum(chain) && left->kind == Op::Negate && !left->parenthesized && live_.contains(left);
  links.emplace_back(is_negated ? left->operands.data() : left, is_negated ? left : nullptr);

  sheet_.parts[index].kind = is_sum(chain) ? Kind::Sum : Kind::Product;
  for (const auto& [operand, joint] : std::views::reverse(links)) {
    Part& part = sheet_.parts[index];
    const Span sign =
        joint != nullptr ? tokens_.span_at(joint->where) : Span{part.span.begin, part.span.begin};
    const std::string label = joint != nullptr ? tokens_.spelling(sign) : (is_sum(chain) ? "+" : "*");
    if (joint != nullptr) part.anchors.push_back(sign.begin);
    part.signs.push_back(sign);
    part.setting += label;
    add_input(index, *operand, label);
  }
}

/// The blocks within a formula are drawn apart, and named #1, #2, ... in it.
void Reader::fill_formula(int index, const Expr& formula) {
  const Span whole = sheet_.parts[index].span;
  std::string title;
  std::size_t shown = whole.begin;
  const auto show_until = [&](std::size_t offset) {
    const bool is_apart = !title.empty() && tokens_.span(tokens_.index_at(shown)).begin > shown;
    title += (is_apart ? " " : "") + tokens_.spelling({shown, offset});
  };
  int blocks = 0;
  for (std::vector<const Expr*> open = {&formula}; !open.empty();) {
    const Expr& node = *open.back();
    open.pop_back();
    if (has_state(node)) {
      const std::string label = fmt::format("#{}", ++blocks);
      const Span call = tokens_.inner(node);
      show_until(call.begin);
      if (call.begin > shown && tokens_.span(tokens_.index_at(call.begin) - 1).end < call.begin &&
          !title.ends_with(' '))
        title += ' ';
      title += label;
      shown = call.end;
      add_input(index, node, label);
      continue;
    }
    if (is_signal(node))
      add_mention(sheet_.parts[index], State::Wired, node.name,
                  {tokens_.span_at(node.where), tokens_.inner(node)});
    if (syntax::is_open_port(node)) {
      const Span port = tokens_.inner(node);
      add_mention(sheet_.parts[index], State::Open, node.name,
                  {{port.begin, port.begin + node.name.size()}, port});
    }
    for (const Expr& operand : std::views::reverse(node.operands)) open.push_back(&operand);
  }
  if (shown < whole.end) show_until(whole.end);
  Part& part = sheet_.parts[index];
  part.title = title;
  part.setting = tokens_.spelling(whole);
}

}  // namespace orrery::diagram
