#pragma once

#include <roomhost/config/field.hpp>

namespace roomhost::config {

/// The tool filters that clients keep outside their server entries: OpenCode's `tools`,
/// `permission` and `permissions`, Claude Code's `permissions.deny` and Gemini CLI's
/// `tools.exclude`.
class ToolRules {
public:
  explicit ToolRules(const Section& root);

  /// Narrows the server's filter to what the rules leave, or fails if a filter cannot say that.
  void apply(ServerSpec& server) const;

private:
  /// A glob over the names that a client gives tools: `lead`, the server, `joint`, the tool.
  struct Rule {
    Field field;
    std::string pattern;
    bool allows = false;
    std::string_view lead;
    /// Empty: the glob is over the tool's own name.
    std::string_view joint;
  };

  void add_opencode_tools(const Field& tools);
  void add_opencode_permission(const Field& permission);
  void add_opencode_rules(const Field& rules);
  void add_claude(const Field& deny);
  void add_gemini(const Field& exclude);
  static void narrow(ServerSpec& server, const std::vector<Rule>& rules);

  /// A tool must pass both. Within each, the last rule that matches it counts.
  std::vector<Rule> switches_;
  std::vector<Rule> permissions_;
};

} // namespace roomhost::config
