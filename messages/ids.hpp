#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <functional>
#include <string>

namespace roomhost {

using Millis = std::chrono::milliseconds;
using WallTime = std::chrono::system_clock::time_point;

/// A number that counts one kind of thing, from 1. Zero means none.
template <class Tag>
struct Serial {
  std::uint64_t value = 0;

  explicit operator bool() const { return value != 0; }
  Serial& operator++() {
    ++value;
    return *this;
  }
  auto operator<=>(const Serial&) const = default;
};

/// One run of a room, from claim to release. Its number is the fence.
using Generation = Serial<struct GenerationTag>;
using TurnId = Serial<struct TurnTag>;
using QuestionId = Serial<struct QuestionTag>;
/// Never reused within a room.
using CallId = Serial<struct CallTag>;
/// The JSON-RPC id of a request to a server. Never reused on a connection.
using RequestId = Serial<struct RequestTag>;
/// An event's position in one stream of events.
using EventId = Serial<struct EventTag>;
/// A caller's own name for something that it asked for. A caller never reuses one.
using Ticket = Serial<struct TicketTag>;

struct RoomId {
  std::string value;

  /// Whether it matches `[A-Za-z0-9][A-Za-z0-9_.-]{0,127}`, and so is also safe as a file name.
  bool valid() const;
  auto operator<=>(const RoomId&) const = default;
};

} // namespace roomhost

template <class Tag>
struct std::hash<roomhost::Serial<Tag>> {
  std::size_t operator()(roomhost::Serial<Tag> id) const noexcept { return id.value; }
};

template <>
struct std::hash<roomhost::RoomId> {
  std::size_t operator()(const roomhost::RoomId& id) const noexcept {
    return std::hash<std::string>{}(id.value);
  }
};
