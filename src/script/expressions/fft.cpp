#include <fmt/core.h>

#include <algorithm>

#include "algebra/fourier.hpp"
#include "script/statements.hpp"

namespace orrery::script {
namespace {

using algebra::Fourier;
using algebra::Signal;
using Form = command::Fft::Form;

/// Statements of one length share their tables.
std::shared_ptr<Fourier> plan_for(std::size_t length, Session& session) {
  std::erase_if(session.transforms, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Fourier>& shared = session.transforms[length];
  std::shared_ptr<Fourier> plan = shared.lock();
  if (plan == nullptr) shared = plan = std::make_shared<Fourier>(length);
  return plan;
}

/// Transforms X and Y as two real signals, into `room`.
std::pair<Signal, Signal> transform_each(Fourier& fourier, Signal parts, const ir::Memory& room) {
  const std::size_t length = fourier.length();
  const Signal first{&room[0], &room[length]};
  const Signal second{&room[2 * length], &room[3 * length]};
  for (const auto& [values, signal] : {std::pair(parts.real, first), std::pair(parts.imaginary, second)}) {
    std::copy_n(values, length, signal.real);
    std::fill_n(signal.imaginary, length, 0.0);
    fourier.forward(signal);
  }
  return {first, second};
}

void transform(Form form, Fourier& fourier, const std::vector<model::Symbol*>& arrays, ir::Memory& room) {
  const auto array = [&](std::size_t index) { return arrays[index]->elements().data(); };
  const Signal signal{array(0), array(1)};
  if (form == Form::Forward) return fourier.forward(signal);
  if (form == Form::Inverse) return fourier.inverse(signal);

  if (room.size() < 4 * fourier.length()) room = ir::Memory(4 * fourier.length());
  const auto [first, second] = transform_each(fourier, signal, room);
  if (form == Form::Convolve) {
    fourier.multiply(first, second, signal);
    return fourier.inverse(signal);
  }
  for (const auto& [part, index] :
       {std::pair(first.real, 0), {first.imaginary, 2}, {second.real, 1}, {second.imaginary, 3}})
    std::copy_n(part, fourier.length(), array(index));
}

}  // namespace

Action resolve(const command::Fft& node, const Context& context) {
  std::vector<model::Symbol*> arrays;
  arrays.reserve(node.arrays.size());
  for (const syntax::Expr& name : node.arrays) arrays.push_back(&context.array(name));
  return [&node, context, arrays, plan = std::shared_ptr<Fourier>(), room = ir::Memory()]() mutable {
    const std::size_t length = context.whole(node.length, 1, "the length of an FFT");
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      if (arrays[i]->size() >= length) continue;
      throw syntax::Error(node.arrays[i].where, fmt::format("{} is too short for an FFT of length {}",
                                                            declaration_of(*arrays[i]), length));
    }
    if (plan == nullptr || plan->length() != length) plan = plan_for(length, context.session);
    transform(node.form, *plan, arrays, room);
  };
}

}  // namespace orrery::script
