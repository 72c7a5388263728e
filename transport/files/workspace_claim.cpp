#include <roomhost/transport/files/workspace_claim.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/on_loop.hpp>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>

namespace roomhost {
namespace {

Error unusable_workspace(const std::filesystem::path& workspace, int error) {
  const bool ran_out = error == EMFILE || error == ENFILE || error == ENOSPC || error == EDQUOT ||
                       error == ENOMEM || error == ENOLCK || error == EIO;
  return {ran_out ? Errc::storage_failed : Errc::invalid_config,
          fmt::format("the workspace {} cannot be used: {}", printable(workspace.native()),
                      system_message(error)),
          ran_out};
}

} // namespace

std::unique_lock<std::mutex> freeze_claims() {
  static std::mutex mutex;
  return std::unique_lock{mutex};
}

void WorkspaceClaim::take(std::shared_ptr<BlockingPool> pool, std::shared_ptr<Ledger> ledger,
                          WorkspaceCheck admit, ClaimRequest request,
                          Handler<std::shared_ptr<Claim>> done) {
  const auto claim = std::make_shared<WorkspaceClaim>(std::move(pool));
  const auto lease = ledger && request.exclusive ? ledger->lease() : nullptr;
  request.exclusive = request.exclusive && !lease;
  const Handler<void> number = [claim, request, ledger = std::move(ledger),
                                done = std::move(done)](Result<void> acquired) {
    if (!acquired)
      return done(acquired.error());
    if (!ledger)
      return claim->settle(Generation{request.last.value + 1}, done);
    ledger->next_generation(
        request.room, request.last,
        on_loop<Generation>(claim->pool_->loop(), [claim, done](auto generation) {
          claim->settle(std::move(generation), done);
        }));
  };
  claim->pool_->run(
      [claim, request, admit = std::move(admit)] { return claim->acquire(request, admit); },
      [claim, request, lease, number](Result<void> acquired) {
        if (acquired && lease)
          claim->take_under(*lease, request, number);
        else
          number(std::move(acquired));
      });
}

void WorkspaceClaim::take_under(Lease& lease, const ClaimRequest& request, Handler<void> done) {
  lease.claim(workspace_, request.on_lost,
              [self = shared_from_this(), done = std::move(done)](Result<Lease::Release> taken) {
                if (!taken)
                  return done(taken.error());
                self->release_leased_ = std::move(*taken);
                done({});
              });
}

Result<void> WorkspaceClaim::acquire(const ClaimRequest& request, const WorkspaceCheck& admit) {
  if (request.workspace.native().find('\0') != std::string::npos)
    return unusable_workspace(request.workspace, EINVAL);
  if (auto admitted = admit ? admit(request.workspace) : Result<void>{}; !admitted)
    return admitted;
  std::error_code error;
  std::filesystem::create_directories(request.workspace, error);
  if (!error)
    workspace_ = std::filesystem::canonical(request.workspace, error);
  if (error)
    return unusable_workspace(request.workspace, error.value());
  if (auto admitted = admit ? admit(workspace_) : Result<void>{}; !admitted)
    return admitted;
  if (!request.exclusive)
    return {};

  Descriptor folder{open(workspace_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (folder && flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
    lock_ = std::move(folder);
    return {};
  }
  if (errno != EWOULDBLOCK)
    return unusable_workspace(workspace_, errno);
  return Error{Errc::workspace_busy,
               fmt::format("the workspace {} is in use by another room or another roomhost",
                           printable(workspace_.native())),
               true};
}

void WorkspaceClaim::settle(Result<Generation> generation, Handler<std::shared_ptr<Claim>> done) {
  if (!generation)
    return release([done = std::move(done), error = generation.error()] { done(error); });
  generation_ = *generation;
  done(std::shared_ptr<Claim>{shared_from_this()});
}

void WorkspaceClaim::release(std::function<void()> done) {
  pool_->run(
      [self = shared_from_this()] {
        self->let_go();
        return std::monostate{};
      },
      [self = shared_from_this(), done = std::move(done)](std::monostate) {
        if (const auto release = std::exchange(self->release_leased_, nullptr))
          release(done);
        else
          done();
      });
}

void WorkspaceClaim::let_go() {
  // Only this changes it, so the usual case of a released claim never waits for a spawn.
  if (!lock_)
    return;
  const auto frozen = freeze_claims();
  lock_ = Descriptor{};
}

} // namespace roomhost
