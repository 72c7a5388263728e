#pragma once

// Rooms for ordinary C++: `Host`, `EventReader`, and tools and resolvers as functions. It includes
// no CAF header. Link `roomhost::host`.

#include <roomhost/actors/facade/linked_guard.hpp>
#include <roomhost/actors/facade/tokens.hpp>
#include <roomhost/messages/functions.hpp>
#include <roomhost/messages/to_json.hpp>
#include <roomhost/messages/version.hpp>
#include <roomhost/transport/ledger.hpp>
