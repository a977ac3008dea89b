#include "analysis/frequency/signal_flow.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

#include "passes/slices.hpp"

namespace orrery::analysis {

using Matrix = SignalFlow::Matrix;

std::vector<std::vector<std::size_t>> feedback_loops(const Matrix& links) {
  std::vector<std::vector<std::size_t>> graph(links.cols());
  for (Eigen::Index j = 0; j < links.cols(); ++j) {
    for (Matrix::InnerIterator link(links, j); link; ++link) {
      if (link.value() != 0) graph[j].push_back(link.row());
    }
  }
  std::vector<std::vector<std::size_t>> loops = passes::strong_components(graph);
  std::erase_if(loops, [&](const std::vector<std::size_t>& loop) {
    return loop.size() == 1 && std::ranges::count(graph[loop[0]], loop[0]) == 0;
  });
  for (std::vector<std::size_t>& loop : loops) std::ranges::sort(loop);
  return loops;
}

Matrix submatrix(const Matrix& matrix, const std::vector<std::size_t>& rows,
                 const std::vector<std::size_t>& columns) {
  std::vector<Eigen::Triplet<double>> entries;
  for (int j = 0; j < std::ssize(columns); ++j) {
    for (Matrix::InnerIterator entry(matrix, static_cast<Eigen::Index>(columns[j])); entry; ++entry) {
      const auto [row, end] = std::ranges::equal_range(rows, static_cast<std::size_t>(entry.row()));
      if (row != end && entry.value() != 0) entries.emplace_back(row - rows.begin(), j, entry.value());
    }
  }
  Matrix part(std::ssize(rows), std::ssize(columns));
  part.setFromTriplets(entries.begin(), entries.end());
  return part;
}

SignalFlow driven_by(const Matrix& rates, const Eigen::VectorXd& input) {
  const Eigen::Index size = rates.rows();
  SignalFlow system{.nodes = {static_cast<std::size_t>(size), {SignalFlow::Node::Kind::Integrated}},
                    .flow = rates};
  system.nodes.emplace_back();
  system.flow.conservativeResize(size + 1, size + 1);
  for (Eigen::Index i = 0; i < size; ++i) {
    if (input[i] != 0) system.flow.insert(i, size) = input[i];
  }
  system.flow.makeCompressed();
  return system;
}

Matrix SignalFlow::links() const {
  Matrix sum = flow.cwiseAbs();
  for (const Tick& tick : ticks) sum += tick.jumps.cwiseAbs();
  return sum;
}

Matrix SignalFlow::open_flow() const {
  Matrix open = flow;
  open.prune([&](Eigen::Index row, Eigen::Index /*column*/, double /*value*/) { return row != port(); });
  return open;
}

std::vector<std::size_t> SignalFlow::on_paths() const {
  for (const std::vector<std::size_t>& loop : feedback_loops(links())) {
    if (loop.back() + 1 == nodes.size()) return loop;
  }
  return {nodes.size() - 1};
}

SignalFlow SignalFlow::pruned() const {
  const std::vector<std::size_t> kept = on_paths();
  SignalFlow result{.flow = submatrix(flow, kept, kept), .period = period};
  for (const std::size_t node : kept) result.nodes.push_back(nodes[node]);
  for (const Tick& tick : ticks) result.ticks.push_back({tick.time, submatrix(tick.jumps, kept, kept)});
  return result;
}

/// By Dijkstra's method.
double SignalFlow::dead_time() const {
  using Arrival = std::pair<double, Eigen::Index>;
  const Matrix graph = links();
  std::vector<char> is_reached(nodes.size());
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> queue;
  const auto leave = [&](double time, Eigen::Index node) {
    for (Matrix::InnerIterator link(graph, node); link; ++link)
      queue.emplace(time + nodes[link.row()].delay, link.row());
  };
  for (leave(0, port()); !queue.empty();) {
    const auto [time, node] = queue.top();
    queue.pop();
    if (node == port()) return time;
    if (std::exchange(is_reached[node], 1) == 0) leave(time, node);
  }
  return 0;
}

}  // namespace orrery::analysis
