#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

/// The keys, of any client, whose meaning `copy_server` puts in roomhost's own words.
const Keys& respelt_server_keys();

/// Whether the server allows tools by a pattern, which only `toolPolicy` can say.
bool allows_by_pattern(const ServerSpec& server);

/// The entry that `server` was read from, in roomhost's own spelling. A key that roomhost does not
/// use is kept as an annotation.
Json copy_server(const ServerSpec& server, const Section& entry);

/// An entry that is switched off is not validated, so all else in it stays as it is.
Json copy_switched_off(const Section& entry);

/// A value as it is, but for the spelling of its variables.
Json copy_value(const Field& field);

} // namespace roomhost::config
