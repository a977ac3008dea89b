#include "integrators/tableau.hpp"

#include <algorithm>
#include <map>

namespace orrery::integrators {
namespace {

using model::Rule;
using Weights = Tableau::Weights;

/// Dense output in the nested form x + u (F0 + v (F1 + u (F2 + ...))), where u is theta and v is 1 - theta.
/// The first three terms make the cubic that matches both ends in value and slope.
Tableau with_dense_output(Tableau rule, const std::vector<Weights>& higher_terms = {}) {
  const std::size_t count = rule.a.size();
  std::vector<Weights> terms(3, rule.a[rule.stages]);
  terms.insert(terms.end(), higher_terms.begin(), higher_terms.end());
  for (Weights& term : terms) term.resize(count);
  for (std::size_t j = 0; j < count; ++j) {
    const double at_start = j == 0 ? 1 : 0;
    terms[1][j] = at_start - terms[0][j];
    terms[2][j] = 2 * terms[0][j] - at_start - (j == rule.stages ? 1 : 0);
  }
  rule.dense.assign(terms.size(), Weights(count));
  Weights factor(terms.size() + 1);
  factor[0] = 1;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    for (std::size_t m = 0; m < terms.size(); ++m) {
      for (std::size_t j = 0; j < count; ++j) rule.dense[m][j] += factor[m] * terms[i][j];
    }
    const bool times_v = i % 2 == 0;
    for (std::size_t m = terms.size(); m > 0; --m)
      factor[m] = times_v ? factor[m] - factor[m - 1] : factor[m - 1];
    if (!times_v) factor[0] = 0;
  }
  return rule;
}

Tableau euler() { return {.order = 1, .stages = 1, .c = {0, 1}, .a = {{}, {1}}}; }

Tableau heun() { return {.order = 2, .stages = 2, .c = {0, 1, 1}, .a = {{}, {1}, {0.5, 0.5}}}; }

Tableau kutta() {
  return {.order = 3, .stages = 3, .c = {0, 0.5, 1, 1}, .a = {{}, {0.5}, {-1, 2}, {1. / 6, 2. / 3, 1. / 6}}};
}

Tableau classical() {
  return {.order = 4,
          .stages = 4,
          .c = {0, 0.5, 0.5, 1, 1},
          .a = {{}, {0.5}, {0, 0.5}, {0, 0, 1}, {1. / 6, 1. / 3, 1. / 3, 1. / 6}}};
}

/// Controls the step by the difference from a solution of lower order.
Tableau compared_with(Tableau rule, int order, Weights lower) {
  const Weights& solution = rule.a[rule.stages];
  for (std::size_t j = 0; j < solution.size(); ++j) lower[j] -= solution[j];
  rule.error = std::move(lower);
  rule.error_order = order + 1;
  return rule;
}

/// Dormand and Prince's pair of orders 5 and 4, with Shampine's interpolant.
Tableau dormand_prince_5() {
  const Tableau rule{.order = 5,
                     .stages = 6,
                     .c = {0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1},
                     .a = {{},
                           {1. / 5},
                           {3. / 40, 9. / 40},
                           {44. / 45, -56. / 15, 32. / 9},
                           {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
                           {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
                           {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}},
                     .stiffness_bound = 3.25};
  return with_dense_output(
      compared_with(rule, 4,
                    {5179. / 57600, 0, 7571. / 16695, 393. / 640, -92097. / 339200, 187. / 2100, 1. / 40}),
      {{-12715105075. / 11282082432, 0, 87487479700. / 32700410799, -10690763975. / 1880347072,
        701980252875. / 199316789632, -1453857185. / 822651844, 69997945. / 29380423}});
}

/// Dormand and Prince's rule of order 8, with Hairer's error estimates and interpolant of order 7.
Tableau dormand_prince_8() {
  // clang-format off
  return with_dense_output(
    {.order = 8,
     .stages = 12,
     .c = {0, 0.05260015195876773, 0.0789002279381516, 0.1183503419072274, 0.2816496580927726,
        0.3333333333333333, 0.25, 0.3076923076923077, 0.6512820512820513, 0.6, 0.8571428571428571, 1.0, 1.0,
        0.1, 0.2, 0.7777777777777778},
     .a = {
       {},
       {0.05260015195876773},
       {0.0197250569845379, 0.0591751709536137},
       {0.02958758547680685, 0, 0.08876275643042054},
       {0.2413651341592667, 0, -0.8845494793282861, 0.924834003261792},
       {0.037037037037037035, 0, 0, 0.17082860872947386, 0.12546768756682242},
       {0.037109375, 0, 0, 0.17025221101954405, 0.06021653898045596, -0.017578125},
       {0.03709200011850479, 0, 0, 0.17038392571223998, 0.10726203044637328, -0.015319437748624402,
          0.008273789163814023},
       {0.6241109587160757, 0, 0, -3.3608926294469414, -0.868219346841726, 27.59209969944671,
          20.154067550477894, -43.48988418106996},
       {0.47766253643826434, 0, 0, -2.4881146199716677, -0.590290826836843, 21.230051448181193,
          15.279233632882423, -33.28821096898486, -0.020331201708508627},
       {-0.9371424300859873, 0, 0, 5.186372428844064, 1.0914373489967295, -8.149787010746927,
          -18.52006565999696, 22.739487099350505, 2.4936055526796523, -3.0467644718982196},
       {2.273310147516538, 0, 0, -10.53449546673725, -2.0008720582248625, -17.9589318631188,
          27.94888452941996, -2.8589982771350235, -8.87285693353063, 12.360567175794303,
          0.6433927460157636},
       {0.054293734116568765, 0, 0, 0, 0, 4.450312892752409, 1.8915178993145003, -5.801203960010585,
          0.3111643669578199, -0.1521609496625161, 0.20136540080403034, 0.04471061572777259},
       {0.056167502283047954, 0, 0, 0, 0, 0, 0.25350021021662483, -0.2462390374708025, -0.12419142326381637,
          0.15329179827876568, 0.00820105229563469, 0.007567897660545699, -0.008298},
       {0.03183464816350214, 0, 0, 0, 0, 0.028300909672366776, 0.053541988307438566, -0.05492374857139099,
          0, 0, -0.00010834732869724932, 0.0003825710908356584, -0.00034046500868740456,
          0.1413124436746325},
       {-0.42889630158379194, 0, 0, 0, 0, -4.697621415361164, 7.683421196062599, 4.06898981839711,
          0.3567271874552811, 0, 0, 0, -0.0013990241651590145, 2.9475147891527724, -9.15095847217987}},
     .error = {0.01312004499419488, 0, 0, 0, 0, -1.2251564463762044, -0.4957589496572502,
        1.6643771824549864, -0.35032884874997366, 0.3341791187130175, 0.08192320648511571,
        -0.022355307863886294},
     .error_order = 8,
     .coarse_error = {-0.18980075407240762, 0, 0, 0, 0, 4.450312892752409, 1.8915178993145003,
        -5.801203960010585, -0.4226823213237919, -0.1521609496625161, 0.20136540080403034,
        0.02265179219836082},
     .stiffness_bound = 6.1},
    {{-8.428938276109013, 0, 0, 0, 0, 0.5667149535193777, -3.0689499459498917, 2.38466765651207,
       2.117034582445028, -0.871391583777973, 2.2404374302607883, 0.6315787787694688, -0.08899033645133331,
       18.148505520854727, -9.194632392478356, -4.436036387594894},
    {10.427508642579134, 0, 0, 0, 0, 242.28349177525817, 165.20045171727028, -374.5467547226902,
       -22.113666853125306, 7.733432668472264, -30.674084731089398, -9.332130526430229, 15.697238121770845,
       -31.139403219565178, -9.35292435884448, 35.81684148639408},
    {19.985053242002433, 0, 0, 0, 0, -387.0373087493518, -189.17813819516758, 527.8081592054236,
       -11.57390253995963, 6.8812326946963, -1.0006050966910838, 0.7777137798053443, -2.778205752353508,
       -60.19669523126412, 84.32040550667716, 11.99229113618279},
    {-25.69393346270375, 0, 0, 0, 0, -154.18974869023643, -231.5293791760455, 357.6391179106141,
       93.40532418362432, -37.45832313645163, 104.0996495089623, 29.8402934266605, -43.53345659001114,
       96.32455395918828, -39.17726167561544, -149.72683625798564}});
  // clang-format on
}

struct NamedRule {
  std::string_view name;
  std::optional<Tableau> tableau;
};

/// Their values count up from Rule::Auto, so those that model::Rule lists come first.
const std::vector<NamedRule>& named_rules() {
  static const std::vector<NamedRule> rules = {
      {"auto"},
      {"rk5", dormand_prince_5()},
      {"rk8", dormand_prince_8()},
      {"stiff"},
  };
  return rules;
}

const NamedRule& entry_of(Rule rule) {
  return named_rules()[static_cast<int>(rule) - static_cast<int>(Rule::Auto)];
}

}  // namespace

const Tableau* tableau_of(Rule rule) {
  if (model::is_named(rule)) {
    const std::optional<Tableau>& tableau = entry_of(rule).tableau;
    return tableau ? &*tableau : nullptr;
  }
  static const std::map<Rule, Tableau> numbered = {
      {Rule::Heun, with_dense_output(heun())},
      {Rule::Euler, with_dense_output(euler())},
      {Rule::Rk4, with_dense_output(classical())},
      {Rule::Rk4Controlled, with_dense_output(compared_with(classical(), 2, {0, 1, 0, 0}))},
      {Rule::HeunVariableStep, with_dense_output(heun())},
      {Rule::Rk2Controlled, with_dense_output(compared_with(heun(), 1, {1, 0}))},
      {Rule::Rk3Controlled, with_dense_output(compared_with(kutta(), 2, {0.5, 0, 0.5}))},
  };
  const auto found = numbered.find(rule);
  return found != numbered.end() ? &found->second : nullptr;
}

std::vector<std::string_view> rule_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(named_rules(), std::back_inserter(names), &NamedRule::name);
  return names;
}

std::optional<Rule> find_rule(std::string_view name) {
  const auto found = std::ranges::find(named_rules(), name, &NamedRule::name);
  if (found == named_rules().end()) return std::nullopt;
  return static_cast<Rule>(static_cast<int>(Rule::Auto) + (found - named_rules().begin()));
}

std::string name_of(Rule rule) {
  if (rule == Rule::Unset) return "not set";
  return model::is_named(rule) ? std::string(entry_of(rule).name) : std::to_string(static_cast<int>(rule));
}

}  // namespace orrery::integrators
