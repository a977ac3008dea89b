#pragma once

#include "analysis/linearisation.hpp"
#include "analysis/poles.hpp"
#include "analysis/spectrum.hpp"

namespace orrery::analysis {

/// Whether a matrix gives rates, or the next values.
enum class Plane { S, Z };

/// Positive for a mode that grows, and 0 on the edge of stability.
double growth_of(std::complex<double> mode, Plane plane);

/// The eigenvalues. Those that rounding cannot tell from the edge of stability are put on it. Zeros are left
/// out as by `eigenvalues`.
Spectrum modes_of(const Sparse& matrix, Plane plane, syntax::Location where,
                  std::size_t first_optional = SIZE_MAX);

/// Whether `mode` is repeated in a Jordan chain, so that on the edge of stability it grows as a power of t.
bool is_defective(const Sparse& matrix, const Spectrum& modes, std::complex<double> mode);

Verdict verdict_on(const Sparse& matrix, const Spectrum& modes, Plane plane);

}  // namespace orrery::analysis
