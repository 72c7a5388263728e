#pragma once

#include <roomhost/agents/plan.hpp>

namespace roomhost::install {

/// The files of `agents/KIND/install/`, which are built into the program. npm installs what
/// `package.json` lists, `prepare.mjs` makes a program with the kind's name, and `check.mjs` fails
/// unless that works.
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
