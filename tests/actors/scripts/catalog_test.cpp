#include <roomhost/actors/catalog/catalog.hpp>
#include <roomhost/config/make_snapshot.hpp>
#include <roomhost/config/spec_check.hpp>
#include <roomhost/messages/json/writer.hpp>
#include <roomhost/messages/mcp/definitions.hpp>
#include <roomhost/messages/text.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include "story.hpp"

#include <random>

namespace roomhost::test {
namespace {

std::string tools_page(const Names& names, std::optional<std::string> cursor = std::nullopt) {
  JsonArray tools;
  for (const auto& name : names)
    tools.add(JsonObject{}.add("name", name).add("inputSchema", JsonObject{}));
  return JsonObject{}.add("tools", tools).add("nextCursor", cursor).take();
}

ServerSpec server_at(std::string name, std::string url) {
  return {std::move(name), HttpServer{std::move(url)}};
}

/// Snapshots, listings and catalogs, with no actors.
struct Shelf {
  Result<std::shared_ptr<const Snapshot>> snapshot() const {
    return make_snapshot(settings, {servers}, "/work");
  }

  /// The names listed, or the error.
  std::string list(const Names& pages) const {
    const auto server = stdio_server("s");
    mcp::ToolListing listing{server, settings};
    for (const auto& page : pages) {
      const auto ended = listing.add_page(*Json::parse(page));
      if (!ended)
        return ended.error().detail;
      if (!*ended)
        continue;
      Names names;
      const auto listed = listing.take();
      for (const auto& tool : *listed)
        names.push_back(tool.name);
      return join(names, " ");
    }
    return "wants another page";
  }

  /// Builds on the catalog before it, as a live generation does.
  Result<ToolList> build(std::map<std::string, Names> tools) {
    const auto frozen = *snapshot();
    if (!catalog)
      catalog.emplace(frozen, std::make_shared<const RoomSettings>(settings), Names{"own"});
    std::vector<ServerTools> lists;
    for (const auto& server : frozen->servers) {
      mcp::ToolListing listing{server.spec, settings};
      REQUIRE(listing.add_page(Json::trusted(tools_page(tools[server.spec.name]))));
      lists.push_back(listing.take());
    }
    auto next = catalog->with(lists);
    if (!next)
      return next.error();
    return catalog.emplace(std::move(*next)).tools();
  }

  Names names(std::map<std::string, Names> tools, std::string Tool::*which = &Tool::agent_name) {
    Names found;
    const auto built = build(std::move(tools));
    for (const auto& tool : **built)
      found.push_back(tool.*which);
    return found;
  }

