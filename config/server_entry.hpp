#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

/// What a bare `timeout` means, where the document shows which client wrote it.
enum class BareTimeout { call, call_in_seconds, start };

/// Every key that has a meaning in a server's entry, in any client's spelling.
const Keys& server_keys();

/// Whether the entry's own `enabled` or `disabled` switches it off.
bool is_switched_off(const Section& entry);

/// Reads one server, in any client's spelling.
ServerSpec read_server(std::string name, const Section& entry,
                       BareTimeout bare_timeout = BareTimeout::call);

} // namespace roomhost::config
