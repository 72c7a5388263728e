#include <roomhost/actors/room/generation_resources.hpp>

#include <roomhost/messages/text.hpp>

#include <algorithm>

namespace roomhost {
namespace {

/// Beyond `closeTimeoutMs`, so that a child can first say why it failed.
constexpr Millis report_margin{1000};

/// Deletes the overlay and then releases the claim, once the last holder has let go of it.
struct LastRelease {
  std::shared_ptr<World> world;
  std::vector<std::filesystem::path> overlay;
  std::shared_ptr<Claim> claim;

  ~LastRelease() {
    const auto release = [world = world, claim = claim](const Result<void>&) {
      if (claim)
        claim->release([] {});
    };
    try {
      overlay.empty() ? release({}) : world->erase(overlay, release);
    } catch (...) { // Dropping the claim frees it too, and the next start sweeps the overlay.
    }
  }
};

} // namespace

GenerationResources::~GenerationResources() {
  if (room_.actor.ended_by_owner()) {
    // The host has given up on these. Dropping their handles makes the guards end the trees.
    for (const auto& [id, child] : children_)
      caf::anon_send_exit(child.handle, caf::exit_reason::kill);
  } else if (claim_) {
    const auto rest = std::make_shared<LastRelease>();
    rest->world = room_.world;
    rest->overlay = std::move(overlay_);
    rest->claim = std::move(claim_);
    for (const auto& [id, child] : children_) {
      child.handle->attach_functor([rest] {});
      caf::anon_send(child.handle, msg::Close{.last = true});
    }
  }
}

void GenerationResources::request_claim(ClaimRequest request) {
  room_.world->claim(std::move(request), room_.actor.mailer<msg::Claimed>());
  await("claiming the workspace");
}

void GenerationResources::write_overlay(Overlay overlay) {
  // Its files hold credentials, so they go first: a large folder is deleted only later.
  for (const auto& file : overlay.files)
    overlay_.push_back(file.path);
  overlay_.insert(overlay_.end(), overlay.transient.begin(), overlay.transient.end());
  room_.world->write_overlay(std::move(overlay), room_.actor.mailer<msg::OverlayWritten>());
  await("writing the overlay");
}

void GenerationResources::adopt(msg::Closable child, std::string name, bool vital) {
  room_.actor.monitor(child.address());
  const auto id = child.id();
  children_.emplace(id, Child{std::move(child), std::move(name), vital});
}

void GenerationResources::on(msg::Claimed& claimed) {
  awaited_.reset();
  if (!claimed.claim)
    return;
  claim_ = *claimed.claim;
  room_.record.generation = claim_->generation();
}

void GenerationResources::on(msg::OverlayErased& erased) {
  awaited_.reset();
  if (!erased.result)
    failures_.push_back({Errc::close_failed, "the overlay: " + erased.result.error().detail});
}

void GenerationResources::on(msg::CloseFailed& failed) {
  const auto found = children_.find(room_.actor.sender().id());
  if (found == children_.end())
    return;
  auto& child = found->second;
  const bool dying = failed.error.code == Errc::guard_lost;
  if (child.asked || dying)
    failures_.push_back({failed.error.code, child.name + ": " + failed.error.detail});
  if (!dying)
    child.asked = false;
}

std::optional<Error> GenerationResources::on_down(const caf::actor_addr& child) {
  const auto gone = children_.extract(child.id());
  if (!gone || !gone.mapped().vital)
    return std::nullopt;
  return Error{Errc::internal, "the actor of " + gone.mapped().name + " has crashed"};
}

std::optional<GenerationResources::Attempt> GenerationResources::close() {
  if (!attempting_)
    begin_attempt();
  const bool any_asked = std::any_of(children_.begin(), children_.end(),
                                     [](const auto& child) { return child.second.asked; });
  if (any_asked || awaited_)
    return deadline_.running() ? std::nullopt : std::optional{end_attempt(false)};
  if (!children_.empty())
    return end_attempt(false);
  if (!overlay_.empty()) {
    room_.world->erase(overlay_, room_.actor.mailer<msg::OverlayErased>());
    overlay_.clear();
    await("deleting the overlay");
    return std::nullopt;
  }
  if (claim_) {
    claim_->release(room_.actor.mailer<msg::ClaimReleased>());
    claim_ = nullptr;
    await("releasing the workspace");
    return std::nullopt;
  }
  return end_attempt(true);
}

void GenerationResources::begin_attempt() {
  attempting_ = true;
  start_deadline();
  for (auto& [id, child] : children_) {
    child.asked = true;
    room_.actor.tell(child.handle, msg::Close{});
  }
}

void GenerationResources::await(const char* what) {
  awaited_ = what;
  if (attempting_)
    start_deadline();
}

void GenerationResources::start_deadline() {
  deadline_.start(close_timeout_ + report_margin, [] {});
}

GenerationResources::Attempt GenerationResources::end_attempt(bool complete) {
  attempting_ = false;
  deadline_.stop();
  std::vector<std::string> causes;
  bool only_guards = complete;
  for (const auto& failure : std::exchange(failures_, {})) {
    causes.push_back(failure.detail);
    only_guards = only_guards && failure.code == Errc::guard_lost;
  }
  for (auto& [id, child] : children_)
    if (std::exchange(child.asked, false))
      causes.push_back(child.name + ": it did not close in time");
  if (awaited_)
    causes.push_back(std::string{*awaited_} + " takes too long");
  if (causes.empty())
    return {complete};
  return {complete, Error{only_guards ? Errc::guard_lost : Errc::close_failed,
                          "could not close " + join(causes, "; "), !complete}};
}

} // namespace roomhost
