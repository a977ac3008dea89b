#include "ensemble/device/shared_arrays.hpp"

#include "runtime/timetables.hpp"

namespace orrery::ensemble {
namespace {

/// The model does not know the size of what the host makes for a run.
std::size_t size_of(int variable, const passes::Ensemble& ensemble, const model::Model& model,
                    const runtime::Timetables* timetables) {
  for (const auto [array, owners, before] : ensemble.owned_arrays) {
    if (variable == owners || variable == before) return model.variables[array].size;
  }
  for (const model::Clock& clock : model.clocks) {
    if (clock.timetable && (variable == clock.timetable->times || variable == clock.timetable->rows))
      return timetables->rows_of(*clock.timetable).times().size();
  }
  return model.variables[variable].size;
}

}  // namespace

SharedArrays::SharedArrays(const passes::Ensemble& ensemble, const TileLayout& layout,
                           const implicit::SolverCode* solver, const integrators::Arena& arena,
                           const runtime::Timetables* timetables, opencl::Queue& queue)
    : variables_(layout.shared_arrays()), solver_(solver), arena_(arena), queue_(queue) {
  for (const int variable : variables_) {
    const auto* table = table_of(variable);
    starts_.push_back(size() + (table != nullptr
                                    ? table->contents.size()
                                    : size_of(variable, ensemble, arena.kernel().model, timetables)));
  }
}

const implicit::SolverCode::Buffer* SharedArrays::table_of(int variable) const {
  const std::ptrdiff_t number = variable - std::ssize(arena_.kernel().storage);
  return number >= 0 ? &solver_->buffers[number] : nullptr;
}

std::span<double> SharedArrays::on_host(std::size_t array) const {
  return {&arena_.at(variables_[array]), starts_[array + 1] - starts_[array]};
}

bool SharedArrays::is_owned(std::size_t array) const {
  return table_of(variables_[array]) == nullptr && arena_.kernel().storage[variables_[array]].written;
}

void SharedArrays::upload(const opencl::Device& device) {
  values_ = device.allocate(size());
  starts_on_device_ = device.allocate(starts_.size());
  queue_.write(std::span(starts_), starts_on_device_);
  for (std::size_t array = 0; array < variables_.size(); ++array) {
    const auto* table = table_of(variables_[array]);
    queue_.write(table != nullptr ? std::span(table->contents) : std::span<const double>(on_host(array)),
                 values_, starts_[array]);
  }
}

void SharedArrays::upload_owned() {
  for (std::size_t array = 0; array < variables_.size(); ++array) {
    if (is_owned(array)) queue_.write(on_host(array), values_, starts_[array]);
  }
}

void SharedArrays::download_owned() {
  for (std::size_t array = 0; array < variables_.size(); ++array) {
    if (is_owned(array)) queue_.read(values_, starts_[array], on_host(array));
  }
}

}  // namespace orrery::ensemble
