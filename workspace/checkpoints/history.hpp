#pragma once

#include <roomhost/transport/checkpoints.hpp>
#include <roomhost/workspace/checkpoints/object_store.hpp>

#include <deque>

namespace roomhost::checkpoint {

/// Which checkpoints a room has. It is the file `history.json` in its store.
struct History {
  struct Turn {
    /// Either is zero if it was not recorded.
    ObjectId start;
    ObjectId end;
  };

  struct Undo {
    std::string name;
    /// It goes with that turn, which was the last.
    TurnId turn;
    ObjectId checkpoint;
  };

  std::map<TurnId, Turn> turns;
  std::deque<Undo> undos;
  /// The first turn is no longer here, and so neither is the time before it.
  bool pruned = false;
  /// The one that was recorded last, whatever for.
  ObjectId last;
  /// How many have been let go of since their space was last given back.
  std::size_t dropped = 0;

  static History read(const Folder& room_store);
  void write(const Folder& room_store) const;

  void add_undo(const std::string& name, const ObjectId& checkpoint);
  /// Drops the turns that a ledger would, with their undos.
  void prune(std::size_t turns_kept);
  std::vector<ObjectId> checkpoints() const;
};

/// The file `unfinished.json` in a room's store.
struct Unfinished {
  UnfinishedChange change;
  /// For a rewind: the present that it recorded, and where it leads.
  ObjectId from;
  ObjectId to;

  static std::optional<Unfinished> read(const Folder& room_store);
  void write(const Folder& room_store) const;
};

inline constexpr const char* history_name = "history.json";
inline constexpr const char* unfinished_name = "unfinished.json";

} // namespace roomhost::checkpoint
