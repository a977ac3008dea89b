#include "analysis/homotopy.hpp"

#include "analysis/continuation.hpp"

namespace orrery::analysis {
namespace {

/// Its unknowns are the states, and then s as a multiple of the fastest rate.
class Homotopy : public System {
 public:
  explicit Homotopy(Balance& balance)
      : balance_(balance), size_(balance.states()), start_(balance.model().present().head(size_)) {}

  [[nodiscard]] Vector point_of(const Vector& y) const { return balance_.with_inputs(y.head(size_)); }
  void move_to(const Vector& y) override {
    balance_.move_to(point_of(y));
    pulls_ = balance_.rate_scales();
  }
  Vector residual(const Vector& y) override {
    return balance_.residual(point_of(y)).head(size_) - y[size_] * pull_at(y);
  }
  Vector rounding(const Vector& y) override {
    return balance_.rounding(point_of(y)).head(size_) +
           std::abs(y[size_]) * pulls_.cwiseProduct(y.head(size_).cwiseAbs() + start_.cwiseAbs());
  }
  Sparse jacobian(const Vector& y) override {
    Sparse slopes = Sparse(balance_.jacobian(point_of(y)).topLeftCorner(size_, size_)) -
                    Sparse(Vector(y[size_] * pulls_).asDiagonal());
    slopes.conservativeResize(size_, size_ + 1);
    slopes.rightCols(1) = Vector(-pull_at(y)).sparseView();
    return slopes;
  }

 private:
  [[nodiscard]] Vector pull_at(const Vector& y) const { return pulls_.cwiseProduct(y.head(size_) - start_); }

  Balance& balance_;
  Eigen::Index size_;
  Vector start_;
  Vector pulls_;
};

}  // namespace

void follow_homotopy(Balance& balance, const std::function<bool(const Vector& point)>& is_done) {
  constexpr double kFirst = 100;
  constexpr double kLast = 1e-14;
  constexpr double kStep = 0.3;
  constexpr Eigen::Index kMostSteps = 2000;
  constexpr Eigen::Index kMostWork = 200'000;  // Steps times states
  const Eigen::Index size = balance.states();
  if (size == 0) return;
  Homotopy homotopy(balance);
  Vector start = Vector::Constant(size + 1, kFirst);
  start.head(size) = balance.model().present().head(size);
  const Vector heading = Vector::Unit(size + 1, size);
  const std::optional<Vector> root = root_on_plane(homotopy, start, heading, start.cwiseAbs(), {});
  if (!root) return;
  Continuation path(homotopy, balance.model(), *root, kLast);
  double offered = 1;
  for (Eigen::Index steps = std::min(kMostSteps, kMostWork / size); steps > 0 && offered > kLast; --steps) {
    if (!path.step(kStep)) break;
    if (path.knot().parameter() > 0.1 * offered) continue;
    offered = path.knot().parameter();
    if (is_done(homotopy.point_of(path.knot().y))) return;
  }
}

}  // namespace orrery::analysis
