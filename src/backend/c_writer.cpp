#include "backend/c_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

#include "ir/builder.hpp"
#include "ir/word.hpp"

namespace orrery::backend {
namespace {

using ir::Instruction;
using ir::kNone;
using ir::Op;
using ir::Type;
using Kind = Instruction::Kind;

constexpr std::size_t kLineWidth = 110;
constexpr std::size_t kLongestInlined = 60;
/// Beyond so many calls of a function, its copies cost more to compile and to fetch than they save.
constexpr std::size_t kMostInlined = 24;

constexpr std::string_view kHelpers = R"({inline} double least(double a, double b) {{ return a < b ? a : b; }}
{inline} double most(double a, double b) {{ return a > b ? a : b; }}
{inline} Int int_least(Int a, Int b) {{ return a < b ? a : b; }}
{inline} Int shift_up(Int a, Int b) {{ return a << (b & 63); }}
{inline} Int shift_down(Int a, Int b) {{ return a >> (b & 63); }}
)";

/// Wraps the expansion of ir::elementary, whose rounding by addition -ffast-math would optimise away.
constexpr std::string_view kElementary = R"({wrapper} double own_{name}(double x{double_y}) {{
#ifndef __FAST_MATH__
  double m[4] = {{x{y}}};
  expand_{name}(m);
  if (m[3] == 0) return m[2];
#endif
  return {library}{name}(x{y});
}}
)";

/// Reads the arguments from elements 0 and 1. Element 2 takes the result, and element 3 whether it is void.
template <Op op, int... kArguments>
ir::Function expansion_of() {
  using ir::Value;
  ir::Builder code("expand_" + c_name(op));
  const ir::Buffer buffer{.id = 0};
  const std::array in = {code.load(buffer, Value::integer(kArguments))...};
  code.store(buffer, Value::integer(2), ir::elementary::expand<op>(in[kArguments]...));
  if constexpr (ir::elementary::kHasUnusualArguments<op>)
    code.store(buffer, Value::integer(3), indicator(ir::elementary::is_unusual<op>(in[kArguments]...)));
  return code.finish();
}

const std::map<Op, ir::Function (*)()>& expansions() {
#define ORRERY_EXPANSION(name, ...) {Op::name, expansion_of<Op::name, 0>},
  static const std::map<Op, ir::Function (*)()> all = {{Op::Pow, expansion_of<Op::Pow, 0, 1>},
                                                       ORRERY_EXPANDED_FUNCTIONS(ORRERY_EXPANSION)};
#undef ORRERY_EXPANSION
  return all;
}

template <class T>
constexpr Type kTypeOf = std::is_same_v<T, ir::Real> ? Type::Real
                                                     : (std::is_same_v<T, ir::Int> ? Type::Int : Type::Bool);

template <class Result, class... Parameters>
std::vector<Type> parameter_types(Result (* /*function*/)(Parameters...)) {
  return {kTypeOf<Parameters>...};
}

std::vector<Type> operand_types(Op op) {
#define ORRERY_TYPES(name, ...) \
  case Op::name: return parameter_types(+ir::Meaning<Op::name>::kFunction);
  switch (op) { ORRERY_OPERATIONS(ORRERY_TYPES) }
#undef ORRERY_TYPES
  return {};
}

/// With `{}` for each operand. One that ends in a bracket is a call.
std::string pattern_of(Op op, const Dialect& dialect) {
  switch (op) {
    case Op::Add:
    case Op::IntAdd: return "{} + {}";
    case Op::Subtract: return "{} - {}";
    case Op::Multiply:
    case Op::IntTimes: return "{} * {}";
    case Op::Divide: return "{} / {}";
    case Op::Fma: return "fma({}, {}, {})";
    case Op::Negate: return "-{}";
    case Op::Abs: return "fabs({})";
    case Op::CopySign: return "copysign({}, {})";
    case Op::Min: return "least({}, {})";
    case Op::Max: return "most({}, {})";
    case Op::Sqrt: return "sqrt({})";
    case Op::Floor: return "floor({})";
    case Op::Less:
    case Op::IntLess: return "{} < {}";
    case Op::LessEqual: return "{} <= {}";
    case Op::Equal: return "{} == {}";
    case Op::And: return "{} && {}";
    case Op::Or: return "{} || {}";
    case Op::Not: return "!{}";
    case Op::Select: return "{} ? {} : {}";
    case Op::IntMin: return "int_least({}, {})";
    case Op::BitAnd: return "{} & {}";
    case Op::BitOr: return "{} | {}";
    case Op::BitXor: return "{} ^ {}";
    case Op::ShiftUp: return "shift_up({}, {})";
    case Op::ShiftDown: return "shift_down({}, {})";
    case Op::Bits: return "bits({})";
    case Op::FromBits: return "from_bits({})";
    case Op::Poisson: return "poisson_variate({}, {})";
    case Op::Binomial: return "binomial_variate({}, {}, {})";
    default:
      return std::string(expansions().contains(op) ? "own_" : dialect.library) + c_name(op) +
             (signature(op).arity == 1 ? "({})" : "({}, {})");
  }
}

