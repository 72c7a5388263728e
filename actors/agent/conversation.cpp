#include <roomhost/actors/agent/conversation.hpp>

#include <roomhost/agents/kinds.hpp>
#include <roomhost/messages/text.hpp>

#include <fmt/core.h>

namespace roomhost {

AgentConversation::AgentConversation(Actor& actor, std::shared_ptr<World> world,
                                     std::filesystem::path room_folder, const AgentSpec& agent)
    : actor_{actor}, world_{std::move(world)}, room_folder_{std::move(room_folder)},
      kind_{kind_of(agent).name}, names_sessions_{kind_of(agent).sessions_folder.empty()} {
  world_->read_conversations(room_folder_, actor_.mailer<msg::ConversationsRead>());
}

AgentSession AgentConversation::last_session() const {
  const auto session = record_->sessions.find(kind_);
  return session == record_->sessions.end() ? AgentSession{} : session->second;
}

bool AgentConversation::kind_changed() const {
  return record_ && !record_->last_kind.empty() && record_->last_kind != kind_;
}

void AgentConversation::on_prompted(const msg::RunListener& turn) {
  if (!record_)
    return;
  if (kind_changed())
    actor_.tell(turn,
                step::Noted{"agent_changed",
                            fmt::format("the agent is now {}, which has a conversation of its "
                                        "own; that of {} is kept",
                                        in_quotes(kind_), in_quotes(record_->last_kind))});
  auto next = *record_;
  if (kind_changed() || names_sessions_)
    next.last_kind = kind_;
  if (const auto opened = std::exchange(opened_, std::nullopt))
    next.sessions[kind_] = *opened;
  if (std::exchange(*record_, next) != next)
    world_->save_conversations(room_folder_, next, actor_.mailer<msg::ConversationsSaved>());
}

} // namespace roomhost
