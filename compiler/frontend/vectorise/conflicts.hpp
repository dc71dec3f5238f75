// Tells whether the turns of a loop may run together, from the elements of an array that each one uses.
#pragma once

#include <algorithm>

#include "compiler/frontend/vectorise/public_values.hpp"

namespace t2::vectorising {

enum class UseKind : uint8_t { Read, Add, Write };

/// Some elements of an array, which one expression uses on the turns on which its guards hold.
struct Use {
  UseKind kind = UseKind::Read;
  Varying position;
  std::vector<Varying> guards;

  /// Calls `visit` with a cursor whose first word is a position below `size`, and whose second is `turn`.
  /// A guard that depends on further loops is taken to hold.
  template <typename Visit>
  void for_each_position(size_t size, const Varying& turn, Visit visit) const {
    const Loops loops = position.loops();
    std::vector<const Varying*> values = {&position, &turn};
    for (const Varying& guard : guards) {
      if (std::ranges::includes(loops, guard.loops())) values.push_back(&guard);
    }
    table_size(loops);
    for_each_turn(loops, values, [&](const Cursor& cursor) {
      for (size_t guard = 2; guard < values.size(); ++guard) {
        if (cursor.word(guard) == 0) return;
      }
      if (static_cast<size_t>(cursor.word(0)) < size) visit(cursor);
    });
  }
};

/// Whether two turns of `loop` use one element, in ways whose order matters. Reads commute, and so do additions.
bool turns_conflict(Loop loop, const std::vector<Use>& uses, size_t size);

}  // namespace t2::vectorising
