// Small matrices, unrolled. Rows that fill a vector are computed in lanes, and operations on them are fused
// until a product needs their single elements. A narrower matrix is a list of numbers in registers.

#include <algorithm>
#include <utility>

#include "script/expressions/emitter.hpp"

namespace orrery::script {
namespace {

using algebra::Index;
using ir::Value;
using Column = Block::Column;
using Work = Block::Work;

Block listed(Index rows, Index columns, std::vector<Value> elements) {
  return {rows, columns, [columns, elements = std::move(elements)](Index row, const Column& column) {
            const Value* const first = &elements[row * columns];
            if (const Index* number = std::get_if<Index>(&column)) return first[*number];
            Value blend = first[columns - 1];
            for (Index j = columns - 1; j-- > 0;) {
              const Value is_within =
                  Value::apply(ir::Op::IntLess, get<Value>(column), Value::integer(j + 1));
              blend = select(is_within, first[j], blend);
            }
            return blend;
          }};
}

}  // namespace

Block Emitter::operator()(const Matrix& matrix) {
  if (std::max(matrix.place.rows, matrix.place.columns) > kLargestMatrix) throw Declined();
  admit(matrix.place.size());
  if (!matrix.tree) return array(matrix);
  ++depth_;
  Block result = matrix.tree.emit(*this);
  --depth_;
  return result;
}

Block Emitter::array(const Matrix& matrix) {
  const View& place = matrix.place;
  const auto at = [this, place, storage = matrix.storage](Index row, const Column& column) {
    const Index* number = std::get_if<Index>(&column);
    const Cell cell{storage, &place(row, number != nullptr ? *number : 0) - storage};
    return number != nullptr ? get(cell) : load(cell, std::get<Value>(column));
  };
  const Block whole{place.rows, place.columns, at};
  return place.column_stride == 1 ? computed(whole) : listed(place.rows, place.columns, elements(whole));
}

/// Only a matrix that suits lanes is left to be built later.
Block Emitter::computed(Block matrix) {
  if (matrix.columns >= kLanes) return matrix;
  matrix.work = Work::None;
  return listed(matrix.rows, matrix.columns, elements(matrix));
}

/// Each column is read from all operands before it is stored, so the target may be one of them. Masked lanes
/// are slow, so the columns that fill no vector go one by one.
void Emitter::store_rows(const Block& matrix, ir::Buffer buffer, Index offset) {
  const auto store = [&](const Column& column, const Value& index) {
    Elements rows;
    for (Index i = 0; i < matrix.rows; ++i) rows.push_back(matrix.at(i, column));
    for (Index i = 0; i < matrix.rows; ++i)
      builder_.store(buffer, int_add(index, Value::integer(offset + i * matrix.columns)), rows[i]);
  };
  const Index whole = matrix.columns / kLanes * kLanes;
  builder_.lanes(whole, [&](const Value& lane) { store(lane, lane); });
  for (Index j = whole; j < matrix.columns; ++j) store(j, Value::integer(j));
}

/// The same matrix, computed here, once.
Block Emitter::stored(const Block& matrix) {
  if (matrix.work == Work::None) return matrix;
  const Index offset = std::exchange(scratch_size_, scratch_size_ + matrix.rows * matrix.columns);
  store_rows(matrix, scratch_, offset);
  return {matrix.rows, matrix.columns,
          [this, offset, width = matrix.columns](Index row, const Column& column) {
            const Index* number = std::get_if<Index>(&column);
            const Value j = number != nullptr ? Value::integer(*number) : std::get<Value>(column);
            return builder_.load(scratch_, int_add(j, Value::integer(offset + row * width)));
          }};
}

Emitter::Elements Emitter::elements(const Block& matrix) {
  const Block source = stored(matrix);
  Elements values;
  for (Index k = 0; k < source.rows * source.columns; ++k)
    values.push_back(opaque(source.at(k / source.columns, k % source.columns)));
  return values;
}

Block Emitter::list(const View& result, std::span<const Value> elements) {
  Elements values;
  for (const Value& element : elements) values.push_back(opaque(element));
  return listed(result.rows, result.columns, std::move(values));
}

Block Emitter::generate(const View& result, const std::function<Value(Index)>& element, bool backwards) {
  Elements values(result.size());
  for (Index i = 0; i < result.size(); ++i) {
    const Index k = backwards ? result.size() - 1 - i : i;
    values[k] = element(k);
  }
  return list(result, values);
}

Block Emitter::map(const Block& operand, const View& result,
                   const std::function<Value(const Value&)>& operation) {
  const auto at = [=](Index row, const Column& column) { return operation(operand.at(row, column)); };
  return computed({result.rows, result.columns, at, std::max(operand.work, Work::Elementwise)});
}

Block Emitter::map(const Block& left, const Block& right, const View& result,
                   const std::function<Value(const Value&, const Value&)>& operation) {
  const auto at = [=](Index row, const Column& column) {
    const auto of = [&](const Block& x) { return x.rows * x.columns == 1 ? x.at(0, 0) : x.at(row, column); };
    const Value first = of(left);
    return operation(first, of(right));
  };
  return computed({result.rows, result.columns, at, std::max({left.work, right.work, Work::Elementwise})});
}

Block Emitter::multiply(const Block& left, const Block& right, const View& result,
                        algebra::Resources /*resources*/) {
  admit(left.columns * result.rows * (result.columns / kLanes + result.columns % kLanes));
  // An array on the left is read beforehand, as it may be the target.
  const Block factors =
      left.work == Work::None ? listed(left.rows, left.columns, elements(left)) : stored(left);
  const auto at = [factors, rows = right.work == Work::Product ? stored(right) : right, zero = zero()](
                      Index row, const Column& column) {
    Value sum = zero;
    for (Index k = 0; k < factors.columns; ++k) sum = fma(factors.at(row, k), rows.at(k, column), sum);
    return sum;
  };
  return computed({result.rows, result.columns, at, Work::Product});
}

void Emitter::assign(const Matrix& target, const Block& value) {
  const Index offset = target.place.data - target.storage;
  if (value.columns >= kLanes) {
    usage_.is_plain = false;
    store_ = [=, this, buffer = indexed(target.storage)] { store_rows(value, buffer, offset); };
    return;
  }
  const Elements values = elements(value);
  for (Index k = 0; k < std::ssize(values); ++k) assign(Cell{target.storage, offset + k}, values[k]);
}

}  // namespace orrery::script
