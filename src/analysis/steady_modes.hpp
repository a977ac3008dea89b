#pragma once

#include "analysis/balance.hpp"
#include "analysis/spectrum.hpp"

namespace orrery::analysis {

/// Whether `modes_at` applies: the model has d/dt or difference equations, but not both.
bool has_modes(const Linearisation& model);
/// Whether it is small enough for all its modes to be found, rather than those nearest to 0.
bool has_all_modes(const Balance& balance);

/// The exponents s with which small changes of a root grow as exp(s t), growing ones first. They are
/// without the zeros of totals, and without states at a limit. For difference equations, t counts passes.
Spectrum modes_at(Balance& balance, const Vector& root);

/// Whether the real part is positive, beyond the rounding of a mode that neither grows nor decays.
inline bool grows(std::complex<double> mode) { return mode.real() > 1e-10 * std::abs(mode.imag()); }

}  // namespace orrery::analysis