std::string_view name_of(Type type) {
  if (type == Type::Real) return "double";
  return type == Type::Int ? "Int" : "bool";
}

struct Text {
  std::string text;
  bool is_atom = true;

  [[nodiscard]] std::string atom() const { return is_atom ? text : '(' + text + ')'; }
};

/// Each lane is a group of its own. A mask then holds wherever a statement is reached, so only loads, which
/// may have left their If, need theirs.
class FunctionWriter {
 public:
  FunctionWriter(const ir::Function& function, std::span<const std::string> names, const Dialect& dialect)
      : function_(function), names_(names), dialect_(dialect), uses_(function.instructions.size()) {
    function.walk(0, [&](int /*id*/, Instruction instruction) {
      if (instruction.kind != Kind::Load && instruction.kind != Kind::LoadRun) instruction.mask = kNone;
      instruction.for_each_input([&](int input) { ++uses_[input]; });
    });
  }

  std::string write(const std::string& head) {
    code_ = head + " {";
    start_line();
    declare_locals();
    write_region(0);
    close();
    return code_ + '\n';
  }

 private:
  [[nodiscard]] Text applied(Op op, const std::vector<Text>& operands) const {
    std::string text = pattern_of(op, dialect_);
    const bool is_call = text.ends_with(')');
    for (const Text& operand : operands)
      text.replace(text.find("{}"), 2, is_call ? operand.text : operand.atom());
    return {text, is_call};
  }

  [[nodiscard]] Text constant(Type type, std::int64_t bits) const {
    if (type == Type::Bool) return {bits != 0 ? "true" : "false"};
    if (type == Type::Int) return {fmt::format("{}u", static_cast<ir::Int>(bits))};
    return {dialect_.number(std::bit_cast<double>(bits)), bits >= 0};
  }

  /// The same bits as another type. A truth value has all of its bits set, or none.
  [[nodiscard]] Text converted(const Text& value, Type from, Type to) const {
    if (from == to) return value;
    Text word = value;
    if (from == Type::Real) word = applied(Op::Bits, {value});
    if (from == Type::Bool) word = {"(Int)0 - " + value.atom(), false};
    if (to == Type::Bool) return {word.atom() + " != 0", false};
    return to == Type::Real ? applied(Op::FromBits, {word}) : word;
  }

  void start_line() {
    code_ += '\n';
    line_start_ = code_.size();
    is_line_empty_ = true;
  }

  /// Statements share lines, since there are thousands of them.
  void put(const std::string& text) {
    if (!is_line_empty_ && code_.size() - line_start_ + text.size() >= kLineWidth) start_line();
    code_.append(std::exchange(is_line_empty_, false) ? depth_ : 1, ' ');
    code_ += text;
  }

  /// Values that wait for their use may read what a statement changes, so they get their names before it.
  void declare_waiting() {
    for (const auto& [id, value] : std::exchange(waiting_, {})) declare(id, value);
  }

  void statement(const std::string& text) {
    declare_waiting();
    put(text);
  }

  void open(const std::string& head) {
    declare_waiting();
    if (!is_line_empty_) start_line();
    put(head.empty() ? "{" : head + " {");
    depth_ += 2;
    start_line();
  }

  void close() {
    depth_ -= 2;
    if (!is_line_empty_) start_line();
    code_.append(depth_, ' ');
    code_ += '}';
    if (depth_ > 0) start_line();
  }

