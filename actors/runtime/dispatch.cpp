#include <roomhost/actors/runtime/dispatch.hpp>

namespace roomhost {
namespace {

class ReactionTable final : public caf::detail::behavior_impl {
public:
  ReactionTable(caf::scheduled_actor& self, std::span<const Reaction> reactions)
      : self_{self}, reactions_{reactions} {
    begin_ = end_ = nullptr;
  }

  using behavior_impl::invoke;

  caf::match_case::result invoke(caf::detail::invoke_result_visitor& reply,
                                 caf::type_erased_tuple& content) override {
    const auto* reaction = content.size() == 1 ? find(content.type(0).second) : nullptr;
    if (reaction == nullptr)
      return caf::match_case::no_match;
    const bool owes_empty_reply = !reaction->answers && self_.current_message_id().is_request();
    if (content.shared())
      reaction->react(self_, caf::message::copy(content).get_mutable(0));
    else
      reaction->react(self_, content.get_mutable(0));
    if (owes_empty_reply)
      reply.visit(caf::unit);
    return caf::match_case::match;
  }

private:
  const Reaction* find(const std::type_info* type) const {
    for (const auto& reaction : reactions_)
      if (reaction.type == type)
        return &reaction;
    // A sender in another shared library may have its own copy of the type's description.
    for (const auto& reaction : reactions_)
      if (type != nullptr && *reaction.type == *type)
        return &reaction;
    return nullptr;
  }

  caf::scheduled_actor& self_;
  std::span<const Reaction> reactions_;
};

} // namespace

caf::behavior behavior_of(caf::scheduled_actor& self, std::span<const Reaction> reactions) {
  return caf::behavior{caf::behavior::impl_ptr{caf::make_counted<ReactionTable>(self, reactions)}};
}

} // namespace roomhost
