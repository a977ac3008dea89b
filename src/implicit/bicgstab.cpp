#include "implicit/bicgstab.hpp"

#include <Eigen/Core>
#include <cmath>

namespace orrery::implicit {
namespace {

/// The residual that may be left, as a share of the tolerance.
constexpr double kResidual = 0.02;

}  // namespace

Bicgstab::Bicgstab(OdeSystem& system)
    : system_(system),
      search_(system.size() + 1),
      residual_(search_),
      shadow_(system.size()),
      moved_search_(shadow_),
      moved_residual_(shadow_),
      rates_(shadow_) {}

int Bicgstab::solve(const Problem& problem, std::span<double> x) {
  // Sums run over aligned memory alone, so their order is always the same.
  using Vector = Eigen::Map<Eigen::VectorXd, Eigen::Aligned64>;
  const auto size = std::ssize(x);
  Eigen::Map<Eigen::VectorXd> solution(x.data(), size);
  const Eigen::Map<const Eigen::VectorXd> weights(problem.weights, size);
  Vector p(search_.data(), size);
  Vector r(residual_.data(), size);
  Vector shadow(shadow_.data(), size);
  Vector ap(moved_search_.data(), size);
  Vector ar(moved_residual_.data(), size);

  int products = 0;
  const auto multiply = [&](Vector& direction, Vector& product) {
    system_.tangents(problem.t, problem.y, rates_.data(), {direction.data(), x.size() + 1}, product.data());
    product = direction - problem.gamma * product;
    ++products;
  };
  const auto is_solved = [&] { return r.cwiseProduct(weights).cwiseAbs().maxCoeff() <= kResidual; };

  p = shadow = r = solution;
  if (is_solved()) return 0;
  solution.setZero();
  for (double rho = r.squaredNorm(); products < problem.most_products;) {
    multiply(p, ap);
    const double alpha = rho / shadow.dot(ap);
    r -= alpha * ap;
    multiply(r, ar);
    const double omega = ar.dot(r) / (ar.squaredNorm() + 1e-300);
    if (!std::isfinite(omega)) break;
    solution += alpha * p + omega * r;
    r -= omega * ar;
    if (is_solved()) return products;
    const double next_rho = shadow.dot(r);
    p = r + next_rho / rho * alpha / omega * (p - omega * ap);
    rho = next_rho;
  }
  return problem.most_products + 1;
}

}  // namespace orrery::implicit
