#pragma once

// roomhost's CMake targets say where their guard is when a program is built. The library, which was
// built earlier and may have been moved since, learns it through this symbol.

#ifdef ROOMHOST_GUARD
extern "C" {
[[gnu::used]] inline const char roomhost_linked_guard[] = ROOMHOST_GUARD;
}
#endif
