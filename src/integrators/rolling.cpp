#include "integrators/rolling.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>
#include <unordered_map>

#include "ir/loops.hpp"

namespace orrery::integrators {
namespace {

using ir::Int;
using ir::Node;
using ir::Value;

/// Where a number lives, as ir::Frame lays variables out.
struct Address {
  int buffer = 0;
  Int index = 0;

  Address(const ir::Access& access, std::span<const ir::Storage> storage) {
    const ir::Storage& place = storage[access.variable];
    std::tie(buffer, index) = place.size == 0
                                  ? place.scalar_address(access.variable)
                                  : std::pair<int, std::size_t>(access.variable + 1, access.offset);
  }
  [[nodiscard]] Int key() const { return (static_cast<Int>(buffer) << 40) | index; }
};

/// An assignment as a list of nodes, each after its operands. The target is last.
struct Listing {
  explicit Listing(const ir::Assignment& assignment) {
    visit(assignment.value, [&](const ir::Expr& expr) { nodes.push_back(&expr.node()); });
    nodes.push_back(&assignment.target.node());
  }

  [[nodiscard]] std::size_t position_of(const ir::Expr& operand, std::size_t user) const {
    while (nodes[--user] != &operand.node()) {
    }
    return user;
  }

  [[nodiscard]] bool is_plain() const {
    constexpr std::size_t kLongest = 1000;
    return nodes.size() <= kLongest && std::ranges::all_of(nodes, [](const Node* node) {
             return node->kind == Node::Kind::Constant || node->kind == Node::Kind::Apply ||
                    (node->kind == Node::Kind::Read && node->operands.empty() && !node->access.is_shifted());
           });
  }

  /// All that the equations of a loop have in common.
  [[nodiscard]] std::vector<Int> pattern(std::span<const ir::Storage> storage) const {
    std::vector<Int> words;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const Node& node = *nodes[i];
      words.push_back(static_cast<Int>(node.kind) << 16 | static_cast<Int>(node.op) << 8 |
                      static_cast<Int>(node.type));
      if (node.kind == Node::Kind::Read) words.push_back(Address(node.access, storage).buffer);
      if (node.kind == Node::Kind::Constant && node.type == ir::Type::Bool) words.push_back(node.detail);
      for (const ir::Expr& operand : node.operands) words.push_back(position_of(operand, i));
    }
    return words;
  }

  std::vector<const Node*> nodes;
};

/// Gives each assignment the first round in which it can run, and sorts those of a round by pattern.
class Rounds {
 public:
  explicit Rounds(std::span<const ir::Storage> storage) : storage_(storage) {}

  void add(const ir::Assignment* assignment, const Listing& listing) {
    const auto use_of = [&](const Node* node) -> Use& {
      return uses_[Address(node->access, storage_).key()];
    };
    const std::span sources(listing.nodes.data(), listing.nodes.size() - 1);
    Use& target = use_of(listing.nodes.back());
    int round = std::max(target.read, target.written) + 1;
    for (const Node* node : sources) {
      if (node->reads_memory()) round = std::max(round, use_of(node).written + 1);
    }
    for (const Node* node : sources) {
      if (node->reads_memory()) use_of(node).read = std::max(use_of(node).read, round);
    }
    target.written = round;
    groups_[{round, listing.pattern(storage_)}].push_back(assignment);
  }

  void flush(std::vector<Section>& sections) {
    for (auto& [key, group] : groups_) {
      if (group.size() >= kShortestLoop) {
        sections.push_back({std::move(group), true});
      } else {
        for (const ir::Assignment* assignment : group) append(assignment, sections);
      }
    }
    groups_.clear();
    uses_ = {};
  }

  static void append(const ir::Assignment* assignment, std::vector<Section>& sections) {
    if (sections.empty() || sections.back().is_loop) sections.emplace_back();
    sections.back().assignments.push_back(assignment);
  }

 private:
  /// The last rounds in which an address is used.
  struct Use {
    int read = 0;
    int written = 0;
  };

  std::span<const ir::Storage> storage_;
  std::unordered_map<Int, Use> uses_;
  std::map<std::pair<int, std::vector<Int>>, passes::Slice> groups_;
};

}  // namespace

std::vector<Section> find_loops(const passes::Slice& pass, std::span<const ir::Storage> storage) {
  std::vector<Section> sections;
  Rounds rounds(storage);
  for (ir::Assignments rest = pass; !rest.empty();) {
    const std::size_t count = ir::guarded_together(rest);
    for (const ir::Assignment* assignment : rest.first(count)) {
      const Listing listing(*assignment);
      if (assignment->is_scalar() && !assignment->reduction && !assignment->repeat_while &&
          listing.is_plain() && !ir::changes_guard(*assignment)) {
        rounds.add(assignment, listing);
      } else {
        rounds.flush(sections);
        Rounds::append(assignment, sections);
      }
    }
    rounds.flush(sections);
    rest = rest.subspan(count);
  }
  return sections;
}

void emit_loop(const passes::Slice& loop, ir::Frame& frame, std::span<const ir::Storage> storage,
               int table_variable, std::vector<double>& table) {
  ir::Builder& code = frame.builder();
  std::vector<Listing> listings;
  for (const ir::Assignment* assignment : loop) listings.emplace_back(*assignment);
  const Listing& first = listings[0];

  const auto body = [&](const Value& lane) {
    std::map<std::vector<Int>, Value> columns;
    // The bits of a constant, or the index of an address, in each lane.
    const auto column = [&](std::size_t position) {
      std::vector<Int> words;
      for (const Listing& listing : listings) {
        const Node& node = *listing.nodes[position];
        words.push_back(node.reads_memory() ? Address(node.access, storage).index : node.detail);
      }
      const auto rises_by = [&](Int step) {
        return std::ranges::adjacent_find(words, [step](Int a, Int b) { return b != a + step; }) ==
               words.end();
      };
      const Node& node = *first.nodes[position];
      const ir::Type type = node.reads_memory() ? ir::Type::Int : node.type;
      if (rises_by(0)) return Value::constant(type, words[0]);
      if (type == ir::Type::Int && rises_by(1)) return int_add(lane, Value::integer(words[0]));
      const auto [entry, is_new] = columns.try_emplace(words);
      if (is_new) {
        entry->second = frame.get(table_variable, int_add(lane, Value::integer(table.size())));
        for (const Int word : words) table.push_back(std::bit_cast<double>(word));
      }
      return type == ir::Type::Int ? bits(entry->second) : entry->second;
    };
    const auto buffer = [&](std::size_t position) {
      return ir::Buffer{.id = Address(first.nodes[position]->access, storage).buffer};
    };

    std::vector<Value> values;
    for (std::size_t i = 0; i + 1 < first.nodes.size(); ++i) {
      const Node& node = *first.nodes[i];
      std::array<Value, 3> in;
      for (std::size_t k = 0; k < node.operands.size(); ++k)
        in[k] = values[first.position_of(node.operands[k], i)];
      if (node.kind == Node::Kind::Apply) {
        values.push_back(Value::apply(node.op, in[0], in[1], in[2]));
      } else {
        values.push_back(node.reads_memory() ? code.load(buffer(i), column(i)) : column(i));
      }
    }
    code.store(buffer(values.size()), column(values.size()), values.back());
  };
  code.when(frame.evaluate(loop[0]->guard), [&] { code.lanes(loop.size(), body); });
}

}  // namespace orrery::integrators
