#include "compiler/frontend/vectorise/conflicts.hpp"

#include <algorithm>
#include <unordered_map>

namespace t2::vectorising {
namespace {

/// The turns that have used one element, and how.
struct Users {
  uint32_t turn = 0;
  uint8_t kinds = 0;
  bool are_several = false;

  /// Returns whether the element is now in conflict.
  bool add(UseKind kind, uint32_t user, bool by_every_turn) {
    are_several = are_several || by_every_turn || (kinds != 0 && user != turn);
    turn = user;
    kinds |= bit(kind);
    return are_several && kinds != bit(UseKind::Read) && kinds != bit(UseKind::Add);
  }
  static uint8_t bit(UseKind kind) { return static_cast<uint8_t>(1U << static_cast<uint8_t>(kind)); }
};

template <typename ByElement>
bool mark_users(Loop loop, const std::vector<Use>& uses, size_t size, ByElement users) {
  const Varying turn{Affine::counter_of(loop)};
  return std::ranges::any_of(uses, [&](const Use& use) {
    const bool by_every_turn = use.position.at.stride_of(loop) == 0;
    bool conflicts = false;
    use.for_each_position(size, turn, [&](const Cursor& x) {
      conflicts |= users[static_cast<size_t>(x.word(0))].add(use.kind, static_cast<uint32_t>(x.word(1)), by_every_turn);
    });
    return conflicts;
  });
}

}  // namespace

bool turns_conflict(Loop loop, const std::vector<Use>& uses, size_t size) {
  const auto only = [&](UseKind kind) { return std::ranges::count(uses, kind, &Use::kind) == std::ssize(uses); };
  if (only(UseKind::Read) || only(UseKind::Add)) return false;
  // A loop over one row of a large array must not pay for all the rows.
  constexpr size_t kElementsForEachHashed = 32;
  size_t used = 0;
  for (const Use& use : uses) used += table_size(use.position.loops());
  return used * kElementsForEachHashed < size ? mark_users(loop, uses, size, std::unordered_map<size_t, Users>())
                                              : mark_users(loop, uses, size, std::vector<Users>(size));
}

}  // namespace t2::vectorising
