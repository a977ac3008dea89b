#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/arithmetic.hpp"
#include "ir/flat_map.hpp"

/// The upper level of the IR: assignments over whole arrays. Analyses work here, where arrays are still one
/// thing, and a Frame lowers the result to loops.
namespace orrery::ir {

/// The element `offset + strides . (i, k) + lookup_stride * lookup` of a variable, in a pass (i, k) of an
/// Assignment. The lookup, if any, is the operand of the node.
struct Access {
  int variable = 0;
  std::int64_t offset = 0;
  std::array<std::int64_t, 2> strides = {0, 0};
  std::int64_t lookup_stride = 0;
  /// It reads as 0 unless i is in [begin, end).
  std::int64_t begin = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();
  /// The same for k.
  std::int64_t column_begin = 0;
  std::int64_t column_end = std::numeric_limits<std::int64_t>::max();

  bool operator==(const Access&) const = default;
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> window(int axis) const {
    return axis == 0 ? std::pair(begin, end) : std::pair(column_begin, column_end);
  }
  [[nodiscard]] bool is_shifted(int axis) const { return window(axis) != Access().window(axis); }
  [[nodiscard]] bool is_shifted() const { return is_shifted(0) || is_shifted(1); }
  [[nodiscard]] bool reaches(std::int64_t i, std::int64_t k) const {
    return i >= begin && i < end && k >= column_begin && k < column_end;
  }
};

struct Node;
class Operands;

/// An immutable expression. Copies share their nodes, and a shared node is evaluated once.
class Expr : public Arithmetic<Expr> {
 public:
  Expr(double number = 0);  // NOLINT(google-explicit-constructor)
  explicit Expr(Node node);

  static Expr integer(Int value);
  static Expr truth(bool value);
  static Expr read(const Access& access);
  static Expr read(int variable) { return read(Access{.variable = variable}); }
  /// `lookup` must be a whole number that keeps the access in bounds.
  static Expr read(const Access& access, const Expr& lookup);
  /// The pass's i (axis 0) or k (axis 1), as an Int.
  static Expr index(int axis);
  /// The last j <= count - 2 with table[j] <= x, or 0. The table must rise.
  static Expr search(const Access& table, std::int64_t count, const Expr& x);

  /// The last j < count with variable[start + j] <= x, or 0, in a table whose place is known only at run
  /// time.
  static Expr search(int variable, const Expr& start, const Expr& count, const Expr& x);

  static Expr apply(Op op, Operands operands);
  template <Op op, class... Exprs>
  static Expr apply(const Exprs&... operands);

  const Node* operator->() const { return node_.get(); }
  [[nodiscard]] const Node& node() const { return *node_; }
  [[nodiscard]] bool is(const Expr& other) const { return node_ == other.node_; }
  /// Whether anything else holds this node. If not, a walk that meets it need not remember it.
  [[nodiscard]] bool is_shared() const { return node_.use_count() > 1; }
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] bool is_true() const;

 private:
  friend Operands;
  struct Vacant {};
  explicit Expr(Vacant /*tag*/) {}

  std::shared_ptr<const Node> node_;
};

/// Up to three. They lie in their node, as compiling spends much of its time on making and walking nodes.
class Operands {
 public:
  Operands() = default;
  Operands(std::span<const Expr> list) {  // NOLINT(google-explicit-constructor)
    for (const Expr& operand : list) push_back(operand);
  }
  Operands(std::initializer_list<Expr> list) : Operands(std::span(list)) {}
  Operands(const std::vector<Expr>& list)
      : Operands(std::span(list)) {}  // NOLINT(google-explicit-constructor)

  void push_back(Expr operand) { list_.at(size_++) = std::move(operand); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const Expr* begin() const { return list_.data(); }
  [[nodiscard]] const Expr* end() const { return begin() + size_; }
  const Expr& operator[](std::size_t i) const { return list_[i]; }
  Expr& operator[](std::size_t i) { return list_[i]; }

 private:
  std::size_t size_ = 0;
  std::array<Expr, 3> list_ = {Expr(Expr::Vacant()), Expr(Expr::Vacant()), Expr(Expr::Vacant())};
};

struct Node {
  enum class Kind : std::uint8_t {
    Constant,  ///< The bits in `detail`
    Apply,
    Read,
    Index,   ///< Along the axis `detail`
    Search,  ///< In `detail` entries from `access`, or where the second and third operands say
    // A model replaces these two before it is lowered.
    Draw,       ///< A random number in [0, 1); `detail` orders the draws
    Statistic,  ///< Of the operands over all replicas; `detail` says which
  };

