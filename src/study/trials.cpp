#include "study/trials.hpp"

#include <utility>

namespace orrery::study {
namespace {

struct Abandoned : std::exception {};

}  // namespace

Trials::Trials(Method method)
    : fiber_([this, method = std::move(method)] {
        try {
          method([this](std::vector<Vector> points) { return ask(std::move(points)); });
        } catch (...) {
          failure_ = std::current_exception();
        }
        is_over_ = true;
      }) {
  resume();
}

Trials::~Trials() {
  is_abandoned_ = true;
  if (!is_over_) fiber_.resume();
}

void Trials::report(Vector values) {
  ++count_;
  values_.push_back(std::move(values));
  if (values_.size() == points_.size()) resume();
}

void Trials::resume() {
  fiber_.resume();
  if (failure_) std::rethrow_exception(failure_);
}

std::vector<Vector> Trials::ask(std::vector<Vector> points) {
  if (points.empty()) return {};
  points_ = std::move(points);
  if (!is_abandoned_) fiber_.yield();
  if (is_abandoned_) throw Abandoned();
  return std::exchange(values_, {});
}

}  // namespace orrery::study
