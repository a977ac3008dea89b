#include "backend/x86/registers.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace orrery::backend::x86 {
namespace {

using ir::kNone;

constexpr std::uint64_t kGeneral = 0b1110'1111'1100'0110;  // All but rax, rbx, rsp, rbp and r12
constexpr std::uint64_t kNarrowVectors = std::uint64_t{0xFFFF} << Register::kFirstVector;
constexpr std::uint64_t kVectors = std::uint64_t{0xFFFF'FFFF} << Register::kFirstVector;
constexpr std::uint64_t kMasks = std::uint64_t{0xFE} << Register::kFirstMask;  // k0 cannot mask

constexpr std::uint64_t bit(int number) { return std::uint64_t{1} << number; }

template <class Visit>
void for_each_in(std::uint64_t set, Visit visit) {
  for (; set != 0; set &= set - 1) visit(std::countr_zero(set));
}

}  // namespace

Registers::Registers(const VectorCode& code, const Liveness& liveness, Assembler& out)
    : code_(code),
      liveness_(liveness),
      out_(out),
      places_(code.nodes.size()),
      variables_(code.variables, -1) {}

Registers::Set Registers::registers_for(ir::Type type, int width) {
  if (width == 8) return type == ir::Type::Bool ? kMasks : kVectors;
  return width == 1 && type == ir::Type::Int ? kGeneral : kNarrowVectors;
}

void Registers::load(const Register& place, const Xbyak::Address& address) {
  if (place.number < Register::kFirstVector) return out_.mov(place.general(), address);
  if (place.number >= Register::kFirstMask) return out_.kmovb(place.mask(), address);
  place.width == 1 ? out_.vmovsd(place.vector(), address) : out_.vmovupd(place.vector(), address);
}

void Registers::store(const Xbyak::Address& address, const Register& place) {
  if (place.number < Register::kFirstVector) return out_.mov(address, place.general());
  if (place.number >= Register::kFirstMask) return out_.kmovb(address, place.mask());
  place.width == 1 ? out_.vmovsd(address, place.vector()) : out_.vmovupd(address, place.vector());
}

int Registers::new_slot(int width) {
  const int bytes = 8 * width;
  const int offset = (frame_size_ + bytes - 1) / bytes * bytes;
  frame_size_ = offset + bytes;
  return offset;
}

Xbyak::Address Registers::home_of(NodeId id, int lane) {
  Place& place = places_[id];
  if (place.offset < 0) {
    const int width = code_.nodes[id].width;
    std::vector<int>& free = free_slots_[width];
    if (free.empty()) free.push_back(new_slot(width));
    place.offset = free.back();
    place.owns_slot = true;
    free.pop_back();
  }
  return out_.ptr[Xbyak::Reg64(place.base) + (place.offset + 8 * lane)];
}

void Registers::hold(NodeId id, int number) {
  places_[id].held_in = static_cast<std::int8_t>(number);
  values_[number] = id;
  held_ |= bit(number);
}

void Registers::save(NodeId id) {
  if (!std::exchange(places_[id].is_saved, true)) store(home_of(id), register_of(id));
}

void Registers::drop(NodeId id) {
  if (is_in_register(id)) held_ &= ~bit(std::exchange(places_[id].held_in, -1));
}

int Registers::take(Set allowed) {
  allowed &= ~locked_;
  // The highest, so that wide vectors leave the narrow ones their registers.
  int number = 63 - std::countl_zero(allowed & ~held_);
  if (number < 0) {
    NodeId latest = kNone;
    for_each_in(allowed, [&](int candidate) {
      const NodeId next = places_[values_[candidate]].next_use;
      if (next <= latest) return;
      latest = next;
      number = candidate;
    });
    save(values_[number]);
    drop(values_[number]);
  }
  locked_ |= bit(number);
  return number;
}

Register Registers::use(NodeId id) {
  if (!is_in_register(id)) {
    hold(id, take(registers_for(code_.nodes[id].type, code_.nodes[id].width)));
    load(register_of(id), home_of(id));
  }
  locked_ |= bit(places_[id].held_in);
  return register_of(id);
}

Source Registers::source(NodeId id) {
  if (!is_in_register(id)) return Source(home_of(id));
  const Register place = use(id);
  return place.number < Register::kFirstVector ? Source(place.general()) : Source(place.vector());
}

Xbyak::Address Registers::in_memory(NodeId id, int lane) {
  save(id);
  return home_of(id, lane);
}

Register Registers::temporary(ir::Type type, int width) { return {take(registers_for(type, width)), width}; }

Register Registers::result_in(const Register& place) {
  if ((held_ & bit(place.number)) != 0) drop(values_[place.number]);
  hold(present_, place.number);
  return register_of(present_);
}

Register Registers::distinct_result() {
  return result_in(temporary(code_.nodes[present_].type, code_.nodes[present_].width));
}

Register Registers::result() {
  const Node& node = code_.nodes[present_];
  for (const NodeId operand : node.operands) {
    if (operand != kNone && is_spent(operand) && is_in_register(operand) &&
        (registers_for(node.type, node.width) & bit(places_[operand].held_in)) != 0)
      return result_in(register_of(operand));
  }
  return distinct_result();
}

Xbyak::Address Registers::result_in_memory(int lane) {
  places_[present_].is_saved = true;
  return home_of(present_, lane);
}

void Registers::end() {
  const Liveness::Uses& uses = liveness_.uses[present_];
  const std::array inputs = code_.nodes[present_].inputs();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == kNone) continue;
    Place& place = places_[inputs[i]];
    place.next_use = uses.next[i] != kNone ? uses.next[i] : liveness_.uses[inputs[i]].last;
    if (!is_spent(inputs[i])) continue;
    drop(inputs[i]);
    if (std::exchange(place.owns_slot, false))
      free_slots_[code_.nodes[inputs[i]].width].push_back(place.offset);
  }
  places_[present_].next_use = uses.first;
  locked_ = 0;
  if (code_.nodes[present_].kind != Node::Kind::EndLoop) return;
  for_each_in(held_, [&](int number) {
    if (is_spent(values_[number])) drop(values_[number]);
  });
}