  void declare(int id, const Text& value) {
    put(fmt::format("{} v{} = {};", name_of(function_.instructions[id].type), id, value.text));
  }

  /// A short value with one use is written where it is used.
  void define(int id, Text value) {
    if (uses_[id] == 0) return;
    if (uses_[id] > 1 || value.text.size() > kLongestInlined) return declare(id, value);
    waiting_.emplace(id, std::move(value));
  }

  void declare_locals() {
    std::map<Type, std::set<std::int64_t>> used;
    function_.walk(0, [&](int /*id*/, const Instruction& instruction) {
      if (instruction.kind == Kind::Get || instruction.kind == Kind::Set || instruction.kind == Kind::Reduce)
        used[function_.locals[instruction.subject].type].insert(instruction.subject);
    });
    for (const auto& [type, locals] : used) {
      put(fmt::format("{}{}", dialect_.maybe_unused, name_of(type)));
      for (const std::int64_t local : locals)
        put(fmt::format("r{}{}{}", local, dialect_.zeroed, local == *locals.rbegin() ? ';' : ','));
      start_line();
    }
  }

  Text use(int id, Type type) {
    const Instruction& instruction = function_.instructions[id];
    if (instruction.kind == Kind::Constant) return constant(type, instruction.subject);
    const auto waiting = waiting_.extract(id);
    return converted(waiting ? waiting.mapped() : Text{fmt::format("v{}", id)}, instruction.type, type);
  }

  std::string element(const Instruction& access, bool adds_lane) {
    const Instruction& index = function_.instructions[access.operands[0]];
    Element element{.buffer = access.subject, .plus_lane = adds_lane ? fmt::format(" + v{}", lane_) : ""};
    if (index.kind == Kind::Constant) element.known_index = index.subject;
    element.index = use(access.operands[0], Type::Int).atom();
    return dialect_.element(element);
  }

  Text loaded(const Instruction& load) {
    std::vector<std::string> tests;
    if (load.mask != kNone) tests.push_back(use(load.mask, Type::Bool).atom());
    if (load.kind == Kind::LoadRun) {
      if (load.begin > 0) tests.push_back(fmt::format("v{} >= {}", lane_, load.begin));
      if (load.end < function_.instructions[lane_].end)
        tests.push_back(fmt::format("v{} < {}", lane_, std::max<std::int64_t>(load.end, 0)));
    }
    const std::string place = element(load, load.kind == Kind::LoadRun);
    if (tests.empty()) return {place};
    return {fmt::format("{} ? {} : 0.0", fmt::join(tests, " && "), place), false};
  }

  void assign(const std::string& target, const Text& value) {
    if (value.text != target) statement(fmt::format("{} = {};", target, value.text));
  }

  /// The partial results `first`, `first + stride`, ... of a reduction, combined in halves.
  [[nodiscard]] Text combined(int reduction, int first, int stride) const {
    if (stride == ir::kPartialSums) return {fmt::format("v{}[{}]", reduction, first)};
    return applied(function_.instructions[reduction].op,
                   {combined(reduction, first, 2 * stride), combined(reduction, first + stride, 2 * stride)});
  }

  void write_loop(int id, const Instruction& loop) {
    std::vector<int> reductions;
    if (loop.kind == Kind::Lanes) {
      lane_ = id;
      function_.walk(loop.body, [&](int inner, const Instruction& instruction) {
        if (instruction.kind != Kind::Reduce) return;
        if (!dialect_.lane.empty()) throw std::invalid_argument("work items cannot reduce across lanes");
        reductions.push_back(inner);
        statement(fmt::format("std::array<double, {0}> v{1}; v{1}.fill({2});", ir::kPartialSums, inner,
                              dialect_.number(instruction.op == Op::Add ? 0 : -HUGE_VAL)));
      });
    }
    if (loop.kind == Kind::Lanes && !dialect_.lane.empty()) {
      open("");
      declare(id, {std::string(dialect_.lane)});
    } else {
      open(fmt::format("for (Int v{0} = 0; v{0} < {1}; ++v{0})", id, loop.end));
    }
    write_region(loop.body);
    close();
    for (const int reduction : reductions)
      assign(fmt::format("r{}", function_.instructions[reduction].subject), combined(reduction, 0, 1));
  }

  void write_region(int region) {
    for (const int id : function_.regions[region]) write(id, function_.instructions[id]);
  }

