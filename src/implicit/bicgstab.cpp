#include "implicit/bicgstab.hpp"

#include <Eigen/Core>
#include <cmath>

namespace orrery::implicit {
namespace {

/// It stops once each element of the residual is within this share of its state's tolerance.
constexpr double kResidual = 0.02;

}  // namespace

Bicgstab::Bicgstab(OdeSystem& system)
    : system_(system),
      cycled_search_(system.size() + 1),
      cycled_residual_(cycled_search_),
      search_(cycled_search_),
      residual_(search_),
      shadow_(system.size()),
      search_product_(shadow_),
      residual_product_(shadow_),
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
  Vector ap(search_product_.data(), size);
  Vector ar(residual_product_.data(), size);

  int products = 0;
  Vector cycled_p(problem.preconditioner != nullptr ? cycled_search_.data() : p.data(), size);
  Vector cycled_r(problem.preconditioner != nullptr ? cycled_residual_.data() : r.data(), size);
  const auto multiply = [&](const Vector& source, Vector& direction, Vector& product) {
    if (problem.preconditioner != nullptr) problem.preconditioner->cycle(source.data(), direction.data());
    system_.tangents(problem.t, problem.y, rates_.data(), {direction.data(), x.size() + 1}, product.data());
    product = direction - problem.gamma * product;
    ++products;
  };
  const auto is_solved = [&] { return r.cwiseProduct(weights).cwiseAbs().maxCoeff() <= kResidual; };

  p = shadow = r = solution;
  if (is_solved()) return 0;
  solution.setZero();
  for (double rho = r.squaredNorm(); products < problem.most_products;) {
    system_.watchdog().poll();
    multiply(p, cycled_p, ap);
    const double alpha = rho / shadow.dot(ap);
    r -= alpha * ap;
    if (problem.preconditioner != nullptr && is_solved()) return solution += alpha * cycled_p, products;
    multiply(r, cycled_r, ar);
    const double omega = ar.dot(r) / (ar.squaredNorm() + 1e-300);
    if (!std::isfinite(omega)) break;
    solution += alpha * cycled_p + omega * cycled_r;
    r -= omega * ar;
    if (is_solved()) return products;
    const double next_rho = shadow.dot(r);
    p = r + next_rho / rho * alpha / omega * (p - omega * ap);
    rho = next_rho;
  }
  return problem.most_products + 1;
}

}  // namespace orrery::implicit
