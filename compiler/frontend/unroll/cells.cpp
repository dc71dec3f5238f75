#include "compiler/frontend/unroll/cells.hpp"

namespace t2 {

Cells::Table::Table(size_t size, ArrayUse& use) : size(size), use(use), pages((size + kPageSize - 1) / kPageSize) {
  use.live += size;
  use.work += pages.size();
}

Cells::Cells(size_t size, const Cell& fill, ArrayUse& use)
    : fill_(fill), table_(size > 1 ? std::make_shared<Table>(size, use) : nullptr), size_(size) {}

Cell& Cells::for_writing(size_t index) {
  if (!table_) return fill_;
  if (table_.use_count() > 1) {
    auto own = std::make_shared<Table>(first_ % kPageSize + size_, table_->use);
    std::ranges::copy(std::span(table_->pages).subspan(first_ / kPageSize, own->pages.size()), own->pages.begin());
    table_ = std::move(own);
    first_ %= kPageSize;
  }
  const size_t number = (first_ + index) / kPageSize;
  std::shared_ptr<Page>& page = table_->pages[number];
  if (page.use_count() != 1) {
    page = page ? std::make_shared<Page>(*page)
                : std::make_shared<Page>(std::min(kPageSize, table_->size - number * kPageSize), fill_);
    table_->use.work += page->size();
  }
  return (*page)[(first_ + index) % kPageSize];
}

Cells Cells::slice(size_t first, size_t count) const {
  if (count == size_ || count >= kPageSize) {
    Cells shared = *this;
    shared.first_ += first;
    shared.size_ = count;
    return shared;
  }
  if (count == 0) return {};
  Cells copy(count, fill_, table_->use);
  for (size_t i = 0; i < count; ++i) copy.for_writing(i) = (*this)[first + i];
  return copy;
}

}  // namespace t2
