#include <roomhost/agents/omp/layout.hpp>

namespace roomhost::omp {

Overlay Layout::empty_overlay() const {
  Overlay made{{overlay(), models()}, {sessions(), agent(), cache(), home(), tmp(), launch()}, {}};
  for (const auto* file : {"/custom-session-files", "/config.yml", "/.env"})
    made.transient.emplace_back(agent() + file);
  for (const auto* database : {"/agent.db", "/models.db"})
    for (const auto* part : {"", "-wal", "-shm"})
      made.transient.emplace_back(agent() + database + part);
  return made;
}

} // namespace roomhost::omp
