#include "ir/counts.hpp"

#include <bit>
#include <cmath>

#include "ir/word.hpp"

namespace orrery::ir {
namespace {

using std::fabs, std::floor, std::fma, std::round, std::sqrt;

Int bits(double x) { return std::bit_cast<Int>(x); }
double from_bits(Int x) { return std::bit_cast<double>(x); }
double own_exp(double x) { return Meaning<Op::Exp>::kFunction(x); }
double own_log(double x) { return Meaning<Op::Log>::kFunction(x); }

}  // namespace

#include "ir/counts.inc"

}  // namespace orrery::ir
