#pragma once

#include <roomhost/node/api/request.hpp>
#include <roomhost/workspace/files/workspace_files.hpp>

namespace roomhost::serve {

/// Runs `work(files)` off the loop, while the room holds off rewinds, and then `done` on the loop.
template <class T, class Work>
void with_files(const Request& request, Work work, Handler<T> done) {
  auto& node = request.node;
  const Handler<WorkspaceHold> held = [&node, http = request.http, work = std::move(work),
                                       done = std::move(done)](Result<WorkspaceHold> hold) {
    if (!hold || http->over())
      return done(hold ? Error{Errc::cancelled, "the client has gone"} : hold.error());
    node.file_pool->run(
        [admit = node.admit_workspace, hold = std::move(*hold), work]() -> Result<T> {
          const auto files = WorkspaceFiles::open(hold.spec, admit);
          return files ? work(*files) : files.error();
        },
        done);
  };
  node.host.hold_workspace(request.room, held);
}

/// Sends all that the source gives to a download that is open, as fast as the client reads.
void send_bytes(const Request& request, ByteSource source);

/// Gives the request's body to the upload, as fast as the disk takes it. A failure refuses the
/// request.
void receive_bytes(std::shared_ptr<BlockingPool> pool, httpd::ExchangePtr http,
                   std::shared_ptr<Upload> upload,
                   std::function<void(std::shared_ptr<Upload>)> received);

} // namespace roomhost::serve
