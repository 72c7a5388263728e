#pragma once

#include <roomhost/messages/provider/fields.hpp>
#include <roomhost/messages/provider/request.hpp>

namespace roomhost::provider {

/// One request's body on its way through the check. A format says which part is what.
class Inspection : public Verdict {
public:
  /// Text that takes the place of a part of the body.
  struct Edit {
    std::string_view part;
    std::string text;
  };

  /// `model` is the request's own, and one that the rules allow.
  Inspection(const Rules& rules, std::string model);

  /// Checks what any format may have, and then lets the format check the rest.
  void body(const Fields& body);

  /// Messages or a part of one, with any URLs, media and tools in them.
  void conversation(JsonView value) { descend(value, {}); }
  /// One tool, or a list.
  void tools(JsonView value);
  /// A tool whose `type` is its kind.
  void typed_tool(const Fields& tool, const Names& run_by_client);
  /// Something that the provider runs. `allow_tools` may name it either way.
  void provider_tool(std::string_view kind, std::string_view exactly = {});
  /// A name, an object with a `model`, or a list of either.
  void other_models(JsonView value);
  /// How many alternative answers are asked for.
  void answers(JsonView count);

  /// For a body of that size.
  std::uint64_t estimate(std::size_t bytes) const;

  std::optional<Edit> edit;
  bool several_answers = false;

private:
  void descend(JsonView value, std::string_view key);
  void block(const Fields& block);
  void reference(JsonView url, std::string_view key);
  void media(std::string_view type, std::size_t bytes);
  bool allows(std::string_view name) const;
  bool may_go_deeper();

  const Rules& rules_;
  const Format& format_;
  std::string model_;
  std::size_t depth_ = 0;
  std::size_t media_bytes_ = 0;
  std::uint64_t media_tokens_ = 0;
};

} // namespace roomhost::provider
