#pragma once

#include <roomhost/actors/catalog/item_pages.hpp>
#include <roomhost/messages/protocol/children.hpp>

namespace roomhost {

struct ListingSetup {
  msg::Supervisor room;
  msg::Connection connection;
  CallId id;
  ListKind kind;
  std::shared_ptr<const RoomSettings> settings;
  /// For all of the pages.
  Millis timeout;
};

/// A call that asks one server for every page of a list. Its result is the array of items.
msg::PendingCall spawn_listing(caf::actor_system& system, ListingSetup setup);

} // namespace roomhost
