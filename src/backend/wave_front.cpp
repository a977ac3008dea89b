#include "backend/wave_front.hpp"

#include <bit>

namespace orrery::backend {

using ir::kNone;
using ir::Op;
using ir::Type;

WaveFront::WaveFront(VectorWriter& out, const Wave& wave, int window)
    : out_(out), wave_(wave), has_edges_(wave.is_ring || window != kNone) {
  const NodeId turn = out_.integer(wave.is_ring ? wave.lag : 0);
  lag_ = {out_.integer(0), out_.integer(wave.lag), out_.new_variable(Type::Int, 1)};
  begin_ = {out_.integer(0), turn, out_.new_variable(Type::Int, 1)};
  end_ = {out_.integer(wave.circumference()), turn, out_.new_variable(Type::Int, 1)};
  if (window != kNone) read_window(window);
}

void WaveFront::read_window(int window) {
  const NodeId buffer = out_.share({.kind = Node::Kind::Buffer, .type = Type::Int, .subject = window});
  const auto field = [&](std::int64_t place) {
    return out_.add({.kind = Node::Kind::Load, .operands = {buffer, kNone, kNone}, .subject = place});
  };
  const auto real = [&](auto x) {
    return out_.constant(Type::Real, 1, std::bit_cast<std::int64_t>(static_cast<double>(x)));
  };
  const NodeId shape = field(0);
  const NodeId is_whole = out_.apply(Op::Equal, shape, real(Window::kWhole));
  // A whole number of either sign shows in the low bits of its sum with 1.5 * 2^52.
  const auto unless_whole = [&](NodeId x, std::int64_t otherwise) {
    constexpr double kShifter = 0x1.8p52;
    const NodeId sum =
        out_.apply(Op::Add, out_.apply(Op::Select, is_whole, real(otherwise), x), real(kShifter));
    return plus(out_.apply(Op::Bits, sum), out_.integer(-std::bit_cast<std::int64_t>(kShifter)));
  };
  const std::int64_t turn = wave_.is_ring ? wave_.lag : 0;
  begin_.start = unless_whole(field(1), 0);
  end_.start = unless_whole(field(2), wave_.circumference());
  begin_.step = unless_whole(out_.apply(Op::Multiply, shape, real(wave_.lag)), turn);
  end_.step = unless_whole(out_.apply(Op::Multiply, shape, real(-wave_.lag)), turn);
}

NodeId WaveFront::minus(NodeId a, NodeId b) const {
  return plus(plus(a, out_.integer(1)), out_.apply(Op::BitXor, b, out_.integer(-1)));
}

NodeId WaveFront::next(const Edge& edge) const {
  const NodeId present = out_.get(edge.present);
  out_.set(edge.present, plus(present, edge.step));
  return present;
}

void WaveFront::advance(const std::function<void()>& loops) {
  const NodeId overhang = out_.apply(Op::IntTimes, plus(end_.step, lag_.step), out_.integer(wave_.sweeps));
  out_.range_loop(begin_.start, plus(end_.start, overhang), kWaveStrip, [&](NodeId position) {
    position_ = position;
    for (const Edge* edge : {&lag_, &begin_, &end_}) {
      if (has_edges_ || edge == &lag_) out_.set(edge->present, edge->start);
    }
    loops();
  });
}

void WaveFront::cover_strip(const std::function<void(NodeId begin, NodeId end)>& cover) const {
  const NodeId lag = next(lag_);
  // Comparisons are unsigned, so a strip that would start before lane 0 is cut off there.
  const auto behind = [&](NodeId place) { return minus(place, out_.apply(Op::IntMin, place, lag)); };
  NodeId begin = behind(position_);
  NodeId end = behind(plus(position_, out_.integer(kWaveStrip)));
  if (!has_edges_) return cover(begin, end);
  begin = out_.larger(begin, next(begin_));
  end = out_.apply(Op::IntMin, end, next(end_));

  // Once for the lanes below the circumference, and again for any beyond it.
  const NodeId circumference = out_.integer(wave_.circumference());
  const VectorWriter::Variable turned = out_.new_variable(Type::Int, 1);
  out_.set(turned, out_.integer(0));
  out_.loop([&] {
    const NodeId offset = out_.get(turned);
    const NodeId rest = minus(end, offset);
    cover(minus(out_.larger(begin, offset), offset), rest);
    out_.set(turned, circumference);
    return out_.apply(Op::IntLess, circumference, rest);
  });
}

}  // namespace orrery::backend
