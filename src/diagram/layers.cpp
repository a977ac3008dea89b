#include "diagram/layers.hpp"

#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

namespace orrery::diagram {
namespace {

constexpr int kGapAcross = 30;
constexpr int kGapDown = 30;
constexpr int kWidestGap = 40;
constexpr int kGapBetweenGraphs = 50;
constexpr int kFeedbackDrop = 60;  ///< How far a flipped tile wants to be below its neighbours
constexpr int kSweeps = 6;
constexpr std::size_t kMostLanes = 50'000;
/// A drawing is folded into bands beyond this width, or that of a screen's shape with the same area.
constexpr int kWidestUnfolded = 1500;

int width_for(double area) { return std::max(kWidestUnfolded, static_cast<int>(std::sqrt(2 * area))); }

/// A wish for a position.
struct Pull {
  int y;
  int weight;
};

/// It meets one wish exactly, and so makes a wire straight, as a mean would not.
int weighted_median(std::vector<Pull> pulls) {
  std::ranges::stable_sort(pulls, {}, &Pull::y);
  int rest = 0;
  for (const Pull& pull : pulls) rest += pull.weight;
  return std::ranges::find_if(pulls, [&](const Pull& pull) { return (rest -= 2 * pull.weight) <= 0; })->y;
}

/// One connected graph.
class Layers {
 public:
  Layers(std::vector<Tile>& tiles, const std::vector<Link>& links) : tiles_(tiles), nodes_(tiles.size()) {
    for (const Link& link : links) {
      if (link.from != link.to) arcs_.push_back({link});
    }
    for (std::size_t i = 0; i < tiles.size(); ++i) nodes_[i].height = tiles[i].place.box.height;
    for (Arc& arc : arcs_) {
      nodes_[arc.from].outs.push_back(&arc);
      nodes_[arc.to].ins.push_back(&arc);
    }
  }

  void lay_out() {
    break_cycles();
    flip_feedback();
    rank();
    add_lanes();
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (auto& column : std::views::reverse(columns_)) settle(column, &Node::after, true);
      for (auto& column : columns_) settle(column, &Node::before, true);
    }
    for (auto& column : std::views::reverse(columns_)) settle(column, &Node::after, false);
    close_gaps();
    place_columns();
  }

 private:
  struct Arc : Link {
    bool is_reversed = false;

    [[nodiscard]] int left() const { return is_reversed ? to : from; }
    [[nodiscard]] int right() const { return is_reversed ? from : to; }
  };
  struct Neighbour {
    int node;
    int offset;  ///< From its y to that which makes their wire straight
    int weight;
  };
  /// A tile, or a lane that a long wire takes through a column.
  struct Node {
    int height = 0;
    int rank = 0;
    int y = 0;
    int visit = 0;
    bool is_tributary = false;  ///< It and all before it feed only one node each
    std::vector<Arc*> ins;
    std::vector<Arc*> outs;
    std::vector<Neighbour> before;
    std::vector<Neighbour> after;
  };

  [[nodiscard]] bool is_lane(int node) const { return node >= std::ssize(tiles_); }
  [[nodiscard]] bool is_flipped(int node) const { return !is_lane(node) && tiles_[node].place.is_flipped; }

  template <class Visitor>
  void for_each_arc(int node, int (Arc::*side)() const, Visitor visitor) const {
    for (const auto* arcs : {&nodes_[node].ins, &nodes_[node].outs}) {
      for (const Arc* arc : *arcs) {
        if ((arc->*side)() == node) visitor(*arc);
      }
    }
  }

  /// Reverses the back edges of a depth-first search from the sources.
  void break_cycles() {
    for (const bool sources_only : {true, false}) {
      for (int i = 0; i < std::ssize(nodes_); ++i) {
        if (nodes_[i].visit == 0 && (!sources_only || nodes_[i].ins.empty())) search(i);
      }
    }
  }

  void search(int node) {
    nodes_[node].visit = 1;
    for (Arc* arc : nodes_[node].outs) {
      arc->is_reversed = nodes_[arc->to].visit == 1;
      if (nodes_[arc->to].visit == 0) search(arc->to);
    }
    nodes_[node].visit = 2;
    finished_.push_back(node);
  }

