#pragma once

#include <roomhost/actors/resource_owner.hpp>

namespace roomhost {

/// Which of a room's conversations its agent goes on with. The room's record changes only with a
/// prompt, since agents cannot reopen a conversation that has had none.
class AgentConversation {
public:
  /// Asks for the record, which comes to the actor as `ConversationsRead`.
  AgentConversation(Actor& actor, std::shared_ptr<World> world, std::filesystem::path room_folder,
                    const AgentSpec& agent);

  void on_read(Conversations record) { record_ = std::move(record); }
  void on(const step::SessionOpened& opened) { opened_ = opened.session; }

  AgentSession last_session() const;
  /// Whether the room's last prompt went to another kind of agent.
  bool kind_changed() const;

  /// Tells the turn if the kind has changed, and saves the record, for which the actor may get
  /// `ConversationsSaved`. Does nothing before the record is read.
  void on_prompted(const msg::RunListener& turn);

private:
  Actor& actor_;
  std::shared_ptr<World> world_;
  std::filesystem::path room_folder_;
  std::string kind_;
  bool names_sessions_;
  std::optional<Conversations> record_;
  std::optional<AgentSession> opened_;
};

} // namespace roomhost
