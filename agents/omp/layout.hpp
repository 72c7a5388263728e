#pragma once

#include <roomhost/messages/launch.hpp>

namespace roomhost::omp {

/// Where OMP's files lie in a room's folder. Only the conversation and a cache outlive a
/// generation.
class Layout {
public:
  explicit Layout(const std::filesystem::path& folder) : folder_{folder.native()} {}

  std::string sessions() const { return folder_ + "/sessions"; }
  /// OMP's own folder. It stays, because a conversation's images are kept in it.
  std::string agent() const { return folder_ + "/agent"; }
  std::string models() const { return agent() + "/models.yml"; }
  /// Bun's compiled copies of OMP's modules, which spare each start about a tenth of a second.
  std::string cache() const { return folder_ + "/cache"; }

  std::string overlay() const { return folder_ + "/overlay"; }
  std::string home() const { return overlay() + "/home"; }
  std::string tmp() const { return overlay() + "/tmp"; }
  /// Not the workspace: Bun obeys the `bunfig.toml` and `.env` of the folder that it starts in.
  std::string launch() const { return overlay() + "/launch"; }
  std::string settings() const { return overlay() + "/settings.yml"; }
  std::string instructions() const { return overlay() + "/instructions.md"; }
  std::string extension() const { return overlay() + "/extension.js"; }
  std::string plugin() const { return overlay() + "/plugin"; }

  /// The folders, and what goes with the generation, with no file yet.
  Overlay empty_overlay() const;

private:
  std::string folder_;
};

} // namespace roomhost::omp
