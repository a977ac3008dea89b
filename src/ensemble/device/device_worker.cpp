#include "ensemble/device/device_worker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "ensemble/device/programs.hpp"

namespace orrery::ensemble {
namespace {

using integrators::Status;

constexpr std::size_t kTile = Groups::kTile;
static_assert(kTile == opencl::Queue::kWorkGroup);

/// A launch takes this many times as long as a call on the processor. That hides its overhead, and stays far
/// below the seconds that a display's watchdog allows.
constexpr double kCallsPerLaunch = 20;
/// For each compute unit: several times the work items that it holds at once, so that few idle at the end.
constexpr double kMostMembersPerUnit = 8192;
constexpr double kMostWorkPerUnit = 1 << 22;  // In one step of them all
constexpr std::size_t kSurveysPerUnit = 4;

std::optional<implicit::SolverCode> solver_for(const integrators::Kernel& kernel) {
  check_runs_on_device(kernel);
  if (!kernel.plan.implicit || obstacle_to_implicit_steps(kernel)) return std::nullopt;
  implicit::SolverCode code(kernel);
  implicit::UnrolledRosenbrock::emit(code);
  return code;
}

std::size_t tiles_per_unit(const integrators::Kernel& kernel) {
  const double members = std::min(kMostWorkPerUnit / (kernel.work_per_step + 1), kMostMembersPerUnit);
  return std::max<std::size_t>(static_cast<std::size_t>(members) / kTile, 1);
}

std::size_t tiles_for(std::size_t members) { return (members + kTile - 1) / kTile; }

}  // namespace

void DeviceWorker::Survey::merge(const Survey& other) {
  for (const auto sum : {&Survey::unretired, &Survey::asking, &Survey::waiting, &Survey::progress,
                         &Survey::steps, &Survey::rejections, &Survey::events, &Survey::divisions})
    this->*sum += other.*sum;
  for (const auto maximum : {&Survey::rows, &Survey::time, &Survey::negated_failure})
    this->*maximum = std::max(this->*maximum, other.*maximum);
}

DeviceWorker::DeviceWorker(Batch& batch, const runtime::Context& context)
    : Worker(batch),
      context_(context),
      solver_(solver_for(batch.kernel)),
      layout_(batch.ensemble, batch.kernel, batch.members, solver_ ? &*solver_ : nullptr),
      assignment_(Assignment::of(context.settings)),
      queue_(assignment_.device),
      longest_chunk_(assignment_.device.description().compute_units * tiles_per_unit(batch.kernel) * kTile),
      first_pacer_((batch.kernel.work_per_step + 20) * static_cast<double>(tiles_per_unit(batch.kernel)) / 4),
      pacer_(first_pacer_) {}

void DeviceWorker::check_arithmetic() {
  std::array numbers = {1 + 0x1p-30, 1 - 0x1p-30, -1.0};
  const opencl::Buffer buffer = assignment_.device.allocate(numbers.size());
  queue_.write(std::span<double>(numbers), buffer);
  queue_.launch(assignment_.device.build(support_program(), "multiply_then_add"), 1, buffer);
  queue_.read(buffer, 0, std::span<double>(numbers));
  if (numbers[0] == 0) return;
  throw syntax::Error(
      {},
      fmt::format("the compiler of {} fuses products and sums when told not to, which changes results",
                  assignment_.device.description().name),
      "try a newer driver, or run on the processor");
}

void DeviceWorker::build(bool with_solver) {
  const engines::Stopwatch stopwatch;
  opencl::Device& device = assignment_.device;
  if (!survey_) {
    check_arithmetic();
    const auto support = [&](const char* name) { return device.build(support_program(), name); };
    tally_kernels_ = {support("reduce_tiles"), support("merge_tiles"), support("gather")};
    fill_tiles_ = support("fill_tiles");
    survey_ = support("survey");
  }
  const std::string source =
      member_program(batch_.ensemble, batch_.kernel, layout_, with_solver ? &*solver_ : nullptr);
  if (context_.settings.show_ir) context_.settings.show_ir("opencl", source);
  run_members_ = device.build(source, "run_members");
  has_solver_ = with_solver;
  // Some drivers finish compiling at the first launch.
  launch({}, run_->constants, 0);
  queue_.finish();
  context_.totals.compile_seconds += stopwatch.seconds();
}

DeviceWorker::Run::Run(DeviceWorker& worker)
    : tiles(worker.batch_.ensemble, worker.layout_, worker.batch_.tally.rows_per_batch(), worker.queue_),
      cache(worker.batch_.members, worker.batch_.share, worker.layout_,
            counters_of(worker.batch_.ensemble, worker.batch_.kernel), worker.assignment_.device),
      arrays(worker.batch_.ensemble, worker.layout_, worker.solver_ ? &*worker.solver_ : nullptr,
             worker.tile_, worker.context_.timetables, worker.queue_),
      tally(worker.batch_.ensemble, worker.batch_.share, worker.batch_.tally, tiles, worker.tally_kernels_,
            worker.queue_) {}

/// A run takes half of the device's memory at most. Up to half of that is for the chunk that is running and
/// the next, and the rest may keep all the others between batches.
void DeviceWorker::allocate(Run& run, bool has_batches) const {
  const opencl::Device& device = assignment_.device;
  const opencl::Description& limits = device.description();
  const std::size_t allowance = limits.memory / sizeof(double) / 2 / assignment_.sharers;
  const std::size_t largest = limits.largest_buffer / sizeof(double);
  const std::size_t fixed = run.arrays.size() + run.tally.fixed_size();
  const std::size_t room = allowance - std::min(fixed, allowance);
  const std::size_t values = run.cache.width() * kTile;
  const std::size_t per_tile = run.tiles.tile_size() + run.tally.size_per_tile() + 2 * values;
  const std::size_t most =
      std::min({longest_chunk_ / kTile, room / 2 / per_tile, largest / run.tiles.tile_size()});
  if (most == 0 || run.arrays.size() > largest) {
    throw syntax::Error(
        batch_.kernel.model.where,
        fmt::format("{} has too little memory for this model's arrays and {} replicas", limits.name, kTile),
        "run on the processor");
  }
  const std::size_t tiles = std::max<std::size_t>(tiles_for(batch_.share.size()), 1);
  const std::size_t count = (tiles + most - 1) / most;
  run.chunks = {batch_.share.size(), (tiles + count - 1) / count * kTile};

  const bool keeps_all = has_batches && count * run.chunks.length * run.cache.width() <= room / 2;
  run.cache.allocate(run.chunks, keeps_all ? count : std::min<std::size_t>(count, 2));
  run.tiles.allocate(device, run.chunks.length);
  run.tally.allocate(device, run.chunks.length);
  run.constants = device.allocate(batch_.kernel.storage.size());
  run.transfers = device.allocate((layout_.saved_registers() + batch_.members.entries().size()) *
                                  sizeof(ChunkCache::Transfer) / sizeof(double));
  run.surveys = device.allocate(limits.compute_units * kSurveysPerUnit * sizeof(Survey) / sizeof(double));
}

void DeviceWorker::start_run(bool has_batches) {
  const opencl::Description& device = assignment_.device.description();
  const std::vector<std::size_t> numbers = batch_.share.ranks().gather(device.number);
  context_.totals.device =
      fmt::format("opencl:{} ({})", fmt::join(std::set(numbers.begin(), numbers.end()), ","), device.name);

  batch_.members.load_constants(tile_);
  allocate(run_.emplace(*this), has_batches);
  run_->arrays.upload(assignment_.device);
  if (!run_members_) build(solver_ && batch_.kernel.plan.tableau == nullptr);
  if (solver_) run_->tiles.preset(*solver_, assignment_.device, fill_tiles_);
}

void DeviceWorker::start_batch() {
  Worker::start_batch();
  chunk_ = 0;
  is_chunk_started_ = false;
  if (batch_.share.size() == 0) return;
  const std::size_t first = batch_.share.unpacked(0);
  batch_.members.load({first, first + 1}, tile_, 0);
  wake(0, 1);
  tile_.fill(controls_.least_busy, 0);

  std::vector<double> constants(batch_.kernel.storage.size());
  for (int variable = 0; variable < std::ssize(constants); ++variable) {
    if (batch_.kernel.storage[variable].size == 0) constants[variable] = tile_.at(variable);
  }
  queue_.write(std::span(constants), run_->constants);
  const std::vector<ChunkCache::Transfer> transfers = run_->cache.transfers(tile_, !batch_.is_rehearsal);
  queue_.write(std::span(transfers), run_->transfers);
  run_->transfer_count = transfers.size();
  run_->arrays.upload_owned();
}

Range DeviceWorker::wanted_places() const {
  if (chunk_ >= run_->chunks.count()) return {};
  const auto [begin, end] = run_->chunks.places(chunk_);
  return {begin, std::clamp(batch_.share.count_below(batch_.first_failure), begin, end)};
}

void DeviceWorker::launch(Range places, const opencl::Buffer& values, double budget) {
  const Share& share = batch_.share;
  queue_.launch(run_members_, std::max<std::size_t>(places.size(), 1), places.size(), !is_chunk_started_,
                budget, run_->tiles.buffer(), run_->tiles.rows(), values, run_->transfers,
                run_->transfer_count, run_->constants, run_->arrays.values(), run_->arrays.starts(),
                places.begin, share.groups().length(), share.ranks().rank(), share.ranks().size());
}

DeviceWorker::Survey DeviceWorker::advance(Range places) {
  runtime::Pacer& pacer = is_chunk_started_ ? pacer_ : first_pacer_;
  const double budget = pacer.budget();
  launch(places, run_->cache.fetch(chunk_), budget);
  if (!batch_.is_rehearsal) run_->cache.note_change(chunk_);
  std::vector<Survey> parts(
      std::min(tiles_for(places.size()), assignment_.device.description().compute_units * kSurveysPerUnit));
  queue_.launch(survey_, parts.size() * kTile, places.size(), run_->tiles.buffer(), run_->tiles.tile_size(),
                batch_.start, batch_.length, run_->surveys);
  if (chunk_ + 1 < run_->chunks.count()) run_->cache.fetch(chunk_ + 1);

  queue_.read(run_->surveys, 0, std::span(parts));
  Survey survey;
  for (const Survey& part : parts) survey.merge(part);
  const double seconds = queue_.finish();
  context_.totals.device_seconds += seconds;
  // Unless some member has spent the budget, it is not known how long that takes.
  pacer.note(survey.unretired > survey.asking ? budget : std::max(budget - 1, 0.5),
             seconds / kCallsPerLaunch);
  if (!std::exchange(is_chunk_started_, true)) pacer_ = first_pacer_;
  return survey;
}

void DeviceWorker::read_tile(std::size_t place) {
  const std::size_t member = batch_.share.unpacked(place);
  batch_.members.load({member, std::min(member + kTile, batch_.share.members())}, tile_, 0);
  run_->tiles.read((place - run_->chunks.places(chunk_).begin) / kTile, tile_);
}

std::string DeviceWorker::reason_for_solos() const {
  const auto obstacle = obstacle_to_implicit_steps(batch_.kernel);
  return obstacle ? "they have turned stiff, and " + *obstacle
                  : "they need steps as short as the rounding of t";
}

/// What the threads would leave to the host's implicit rule is left to it here too, which keeps the bits.
void DeviceWorker::serve_implicit_steps(Range places, const Heed& heed) {
  if (solver_ && !has_solver_) return build(true);
  run_->arrays.download_owned();
  for (const std::size_t tile : run_->tiles.find(Status::NeedsImplicitStep, tiles_for(places.size()))) {
    const std::size_t first = places.begin + tile * kTile;
    read_tile(first);
    for (std::size_t lane = 0; lane < std::min(kTile, places.end - first); ++lane) {
      const std::size_t member = batch_.share.unpacked(first + lane);
      if (tile_.status(lane) != Status::NeedsImplicitStep || member > batch_.first_failure) continue;
      if (batch_.is_paused) break;
      const engines::Stopwatch stopwatch;
      run_solo(lane, heed);
      note_failure(member, lane);
      heed(stopwatch.seconds());
    }
    run_->tiles.write(tile, tile_);
    if (batch_.is_paused) break;
  }
  run_->arrays.upload_owned();
}

void DeviceWorker::retire(Range places, const Survey& survey) {
  const auto rows = static_cast<std::size_t>(survey.rows);
  report_.merge({.rows = rows,
                 .latest_time = survey.time,
                 .has_waiting = survey.waiting > 0,
                 .has_stiffened = has_solver_,
                 .steps = survey.steps,
                 .rejections = survey.rejections,
                 .events = survey.events,
                 .divisions = survey.divisions,
                 .busy_passes = 1,
                 .all_passes = 1});
  run_->tally.add(places, batch_.kernel.plan.lockstep ? rows : run_->tiles.rows());
  if (!std::exchange(report_.has_run, true)) run_->tiles.read(0, tile_, true);
  ++chunk_;
  is_chunk_started_ = false;
  if (chunk_ < run_->chunks.count()) return;
  run_->tally.deliver();
  context_.totals.device_seconds += queue_.finish();
}

void DeviceWorker::work(const Poll& /*poll*/, const Heed& heed) {
  for (Range places = wanted_places(); places.size() > 0 && !batch_.is_paused; places = wanted_places()) {
    const engines::Stopwatch stopwatch;
    const Survey survey = advance(places);
    batch_.members_done = places.begin;
    batch_.partly_done = survey.progress;
    if (survey.negated_failure > -HUGE_VAL && !batch_.is_rehearsal) {
      const std::size_t place = places.begin + static_cast<std::size_t>(-survey.negated_failure);
      read_tile(place - place % kTile);
      note_failure(batch_.share.unpacked(place), place % kTile);
    }
    if (survey.unretired == 0) retire(places, survey);
    heed(stopwatch.seconds());
    if (survey.asking > 0 && !batch_.is_paused) serve_implicit_steps(places, heed);
  }
  run_->arrays.download_owned();
}

void DeviceWorker::publish() {
  if (run_) run_->cache.publish();
}

void DeviceWorker::end_run() {
  publish();
  run_.reset();
}

}  // namespace orrery::ensemble
