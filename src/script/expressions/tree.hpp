#pragma once

#include <complex>
#include <concepts>
#include <functional>
#include <memory>
#include <utility>

#include "algebra/matrix.hpp"
#include "ir/builder.hpp"

/// The script's typed tree. Its leaves are constants and slots, and its types are Real, Complex, Matrix and
/// Action. Names, shapes and counts of arguments were settled by the Resolver, so no node looks at them.
///
/// A node states its meaning once, as a template over a machine: the Evaluator computes it at once, and the
/// Emitter builds it into the IR. A node that takes no machine is only ever evaluated.
namespace orrery::script {

struct Evaluator;
class Emitter;
struct Block;

/// Thrown by a tree that cannot be emitted, or is too large to be.
struct Declined {};

/// Any node that evaluates to an `Evaluated`. Copies share it.
template <class Evaluated, class Emitted>
class Tree {
 public:
  Tree() = default;
  template <class Node>
  requires(!std::same_as<Node, Tree>) Tree(Node node)  // NOLINT(google-explicit-constructor)
      : root_(std::make_shared<RootOf<Node>>(std::move(node))) {}

  Evaluated operator()() const { return root_->evaluate(); }
  Emitted emit(Emitter& emitter) const { return root_->emit(emitter); }

  explicit operator bool() const { return root_ != nullptr; }
  bool operator==(const Tree&) const = default;

 private:
  struct Root {
    virtual ~Root() = default;
    virtual Evaluated evaluate() = 0;
    virtual Emitted emit(Emitter& emitter) = 0;
  };

  template <class Node, class Machine = Evaluator>
  struct RootOf final : Root {
    explicit RootOf(Node node) : node(std::move(node)) {}

    Evaluated evaluate() override {
      if constexpr (std::invocable<Node&>) {
        return node();
      } else if constexpr (Machine machine; std::is_void_v<Evaluated>) {
        node(machine);
      } else {
        return node(machine).real();
      }
    }

    Emitted emit([[maybe_unused]] Emitter& emitter) override {
      if constexpr (std::invocable<Node&>) {
        throw Declined();
      } else {
        return node(emitter);
      }
    }

    Node node;
  };

  std::shared_ptr<Root> root_;
};

/// A statement.
using Action = Tree<void, void>;

/// Most operands are slots or constants, so those need no node.
class Real {
 public:
  explicit Real(double constant = 0) : constant_(constant) {}
  explicit Real(double* slot) : slot_(slot) {}
  template <class Node>
  requires(std::is_class_v<Node> && !std::same_as<Node, Real>) explicit Real(Node node)
      : tree_(std::move(node)) {}

  double operator()() const {
    if (slot_ != nullptr) return *slot_;
    return tree_ ? tree_() : constant_;
  }

 private:
  friend Emitter;
  double* slot_ = nullptr;
  double constant_ = 0;
  Tree<double, ir::Value> tree_;
};

/// The IR has no complex numbers.
using Complex = std::function<std::complex<double>()>;

/// A number of either type.
struct Scalar {
  Scalar(Real real) : real(std::move(real)) {}
  Scalar(Complex complex) : complex(std::move(complex)) {}

  [[nodiscard]] bool is_complex() const { return static_cast<bool>(complex); }
  [[nodiscard]] Complex as_complex() &&;

  Real real;
  Complex complex;
};

/// A place in the storage that subvectors share. A scalar's slot is a storage of its own.
struct Cell {
  double* storage = nullptr;
  algebra::Index offset = 0;

  bool operator==(const Cell&) const = default;
};

/// An array, or a node that leaves its value at a `place` of fixed shape. A vector is a column.
struct Matrix {
  algebra::Matrix place;
  Tree<void, Block> tree;
  double* storage = nullptr;  ///< Of an array
};

}  // namespace orrery::script
