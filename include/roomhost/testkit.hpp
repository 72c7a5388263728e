#pragma once

// The real actors in a fake world, on virtual time: `Script` and `ScriptedHost`. Link
// `roomhost::testkit`.

#include <roomhost/host.hpp>
#include <roomhost/testkit/scripted_host.hpp>