  RoomSettings settings;
  std::vector<ServerSpec> servers;
  std::optional<Catalog> catalog;
};

std::string digest_of(const std::string& server, const std::string& tool = "") {
  return sha256_hex(tool.empty() ? server : server + '\0' + tool).substr(0, 12);
}

} // namespace

TEST_CASE_METHOD(Shelf, "a listing follows its cursors to the end", "[C1][fault20]") {
  CHECK(list({tools_page({"c"}, "1"), tools_page({"b"}, "2"), tools_page({"a"})}) == "a b c");
  CHECK(list({tools_page({"a"}, ""), tools_page({"b"})}) == "a b");
  CHECK(list({tools_page({"a"}, ""), tools_page({"a"}, "")}) == "a");
  CHECK_THAT(list({tools_page({"a"}, "1"), tools_page({"b"}, "1")}), Contains("repeated a cursor"));
  settings.limits.tool_pages = settings.limits.tools_per_server = 2;
  CHECK_THAT(list({tools_page({"a"}, "1"), tools_page({"b"}, "2")}), Contains("toolPages is 2"));
  CHECK_THAT(list({tools_page({"a", "b", "c"})}), Contains("toolsPerServer is 2"));
}

TEST_CASE_METHOD(Shelf, "a tool that is filtered out counts against no limit", "[C1]") {
  settings.tool_policy.allow = Names{"s/kept"};
  settings.limits.tool_pages = settings.limits.tools_per_server = 1;
  CHECK(list({tools_page({"a", "b", std::string(257, 'x'), "kept"})}) == "kept");
  CHECK(list({tools_page({"a"}, "1"), tools_page({"b"}, "2"), tools_page({"kept"})}) == "kept");
  CHECK(list({tools_page({"a"}, ""), tools_page({"b"}, ""), tools_page({"kept"})}) == "kept");
  CHECK(list({tools_page({"a"}, ""), tools_page({"a"}, "")}).empty());
  Names endless;
  for (int page = 0; page < 32; ++page)
    endless.push_back(tools_page({std::to_string(page)}, std::to_string(page)));
  CHECK_THAT(list(endless), Contains("toolPages is 1"));
}

TEST_CASE("mending a definition keeps the spelling of all that was valid", "[C2][T10]") {
  const auto mended = [](const std::string& text) {
    mcp::Omissions omissions;
    return std::string{mcp::mend_tool(JsonView{text}, omissions).text()};
  };
  const std::string properties = R"("properties":{ "\u006e": {"maximum": 9007199254740993.10} })";
  const auto schema = "{ " + properties + R"(, "type": "object" })";
  const auto valid =
      R"({ "inputSchema": )" + schema + R"(, "name": "a", "outputSchema": )" + schema + " }";
  CHECK(mended(valid) == valid);
  CHECK(mended(R"({"name":"a","title":null,"inputSchema":{)" + properties + "}}") ==
        R"({"name":"a","inputSchema":{"type":"object",)" + properties + "}}");
}

TEST_CASE_METHOD(Shelf, "a tool with a part over its limit fails its server by name", "[C2]") {
  settings.limits.schema_bytes = settings.limits.description_bytes = 8;
  const auto with = [&](const std::string& members) {
    return list({R"({"tools":[{"name":"bad")" + members + "}]}"});
  };
  CHECK_THAT(with(R"(,"inputSchema":{"a":12345})"), Contains("\"bad\"") && Contains("schemaBytes"));
  CHECK_THAT(with(R"(,"inputSchema":{},"description":"123456789")"), Contains("descriptionBytes"));
  CHECK_THAT(list({tools_page({std::string(257, 'x')})}), Contains("over 256 bytes"));
  CHECK_THAT(list({"{}"}), Contains("no array"));
}

TEST_CASE_METHOD(Shelf, "names follow the rules", "[C3]") {
  servers = {stdio_server("My Desk"), stdio_server("ñ")};
  const std::map<std::string, Names> tools{{"My Desk", {"my-desk_Find", "é"}}, {"ñ", {"a.b"}}};
  CHECK(names(tools) == Names{"mcp__my_desk_find", "mcp__my_desk_tool", "mcp__server_a_b"});
  CHECK(names(tools, &Tool::name) == Names{"My_Desk__my-desk_Find", "My_Desk___", "___a_b"});
  CHECK(tool_label("desk", "desk_find-Open", "") == "Desk: Find open");
  CHECK(tool_label("my-crm", "getUser.byId", "") == "My crm: GetUser byId");
  CHECK(tool_label("a", "b", std::string(255, 'x') + "é") == std::string(255, 'x'));
  CHECK_THAT(catalog->tools()->front().description, Contains("My Desk"));
}

TEST_CASE_METHOD(Shelf, "names that clash or are too long are cut", "[C3][fault19]") {
  const std::string server(36, 's');
  const std::string tool(60, 't');
  servers = {stdio_server("x_y"), stdio_server("x-y"), stdio_server(server)};
  const auto space = "mcp__external_x_y_" + digest_of("x-y");
  CHECK(names({{"x-y", {"a_b", "a-b"}}, {server, {tool}}}) ==
        Names{("mcp__" + server + "_" + tool).substr(0, 51) + "_" + digest_of(server, tool),
              space + "_a_b", space + "_a_b_" + digest_of("x-y", "a_b")});
}

TEST_CASE_METHOD(Shelf, "a name never moves to another tool within a generation", "[C3]") {
  servers = {stdio_server("s")};
  CHECK(names({{"s", {"a_b"}}}) == Names{"mcp__s_a_b"});
  const auto newcomer = "mcp__s_a_b_" + digest_of("s", "a-b");
  CHECK(names({{"s", {"a-b"}}}) == Names{newcomer});
  CHECK(names({{"s", {"a-b", "a_b"}}}) == Names{newcomer, "mcp__s_a_b"});
}

TEST_CASE("names are unique and do not depend on the order given", "[C3]") {
  std::mt19937 random{7};
  const auto words = [&](std::size_t count) {
    std::set<std::string> made;
    while (made.size() < count) {
      std::string word(1 + random() % 3, ' ');
      for (auto& letter : word)
        letter = "aA-_."[random() % 5];
      made.insert(word + std::string(random() % 2 * 60, 'x'));
    }
    return Names{made.begin(), made.end()};
  };
  for (int round = 0; round < 30; ++round) {
    Shelf shelf;
    std::map<std::string, Names> tools;
    for (const auto& server : words(4)) {
      shelf.servers.emplace_back(stdio_server(server)).prefix = random() % 2 == 0;
      tools[server] = words(6);
    }
    Shelf shuffled = shelf;
    auto reordered = tools;
    std::reverse(shuffled.servers.begin(), shuffled.servers.end());
    for (auto& [server, list] : reordered)
      std::shuffle(list.begin(), list.end(), random);
    for (const auto which : {&Tool::name, &Tool::agent_name}) {
      const auto names = shelf.names(tools, which);
      CHECK(names == shuffled.names(reordered, which));
      CHECK(std::set<std::string>{names.begin(), names.end()}.size() == 24);
      CHECK(std::all_of(names.begin(), names.end(), [](auto& name) { return name.size() <= 64; }));
    }
  }
}

TEST_CASE_METHOD(Shelf, "no external server takes the platform's names", "[C4][C3][C8]") {
  settings.platform = PlatformSpec{"band", http_server("band")};
  servers = {stdio_server("Band"), stdio_server("band-x"), stdio_server("a")};
  servers[2].prefix = false;
  servers[1].always_load = true;
  const std::map<std::string, Names> tools{
      {"band", {"own", "read", "send"}}, {"Band", {"send"}}, {"band-x", {"send"}}, {"a", {"send"}}};
  CHECK(names(tools) == Names{"own_" + digest_of("band", "own"),
                              "read_" + digest_of("band", "read"), "send",
                              "mcp__external_band_" + digest_of("Band") + "_send", "mcp__a_send",
                              "mcp__external_band_x_" + digest_of("band-x") + "_send"});
  CHECK(catalog->by_endpoint_name("send")->tool->server == "band");
  CHECK(catalog->by_agent_name("send")->tool->load_mode == LoadMode::essential);
  CHECK(catalog->by_endpoint_name("band-x__send")->tool->load_mode == LoadMode::essential);
  CHECK(catalog->by_agent_name("mcp__a_send")->tool->load_mode == LoadMode::discoverable);
}

TEST_CASE_METHOD(Shelf, "a catalog over the room's limits is refused", "[limits]") {
  servers = {stdio_server("s")};
  settings.limits.tools = 2;
  settings.limits.catalog_bytes = 80;
  CHECK_THAT(build({{"s", {"a", "b", "c"}}}).error().detail, Contains("limits.tools is 2"));
  CHECK_THAT(build({{"s", {"a", "b"}}}).error().detail, Contains("limits.catalogBytes is 80"));
  settings.limits.servers = 1;
  servers.push_back(stdio_server("t"));
  CHECK_THAT(snapshot().error().detail, Contains("limits.servers is 1"));
}

TEST_CASE_METHOD(Shelf, "the platform is recognised by its endpoint", "[C5]") {
  settings.platform = PlatformSpec{"paseo", {}, "/mcp/agents"};
  servers = {server_at("z", "http://Host/mcp/agents//?k=v"),
             server_at("b", "http://host:80/mcp/agents"), server_at("c", "http://host/other"),
             server_at("d", "http://host:81/other")};
  const auto roles = [&] {
    Names found;
    const auto frozen = *snapshot();
    for (const auto& server : frozen->servers)
      found.push_back(server.spec.name + (server.canonical ? "!" : server.internal ? "+" : ""));
    return found;
  };
  CHECK(roles() == Names{"z!", "b+", "c+", "d"});
  servers[1].name = "paseo";
  CHECK(roles() == Names{"paseo!", "c+", "d", "z+"});
  servers.push_back(server_at("e", "https://host/mcp/agents"));
  CHECK_THAT(snapshot().error().detail, Contains("ambiguous"));
}

TEST_CASE_METHOD(Shelf, "the platform's servers must be called as the room's own agent", "[C6]") {
  settings.platform = PlatformSpec{"paseo", {}, "/mcp", "caller"};
  const auto accepted = [&](Identity identity, const std::string& query) {
    settings.identity = std::move(identity);
    servers = {server_at("p", "http://host/mcp?caller=a%201"),
               server_at("q", "http://host/x" + query)};
    const auto made = snapshot();
    if (!made)
      CHECK(made.error().code == Errc::identity_mismatch);
    return static_cast<bool>(made);
  };
  CHECK(accepted({" a 1 ", "w"}, "?caller=a%201"));
  CHECK_FALSE(accepted({"a 1", " "}, "?caller=a%201"));
  CHECK_FALSE(accepted({"a 1", "w"}, ""));
  CHECK_FALSE(accepted({"a 1", "w"}, "?caller=other"));
  CHECK_FALSE(accepted({"a 1", "w"}, "?caller=a%201&caller=other"));
}

TEST_CASE_METHOD(Shelf, "a policy is exact or refused", "[C10]") {
  const ToolFilter policy{Names{"files/*", "git.test/x/read_*"}, {}};
  CHECK(tool_allowed(policy, stdio_server("files"), "a/b"));
  CHECK(tool_allowed(policy, stdio_server("git.test/x"), "read_file"));
  CHECK_FALSE(tool_allowed(policy, stdio_server("files/admin"), "wipe"));
  CHECK_FALSE(tool_allowed({Names{}, {}}, stdio_server("files"), "a"));

  settings.agent = fake_agent();
  settings.agent->delivery = Delivery::native;
  servers = {stdio_server("files")};
  servers[0].tools.deny = {"wipe"};
  CHECK_THAT(snapshot().error().detail, Contains("native"));
  settings.tool_policy = policy;
  CHECK(check_settings(settings).error().code == Errc::invalid_config);
}

} // namespace roomhost::test
