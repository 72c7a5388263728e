#pragma once

#include <roomhost/transport/blocking_pool.hpp>
#include <roomhost/transport/files/folder.hpp>
#include <roomhost/transport/files/workspace_watch.hpp>
#include <roomhost/transport/lease.hpp>
#include <roomhost/transport/ledger.hpp>
#include <roomhost/transport/world.hpp>

#include <mutex>

namespace roomhost {

/// A process that is being spawned has a copy of every descriptor for a moment, and a copy keeps a
/// `flock` held. So spawning and letting go of a claim take turns, by holding this.
[[nodiscard]] std::unique_lock<std::mutex> freeze_claims();

Error busy_workspace(const std::filesystem::path& workspace);

/// For work that does not claim it. Makes it if it is missing, and gives it under its real path.
/// `admit`, which may be null, judges it before and after. This blocks.
Result<Folder> open_workspace(const std::filesystem::path& workspace, const WorkspaceCheck& admit);

/// A `flock` on the workspace folder. It is never unlocked, only closed: guards have copies of the
/// descriptor, and the lock must last until the last of them has gone.
///
/// The folder's name is locked too, in its parent, so that a folder that is deleted and made again
/// has no second owner while the first retires.
///
/// Under a lease it is the lease's claim instead, since a frozen machine would keep a `flock`.
class WorkspaceClaim final : public Claim, public std::enable_shared_from_this<WorkspaceClaim> {
public:
  /// Does `World::claim`. `ledger` and `admit` may be null.
  static void take(std::shared_ptr<BlockingPool> pool, std::weak_ptr<WorkspaceWatch> watch,
                   std::shared_ptr<Ledger> ledger, WorkspaceCheck admit, ClaimRequest request,
                   Handler<std::shared_ptr<Claim>> done);

  explicit WorkspaceClaim(std::shared_ptr<BlockingPool> pool) : pool_{std::move(pool)} {}
  ~WorkspaceClaim() override { let_go(); }

  const std::filesystem::path& workspace() const override { return workspace_; }
  Generation generation() const override { return generation_; }
  void release(std::function<void()> done) override;

  /// Empty if the claim is released or not exclusive. Only to be used under `freeze_claims`.
  const Descriptor& lock() const { return lock_; }

private:
  Result<void> acquire(const ClaimRequest& request, const WorkspaceCheck& admit);
  void take_under(Lease& lease, const ClaimRequest& request, Handler<void> done);
  void settle(Result<Generation> generation, Handler<std::shared_ptr<Claim>> done);
  void let_go();

  std::shared_ptr<BlockingPool> pool_;
  std::filesystem::path workspace_;
  Generation generation_;
  Descriptor lock_;
  Descriptor name_lock_;
  /// The folder, when it is not locked.
  Descriptor located_;
  std::shared_ptr<void> watched_;
  Lease::Release release_leased_;
};

} // namespace roomhost
