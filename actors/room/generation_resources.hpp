#pragma once

#include <roomhost/actors/room/context.hpp>
#include <roomhost/actors/world_messages.hpp>

namespace roomhost {

/// All that one generation holds, and the order in which it lets go: its children, then the
/// overlay, then the claim. Whatever is still on its way counts as held, so a late one is closed
/// too. What a room that dies still holds is let go in the same order, in one attempt.
class GenerationResources {
public:
  /// How one attempt to close has ended.
  struct Attempt {
    /// Nothing is held any more.
    bool complete;
    /// Every failure, also of a complete attempt.
    std::optional<Error> error;
  };

  GenerationResources(RoomContext& room, Millis close_timeout)
      : room_{room}, close_timeout_{close_timeout} {}
  ~GenerationResources();

  void request_claim(ClaimRequest request);
  void write_overlay(Overlay overlay);
  /// A `vital` child never ends unasked.
  void adopt(msg::Closable child, std::string name, bool vital);
  /// The child outlives the generation.
  void give_up(const caf::actor_addr& child) {
    if (children_.erase(child.id()) > 0)
      room_.actor.demonitor(child);
  }

  const std::shared_ptr<Claim>& claim() const { return claim_; }
  bool has_child(const caf::actor_addr& actor) const { return children_.contains(actor.id()); }

  void on(msg::Claimed& claimed);
  void on(msg::OverlayWritten&) { awaited_.reset(); }
  void on(msg::OverlayErased& erased);
  void on(msg::ClaimReleased&) { awaited_.reset(); }
  void on(msg::CloseFailed& failed);
  /// Gives the error if a vital child has crashed.
  std::optional<Error> on_down(const caf::actor_addr& child);

  /// Takes one attempt as far as it can go for now, and gives its result once it has ended. The
  /// next call after that begins another, which asks only those that are left.
  std::optional<Attempt> close();

private:
  struct Child {
    msg::Closable handle;
    std::string name;
    bool vital;
    bool asked = false;
  };

  void begin_attempt();
  void await(const char* what);
  void start_deadline();
  Attempt end_attempt(bool complete);

  RoomContext& room_;
  Millis close_timeout_;
  std::map<caf::actor_id, Child> children_;
  std::vector<std::filesystem::path> overlay_;
  std::shared_ptr<Claim> claim_;
  /// What the world is doing for us.
  std::optional<const char*> awaited_;

  bool attempting_ = false;
  std::vector<Error> failures_;
  Timer deadline_{room_.actor};
};

} // namespace roomhost
