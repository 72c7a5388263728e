#pragma once

#include <roomhost/messages/error.hpp>

namespace roomhost::serve {

/// Readies this process to be a node. Call it before there is a second thread.
///
/// As PID 1 it forks, and returns in the child. The parent reaps the orphans that fall to it,
/// passes signals on and exits as the child does, so nothing competes for the guards' statuses.
/// The node's signals are left blocked, to wait for `take_signals`.
Result<void> prepare_process();

/// Lets SIGTERM, SIGINT and SIGHUP through, once they have handlers.
void take_signals();

} // namespace roomhost::serve
