#pragma once

#include <roomhost/actors/connection/pacing.hpp>
#include <roomhost/messages/relay.hpp>

namespace roomhost {

/// Passes on what a server says outside any call: a burst of changes as one, and a flood thinned.
class UpstreamNotices {
public:
  UpstreamNotices(Actor& owner, std::function<void(Notice)> pass_on)
      : owner_{owner}, pass_on_{std::move(pass_on)} {}

  void add(Notice notice);
  void clear();

private:
  Actor& owner_;
  std::function<void(Notice)> pass_on_;
  AdvisoryPacing logs_;
  /// By kind and URI.
  std::map<std::pair<Notice::Kind, std::string>, Json> changes_;
  std::size_t change_bytes_ = 0;
  Timer burst_{owner_};
};

} // namespace roomhost
