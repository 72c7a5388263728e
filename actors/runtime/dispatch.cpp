#include <roomhost/actors/runtime/dispatch.hpp>

namespace roomhost {
namespace {

const Reaction* reaction_for(const caf::type_erased_tuple& content,
                             std::span<const Reaction> reactions) {
  const auto* type = content.size() == 1 ? content.type(0).second : nullptr;
  if (type == nullptr)
    return nullptr;
  for (const auto& reaction : reactions)
    if (reaction.type == type)
      return &reaction;
  // A sender in another shared library may have its own copy of the type's description.
  for (const auto& reaction : reactions)
    if (*reaction.type == *type)
      return &reaction;
  return nullptr;
}

} // namespace

caf::resumable::resume_result take_messages(caf::scheduled_actor& self, caf::execution_unit* unit,
                                            std::size_t most) {
  if (!self.activate(unit))
    return caf::resumable::done;
  auto& mailbox = self.mailbox();
  auto& ordinary = self.get_normal_queue();
  for (; most > 0; --most) {
    mailbox.fetch_more();
    // Only a program's own actors send urgent messages, or those of streams.
    if (mailbox.queue().total_task_size() != ordinary.total_task_size())
      return self.scheduled_actor::resume(unit, most);
    if (const auto mail = ordinary.take_front();
        mail && self.reactivate(*mail) == caf::scheduled_actor::activation_result::terminated)
      return caf::resumable::done;
    if (mailbox.try_block())
      return caf::resumable::awaiting_message;
  }
  return caf::resumable::resume_later;
}

bool react_to(caf::scheduled_actor& self, caf::mailbox_element& mail,
              std::span<const Reaction> reactions) {
  // An actor that has quit has no behavior.
  if (mail.mid.is_response() || !self.has_behavior())
    return false;
  auto& content = mail.content();
  const auto* reaction = reaction_for(content, reactions);
  if (reaction == nullptr)
    return false;
  self.current_mailbox_element(&mail);
  const bool owes_empty_reply = !reaction->answers && mail.mid.is_request();
  if (content.shared())
    reaction->react(self, caf::message::copy(content).get_mutable(0));
  else
    reaction->react(self, content.get_mutable(0));
  if (owes_empty_reply)
    self.make_response_promise().deliver(caf::unit);
  return true;
}

} // namespace roomhost
