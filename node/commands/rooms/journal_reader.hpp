#pragma once

#include <roomhost/messages/journal.hpp>
#include <roomhost/node/commands/rooms/node_client.hpp>

namespace roomhost {

/// Reads a room's journal from a node, and gives each entry once, in order. Gaps and breaks are
/// told on stderr.
class JournalReader {
public:
  using Take = std::function<Result<void>(const JournalEntry&)>;

  /// A `turn` of zero stands for all.
  JournalReader(NodeClient& node, const RoomId& room, Seq after, TurnId turn, Take take)
      : node_{node}, path_{"/v1/rooms/" + room.value + "/journal"}, last_{after}, turn_{turn},
        take_{std::move(take)} {}

  /// Up to the newest entry.
  Result<void> read();
  /// Goes on from there, and opens the stream again whenever it ends. It returns only with an error
  /// that waiting will not mend.
  Result<void> follow();

private:
  Result<void> give(const Json& json);
  void note_first(JsonView first) const;

  NodeClient& node_;
  std::string path_;
  Seq last_;
  TurnId turn_;
  Take take_;
};

} // namespace roomhost
