#pragma once

#include <roomhost/agents/plan.hpp>

namespace roomhost::install {

/// The files of `agents/KIND/install/`, which are built into the program. npm installs what
/// `package.json` lists, `prepare.mjs` makes the kind's program, and `check.mjs` fails
/// unless that works. The kinds that run as they are published share the scripts of `acp`.
class Recipe {
public:
  explicit Recipe(const AgentKind& kind);

  Result<void> write_to(const std::filesystem::path& folder) const;
  /// Whether the install in `folder` was made from these very files.
  bool made(const std::filesystem::path& folder) const;

private:
  std::map<std::string, std::string_view> files_;
};

} // namespace roomhost::install
