#include "script/analysis/operating_point.hpp"

#include <map>

#include "runtime/breakdown.hpp"
#include "runtime/silent_observer.hpp"

namespace orrery::script {
namespace {

/// Gives those symbols arrays of their own. Views of one array remain so.
void detach_arrays(model::Store& store, const std::vector<int>& slots) {
  std::map<std::shared_ptr<ir::Memory>, std::shared_ptr<ir::Memory>> copies;
  for (const int slot : slots) {
    if (const auto& storage = store[slot].storage; storage && !copies.contains(storage))
      copies[storage] = std::make_shared<ir::Memory>(*storage);
  }
  const auto adopt = [&](int slot) {
    if (const auto copy = copies.find(store[slot].storage); copy != copies.end())
      store[slot].storage = copy->second;
  };
  std::ranges::for_each(slots, adopt);
  std::ranges::for_each(store.symbols(), adopt, &model::Symbol::slot);
}

class PathRecorder : public runtime::SilentObserver {
 public:
  PathRecorder(const std::vector<std::string>& names, const runtime::Observer& caller)
      : names_(names), caller_(caller) {}

  void begin(const runtime::RunStart& run) override {
    width_ = run.row_width;
    for (const runtime::Column& column : run.lists.back().columns) {
      for (const int axis : {0, 1}) {
        if (column.label == names_[axis]) positions_[axis] = column.position;
      }
    }
  }
  void rows(std::span<const double> values) override {
    for (std::size_t row = 0; row < values.size(); row += width_)
      path.push_back({values[row + positions_[0]], values[row + positions_[1]]});
  }
  bool proceed(double /*time*/, double /*fraction_done*/) override { return !is_interrupted(); }
  [[nodiscard]] bool is_interrupted() const override { return caller_.is_interrupted(); }

  analysis::Curve path;

 private:
  const std::vector<std::string>& names_;
  const runtime::Observer& caller_;
  std::array<std::size_t, 2> positions_{};
  std::size_t width_ = 1;
};

}  // namespace

OperatingPoint::OperatingPoint(const frontend::Workspace& present, const syntax::Segment& segment,
                               std::vector<syntax::Expr> probes, const analysis::Subject& subject)
    : workspace(present),
      segment(segment),
      probes(std::move(probes)),
      inputs(subject.inputs),
      where(subject.where),
      caller(subject.caller),
      settings(subject.context.settings),
      hidden(subject.context.hidden) {
  for (const model::Variable& variable : subject.model.variables) {
    if (variable.is_named()) slots.push_back(variable.slot);
  }
  for (const auto& [name, slot] : hidden) slots.push_back(slot);
  detach_arrays(workspace, slots);
  settings.may_draw = false;
  settings.show_ir = nullptr;
}

ModelCopy::ModelCopy(const OperatingPoint& point)
    : point_(point), workspace_(point.workspace), simulator_(workspace_, point.settings) {
  detach_arrays(workspace_, point.slots);
  simulator::SegmentState carried;
  for (const auto& [name, slot] : point.hidden) carried.hidden.push_back(workspace_[slot]);
  simulator_.recall(&point.segment, carried);
}

analysis::Subject ModelCopy::subject() {
  return simulator_.subject(point_.segment, point_.probes, point_.inputs, point_.where, point_.caller);
}

analysis::Curve ModelCopy::run_from(analysis::Place start, double span) {
  constexpr double kSamples = 4001;
  const model::Model model = subject().model;
  simulator::Request request;
  for (const int axis : {0, 1}) {
    const ir::Access& place = model.outputs.back().items[axis]->access;
    model::Symbol& state = workspace_[model.variables[place.variable].slot];
    state.storage ? void((*state.storage)[place.offset] = start[axis]) : state.set(start[axis]);
    // The subscript may be a formula, which no run would record.
    request.histories.push_back(state.storage
                                    ? state.name + '[' + std::to_string(place.offset - state.offset + 1) + ']'
                                    : state.name);
  }
  if (!workspace_[model::kSpan].defined()) {
    workspace_[model::kSpan].set(span);
    if (!workspace_[model::kSamples].defined()) workspace_[model::kSamples].set(kSamples);
  }
  PathRecorder recorder(request.histories, point_.caller);
  try {
    if (simulator_.run(point_.segment, recorder, request) == runtime::Ending::Paused)
      throw analysis::Interruption();
  } catch (const runtime::Breakdown&) {  // NOLINT(bugprone-empty-catch): many a path leaves for infinity
  }
  return std::move(recorder.path);
}

}  // namespace orrery::script
