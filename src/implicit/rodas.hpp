#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "integrators/step_size.hpp"

/// Steinebach's Rodas5P, a Rosenbrock method: L-stable, stiffly accurate, and of order 5.
namespace orrery::implicit::rodas {

// Stage s solves (I/(gamma h) - J) k[s] = f(t + node[s] h, y + sum(A[s][j] k[j])) + sum(C[s][j] k[j])/h +
// drift[s] h df/dt. The last row of A gives the solution, and the last stage is the error estimate.
inline constexpr std::size_t kStages = 8;
using Weights = std::array<double, kStages>;
inline constexpr double kGamma = 0.21193756319429014;
// clang-format off
inline constexpr Weights kNode = {0, 0.6358126895828704, 0.4095798393397535, 0.9769306725060716, 0.4288403609558664, 1, 1, 1};
inline constexpr Weights kDrift = {kGamma, -0.42387512638858027, -0.3384627126235924, 1.8046452872882734, 2.325825639765069};
inline constexpr std::array<Weights, kStages + 1> kA = {{
  {},
  {3},
  {2.849394379747939, 0.45842242204463923},
  {-6.954028509809101, 2.489845061869568, -10.358996098473584},
  {2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641},
  {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946},
  {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946, 1},
  {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946, 1, 1},
  {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946, 1, 1, 1}}};
inline constexpr std::array<Weights, kStages> kC = {{
  {},
  {-14.155112264123755},
  {-17.97296035885952, -2.859693295451294},
  {147.12150275711716, -1.41221402718213, 71.68940251302358},
  {165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306},
  {24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125, -0.6610691825249471},
  {30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783, -19.097331116725623,
   -28.087943162872662},
  {37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047, -40.06618937091002,
   -54.66780262877968, -9.48861652309627}}};
/// At a fraction u of the step, the state departs from the chord by u (1 - u) sum(u^m bulge[m][j] k[j]).
inline constexpr std::array<Weights, 3> kBulge = {{
  {25.948786856663858, -2.5579724845846235, 10.433815404888879, -2.3679251022685204, 0.524948541321073,
   1.1241088310450404, 0.4272876194431874, -0.17202221070155493},
  {-9.91568850695171, -0.9689944594115154, 3.0438037242978453, -24.495224566215796, 20.176138334709044,
   15.98066361424651, -6.789040303419874, -6.710236069923372},
  {11.419903575922262, 2.8879645146136994, 72.92137995996029, 80.12511834622643, -52.072871366152654,
   -59.78993625266729, -0.15582684282751913, 4.883087185713722}}};
// clang-format on
inline constexpr std::size_t kDegree = kBulge.size() + 1;
inline constexpr double kHugeError = 1e10;

/// The arithmetic of one attempt at a step, on a System as rosenbrock.hpp describes it.
template <class System>
class Attempt {
 public:
  using Number = typename System::Number;
  using Vector = typename System::Vector;

  explicit Attempt(System& system)
      : origin(system.new_vector()),
        destination(system.new_vector()),
        rate(system.new_vector()),
        floor(system.new_vector()),
        system_(system),
        point_(system.new_vector()),
        work_(system.new_vector()) {
    for (Vector& term : polynomial) term = system.new_vector();
    for (Vector& stage : stages_) stage = system.new_vector();
  }

  /// Sets `destination`, and returns the norm of its error. The system has factored I - kGamma h J.
  Number solve_stages(const Vector& first_rate, const std::optional<Vector>& drift) {
    const Number h = finish - start;
    const Number scale = kGamma * h;
#pragma GCC unroll 8
    for (std::size_t s = 0; s < kStages; ++s) {
      if (s > 0) system_.rates(kNode[s] == 1 ? finish : start + kNode[s] * h, destination, rate);
      Vector& stage = stages_[s];
      system_.for_each([&](const auto& i) {
        Number known = combination(kC[s], kGamma, s, i);
        if (drift && kDrift[s] != 0) known = fma(kDrift[s] * h * scale, drift->get(i), known);
        stage.set(i, fma(scale, s > 0 ? rate.get(i) : first_rate.get(i), known));
      });
      system_.solve(stage);
      system_.for_each([&](const auto& i) {
        const bool adds_one_term = s > 0 && kA[s + 1][0] == kA[s][0];
        const Number base =
            adds_one_term ? destination.get(i) : origin.get(i) + combination(kA[s + 1], 1, s, i);
        destination.set(i, fma(kA[s + 1][s], stage.get(i), base));
      });
    }
    return norm(stages_.back());
  }

  /// The same for the linearly implicit Euler rule, (I - h J) k = h f. It has no estimate of its error, so
  /// this returns the norm of k.
  Number solve_euler(const Vector& first_rate) {
    system_.for_each([&](const auto& i) { work_.set(i, first_rate.get(i) * (finish - start)); });
    system_.solve(work_);
    system_.for_each([&](const auto& i) { destination.set(i, origin.get(i) + work_.get(i)); });
    return norm(work_);
  }

