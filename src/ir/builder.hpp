#pragma once

#include <bit>
#include <functional>
#include <optional>
#include <vector>

#include "ir/arithmetic.hpp"
#include "ir/code.hpp"
#include "ir/flat_map.hpp"

namespace orrery::ir {

class Builder;

/// A value of the function being built, or a constant, which belongs to no function.
class Value : public Arithmetic<Value> {
 public:
  Value(double number = 0) : bits_(std::bit_cast<Int>(number)) {}  // NOLINT(google-explicit-constructor)
  static Value constant(Type type, Int bits) {
    Value value(std::bit_cast<double>(bits));
    value.type_ = type;
    return value;
  }
  static Value integer(Int value) { return constant(Type::Int, value); }
  static Value truth(bool value) { return constant(Type::Bool, value ? ~Int{0} : 0); }

  /// Folds what it can, and otherwise adds an instruction.
  static Value apply(Op op, const Value& a, const Value& b = {}, const Value& c = {});
  template <Op op, class... Values>
  static Value apply(const Values&... operands) {
    return apply(op, operands...);
  }

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] bool varying() const { return varying_; }
  [[nodiscard]] bool is_constant() const { return builder_ == nullptr; }
  /// As a product of what no loop changes, perhaps 1, and the rest.
  [[nodiscard]] std::pair<Value, Value> factors() const;
  /// Whether both are known to be the same number.
  [[nodiscard]] bool is(const Value& other) const {
    return builder_ == other.builder_ && bits_ == other.bits_ && type_ == other.type_;
  }

 private:
  friend Builder;
  Builder* builder_ = nullptr;
  Int bits_ = 0;  ///< Of the constant, or the instruction's index
  Type type_ = Type::Real;
  bool varying_ = false;
};

/// A variable that lives in a register.
class Local {
 public:
  Local() = default;
  [[nodiscard]] Value get() const;
  void set(const Value& value) const;

 private:
  friend Builder;
  Builder* builder_ = nullptr;
  int id_ = kNone;
};

struct Buffer {
  int id = kNone;
  bool read_only = false;  ///< Nothing changes it during a call, so loads from it may be shared and hoisted
  bool is_workspace = false;  ///< Lanes that are masked off keep nothing in it, so stores need no mask
};

/// Builds a Function. Code is written for one lane; where a condition varies, the builder turns it into
/// masks. As it goes it folds constants, shares equal values, and moves invariant ones out of loops.
class Builder {
 public:
  using Body = std::function<void()>;
  using IndexedBody = std::function<void(const Value& index)>;

  explicit Builder(std::string name);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  Function finish();

  /// Within `lanes` it has a value per lane, unless it is `uniform`.
  Local local(Value initial, bool uniform = false);
  /// A number that is 0 when the function, or the group of lanes, starts. It may be asked for at any depth.
  Local lasting_local(bool uniform);
  Value load(Buffer buffer, const Value& index);
  /// 0 unless `counter`, a loop's index, is in [begin, end).
  Value load_within(Buffer buffer, const Value& index, const Value& counter, std::int64_t begin,
                    std::int64_t end);
  void store(Buffer buffer, const Value& index, const Value& value);

  void when(const Value& condition, const Body& body);
  /// Runs `body` until it returns false. Lanes drop out one by one.
  void repeat(const std::function<Value()>& body);
  /// The same for a condition that does not vary, which needs no mask.
  void repeat_together(const std::function<Value()>& body);
  void count(std::size_t passes, const IndexedBody& body);
  /// For passes that do not depend on each other. Within another `lanes`, it is the same as `count`.
  void lanes(std::size_t passes, const IndexedBody& body);
  /// The Add or the Max of `term` over such passes.
  Value reduce(Op op, std::size_t passes, const std::function<Value(const Value& index)>& term);
  /// Several at once, in one loop. `terms` gives a value for each of the `results`.
  std::vector<Value> reduce(Op op, std::size_t passes, std::size_t results,
                            const std::function<Value(const Value& index, std::size_t result)>& terms);
  void call(int function);
  void call_back(Buffer callback);

  Value any(const Value& condition);
  Value share(const Value& condition);
  Value first(const Value& value);
  [[nodiscard]] bool in_lanes() const { return lane_ != kNone; }

 private:
  friend Value;
  friend Local;

  struct Scope {
    int region = 0;
    bool is_loop = false;
    Value mask = Value::truth(true);
    FlatMap<int, std::optional<Value>> locals;  ///< By number from 1. Empty once an inner scope has set it
    std::vector<int> assigned;
  };

  /// A pure instruction, which serves for as long as its region is open.
  struct Shared {
    int id = kNone;
    int region = kNone;
  };

  /// The value at an address, which serves until the next store to that buffer, call or change of scope.
  struct Remembered {
    Instruction load;
    int id = kNone;
  };

  int id_of(const Value& value);
  Value value_of(int id);
  int create(const Instruction& instruction, std::size_t depth);
  int append(const Instruction& instruction);
  int share_instruction(const Instruction& instruction);
  Value pure(const Instruction& instruction) { return value_of(share_instruction(instruction)); }
  void remember(const Instruction& load, int id);
  void forget_loads() { oldest_load_ = loads_.size(); }
  Instruction load_instruction(Buffer buffer, const Value& index);
  Value read(const Instruction& instruction, Buffer buffer);
  Value apply(Op op, const Value& a, const Value& b, const Value& c);
  std::optional<Value> flag_test(Op op, const Value& a, const Value& b);
  Value across_lanes(Instruction::Kind kind, Type type, const Value& value);
  Value get(int local);
  void set(int local, const Value& value);
  int mask_id();
  std::optional<Value> offset_from_lane(const Value& index);
  void nest(Instruction instruction, const std::function<void(int id)>& body);

  Function function_;
  std::vector<Scope> scopes_;
  std::vector<std::size_t> depths_;      ///< The scope that defines each value
  FlatMap<std::size_t, Shared> shared_;  ///< By hash
  std::vector<Remembered> loads_;
  // Positions in `loads_`: the latest for each hash, and the oldest that serves in each buffer and in all.
  FlatMap<std::size_t, std::size_t> latest_loads_;
  FlatMap<std::int64_t, std::size_t> oldest_loads_;
  std::size_t oldest_load_ = 0;
  int lane_ = kNone;
};

}  // namespace orrery::ir
