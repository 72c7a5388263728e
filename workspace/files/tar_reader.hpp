#pragma once

#include <roomhost/workspace/files/spool.hpp>
#include <roomhost/workspace/place.hpp>

namespace roomhost {

/// Reads the archive twice: it writes nothing until all of it is known to fit. No entry is written
/// through a link, whether that is the archive's own or was there.
Unpacked unpack_tar(const Spool& spool, Place destination, const Limits& limits);

} // namespace roomhost
