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

std::vector<passes::Slice> cut_into_pieces(const passes::Slice& pass) {
  std::vector<passes::Slice> pieces;
  for (auto next = pass.begin(); next != pass.end();) {
    passes::Slice& piece = pieces.emplace_back();
    for (std::size_t weight = 0;
         next != pass.end() && (weight < kHeaviestFunction || (*next)->repeats_with(*piece.back())); ++next) {
      piece.push_back(*next);
      weight += weight_of(**next);
    }
  }
  return pieces;
}

}  // namespace

int Pieces::function_of(const passes::Slice& piece, bool is_loop) {
  const auto [entry, is_new] = functions_.try_emplace(piece, static_cast<int>(module_.functions.size()));
  if (is_new) {
    ir::Builder builder("piece");
    ir::Frame frame(builder, storage_);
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
  for (const Section& section : is_new ? find_loops(pass, storage_) : std::vector<Section>()) {
    for (const passes::Slice& piece : section.is_loop ? std::vector<passes::Slice>{section.assignments}
                                                      : cut_into_pieces(section.assignments))
      entry->second.push_back(function_of(piece, section.is_loop));
  }
  for (const int function : entry->second) caller.call(function);
}

}  // namespace orrery::integrators