  [[nodiscard]] bool leads(int start, int goal, const Arc& without) const {
    std::vector<char> seen(nodes_.size());
    for (std::vector<int> open = {start}; !open.empty() && seen[goal] == 0;) {
      const int node = open.back();
      open.pop_back();
      for_each_arc(node, &Arc::left, [&](const Arc& arc) {
        if (&arc != &without && std::exchange(seen[arc.right()], 1) == 0) open.push_back(arc.right());
      });
    }
    return seen[goal] != 0;
  }

  /// A tile that only feeds backwards faces that way, and takes its inputs from the right.
  void flip_feedback() {
    for (const int i : finished_) {
      const Node& node = nodes_[i];
      if (!tiles_[i].may_flip || node.outs.empty() || !std::ranges::all_of(node.outs, &Arc::is_reversed))
        continue;
      const auto is_only_way_in = [&](const Arc* arc) {
        return nodes_[arc->to].ins.size() == 1 && !is_flipped(arc->to);
      };
      if (std::ranges::any_of(node.outs, is_only_way_in)) continue;
      tiles_[i].place.is_flipped = true;
      for (Arc* arc : node.ins) arc->is_reversed = arc->is_reversed || !leads(arc->from, i, *arc);
    }
  }

  /// A flipped tile may lie right below those that it joins.
  [[nodiscard]] int length_of(const Arc& arc) const {
    return is_flipped(arc.to) == is_flipped(arc.from) ? 1 : 0;
  }

  /// By the longest path, and then as far right as shortens the links.
  void rank() {
    std::vector<int> waiting(nodes_.size());
    for (const Arc& arc : arcs_) ++waiting[arc.right()];
    std::vector<int> order;
    for (int i = 0; i < std::ssize(nodes_); ++i) {
      if (waiting[i] == 0) order.push_back(i);
    }
    for (std::size_t next = 0; next < order.size(); ++next) {
      for_each_arc(order[next], &Arc::left, [&](const Arc& arc) {
        Node& right = nodes_[arc.right()];
        right.rank = std::max(right.rank, nodes_[arc.left()].rank + length_of(arc));
        if (--waiting[arc.right()] == 0) order.push_back(arc.right());
      });
    }
    for (const int i : std::views::reverse(order)) {
      int balance = 0;
      int latest = kFarthest;
      for_each_arc(i, &Arc::right, [&](const Arc&) { --balance; });
      for_each_arc(i, &Arc::left, [&](const Arc& arc) {
        ++balance;
        latest = std::min(latest, nodes_[arc.right()].rank - length_of(arc));
      });
      if (balance >= 0 && latest != kFarthest) nodes_[i].rank = latest;
    }
  }

  void join(int left, int right, int offset, int weight) {
    nodes_[left].after.push_back({right, -offset, weight});
    nodes_[right].before.push_back({left, offset, weight});
  }

  /// The long wires of one signal share their lanes.
  void add_lanes() {
    std::map<std::array<int, 3>, int> lanes;  // By source, port and rank
    for (const Arc& arc : arcs_) {
      if (arc.is_reversed || is_flipped(arc.to)) {
        const bool is_parameter = is_flipped(arc.from) && nodes_[arc.from].ins.empty();
        const bool follows_source = is_flipped(arc.to) && !is_parameter;
        if (!follows_source && !is_flipped(arc.from)) continue;
        const auto [own, other] = follows_source ? std::pair(arc.to, arc.from) : std::pair(arc.from, arc.to);
        const int offset = (arc.from_y - arc.to_y) * (follows_source ? 1 : -1);
        const bool is_straight = is_flipped(other);
        const Neighbour wish{other, offset + (is_straight ? 0 : kFeedbackDrop), is_straight ? 4 : 1};
        for (auto* side : {&nodes_[own].before, &nodes_[own].after}) side->push_back(wish);
        continue;
      }
      int last = arc.from;
      int y = arc.from_y;
      for (int rank = nodes_[last].rank + 1; rank < nodes_[arc.to].rank && lanes.size() < kMostLanes;
           ++rank) {
        const auto [lane, is_new] = lanes.try_emplace({arc.from, arc.from_y, rank}, nodes_.size());
        if (is_new) {
          nodes_.push_back({.rank = rank});
          join(last, lane->second, y, is_lane(last) ? 8 : 1);
        }
        last = lane->second;
        y = 0;
      }
      join(last, arc.to, y - arc.to_y, (arc.is_main ? 3 : 2) * (is_lane(last) ? 1 : 2));
    }
    for (int i = 0; i < std::ssize(nodes_); ++i) {
      columns_.resize(std::max<std::size_t>(columns_.size(), nodes_[i].rank + 1));
      columns_[nodes_[i].rank].push_back(i);
    }
    for (const std::vector<int>& column : columns_) {
      for (const int i : column) {
        const auto is_tributary = [&](const Neighbour& other) { return nodes_[other.node].is_tributary; };
        nodes_[i].is_tributary =
            nodes_[i].before.empty() ||
            (nodes_[i].after.size() == 1 && std::ranges::all_of(nodes_[i].before, is_tributary));
      }
    }
  }

