#pragma once

#include <roomhost/messages/launch.hpp>

namespace roomhost::acp {

/// Where an agent's files lie in a room's folder.
class Layout {
public:
  Layout(const std::filesystem::path& room_folder, std::string_view kind)
      : own_{room_folder / kind}, overlay_{room_folder / "overlay"} {}

  /// It outlives a generation, and holds the conversation.
  const std::string& own() const { return own_; }

  const std::string& overlay() const { return overlay_; }
  std::string home() const { return overlay_ + "/home"; }
  std::string tmp() const { return overlay_ + "/tmp"; }
  /// Not the workspace: agents obey files of the folder that they start in.
  std::string launch() const { return overlay_ + "/launch"; }

private:
  std::string own_;
  std::string overlay_;
};

} // namespace roomhost::acp
