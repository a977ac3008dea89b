#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "script/expressions/resolver.hpp"
#include "script/runs/sweep.hpp"
#include "script/statements.hpp"
#include "syntax/missing.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;

/// Gives the next number for `target`, or nothing to leave it and the rest as they are.
using Supply = std::function<std::optional<double>(const Expr& target)>;

/// Fills scalars, elements and whole arrays in turn. False if the supply ran out.
bool fill(const std::vector<Expr>& targets, const Context& context, const Supply& supply,
          bool skip_overridden = false) {
  const auto next = [&](const Expr& target) {
    const std::optional<double> value = supply(target);
    if (value && syntax::is_missing(*value)) context.session.admit_missing();
    return value;
  };
  for (const Expr& target : targets) {
    const Variable variable = context.variable(target.name);
    if (target.kind == Expr::Kind::Name && variable.is_array()) {
      for (double& element : context.array(target).elements()) {
        const std::optional<double> value = next(target);
        if (!value) return false;
        element = variable.convert(*value);
      }
      continue;
    }
    Override* const forced = context.session.override_of(target);
    const bool is_forced = forced != nullptr && forced->applies_to(target);
    if (is_forced) forced->target = &target;
    const std::optional<double> value = is_forced && skip_overridden ? forced->value : next(target);
    if (!value && target.kind == Expr::Kind::Name && !variable.symbol->defined()) variable.symbol->set(0);
    if (!value) return false;
    (is_forced ? store_override(target, *forced, context) : Resolver(context).store(target, Real(*value)))();
  }
  return true;
}

double next_datum(const Expr& target, const Context& context) {
  Session& session = context.session;
  const std::vector<syntax::Command>& script = session.program.script;
  const std::vector<std::size_t>& lists = session.landmarks_of(session.program).data;
  for (auto list = std::ranges::lower_bound(lists, session.data_command); list != lists.end(); ++list) {
    if (std::exchange(session.data_command, *list) != *list) session.data_item = 0;
    const syntax::Command& candidate = script[*list];
    if (const auto* invalid = candidate.as<syntax::Invalid>()) throw Error(invalid->error);
    const std::vector<Expr>& values = candidate.as<command::Data>()->values;
    if (session.data_item >= values.size()) continue;
    const Expr& value = values[session.data_item++];
    const syntax::Quantity quantity = session.dates.quantity_of(value);
    if (quantity != syntax::Quantity::Number) session.dates.set(target.name, quantity);
    return context.value(value);
  }
  throw Error(target.where, fmt::format("the `data` lists ran out while reading '{}'", target.name),
              "add values, or `restore` to read them again");
}

/// An entry of a file, or an answer, may be an expression.
double evaluate(std::string text, const Context& context) {
  if (const std::optional<double> number = plain_number(text)) return *number;
  if (text == "NA" && !context.variable(text).symbol->defined()) return syntax::kMissing;
  Session& session = context.session;
  const auto& [source, expr] = session.entries.emplace_back(std::move(text));
  const std::size_t exported = session.renamed.size();
  const double value = context.value(expr);
  // It has to stay only if the simulator has seen it.
  if (session.renamed.size() == exported) session.entries.pop_back();
  return value;
}

std::optional<double> ask(const Expr& target, const Context& context) {
  Host& host = context.session.host;
  for (;;) {
    const std::optional<std::string> answer = host.read_line(to_string(target) + "? ");
    if (!answer) {
      throw Error(target.where, fmt::format("`input` got no value for '{}'", target.name),
                  fmt::format("supply one on standard input, or with --set {}=VALUE", target.name));
    }
    if (*answer == "!") return std::nullopt;
    try {
      return evaluate(*answer, context);
    } catch (const Error& error) {
      host.warn(target.where, error.message + "; try again, or type ! to skip");
    }
  }
}

/// A program that goes on with `if eof` expects to read past the end.
bool tests_eof_next(const Context& context) {
  const std::vector<syntax::Command>& script = context.frame.program.script;
  const auto* test =
      context.index + 1 < script.size() ? script[context.index + 1].as<command::If>() : nullptr;
  return test != nullptr && test->condition.name == "eof";
}

std::optional<double> next_number(InputFile& file, const Expr& target, const Context& context) {
  if (file.is_table()) return file.number();
  const std::optional<std::string> entry = file.entry(target.where);
  try {
    return entry ? std::optional(evaluate(*entry, context)) : std::nullopt;
  } catch (const Error& error) {
    throw Error(target.where,
                fmt::format("line {} of '{}' has `{:.40}` where a number should be", file.line(), file.name(),
                            entry.value_or("")),
                error.message);
  }
}

void input_from_file(const command::Input& node, const Context& context) {
  InputFile& file = context.session.channels.input(context.channel(*node.channel), node.channel->where);
  const Expr& last = node.targets.back();
  const std::vector<std::size_t>& shape = context.variable(last.name).symbol->shape;
  file.last_matrix.reset();
  if (last.kind == Expr::Kind::Name && shape.size() == 2) {
    if (node.targets.size() == 1) file.expect_matrix(shape[0], shape[1]);
    file.last_matrix = {last.name, last.where};
  }
  const bool tested = tests_eof_next(context);
  const bool complete = fill(node.targets, context, [&](const Expr& target) {
    const std::optional<double> number = next_number(file, target, context);
    if (!number && !tested) {
      throw Error(target.where, fmt::format("'{}' ended while reading '{}'", file.name(), target.name),
                  "read fewer values, or follow this statement with `if eof then`");
    }
    return number;
  });
  for (const std::string& remark : file.take_remarks()) context.session.host.remark(context.where(), remark);
  for (const std::string& doubt : file.take_doubts()) context.session.host.warn(context.where(), doubt);
  context.session.eof = tested ? !complete : file.at_end(context.where());
}

}  // namespace

void perform(const command::Read& node, const Context& context) {
  fill(node.targets, context, [&](const Expr& target) { return next_datum(target, context); });
}

void perform(const command::Restore& node, const Context& context) {
  context.session.data_command = node.place ? find_place(*node.place, context).command : 0;
  context.session.data_item = 0;
}

void perform(const command::Input& node, const Context& context) {
  if (node.channel) {
    input_from_file(node, context);
  } else {
    fill(
        node.targets, context, [&](const Expr& target) { return ask(target, context); },
        /*skip_overridden=*/true);
  }
}

void perform(const command::Connect& node, const Context& context) {
  const Host::Access access = node.output ? Host::Access::Write : Host::Access::Read;
  context.session.channels.connect(context.channel(node.channel), node.file, access, context.where());
  if (!node.output) context.session.eof = false;
}

void perform(const command::Disconnect& node, const Context& context) {
  if (node.channels.empty()) context.session.channels.disconnect_all();
  for (const Expr& channel : node.channels) context.session.channels.disconnect(context.channel(channel));
}

}  // namespace orrery::script
