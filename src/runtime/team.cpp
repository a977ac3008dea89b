#include "runtime/team.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>

namespace orrery::runtime {
namespace {

using backend::Window;
using Sweep = integrators::Controls::Sweep;

static_assert(sizeof(Window) == Sweep::kVerdict * sizeof(double));

/// Lanes times loops. Less takes no longer than starting the threads and waiting for them.
constexpr std::int64_t kLeastShare = 200'000;

}  // namespace

std::unique_ptr<Team> Team::gather(integrators::Arena& arena, engines::TieredCode& code,
                                   const Context& context) {
  const integrators::Kernel& kernel = arena.kernel();
  if (kernel.controls.sweep.function < 0) return nullptr;
  const auto wave = backend::windowed_wave(kernel.module.functions[kernel.controls.sweep.function]);
  if (!wave) return nullptr;
  // A trapezoid must not shrink to nothing.
  const std::int64_t narrowest =
      std::max(2 * wave->lag * wave->sweeps + backend::kWaveStrip, kLeastShare / wave->sweeps);
  const auto threads =
      std::min<std::size_t>(engines::wanted_threads(context.settings), wave->lanes / narrowest);
  if (threads < 2) return nullptr;
  context.totals.threads = std::max(context.totals.threads, static_cast<int>(threads));
  return std::make_unique<Team>(arena, code, *wave, threads);
}

Team::Team(integrators::Arena& arena, engines::TieredCode& code, const backend::Wave& wave,
           std::size_t threads)
    : Callback{[](Callback* self) noexcept { static_cast<Team*>(self)->sweep(); }},
      arena_(arena),
      code_(code),
      members_(threads) {
  const auto grains = static_cast<std::size_t>(wave.circumference() / backend::kWaveGrain);
  for (std::size_t i = 0; i <= threads; ++i) {
    const std::size_t border = grains * i / threads * backend::kWaveGrain;
    borders_.push_back(static_cast<double>(border));
  }
  const Sweep& sweep = arena.kernel().controls.sweep;
  arena.lend(sweep.team, reinterpret_cast<double*>(static_cast<Callback*>(this)));
  arena.at(sweep.is_shared) = 1;
}

void Team::sweep() {
  const Sweep& sweep = arena_.kernel().controls.sweep;
  const backend::Executable& code = code_.current();
  // The interpreter knows nothing of windows.
  if (code.vector_width() == 1) return code.run(sweep.function, arena_.buffers());
  double& verdict = arena_.at(sweep.window, 0, Sweep::kVerdict) = 0;
  for (const double shape : {Window::kShrinking, Window::kGrowing}) {
    const auto cover = [&](std::size_t i) {
      Member& member = members_[i];
      member.window = {shape, borders_[shape == Window::kShrinking ? i : i + 1], borders_[i + 1]};
      member.buffers.assign(arena_.buffers(), arena_.buffers() + arena_.kernel().storage.size() + 1);
      member.buffers[sweep.window + 1] = &member.window.shape;
      code.run(sweep.function, member.buffers.data());
    };
    // The same thread then has the same lanes in its cache each time.
    tbb::parallel_for(std::size_t{0}, members_.size(), cover, tbb::static_partitioner());
    for (const Member& member : members_) verdict += member.verdict;
  }
}

}  // namespace orrery::runtime
