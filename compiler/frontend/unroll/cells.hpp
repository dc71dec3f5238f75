// The elements of a value while a program is unrolled. Copies of an array share them until one is written.
#pragma once

#include <memory>

#include "compiler/frontend/common/public_value.hpp"
#include "compiler/ir/word/graph.hpp"

namespace t2 {

/// A public value, or the node of an encrypted one.
struct Cell {
  PublicValue value;
  NodeId node = kNoNode;

  static Cell of(NodeId node) { return {.node = node}; }
  bool encrypted() const { return node != kNoNode; }
};

/// The memory and work that a program's arrays take. This record must outlive the arrays.
struct ArrayUse {
  /// The number of elements in all arrays that exist. A copy adds none until it is written.
  uint64_t live = 0;
  /// The number of cells and pages that were filled or copied since this count was last reset.
  uint64_t work = 0;
};

class Cells {
 public:
  Cells() = default;
  explicit Cells(const Cell& single) : fill_(single), size_(1) {}
  Cells(size_t size, const Cell& fill, ArrayUse& use);

  size_t size() const { return size_; }
  const Cell& operator[](size_t index) const {
    if (!table_) return fill_;
    const std::shared_ptr<Page>& page = table_->pages[(first_ + index) / kPageSize];
    return page ? (*page)[(first_ + index) % kPageSize] : fill_;
  }
  /// Returns a cell that may be changed. If another array shares the cell's page, the page is copied first.
  Cell& for_writing(size_t index);
  /// Returns `count` cells from `first` on. A long run is shared, and a short one is copied.
  Cells slice(size_t first, size_t count) const;

 private:
  static constexpr size_t kPageSize = 256;
  using Page = std::vector<Cell>;

  struct Table {
    Table(size_t size, ArrayUse& use);
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    ~Table() { use.live -= size; }

    size_t size;
    ArrayUse& use;
    /// A null page holds the fill.
    std::vector<std::shared_ptr<Page>> pages;
  };

  /// The value of every cell that no page holds. A single value is kept here, and needs no table.
  Cell fill_;
  std::shared_ptr<Table> table_;
  size_t first_ = 0;
  size_t size_ = 0;
};

}  // namespace t2
