// The program's `new` and `delete`. A call makes some ninety small allocations, and glibc's own
// cache of seven blocks for each size overflows as soon as a few calls are in flight. So the main
// thread, which runs the loop, keeps more of them. Every block comes from `malloc` and can go back
// to `free`, on any thread. A program that embeds roomhost keeps its own allocator.

// The sanitizer must see each block being freed.
#ifndef __SANITIZE_ADDRESS__

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>

#include <malloc.h>

namespace roomhost {
namespace {

/// These are the sizes that glibc rounds to: 24, 40, 56 and so on.
constexpr std::size_t bytes_of_class(std::size_t size_class) {
  return 16 * size_class + 8;
}
constexpr std::size_t class_that_holds(std::size_t bytes) {
  return std::max<std::size_t>(bytes / 16 + (bytes % 16 > 8 ? 1 : 0), 1);
}

constexpr std::size_t cached_classes = 96;
constexpr std::size_t cached_bytes_per_class = std::size_t{64} * 1024;

struct FreeBlock {
  FreeBlock* next;
};

struct FreeList {
  FreeBlock* first = nullptr;
  std::size_t bytes = 0;
};

constinit std::array<FreeList, cached_classes> free_lists;
constinit thread_local bool owns_free_lists = false;
/// Statics are initialised by the main thread.
[[maybe_unused]] const bool free_lists_claimed = owns_free_lists = true;

void* take_block(std::size_t bytes) {
  const auto size_class = class_that_holds(bytes);
  if (size_class >= cached_classes)
    return std::malloc(bytes);
  auto& list = free_lists[size_class];
  if (!owns_free_lists || list.first == nullptr)
    return std::malloc(bytes_of_class(size_class));
  auto* block = list.first;
  list.first = block->next;
  __builtin_prefetch(list.first);
  list.bytes -= bytes_of_class(size_class);
  return block;
}

void give_back(void* block, std::size_t size_class) {
  if (!owns_free_lists || block == nullptr || size_class >= cached_classes ||
      free_lists[size_class].bytes >= cached_bytes_per_class)
    return std::free(block);
  auto& list = free_lists[size_class];
  list.first = new (block) FreeBlock{list.first};
  list.bytes += bytes_of_class(size_class);
}

} // namespace
} // namespace roomhost

void* operator new(std::size_t bytes) {
  if (auto* block = roomhost::take_block(bytes))
    return block;
  throw std::bad_alloc{};
}

void operator delete(void* block, std::size_t bytes) noexcept {
  roomhost::give_back(block, roomhost::class_that_holds(bytes));
}

void operator delete(void* block) noexcept {
  // The largest class that the block is big enough for.
  roomhost::give_back(block, roomhost::class_that_holds(malloc_usable_size(block) + 1) - 1);
}

#endif
