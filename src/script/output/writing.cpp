#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

#include "ensemble/share.hpp"
#include "io/number.hpp"
#include "script/expressions/resolver.hpp"
#include "script/statements.hpp"
#include "syntax/history.hpp"
#include "syntax/missing.hpp"

namespace orrery::script {
namespace {

using syntax::Expr;
using Format = command::Write::Format;

/// Collects a statement's text, and hands it on in pieces so that a large array needs no copy.
class Printer {
 public:
  using Sink = std::function<void(std::string_view)>;

  /// A bare printer writes one number to a line, in full.
  explicit Printer(Sink sink, bool bare = false) : sink_(std::move(sink)), bare_(bare) {}

  void text(std::string_view more) {
    text_ += more;
    if (!more.empty()) line_open_ = more.back() != '\n';
    if (text_.size() > kPiece) flush();
  }

  void number(double value) {
    if (syntax::is_missing(value)) return text(bare_ ? "NA\n" : "NA");
    if (std::isnan(value)) value = std::abs(value);  // Its sign depends on the engine
    if (bare_) {
      io::append_number(text_, value);
      text("\n");
    } else {
      std::array<char, 32> digits;
      text({digits.begin(),
            std::to_chars(digits.begin(), digits.end(), value, std::chars_format::general, 6).ptr});
    }
  }

  void number(std::complex<double> value) {
    if (!bare_) text("[");
    number(value.real());
    if (!bare_) text(",");
    number(value.imag());
    if (!bare_) text("]");
  }

  /// Under its name, a row to a line.
  void array(const Variable& variable) {
    const model::Symbol& symbol = *variable.symbol;
    if (!bare_) {
      end_line();
      text(declaration_of(symbol) + '\n');
    }
    const std::size_t width = symbol.shape.size() > 1 ? symbol.shape.back() : kVectorWidth;
    for (std::size_t i = 0, size = symbol.size(); i < size; ++i) {
      element(variable, i);
      if (!bare_) text((i + 1) % width == 0 || i + 1 == size ? "\n" : "\t");
    }
  }

  void element(const Variable& variable, std::size_t index) {
    if (variable.type == Variable::Type::Complex) {
      number(variable.complex_elements()[index]);
    } else {
      number(variable.is_array() ? (*variable.symbol->storage)[variable.symbol->place_of(index)]
                                 : variable.symbol->value);
    }
  }

  void definition(const Variable& variable) {
    if (variable.is_array()) return array(variable);
    text(variable.symbol->name + " = ");
    element(variable, 0);
    text("\n");
  }

  /// Drops what a statement that failed has left.
  void start() {
    text_.clear();
    line_open_ = false;
  }

  void end_line() {
    if (line_open_) text("\n");
  }

  void flush() {
    sink_(text_);
    text_.clear();
  }

 private:
  static constexpr std::size_t kPiece = 1 << 16;
  static constexpr std::size_t kVectorWidth = 8;

