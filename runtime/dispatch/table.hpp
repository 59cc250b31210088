// The tensors of a call, one row an argument and one column a sample.
#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <vector>

namespace od::rt {

template <class T>
class Table {
 public:
  Table(int rows, int64_t columns, std::pmr::memory_resource& memory)
      : rows_(rows), columns_(columns), cells_(static_cast<size_t>(rows * columns), &memory) {}

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int64_t columns() const { return columns_; }
  T& operator()(int row, int64_t column) { return cells_[row * columns_ + column]; }
  const T& operator()(int row, int64_t column) const { return cells_[row * columns_ + column]; }

  // Row after row, as the ABI lays them out.
  [[nodiscard]] std::span<T> cells() { return cells_; }
  [[nodiscard]] std::span<const T> cells() const { return cells_; }

 private:
  int rows_;
  int64_t columns_;
  std::pmr::vector<T> cells_;
};

// Pointers as an operator's functions receive them: the whole batch, or one sample at a time.
template <class T>
class Lists {
 public:
  template <class Cell, class Pointer>
  Lists(Table<Cell>& table, bool by_sample, const Pointer& pointer,
        std::pmr::memory_resource& memory)
      : rows_(table.rows()), items_(table.cells().size() + 1, &memory) {
    for (int row = 0; row < rows_; ++row) {
      for (int64_t column = 0; column < table.columns(); ++column) {
        const int64_t at = by_sample ? column * rows_ + row : row * table.columns() + column;
        items_[at] = pointer(table(row, column));
      }
    }
  }

  // The whole batch is at 0.
  T* const* at(int64_t sample) const { return items_.data() + sample * rows_; }

 private:
  int rows_;
  std::pmr::vector<T*> items_;
};

}  // namespace od::rt
