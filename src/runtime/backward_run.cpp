#include "runtime/backward_run.hpp"

#include <utility>

namespace orrery::runtime {
namespace {

/// Unlike -time, this never gives -0.
double mirrored(double time) { return 0 - time; }

/// Changes the sign of a time for as long as it lives.
class Reflection {
 public:
  explicit Reflection(double& time) : time_(time) { time_ = mirrored(time_); }
  Reflection(const Reflection&) = delete;
  Reflection& operator=(const Reflection&) = delete;
  ~Reflection() { time_ = mirrored(time_); }

 private:
  double& time_;
};

class Mirror : public Observer {
 public:
  Mirror(Observer& observer, double& time, std::size_t& width)
      : observer_(observer), time_(time), width_(width) {}

  void begin(const RunStart& run) override {
    width_ = run.row_width;
    observer_.begin(
        {mirrored(run.start), mirrored(run.end), run.continued, run.row_width, run.lists, run.adjoins});
  }
  void rows(std::span<const double> values) override {
    rows_.assign(values.begin(), values.end());
    for (std::size_t row = 0; row < rows_.size(); row += width_) rows_[row] = mirrored(rows_[row]);
    observer_.rows(rows_);
  }
  [[nodiscard]] bool is_drawing() const override { return observer_.is_drawing(); }
  void peaks(std::size_t position, std::span<const Peak> reversed) override {
    std::vector<Peak> peaks(reversed.begin(), reversed.end());
    for (Peak& peak : peaks) peak.time = mirrored(peak.time);
    observer_.peaks(position, peaks);
  }
  void show(const model::Symbol& array, std::size_t columns) override { observer_.show(array, columns); }
  std::vector<double> recover(std::size_t columns, std::size_t rows, syntax::Location where) override {
    return observer_.recover(columns, rows, where);
  }
  void warn(syntax::Location where, const std::string& message) override { observer_.warn(where, message); }
  bool proceed(double time, double fraction_done) override {
    const Reflection shown(time_);
    return observer_.proceed(mirrored(time), fraction_done);
  }
  [[nodiscard]] bool is_interrupted() const override { return observer_.is_interrupted(); }
  [[nodiscard]] double stretch() const override { return observer_.stretch(); }

 private:
  Observer& observer_;
  double& time_;
  std::size_t& width_;
  std::vector<double> rows_;
};

class BackwardRun : public Runner {
 public:
  BackwardRun(std::unique_ptr<Runner> reversed, double& time) : reversed_(std::move(reversed)), time_(time) {}

  Ending run(const Schedule& schedule, Observer& observer) override {
    const Reflection reflection(time_);
    Mirror mirror(observer, time_, row_width_);
    return reversed_->run(schedule, mirror);
  }
  [[nodiscard]] bool has_members() const override { return reversed_->has_members(); }
  [[nodiscard]] bool is_under_way() const override { return reversed_->is_under_way(); }

 private:
  std::unique_ptr<Runner> reversed_;
  double& time_;
  std::size_t row_width_ = 1;  ///< A paused ensemble goes on without announcing it again
};

}  // namespace

std::unique_ptr<Runner> make_backward_run(std::unique_ptr<Runner> reversed, model::Store& store) {
  return std::make_unique<BackwardRun>(std::move(reversed), store[model::kTime].value);
}

}  // namespace orrery::runtime
