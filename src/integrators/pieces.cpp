#include "integrators/pieces.hpp"

#include "integrators/rolling.hpp"

namespace orrery::integrators {

std::size_t weight_of(const ir::Assignment& assignment) {
  std::size_t nodes = 0;
  visit(assignment.value, [&](const ir::Expr& expr) {
    nodes += expr->kind == ir::Node::Kind::Apply && ir::library_function(expr->op, 1) != nullptr ? 20 : 1;
  });
  return assignment.is_scalar() ? nodes : 3 * nodes + 10;
}

std::size_t weight_of(const passes::Slice& pass) {
  std::size_t weight = 0;
  for (const ir::Assignment* assignment : pass) weight += weight_of(*assignment);
  return weight;
}

namespace {

using Weights = ir::FlatMap<const ir::Assignment*, std::size_t>;

std::vector<passes::Slice> cut_into_pieces(const passes::Slice& pass, Weights& weights) {
  std::vector<passes::Slice> pieces;
  for (auto next = pass.begin(); next != pass.end();) {
    passes::Slice& piece = pieces.emplace_back();
    for (std::size_t weight = 0;
         next != pass.end() && (weight < kHeaviestFunction || (*next)->repeats_with(*piece.back())); ++next) {
      piece.push_back(*next);
      weight += weights[*next];
    }
  }
  return pieces;
}

/// Equations of one pattern have one weight. Looking for loops pays only if those could be half of the slice.
bool may_roll(const passes::Slice& pass, Weights& weights) {
  std::map<std::size_t, std::size_t> counts;
  for (const ir::Assignment* assignment : pass) ++counts[weights[assignment]];
  std::array<std::size_t, 2> totals{};
  for (const auto& [weight, count] : counts) totals[count >= kShortestLoop ? 1 : 0] += weight * count;
  return totals[1] >= totals[0];
}

}  // namespace

int Pieces::function_of(const passes::Slice& piece, bool is_loop) {
  const auto [entry, is_new] = functions_.try_emplace(piece, static_cast<int>(module_.functions.size()));
  if (is_new) {
    ir::Builder builder("piece");
    ir::Frame frame = ir::Frame::in_memory(builder, storage_);
    if (is_loop) {
      emit_loop(piece, frame, storage_, table_variable_, table_);
    } else {
      frame.run(piece);
    }
    module_.functions.push_back(builder.finish());
  }
  return entry->second;
}

void Pieces::call(ir::Builder& caller, const passes::Slice& pass) {
  const auto [entry, is_new] = calls_.try_emplace(pass);
  if (is_new) {
    Weights weights;
    for (const ir::Assignment* assignment : pass) weights[assignment] = weight_of(*assignment);
    for (const Section& section :
         may_roll(pass, weights) ? find_loops(pass, storage_) : std::vector<Section>{{pass}}) {
      for (const passes::Slice& piece : section.is_loop ? std::vector<passes::Slice>{section.assignments}
                                                        : cut_into_pieces(section.assignments, weights))
        entry->second.push_back(function_of(piece, section.is_loop));
    }
  }
  for (const int function : entry->second) caller.call(function);
}

}  // namespace orrery::integrators
