#include "script/analysis/picture.hpp"

#include <algorithm>
#include <ranges>

#include "script/session.hpp"

namespace orrery::script {

Picture::Picture(Session& session, const syntax::Segment& segment, std::vector<syntax::Expr> probes,
                 const analysis::Subject& subject)
    : session_(session), point_(session.workspace, segment, std::move(probes), subject) {}

void Picture::start(std::size_t count, const std::function<void(Figures)>& draw) {
  std::vector<std::shared_ptr<plot::Figure>> started;
  std::vector<plot::Figure*> figures;
  while (figures.size() < count) {
    figures.push_back(started.emplace_back(session_.graphics.start_picture()).get());
    parts_.push_back({started.back(), started.back()->title});
  }
  draw(figures);
  for (std::size_t i = 0; i < count; ++i) parts_[i].series = figures[i]->series.size();
}

bool Picture::is_shown() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return !part.figure.expired(); });
}

std::vector<int> Picture::slots_in_step() const {
  std::vector<int> slots;
  std::ranges::copy_if(point_.slots, std::back_inserter(slots), [&](int slot) {
    const model::Symbol& then = point_.workspace[slot];
    const model::Symbol& now = session_.workspace[slot];
    return then.kind == model::Symbol::Kind::Scalar && now.kind == then.kind && now.value == then.value;
  });
  return slots;
}

void Picture::follow(const std::vector<int>& slots) {
  for (const int slot : slots) {
    const double now = session_.workspace[slot].value;
    if (std::exchange(point_.workspace[slot].value, now) != now) is_outdated_ = true;
  }
  if (is_outdated_ && is_shown()) redraw();
}

/// An analysis that fails leaves its figures without its curves, as the old ones would be false.
void Picture::redraw() {
  std::vector<plot::Figure> fresh(parts_.size());
  std::vector<plot::Figure*> figures;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    fresh[i].title = parts_[i].given_title;
    figures.push_back(&fresh[i]);
  }
  try {
    paint_(figures);
    is_outdated_ = false;
  } catch (const analysis::Interruption&) {  // NOLINT(bugprone-empty-catch): the next change tries again
  } catch (const syntax::Error& error) {
    session_.host.warn(point_.where, "this picture cannot follow the change: " + error.message);
  }
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const std::shared_ptr<plot::Figure> figure = parts_[i].figure.lock();
    if (figure == nullptr) continue;
    // Only the front of the deque changes, so a run under way keeps its curves.
    for (; parts_[i].series > 0; --parts_[i].series) figure->series.pop_front();
    for (plot::Series& series : std::views::reverse(fresh[i].series))
      figure->series.push_front(std::move(series));
    parts_[i].series = fresh[i].series.size();
    figure->title = fresh[i].title;
  }
}

void with_pictures_following(Session& session, const std::function<void()>& change) {
  const std::vector<std::shared_ptr<Picture>> pictures = session.pictures;
  std::vector<std::vector<int>> in_step;
  std::ranges::transform(pictures, std::back_inserter(in_step), &Picture::slots_in_step);
  const std::uint64_t runs = session.simulator.totals().runs;
  change();
  // What a run has changed is no parameter.
  if (session.simulator.totals().runs != runs) return;
  for (std::size_t i = 0; i < pictures.size(); ++i) pictures[i]->follow(in_step[i]);
}

}  // namespace orrery::script