  /// Moves a column towards its neighbours on one side. Unless it `sorts`, only tributaries follow them.
  void settle(std::vector<int>& column, std::vector<Neighbour> Node::*side, bool sorts) {
    std::map<int, Pull> wishes;
    std::map<int, double> centres;
    for (const int i : column) {
      const Node& node = nodes_[i];
      const bool stays = (node.*side).empty() || !(sorts || node.is_tributary || is_flipped(i));
      std::vector<Pull> pulls;
      Pull& wish = wishes[i] = {node.y, stays ? (sorts ? 1 : 100) : 0};
      double total = 0;
      for (const auto& [other, offset, weight] : node.*side) {
        pulls.push_back({nodes_[other].y + offset, weight});
        total += pulls.back().y;
        wish.weight += weight;
      }
      if (!stays) wish.y = weighted_median(pulls);
      centres[i] = (stays ? node.y : total / static_cast<double>(pulls.size())) + port_level(i);
    }
    if (sorts) std::ranges::stable_sort(column, {}, [&](int i) { return centres[i]; });
    separate(column, wishes);
  }

  /// Of the wires that leave or enter it, by which the barycentre method orders a column.
  [[nodiscard]] int port_level(int node) const {
    if (!nodes_[node].outs.empty()) return nodes_[node].outs[0]->from_y;
    return nodes_[node].ins.empty() ? 0 : nodes_[node].ins[0]->to_y;
  }

  /// The nearest positions without overlaps, by pooling adjacent violators.
  void separate(const std::vector<int>& column, const std::map<int, Pull>& wishes) {
    struct Pool {
      std::vector<Pull> pulls;
      int y;
    };
    std::vector<Pool> pools;
    std::vector<int> offsets;
    for (std::size_t k = 0; k < column.size(); ++k) {
      const int lanes = k == 0 ? 0 : int{is_lane(column[k - 1])} + int{is_lane(column[k])};
      offsets.push_back(k == 0 ? 0
                               : offsets.back() + nodes_[column[k - 1]].height + kGapDown - kGrid * lanes);
      const Pull wish = wishes.at(column[k]);
      pools.push_back({{{wish.y - offsets[k], wish.weight}}, wish.y - offsets[k]});
      for (; pools.size() > 1 && pools.end()[-2].y > pools.back().y; pools.pop_back()) {
        Pool& merged = pools.end()[-2];
        std::ranges::copy(pools.back().pulls, std::back_inserter(merged.pulls));
        merged.y = weighted_median(merged.pulls);
      }
    }
    std::size_t k = 0;
    for (const Pool& pool : pools) {
      for (const std::size_t end = k + pool.pulls.size(); k < end; ++k)
        nodes_[column[k]].y = pool.y + offsets[k];
    }
  }

  /// Parts that are only loosely tied may have drifted apart.
  void close_gaps() {
    std::vector<Node*> all;
    all.reserve(nodes_.size());
    for (Node& node : nodes_) all.push_back(&node);
    std::ranges::sort(all, {}, &Node::y);
    int bottom = all[0]->y;
    int lift = 0;
    for (Node* node : all) {
      lift += std::max(0, node->y - lift - bottom - kWidestGap);
      node->y -= lift;
      bottom = std::max(bottom, node->y + node->height);
    }
  }

  /// With room after it for the wires that have to change level.
  [[nodiscard]] Box box_of(const std::vector<int>& column) const {
    Box box{0, column.empty() ? 0 : nodes_[column[0]].y, 0, 0};
    int tracks = 0;
    for (const int i : column) {
      const Node& node = nodes_[i];
      box = box.with({0, node.y, is_lane(i) ? 0 : tiles_[i].place.box.width, node.height});
      const auto bends = [&](const Neighbour& next) { return nodes_[next.node].y + next.offset != node.y; };
      tracks +=
          std::ranges::any_of(node.after, bends) || std::ranges::any_of(node.outs, &Arc::is_reversed) ? 1 : 0;
    }
    box.width += kGapAcross + kGrid * std::min(tracks, 12);
    return box;
  }