  Sink sink_;
  bool bare_;
  bool line_open_ = false;
  std::string text_;
};

/// With the replicas that other ranks hold.
Variable completed(const Variable& variable, const Context& context) {
  if (variable.symbol->replicated)
    context.session.simulator.share().complete(*variable.symbol->storage, context.where());
  return variable;
}

Printer::Sink destination(const std::optional<Expr>& channel, const Context& context) {
  if (!channel) return [&host = context.session.host](std::string_view text) { host.print(text); };
  return [&file = context.session.channels.output(context.channel(*channel), channel->where)](
             std::string_view text) { file.write(text); };
}

std::string in_format(const Expr& expr, Format format, const Context& context) {
  const std::int64_t code = context.whole(expr, 0, "a code");
  if (format == Format::Octal) return fmt::format("{:o}", code);
  if (format == Format::Hexadecimal) return fmt::format("{:X}", code);
  if (code > 255)
    throw syntax::Error(expr.where, fmt::format("a character's code is at most 255, but this is {}", code));
  return {static_cast<char>(code)};
}

/// Adds one item to a statement's text.
using Piece = std::function<void(Printer&)>;

Piece literal(std::string text) {
  return [text = std::move(text)](Printer& printer) { printer.text(text); };
}

bool is_array(const command::Write::Item& item, const Context& context) {
  const auto* expr = std::get_if<Expr>(&item.content);
  return expr != nullptr && expr->kind == Expr::Kind::Name && context.variable(expr->name).is_array();
}

Piece piece_of(const command::Write::Item& item, const Context& context) {
  const auto* expr = std::get_if<Expr>(&item.content);
  if (expr == nullptr) return literal(std::get<std::string>(item.content));
  if (item.format != Format::Decimal)
    return [expr, &item, context](Printer& printer) { printer.text(in_format(*expr, item.format, context)); };
  if (is_array(item, context)) {
    return [array = context.variable(expr->name), context](Printer& printer) {
      printer.array(completed(array, context));
    };
  }
  Scalar value = Resolver(context).any(*expr);
  if (value.is_complex()) return [z = std::move(value.complex)](Printer& printer) { printer.number(z()); };
  return [x = std::move(value.real)](Printer& printer) { printer.number(x()); };
}

std::vector<Piece> pieces_of(const command::Write& node, const Context& context) {
  std::vector<Piece> pieces;
  bool after_array = false;
  for (const command::Write::Item& item : node.items) {
    after_array = is_array(item, context);
    pieces.push_back(piece_of(item, context));
    if (item.separator == ',' && !node.bare && !after_array) pieces.push_back(literal("\t"));
  }
  if (node.items.empty() || node.items.back().separator != ';')
    pieces.push_back(after_array || (node.bare && !node.items.empty()) ? &Printer::end_line : literal("\n"));
  return pieces;
}

void write(const std::vector<Piece>& pieces, Printer& printer) {
  printer.start();
  for (const Piece& piece : pieces) piece(printer);
  printer.flush();
}

}  // namespace

std::string text_of(const command::Write& node, const Context& context) {
  std::string text;
  Printer printer([&](std::string_view piece) { text += piece; }, node.bare);
  write(pieces_of(node, context), printer);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

Action resolve(const command::Write& node, const Context& context) {
  Printer::Sink sink = destination(std::nullopt, context);
  // The channel is looked up each time, as it may have been connected to another file.
  const auto file = std::make_shared<io::AtomicFile*>();
  if (node.channel) sink = [file](std::string_view text) { (*file)->write(text); };
  return [&channel = node.channel, context, file, printer = Printer(std::move(sink), node.bare),
          pieces = pieces_of(node, context)]() mutable {
    if (channel) *file = &context.session.channels.output(context.channel(*channel), channel->where);
    write(pieces, printer);
  };
}

void perform(const command::Note& node, const Context& context) {
  Host& host = context.session.host;
  Printer printer([&host](std::string_view text) { host.note(text); }, node.text.bare);
  if (!node.text.items.empty()) write(pieces_of(node.text, context), printer);
  for (const auto& [first, last] : node.lines) {
    for (const syntax::NumberedLine& line : context.session.program.lines) {
      if (line.number >= first && line.number <= last) host.note(fmt::format("{}\n", line_at(line.where)));
    }
  }
}

void perform(const command::Dump& node, const Context& context) {
  Session& session = context.session;
  Scope all = context.frame.scope;
  all.insert(session.typed.begin(), session.typed.end());
  for (const model::Symbol& symbol : session.workspace.symbols()) {
    if (symbol.defined() && !syntax::is_derived_name(symbol.name))
      all.try_emplace(symbol.name, context.variable(symbol.name));
  }
  Printer printer(destination(node.channel, context));
  for (const auto& [name, variable] : all) {
    if (variable.symbol->defined()) printer.definition(completed(variable, context));
  }
  printer.flush();
}

void perform(const command::Time& /*node*/, const Context& context) {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> text{};
  context.session.host.print(
      {text.data(), std::strftime(text.data(), text.size(), "%F %T\n", localtime_r(&now, &local))});
}

void trace_before(const Context& context) {
  const syntax::Location where = context.where();
  std::string_view text = line_at(where);
  text.remove_prefix(std::min<std::size_t>(where.column - 1, text.size()));
  const std::vector<syntax::Command>& script = context.frame.program.script;
  if (context.index + 1 < script.size()) {
    const syntax::Location next = script[context.index + 1].where;
    if (next.source == where.source && next.line == where.line)
      text = text.substr(0, next.column - where.column);
  }
  context.session.host.print(
      fmt::format("[{}] {}\n", where.line, text.substr(0, text.find_last_not_of(" \t|") + 1)));
}

void trace_after(const Context& context) {
  const auto* assign = context.command().as<command::Assign>();
  if (assign == nullptr || context.variable(assign->target.name).is_array()) return;
  Printer printer(destination(std::nullopt, context));
  printer.text("    ");
  printer.definition(context.variable(assign->target.name));
  printer.flush();
}

}  // namespace orrery::script
