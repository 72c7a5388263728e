#pragma once

#include <cstddef>

namespace roomhost::httpd {

/// Throws `std::bad_alloc` if the process's memory is capped, and that many more blocks of that
/// size cannot be had. A request fails here alone, where deeper down it would fail a whole server.
void require_headroom(std::size_t blocks, std::size_t bytes);

} // namespace roomhost::httpd
