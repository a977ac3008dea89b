#pragma once

/// Whole-number variates, as pure functions of one uniform draw `u`. It seeds whatever further draws a
/// rejection needs, so each variate takes one place in the stream. Outside their domains they give NaN.
namespace orrery::ir {

double poisson_variate(double mean, double u);
double binomial_variate(double count, double p, double u);

}  // namespace orrery::ir
