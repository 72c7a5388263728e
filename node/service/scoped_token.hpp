#pragma once

#include <roomhost/messages/ids.hpp>

#include <array>
#include <bitset>
#include <optional>

namespace roomhost::serve {

/// What a scoped token may do in its room. A token holds them by their numbers.
enum class Scope { read, prompt, answer, tools, files };

inline constexpr auto scope_names =
    std::to_array<std::string_view>({"read", "prompt", "answer", "tools", "files"});

class Scopes {
public:
  explicit Scopes(std::uint64_t bits = 0) : bits_{bits} {}

  void add(Scope scope) { bits_.set(static_cast<std::size_t>(scope)); }
  bool has(Scope scope) const { return bits_.test(static_cast<std::size_t>(scope)); }
  bool has_only(Scope scope) const { return has(scope) && bits_.count() == 1; }
  std::uint64_t bits() const { return bits_.to_ullong(); }

private:
  std::bitset<scope_names.size()> bits_;
};

/// It is stored nowhere: its text says all of this, and is signed with a key of its room's.
struct ScopedToken {
  RoomId room;
  Scopes scopes;
  bool made_by_admin = false;
  WallTime expires_at;

  std::string text(std::string_view key) const;
  /// What a text claims. It is true only if it equals `text(key)` of the result.
  static std::optional<ScopedToken> claimed_by(std::string_view text);
};

} // namespace roomhost::serve
