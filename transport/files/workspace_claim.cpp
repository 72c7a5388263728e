#include <roomhost/transport/files/workspace_claim.hpp>

#include <roomhost/messages/text.hpp>
#include <roomhost/transport/on_loop.hpp>

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>

namespace roomhost {
namespace {

Error unusable_workspace(const std::filesystem::path& workspace, int error) {
  const bool ran_out = is_shortage(error) || error == EIO;
  return {ran_out ? Errc::storage_failed : Errc::invalid_config,
          fmt::format("the workspace {} cannot be used: {}", printable(workspace.native()),
                      system_message(error)),
          ran_out};
}

/// Locks the byte of the parent folder that stands for the name. A folder takes only read locks,
/// which exclude nothing, so it then looks for another's. A parent that cannot be read or locked
/// leaves the name unlocked.
Result<void> lock_name(const std::filesystem::path& workspace, Descriptor& parent) {
  parent = Descriptor{open(workspace.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!parent && is_shortage(errno))
    return unusable_workspace(workspace, errno);
  struct flock byte {};
  byte.l_type = F_RDLCK;
  byte.l_start = static_cast<off_t>(std::hash<std::string>{}(workspace.filename()) / 4);
  byte.l_len = 1;
  if (fcntl(parent.get(), F_OFD_SETLK, &byte) != 0)
    return {};
  byte.l_type = F_WRLCK;
  if (fcntl(parent.get(), F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK)
    return busy_workspace(workspace);
  return {};
}

/// The check is the embedder's code, on a thread where nothing may throw.
Result<void> ask_admission(const WorkspaceCheck& admit, const std::filesystem::path& workspace) {
  try {
    return admit ? admit(workspace) : Result<void>{};
  } catch (...) {
    return Error{Errc::internal, "the check of the workspace threw an exception"};
  }
}

/// Gives its real path.
Result<std::filesystem::path> make_workspace(const std::filesystem::path& workspace,
                                             const WorkspaceCheck& admit) {
  if (workspace.native().find('\0') != std::string::npos)
    return unusable_workspace(workspace, EINVAL);
  if (auto admitted = ask_admission(admit, workspace); !admitted)
    return admitted.error();
  std::error_code error;
  std::filesystem::create_directories(workspace, error);
  const auto real = error ? workspace : std::filesystem::canonical(workspace, error);
  if (error)
    return unusable_workspace(workspace, error.value());
  if (auto admitted = ask_admission(admit, real); !admitted)
    return admitted.error();
  return real;
}

} // namespace

Error busy_workspace(const std::filesystem::path& workspace) {
  return {Errc::workspace_busy,
          fmt::format("the workspace {} is in use by another room or another roomhost",
                      printable(workspace.native())),
          true};
}

Result<Folder> open_workspace(const std::filesystem::path& workspace, const WorkspaceCheck& admit) {
  const auto real = make_workspace(workspace, admit);
  auto folder = real ? Folder::open(*real) : real.error();
  // A link may have been put into its path since that was judged.
  if (std::error_code gone;
      folder && std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", folder->descriptor()),
                                              gone) != *real)
    return Error{Errc::conflict, "the workspace was moved while it was opened", true};
  return folder;
}

std::unique_lock<std::mutex> freeze_claims() {
  static std::mutex mutex;
  return std::unique_lock{mutex};
}

void WorkspaceClaim::take(std::shared_ptr<BlockingPool> pool, std::weak_ptr<WorkspaceWatch> watch,
                          std::shared_ptr<Ledger> ledger, WorkspaceCheck admit,
                          ClaimRequest request, Handler<std::shared_ptr<Claim>> done) {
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
      [claim, request, lease, number, watch = std::move(watch)](Result<void> acquired) {
        const auto& folder = claim->lock_ ? claim->lock_ : claim->located_;
        if (const auto watching = watch.lock(); watching && acquired)
          claim->watched_ = watching->add(claim->workspace_, folder.get(), request.on_lost);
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
  auto real = make_workspace(request.workspace, admit);
  if (!real)
    return real.error();
  workspace_ = std::move(*real);
  if (!request.exclusive) {
    located_ = Descriptor{open(workspace_.c_str(), O_PATH | O_CLOEXEC)};
    return located_ ? Result<void>{} : unusable_workspace(workspace_, errno);
  }

  Descriptor folder{open(workspace_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder || flock(folder.get(), LOCK_EX | LOCK_NB) != 0)
    return errno == EWOULDBLOCK ? busy_workspace(workspace_)
                                : unusable_workspace(workspace_, errno);
  lock_ = std::move(folder);
  auto named = lock_name(workspace_, name_lock_);
  if (!named)
    let_go();
  return named;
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
  watched_ = nullptr;
  located_ = Descriptor{};
  // Only this changes it, so the usual case of a released claim never waits for a spawn.
  if (!lock_)
    return;
  const auto frozen = freeze_claims();
  name_lock_ = Descriptor{};
  lock_ = Descriptor{};
}

} // namespace roomhost
