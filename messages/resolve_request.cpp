#include <roomhost/messages/resolve_request.hpp>

#include <roomhost/messages/json/writer.hpp>

namespace roomhost {

std::string resolve_request_json(const ResolveRequest& request) {
  return JsonObject{}
      .add("room", request.room.value)
      .add("workspace", request.workspace.native())
      .add("generation", request.generation)
      .take();
}

} // namespace roomhost