  void write(int id, const Instruction& instruction) {
    const auto [a, b, c] = instruction.operands;
    const auto local = [&] { return fmt::format("r{}", instruction.subject); };
    switch (instruction.kind) {
      case Kind::Constant: return;
      case Kind::Apply: {
        std::vector<Text> operands;
        for (const Type type : operand_types(instruction.op))
          operands.push_back(use(instruction.operands[operands.size()], type));
        return define(id, converted(applied(instruction.op, operands), signature(instruction.op).result,
                                    instruction.type));
      }
      case Kind::Get: return define(id, {local()});
      case Kind::Set: return assign(local(), use(a, function_.locals[instruction.subject].type));
      case Kind::Load:
      case Kind::LoadRun: return define(id, loaded(instruction));
      case Kind::Store:
      case Kind::StoreRun:
        return assign(element(instruction, instruction.kind == Kind::StoreRun), use(b, Type::Real));
      case Kind::Any:
      case Kind::First: return define(id, use(a, instruction.type));
      case Kind::Share: return define(id, applied(Op::Select, {use(a, Type::Bool), {"1.0"}, {"0.0"}}));
      case Kind::Reduce: {
        const Text partial{fmt::format("v{}[v{} % {}]", id, lane_, ir::kPartialSums)};
        return assign(partial.text, applied(instruction.op, {use(a, Type::Real), partial}));
      }
      case Kind::If:
        open(fmt::format("if ({})", use(a, Type::Bool).text));
        write_region(instruction.body);
        return close();
      case Kind::Repeat:
        open("for (;;)");
        write_region(instruction.body);
        statement(fmt::format("if (!{}) {{ break; }}", use(a, Type::Bool).atom()));
        return close();
      case Kind::For:
      case Kind::Lanes: return write_loop(id, instruction);
      case Kind::Call:
        return statement(fmt::format("{}({});", names_[instruction.subject], dialect_.arguments));
      case Kind::CallBack: throw std::invalid_argument("code that calls its host cannot stand alone");
    }
  }

  const ir::Function& function_;
  std::span<const std::string> names_;
  const Dialect& dialect_;
  std::vector<int> uses_;
  std::map<int, Text> waiting_;
  int lane_ = kNone;
  std::string code_;
  std::size_t line_start_ = 0;
  std::size_t depth_ = 2;
  bool is_line_empty_ = true;
};

}  // namespace

std::string c_name(Op op) {
  std::string name(signature(op).name);
  name[0] = static_cast<char>(std::tolower(name[0]));
  return name;
}

Operations operations_of(const ir::Module& module) {
  Operations used;
  for (const ir::Function& function : module.functions) {
    function.walk(0, [&](int /*id*/, const Instruction& instruction) {
      if (instruction.kind == Kind::Apply) ++used[instruction.op];
    });
  }
  return used;
}

std::string c_helpers(const Operations& operations, Dialect dialect) {
  const auto filled = [&](std::string_view pattern, const auto&... arguments) {
    return fmt::format(fmt::runtime(pattern), fmt::arg("inline", dialect.inline_function), arguments...);
  };
  dialect.element = [](const Element& element) { return fmt::format("m[{}]", element.index); };
  std::string text = filled(kHelpers);
  for (const auto& [op, make] : expansions()) {
    if (!operations.contains(op)) continue;
    const ir::Function expansion = make();
    const bool is_binary = signature(op).arity == 2;
    text += c_function(expansion,
                       filled("{inline} void {name}({unused}double* m)", fmt::arg("name", expansion.name),
                              fmt::arg("unused", dialect.maybe_unused)),
                       {}, dialect);
    text +=
        filled(kElementary,
               fmt::arg("wrapper",
                        operations.at(op) > kMostInlined ? dialect.shared_function : dialect.inline_function),
               fmt::arg("name", c_name(op)), fmt::arg("library", dialect.library),
               fmt::arg("double_y", is_binary ? ", double y" : ""), fmt::arg("y", is_binary ? ", y" : ""));
  }
  return text;
}

std::string c_function(const ir::Function& function, const std::string& head,
                       std::span<const std::string> names, const Dialect& dialect) {
  return FunctionWriter(function, names, dialect).write(head);
}

}  // namespace orrery::backend
