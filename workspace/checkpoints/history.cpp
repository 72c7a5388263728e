#include <roomhost/workspace/checkpoints/history.hpp>

#include <roomhost/messages/base64.hpp>
#include <roomhost/workspace/entries.hpp>

#include <fmt/core.h>

namespace roomhost::checkpoint {
namespace {

constexpr int store_format = 1;
constexpr std::size_t most_undos = 1000;

std::optional<Json> read_record(const Folder& room_store, const char* name) {
  if (!stat_of(room_store, name))
    return std::nullopt;
  const auto record = Json::parse(read_plain_file(room_store, name, 1024 * mib).value_or(""));
  if (!record || (*record)["format"].integer() != store_format)
    throw_error(
        {Errc::storage_failed, fmt::format("{} is damaged, or was written by a newer roomhost",
                                           printable((room_store.path() / name).native()))});
  return *record;
}

void write_record(const Folder& room_store, const char* name, JsonObject& record) {
  value_of(room_store.replace(name, record.add("format", store_format).take()));
}

ObjectId id_in(JsonView text) {
  return ObjectId::from_hex(text.string());
}

std::uint64_t count_in(JsonView number) {
  return number.integer().value_or(0);
}

} // namespace

History History::read(const Folder& room_store) {
  const auto record = read_record(room_store, history_name).value_or(Json{});
  History history{.pruned = record["pruned"].is_true(),
                  .last = id_in(record["last"]),
                  .dropped = count_in(record["dropped"])};
  for (const auto& turn : record["turns"].elements())
    history.turns[{count_in(turn["turn"])}] = {id_in(turn["start"]), id_in(turn["end"])};
  for (const auto& undo : record["undos"].elements())
    history.undos.push_back(
        {undo["name"].string(), {count_in(undo["turn"])}, id_in(undo["checkpoint"])});
  return history;
}

void History::write(const Folder& room_store) const {
  JsonArray all_turns;
  for (const auto& [id, turn] : turns)
    all_turns.add(
        JsonObject{}.add("turn", id).add("start", turn.start.hex()).add("end", turn.end.hex()));
  JsonArray all_undos;
  for (const auto& undo : undos)
    all_undos.add(JsonObject{}
                      .add("name", undo.name)
                      .add("turn", undo.turn)
                      .add("checkpoint", undo.checkpoint.hex()));
  JsonObject record;
  record.add("pruned", pruned).add("last", last.hex()).add("dropped", dropped);
  write_record(room_store, history_name, record.add("turns", all_turns).add("undos", all_undos));
}

void History::add_undo(const std::string& name, const ObjectId& checkpoint) {
  undos.push_back({name, turns.empty() ? TurnId{} : turns.rbegin()->first, checkpoint});
  for (; undos.size() > most_undos; ++dropped)
    undos.pop_front();
}

void History::prune(std::size_t turns_kept) {
  const auto newest = turns.rbegin()->first.value;
  const auto is_old = [&](TurnId turn) {
    return turn.value < newest && newest - turn.value >= turns_kept;
  };
  const auto gone = std::erase_if(turns, [&](const auto& turn) { return is_old(turn.first); });
  pruned = pruned || gone > 0;
  if (gone > 0)
    dropped += gone + std::erase_if(undos, [&](const Undo& undo) { return is_old(undo.turn); });
}

std::vector<ObjectId> History::checkpoints() const {
  std::vector<ObjectId> all{last};
  for (const auto& [id, turn] : turns)
    all.insert(all.end(), {turn.start, turn.end});
  for (const auto& undo : undos)
    all.push_back(undo.checkpoint);
  return all;
}

std::optional<Unfinished> Unfinished::read(const Folder& room_store) {
  const auto found = read_record(room_store, unfinished_name);
  if (!found)
    return std::nullopt;
  const auto& record = *found;
  return Unfinished{{journal_entry_in(record).type, record.share(record["members"]),
                     from_base64(record["workspace"].string()).value_or("")},
                    id_in(record["from"]),
                    id_in(record["to"])};
}

void Unfinished::write(const Folder& room_store) const {
  JsonObject record;
  record.add("type", name_of(change.type)).add("members", change.members);
  // A path need not be UTF-8.
  record.add("workspace", to_base64(change.workspace));
  write_record(room_store, unfinished_name, record.add("from", from.hex()).add("to", to.hex()));
}

} // namespace roomhost::checkpoint