  void place_columns() {
    std::vector<Box> boxes;
    double area = 0;
    int length = 0;
    for (const std::vector<int>& column : columns_) {
      const Box& box = boxes.emplace_back(box_of(column));
      area += box.width * (box.height + 2.0 * kGapBetweenGraphs);
      length += box.width;
    }
    const int bands = std::max(1, (length + width_for(area) * 3 / 4) / width_for(area));
    int top = 0;
    for (std::size_t first = 0, end = 0; first < boxes.size(); first = end) {
      Box band = boxes[first];
      for (end = first + 1; end < boxes.size() && (bands == 1 || band.width < length / bands); ++end)
        band = band.with(boxes[end] = boxes[end].moved({band.width, 0}));
      int leaving = 0;
      for (std::size_t k = first; k < end; ++k) {
        leaving = 0;
        for (const int i : columns_[k]) {
          leaving += nodes_[i].after.empty() ? 0 : 1;
          if (is_lane(i)) continue;
          tiles_[i].place.box.x = boxes[k].x;
          tiles_[i].place.box.y = top + nodes_[i].y - band.y;
        }
      }
      top += band.height + kGapBetweenGraphs + kGrid * leaving;
    }
  }

  std::vector<Tile>& tiles_;
  std::vector<Node> nodes_;
  std::vector<Arc> arcs_;
  std::vector<int> finished_;  ///< In the search's postorder
  std::vector<std::vector<int>> columns_;
};

/// The numbers of the tiles in each.
std::vector<std::vector<int>> connected_graphs(std::size_t count, const std::vector<Link>& links) {
  std::vector<int> leaders(count);
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader = [&](int i) {
    while (leaders[i] != i) i = leaders[i] = leaders[leaders[i]];
    return i;
  };
  for (const Link& link : links) {
    const auto [first, second] = std::minmax({leader(link.from), leader(link.to)});
    leaders[second] = first;
  }
  std::vector<std::vector<int>> graphs(count);
  for (int i = 0; i < static_cast<int>(count); ++i) graphs[leader(i)].push_back(i);
  std::erase_if(graphs, [](const auto& graph) { return graph.empty(); });
  return graphs;
}

/// Returns the box that it takes.
Box lay_out_graph(const std::vector<int>& members, std::vector<Tile>& tiles, const std::vector<Link>& links) {
  const auto number = [&](int tile) {
    return static_cast<int>(std::ranges::lower_bound(members, tile) - members.begin());
  };
  std::vector<Tile> own;
  own.reserve(members.size());
  for (const int i : members) own.push_back(tiles[i]);
  std::vector<Link> within;
  for (const Link& link : links) {
    if (std::ranges::binary_search(members, link.from))
      within.push_back({number(link.from), number(link.to), link.from_y, link.to_y, link.is_main});
  }
  Layers(own, within).lay_out();
  Box box;
  for (const int i : members) box = box.with((tiles[i] = own[number(i)]).place.box);
  return box;
}

}  // namespace

void lay_out(std::vector<Tile>& tiles, const std::vector<Link>& links) {
  const std::vector<std::vector<int>> graphs = connected_graphs(tiles.size(), links);
  std::vector<Box> boxes;
  double area = 0;
  int widest = 0;
  for (const std::vector<int>& graph : graphs) {
    const Box& box = boxes.emplace_back(lay_out_graph(graph, tiles, links).grown(kGapBetweenGraphs / 2));
    area += 1.0 * box.width * box.height;
    widest = std::max(widest, box.width);
  }
  // They go on shelves.
  const int width = std::max(widest, static_cast<int>(std::sqrt(2 * area)));
  Point next;
  int bottom = 0;
  for (std::size_t k = 0; k < graphs.size(); ++k) {
    if (next.x + boxes[k].width > width) next = {0, bottom};
    for (const int i : graphs[k]) tiles[i].place.box = tiles[i].place.box.moved(next);
    next.x += boxes[k].width;
    bottom = std::max(bottom, next.y + boxes[k].height);
  }
}

}  // namespace orrery::diagram
