// Which sampled section a part is in follows from where it lies.

#include "diagram/editing/steps.hpp"

namespace orrery::diagram {

Enclosures enclosures(const Draft& draft) {
  const std::vector<Part>& parts = draft.sheet().parts;
  std::map<int, Box> frames;
  for (int i = 0; i < std::ssize(parts); ++i) {
    if (parts[i].kind == Part::Kind::Frame) frames[i] = draft.place(draft.mark(i)).box;
  }
  Enclosures found;
  for (int i = 0; i < std::ssize(parts) && !frames.empty(); ++i) {
    if (!parts[i].fits_in_frame()) continue;
    const Point centre = draft.place(draft.mark(i)).box.centre();
    Mark& enclosure = found[draft.mark(i)];
    for (const auto& [frame, box] : frames) {
      if (box.contains(centre) && (enclosure == 0 || frame == parts[i].frame)) enclosure = draft.mark(frame);
    }
  }
  return found;
}

void follow_frames(Draft& draft, const Enclosures& before) {
  if (!draft.sheet().lock.empty()) return;
  std::map<Mark, Marks> arrivals;
  for (const auto& [part, frame] : enclosures(draft)) {
    const Mark seemed = before.contains(part) ? before.at(part) : 0;
    const Mark actual = draft[part].frame == kNone ? 0 : draft.mark(draft[part].frame);
    if (frame != seemed && frame != actual) arrivals[frame].push_back(part);
  }
  for (const auto& [frame, parts] : arrivals) move_to_frame(draft, parts, frame);
}

void move_to_frame(Draft& draft, const Marks& parts, Mark frame) {
  separate(draft, parts);
  for (int i = 0; i < std::ssize(draft.sheet().parts); ++i) {
    const Part& part = draft.sheet().parts[i];
    if (!part.is_nested() && std::ranges::count(parts, draft.mark(i)) > 0)
      draft.add_statement(draft.take_statement(part.statement), draft.index(frame));
  }
  draft.commit();
}

Marks with_members(const Draft& draft, Marks parts) {
  const std::set<Mark> chosen(parts.begin(), parts.end());
  parts.clear();
  for (int i = 0; i < std::ssize(draft.sheet().parts); ++i) {
    const int frame = draft.sheet().parts[i].frame;
    if (chosen.contains(draft.mark(i)) || (frame != kNone && chosen.contains(draft.mark(frame))))
      parts.push_back(draft.mark(i));
  }
  return parts;
}

}  // namespace orrery::diagram
