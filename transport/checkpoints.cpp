#include <roomhost/transport/checkpoints.hpp>

namespace roomhost {

Json rewound_members(const RewindRequest& request, std::string_view undo) {
  JsonObject out;
  request.undo.empty() ? out.add("toTurn", request.turn) : out.add("undid", request.undo);
  out.add("files", request.files).add("conversation", request.conversation);
  return out.add("undo", undo).json();
}

Json forked_members(const RoomId& parent, const RoomId& child, TurnId turn) {
  JsonObject out;
  return out.add("parent", parent.value).add("child", child.value).add("atTurn", turn).json();
}

} // namespace roomhost
