#pragma once

#include <roomhost/agents/omp/native.hpp>

#include <set>

namespace roomhost::omp {

/// The titles under which the extension asks before a call, and tells of the end of one that OMP
/// reports no events for.
inline constexpr std::string_view proposal_title = "roomhost:propose";
inline constexpr std::string_view ending_prefix = "roomhost:ended ";

/// Follows the calls that OMP runs or refuses by itself: all but those that reach the host.
class OwnTools {
public:
  using IsHostTool = std::function<bool(const std::string&)>;

  OwnTools(const NativeNames& names, IsHostTool is_host_tool)
      : names_{names}, is_host_tool_{std::move(is_host_tool)} {}

  /// Takes any frame. Says whether it was one of the extension's, which nothing else should read.
  bool read(std::string_view type, const Json& frame, bool refusing, Steps& out);

  void permit(const std::string& request, bool allowed, std::string_view remark, Steps& out);
  void refuse_all(Steps& out);

  /// The one that began last of those in use, as activity names it. Empty: none is.
  std::string in_use() const;
  void forget_all() { calls_.clear(); }

private:
  struct Call {
    /// Under OMP's name for it.
    ToolUse tool;
    bool started = false;
    /// As a `ToolStarted`, a `ToolProposed` or a `ToolCalled`.
    bool reported = false;
    bool bridged = false;
  };

  Call* track(const std::string& id);
  void on_start(const Json& frame, Steps& out);
  void on_end(const Json& frame, Steps& out);
  void on_proposal(const Json& frame, bool refusing, Steps& out);
  ToolUse as_recorded(ToolUse tool, JsonView server_name_for_it) const;

  const NativeNames& names_;
  IsHostTool is_host_tool_;
  /// Oldest first.
  std::vector<Call> calls_;
  std::set<std::string> proposals_;
};

} // namespace roomhost::omp