  Kind kind = Kind::Constant;
  Op op = Op::Add;
  Type type = Type::Real;
  unsigned axes = 0;  ///< Bit a is set if the value changes along axis a
  Int detail = 0;
  Operands operands;
  Access access;

  [[nodiscard]] bool reads_memory() const { return kind == Kind::Read || kind == Kind::Search; }
};

template <Op op, class... Exprs>
Expr Expr::apply(const Exprs&... operands) {
  Operands list;
  (list.push_back(operands), ...);
  return apply(op, std::move(list));
}

inline std::optional<double> Expr::number() const {
  if (node_->kind != Node::Kind::Constant || node_->type != Type::Real) return std::nullopt;
  return std::bit_cast<double>(node_->detail);
}

inline bool Expr::is_true() const {
  return node_->kind == Node::Kind::Constant && node_->type == Type::Bool && node_->detail != 0;
}

/// Visits each distinct node once, operands first.
void visit(const Expr& expr, const std::function<void(const Expr&)>& visitor);

/// Rebuilds expressions from the leaves up. The rule sees each distinct node once, with its new operands.
class Rewriter {
 public:
  using Rule = std::function<Expr(const Expr&)>;
  explicit Rewriter(Rule rule) : rule_(std::move(rule)) {}
  Expr operator()(const Expr& expr);

 private:
  Expr rewrite(const Expr& expr, bool may_return);

  Rule rule_;
  FlatMap<const Node*, std::size_t> places_;  ///< In `done_`
  std::vector<std::pair<Expr, Expr>> done_;   ///< It holds the original, whose address is the key
};

/// The same node with another access.
Expr with_access(const Expr& expr, const Access& access);
Expr with_axes_swapped(const Expr& expr);

/// The value of an expression without axes. `read` gives an element of a variable.
double evaluate(const Expr& expr, const std::function<double(int variable, std::int64_t element)>& read);

/// `target = value` for each pass (i, k) within `extents`, if `guard` holds. The passes must not depend on
/// each other. With a `reduction`, the values of all i are combined, and the target changes with k alone.
struct Assignment {
  Expr target;
  Expr value;
  Expr guard = Expr::truth(true);
  std::array<std::int64_t, 2> extents = {1, 1};
  std::optional<Op> reduction;
  bool in_order = false;  ///< Pass i may read what pass i - 1 wrote
  /// Neighbours that share this condition run again as long as it holds after them. The guard of the first
  /// governs the whole loop.
  std::optional<Expr> repeat_while;
  /// It belongs to a second evaluation, which corrects the results of the first, and is no recursion.
  bool is_correction = false;

  [[nodiscard]] bool repeats_with(const Assignment& other) const {
    return repeat_while && other.repeat_while && repeat_while->is(*other.repeat_while);
  }
  [[nodiscard]] int variable() const { return target->access.variable; }
  [[nodiscard]] bool is_scalar() const { return extents[0] == 1 && extents[1] == 1; }
  /// Visits the Read and Search nodes of the value, the conditions and the target's lookup.
  void for_each_read(const std::function<void(const Node&)>& visitor) const;
  void rewrite(Rewriter& rewriter);
};

/// One line. Axis 0 is `i` and axis 1 is `k`. A node that is used twice is defined in front, as `$1 = ...;`.
std::string to_string(const Assignment& assignment, const std::function<std::string(int variable)>& name_of);

/// The elements [begin, end) that an access may touch.
struct Footprint {
  Footprint(const Node& node, const std::array<std::int64_t, 2>& extents);

  [[nodiscard]] bool overlaps(const Footprint& other) const {
    return variable == other.variable && begin < other.end && other.begin < end;
  }
  [[nodiscard]] bool covers(const Footprint& other) const {
    return exact && begin <= other.begin && other.end <= end;
  }

  int variable;
  std::int64_t begin;
  std::int64_t end;
  bool exact;
};

/// Whether both nodes name the same element in every pass.
bool same_element(const Node& a, const Node& b);

}  // namespace orrery::ir
