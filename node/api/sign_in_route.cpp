#include <roomhost/node/api/routes.hpp>

#include <roomhost/node/api/sign_in_page.hpp>
#include <roomhost/transport/oauth/sign_ins.hpp>

namespace roomhost::serve {

void finish_sign_in(Request& request) {
  const auto then = [&node = request.node, http = request.http](const Result<SignedIn>& outcome) {
    show_sign_in_page(*http, outcome);
    auto* room = outcome ? node.rooms.find(outcome->room) : nullptr;
    if (room == nullptr)
      return;
    // That brings the server up, whether it failed the last start or was left out of it.
    node.rooms.make_known(*room);
    node.host.start(outcome->room, [](const Result<void>&) {});
  };
  request.node.sign_ins.finish(callback_query(*request.http), then);
}

} // namespace roomhost::serve
