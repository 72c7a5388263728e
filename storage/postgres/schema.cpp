#include <roomhost/storage/postgres/schema.hpp>

#include <roomhost/storage/sql/usage_table.hpp>

#include <fmt/core.h>

namespace roomhost::postgres {
namespace {

constexpr std::uint64_t schema_version = 3;

/// `sql::History` tells what they are for. JSON is kept as bytes, so that neither `jsonb` nor the
/// database's encoding has a say in its spelling.
constexpr std::array tables{
    R"(CREATE TABLE identity (
         version bigint NOT NULL,
         id text NOT NULL DEFAULT gen_random_uuid(),
         bound boolean NOT NULL DEFAULT false))",
    // `fence` is the etcd revision since which its last writer owns the room. `doomed` is set, to a
    // number that is never used again, before the room is deleted from etcd.
    R"(CREATE TABLE histories (
         room text COLLATE "C" PRIMARY KEY,
         last_turn bigint NOT NULL DEFAULT 0,
         last_seq bigint NOT NULL DEFAULT 0,
         fence bigint NOT NULL DEFAULT 0,
         doomed bigint))",
    "CREATE INDEX doomed_histories ON histories (room) WHERE doomed IS NOT NULL",
    R"(CREATE TABLE turns (
         room text COLLATE "C" NOT NULL REFERENCES histories ON DELETE CASCADE,
         turn bigint NOT NULL,
         key_hash text,
         request_hash text NOT NULL,
         outcome bytea,
         started_at text,
         ended_at text,
         PRIMARY KEY (room, turn)))",
    "CREATE UNIQUE INDEX turns_by_key ON turns (room, key_hash) WHERE key_hash IS NOT NULL",
    R"(CREATE TABLE requests (
         room text COLLATE "C" NOT NULL,
         turn bigint NOT NULL,
         queued_at bigint NOT NULL,
         resumes bigint NOT NULL,
         metadata bytea,
         prompt bytea,
         images bytea,
         PRIMARY KEY (room, turn),
         FOREIGN KEY (room, turn) REFERENCES turns ON DELETE CASCADE))",
    R"(CREATE TABLE open_turns (
         room text COLLATE "C" NOT NULL,
         turn bigint NOT NULL,
         state bytea,
         PRIMARY KEY (room, turn),
         FOREIGN KEY (room, turn) REFERENCES turns ON DELETE CASCADE))",
    // A foreign key would cost a query for each entry.
    R"(CREATE TABLE entries (
         room text COLLATE "C" NOT NULL,
         seq bigint NOT NULL,
         turn bigint NOT NULL,
         size bigint NOT NULL,
         entry bytea NOT NULL,
         PRIMARY KEY (room, seq)))",
    "CREATE INDEX entries_by_turn ON entries (room, turn, seq)",
};

void create_tables_if_missing(sql::Connection& db) {
  // Nodes may start together. The number is "room" in ASCII.
  db.query("SELECT pg_advisory_xact_lock(1919905645)");
  // `IF NOT EXISTS` would need the right to create even what is there.
  if (!db.query("SELECT 1 FROM pg_namespace WHERE nspname = 'roomhost'")->next())
    db.change("CREATE SCHEMA roomhost");
  if (db.query("SELECT 1 FROM pg_tables WHERE schemaname = 'roomhost' AND tablename = 'identity'")
          ->next())
    return;
  for (const auto* statement : tables)
    db.change(statement);
  db.change("INSERT INTO identity (version) VALUES (1)");
}

/// A new database begins as version 1 too. This locks nothing that running nodes write to.
void upgrade_version_1(sql::Connection& db) {
  if (!db.query("UPDATE identity SET version = 2 WHERE version = 1 RETURNING 1")->next())
    return;
  db.change(R"(CREATE TABLE usage_rows (key text COLLATE "C" PRIMARY KEY, value bytea NOT NULL))");
  sql::count_kept_turns(db);
}

/// `sql/deliveries.hpp` tells what the columns are for. Running nodes wait for the commit only.
void upgrade_version_2(sql::Connection& db) {
  if (!db.query("UPDATE identity SET version = 3 WHERE version = 2 RETURNING 1")->next())
    return;
  db.change(R"(CREATE TABLE deliveries (
                 id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
                 room text COLLATE "C" NOT NULL,
                 receiver text COLLATE "C" NOT NULL,
                 seq bigint,
                 written bigint NOT NULL,
                 webhook_id text NOT NULL,
                 queued_at bigint NOT NULL,
                 labels bytea NOT NULL,
                 outline bytea NOT NULL,
                 due_at bigint DEFAULT 0,
                 failures bigint NOT NULL DEFAULT 0))");
  db.change("CREATE INDEX deliveries_by_room ON deliveries (room, receiver, id)");
  db.change("CREATE INDEX deliveries_by_time ON deliveries (receiver, due_at, id)");
  db.change(
      "CREATE INDEX deliveries_with_entries ON deliveries (room, written) WHERE seq IS NOT NULL");
  db.change("ALTER TABLE histories ADD COLUMN written bigint NOT NULL DEFAULT 0");
}

} // namespace

Result<Identity> identify(sql::Connection& db) {
  create_tables_if_missing(db);
  upgrade_version_1(db);
  upgrade_version_2(db);
  const auto row = db.query("SELECT version, id, bound FROM identity");
  if (const auto found = row->next() ? row->number(0) : 0; found != schema_version)
    return Error{Errc::storage_failed,
                 fmt::format("the database has schema version {}, and this roomhost reads {}; it "
                             "was left untouched",
                             found, schema_version)};
  const auto fence = db.query("SELECT max(fence) FROM histories");
  fence->next();
  return Identity{
      etcd::format_with_database(row->text(1)), row->number(2) != 0, {fence->number(0)}};
}

Result<bool> is_used_by(const Identity& database, const etcd::Survey& cluster) {
  const auto& format = cluster.format;
  if (format.created && format.value != etcd::plain_format) {
    const auto same = etcd::judge_format(format.value, database.format);
    return same ? Result<bool>{true} : same.error();
  }
  if (database.bound)
    return Error{Errc::storage_failed,
                 "this --database holds the turns of another cluster: give each one its own"};
  return false;
}

void bind(sql::Connection& db, const Identity& database, const etcd::Survey& cluster) {
  db.change("UPDATE identity SET bound = true WHERE NOT bound");
  // Only restoring etcd from a backup takes its revision back. No owner could pass these.
  if (database.highest_fence > cluster.revision)
    db.change("UPDATE histories SET fence = $1 WHERE fence > $1 AND fence <= $2",
              cluster.revision.value, database.highest_fence.value);
}

} // namespace roomhost::postgres
