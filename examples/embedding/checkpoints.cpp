// Runs a turn in a room with checkpoints, prints its diff, forks the room and rewinds it.
//
//   checkpoints BASE_URL MODEL PROMPT
#include <roomhost/host.hpp>
#include <roomhost/workspace.hpp>

#include <boost/asio/use_future.hpp>

#include <iostream>

using namespace roomhost;
using boost::asio::use_future;

template <class T>
T or_exit(Result<T> result) {
  if (!result) {
    std::cerr << result.error().message() << '\n';
    std::quick_exit(1);
  }
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

void list_files(Host& host, const RoomId& room) {
  const auto held = or_exit(host.hold_workspace(room, use_future).get());
  const auto files = or_exit(WorkspaceFiles::open(held.spec));
  std::cout << room.value << " has:";
  for (const auto& entry : or_exit(files.list("", "", 100)).entries)
    std::cout << ' ' << entry.name;
  std::cout << '\n';
}

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: checkpoints BASE_URL MODEL PROMPT\n";
    return 2;
  }
  Host host{{.state_dir = "state", .checkpoints = git_checkpoints()}};
  const RoomId room{"draft"};
  RoomSettings settings{.checkpoints = true};
  settings.agent = {.model = argv[2], .base_url = argv[1]};
  or_exit(host.put(room, "draft", settings));

  const auto turn = or_exit(host.turn(room, {{argv[3]}}, use_future).get()).turn;
  std::cout << or_exit(host.diff(room, {.turn = turn}, use_future).get()).patch;

  const RoomId kept{"kept"};
  const auto forked = or_exit(host.fork(room, {kept, "kept"}, use_future).get());
  or_exit(host.put(kept, forked.spec));
  or_exit(host.rewind(room, {.turn = TurnId{0}}, use_future).get());
  list_files(host, room);
  list_files(host, kept);
}