  /// The dense output, or without `bulges` the chord.
  void make_polynomial(bool bulges) {
    system_.for_each([&](const auto& i) {
      Number lower = origin.get(i) - destination.get(i);
      for (std::size_t m = 0; m < kDegree; ++m) {
        const Number bulge = bulges && m < kBulge.size() ? combination(kBulge[m], 1, kStages, i) : 0.0;
        polynomial[m].set(i, bulge - lower);
        lower = bulge;
      }
    });
  }

  /// A very stiff state is right at the end of any step, so the error estimate says nothing of the dense
  /// output p. Its error is taken to be one Newton correction, (I - gamma h J)^-1 gamma h (f(p) - p'), at
  /// 0.15, 0.5 or 0.85 of the step for a `check` of 0, 1 or 2.
  Number interpolation_error(const Number& check) {
    const Number u = fma(check, 0.35, 0.15);
    const Number h = finish - start;
    system_.for_each([&](const auto& i) {
      Number value = polynomial.back().get(i);
      Number slope = double{kDegree} * value;
      for (std::size_t m = kDegree - 1; m-- > 0;) {
        value = fma(value, u, polynomial[m].get(i));
        slope = fma(slope, u, static_cast<double>(m + 1) * polynomial[m].get(i));
      }
      point_.set(i, fma(value, u, origin.get(i)));
      work_.set(i, slope);
    });
    system_.rates(fma(u, h, start), point_, rate);
    system_.for_each([&](const auto& i) { work_.set(i, kGamma * fma(h, rate.get(i), -work_.get(i))); });
    system_.solve(work_);
    return norm(work_);
  }
  static constexpr double kChecks = 3;

  Number start = 0.0;
  Number finish = 0.0;
  Number relative_tolerance = 0.0;
  Vector origin;
  Vector destination;
  Vector rate;
  Vector floor;  ///< The absolute tolerances
  std::array<Vector, kDegree> polynomial;

 private:
  /// The largest element as a multiple of its tolerance. NaN counts as kHugeError.
  [[nodiscard]] Number norm(const Vector& error) const {
    return system_.fold(0.0, [&](const Number& largest, const auto& i) {
      const Number size = max(abs(destination.get(i)), abs(origin.get(i)));
      const Number ratio = abs(error.get(i)) / fma(size, relative_tolerance, floor.get(i));
      return max(largest, select(ratio < kHugeError, ratio, kHugeError));
    });
  }

  /// Element i of sum(factor weights[j] k[j]) over the first `count` stages.
  [[nodiscard]] Number combination(const Weights& weights, double factor, std::size_t count,
                                   const auto& i) const {
    Number sum = 0.0;
    for (std::size_t j = 0; j < count; ++j) sum = fma(factor * weights[j], stages_[j].get(i), sum);
    return sum;
  }

  System& system_;
  std::array<Vector, kStages> stages_;
  Vector point_;
  Vector work_;
};

/// Gustafsson's predictive step control, in binary logarithms. With r = error^(-1/5), the step grows by
/// 0.9 r min(1, (h/h_last) (r/r_last)).
template <class Number>
struct Controller {
  /// Sets `next` after an attempt. One that `aim` cut short does not shorten the next step.
  void note(const Number& length, const Number& error, const Number& was_rejected) {
    const Number is_accepted = error <= 1.0;
    const Number root = -0.2 * integrators::rough_log2(max(error, 1e-10));
    const Number trend =
        select(last_length > 0.0, integrators::rough_log2(length / last_length) + root - last_root, 0.0);
    const Number growth = clamp(root - 0.15 + min(trend, 0.0), -2.3, select(was_rejected, 0.0, 2.6));
    // A second rejection shows order reduction in a transient, so the step is cut to a fifth or less.
    const Number cut = clamp(root - 0.15, -3.3, select(was_rejected, -2.3, -0.15));
    const Number resized = length * integrators::rough_exp2(select(is_accepted, growth, cut));
    next = select(is_accepted && is_clipped, max(resized, next), resized);
    last_length = select(is_accepted, length, last_length);
    last_root = select(is_accepted, min(root, 1.3), last_root);
  }

  /// The end of the next attempt, which is stretched by up to 0.1% to reach `limit`.
  Number aim(const Number& start, const Number& limit, const Number& largest) {
    next = min(next, largest);
    is_clipped = fma(next, 1.001, start) >= limit;
    return select(is_clipped, limit, start + next);
  }

  /// Chooses a first step if `next` is 0. Returns whether the step is above the resolution of t.
  Number prepare(const Number& start, const Number& limit) {
    next = select(next <= 0.0, 1e-4 * (limit - start), next);
    return next > fma(abs(start), 0x1p-50, 1e-200);
  }

  Number next;
  Number last_length;  ///< 0 if no step precedes
  Number last_root;    ///< log2(r_last)
  Number is_clipped = 0.0;
};

}  // namespace orrery::implicit::rodas