void Registers::settle(const Xbyak::Reg64& base, int offset) {
  places_[present_] = {.offset = offset, .base = static_cast<std::int8_t>(base.getIdx()), .is_saved = true};
}

int Registers::variable_slot() {
  const Node& node = code_.nodes[present_];
  int& offset = variables_[node.subject];
  if (offset >= 0) return offset;
  offset = new_slot(node.width);
  if (node.width > 1) vector_variables_.emplace_back(offset, node.width);
  return offset;
}

void Registers::get_variable() {
  if (liveness_.uses[present_].is_alias) return settle(out_.rsp, variable_slot());
  load(result(), out_.ptr[out_.rsp + variable_slot()]);
}

void Registers::set_variable() {
  const Register value = use(code_.nodes[present_].operands[0]);
  store(out_.ptr[out_.rsp + variable_slot()], value);
}

void Registers::flush() {
  for_each_in(held_, [&](int number) {
    save(values_[number]);
    drop(values_[number]);
  });
}

void Registers::enter_branch() {
  Set unsaved = 0;
  for_each_in(held_, [&](int number) { unsaved |= places_[values_[number]].is_saved ? 0 : bit(number); });
  branches_.push_back({values_, held_, unsaved});
}

void Registers::leave_branch() {
  const Contents& before = branches_.back();
  for_each_in(held_, [&](int number) {
    const NodeId id = values_[number];
    if ((before.held & bit(number)) == 0 || before.values[number] != id || is_spent(id)) drop(id);
  });
  for_each_in(before.unsaved, [&](int number) {
    const NodeId id = before.values[number];
    if (is_spent(id)) return;
    if (!is_in_register(id)) {
      hold(id, number);
      load(register_of(id), home_of(id));
    }
    places_[id].is_saved = false;
  });
  branches_.pop_back();
}

void Registers::write_prologue() {
  out_.push(out_.rbp);
  out_.mov(out_.rbp, out_.rsp);
  out_.sub(out_.rsp, frame_size_ + 8);
  out_.and_(out_.rsp, ~std::uint32_t{63});
  // Idle lanes are computed too, and what is left on a stack looks like subnormal numbers, which are slow.
  if (!vector_variables_.empty()) out_.vxorpd(out_.xmm0, out_.xmm0, out_.xmm0);
  for (const auto& [offset, width] : vector_variables_)
    store(out_.ptr[out_.rsp + offset], {Register::kFirstVector, width});
}

}  // namespace orrery::backend::x86
