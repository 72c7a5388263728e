#include "agents/omp/wire.hpp"

#include <roomhost/agents/bridge/parameters.hpp>

#include <set>

using namespace roomhost;
using namespace roomhost::test;
using Catch::Contains;

namespace {

AgentParameters parameters_of(std::string schema, SchemaRules rules = SchemaRules::common) {
  return {*Json::parse(std::move(schema)), rules};
}

std::string restored(const AgentParameters& parameters, std::string arguments) {
  return std::string{parameters.for_server(*Json::parse(std::move(arguments))).text()};
}

ToolList one_tool_with(std::string schema, LoadMode mode) {
  return std::make_shared<const std::vector<Tool>>(std::vector<Tool>{
      {.agent_name = "t", .load_mode = mode, .input_schema = Json::trusted(std::move(schema))}});
}

} // namespace

TEST_CASE("a schema that providers take is passed on as it is spelt", "[T10][T12]") {
  const std::string schema =
      R"({"properties": {"a.b-c": {"maximum": 1.50}, "d": {"$ref": "#/properties/a.b-c"},)"
      R"( "free": {"type": "object", "default": {"$x": 1}}}, "type": "object"})";
  CHECK(parameters_of(schema).schema().text() == schema);
}

TEST_CASE("the top of a schema becomes one object with properties", "[T12]") {
  const auto [schema, copy] = GENERATE(table<std::string, std::string>({
      {R"({"type":"object"})", R"({"type":"object","properties":{}})"},
      {R"({"properties":{"a":{"maximum":1.50}},"title":"T"})",
       R"({"type":"object","properties":{"a":{"maximum":1.50}},"title":"T"})"},
      {R"({"type":["object","null"],"properties":{},"not":{"required":["a"]}})",
       R"({"type":"object","properties":{}})"},
      {R"({"$ref":"#/$defs/a%20~1b","$defs":{"a /b":{"properties":{"x":true},"required":["x"]}}})",
       R"({"type":"object","properties":{"x":true},"required":["x"],)"
       R"("$defs":{"a /b":{"properties":{"x":true},"required":["x"]}}})"},
      {R"({"allOf":[{"properties":{"a":{"minimum":1}},"required":["a"]},)"
       R"({"properties":{"a":{"maximum":2},"b":true},"required":["b"]}]})",
       R"({"type":"object","properties":{"a":{"allOf":[{"minimum":1},{"maximum":2}]},"b":true},)"
       R"("required":["a","b"]})"},
      {R"({"oneOf":[{"properties":{"k":{"const":1},"a":true},"required":["k","a"],)"
       R"("additionalProperties":false},{"properties":{"k":{"const":2}},"required":["k"]}]})",
       R"({"type":"object","properties":{"k":{"anyOf":[{"const":1},{"const":2}]},"a":true},)"
       R"-("required":["k"],"description":"Give one of these sets of parameters: (a, k), (k)"})-"},
      {R"({"$ref":"#"})", R"({"type":"object","properties":{}})"},
      {R"({"$ref":"https://example.com/a","anyOf":7})", R"({"type":"object","properties":{}})"},
  }));
  CHECK(parameters_of(schema).schema().text() == copy);
}

TEST_CASE("a reference into a part that has moved still finds it", "[T12]") {
  const auto copy = parameters_of(R"({"anyOf":[{"properties":{"$a":{"minimum":3}}},)"
                                  R"({"properties":{"b":{"$ref":"#/anyOf/0/properties/$a"}}}]})")
                        .schema();
  const auto pointer = copy["properties"]["b"]["$ref"].string();
  REQUIRE(pointer.starts_with("#/$defs/"));
  CHECK(copy["$defs"][pointer.substr(8)].text() == R"({"minimum":3})");
}

TEST_CASE("arrays get items, and objects for Anthropic say that they are open", "[T12]") {
  const std::string schema =
      R"({"type":"object","properties":{"a":{"type":["array","null"]},"o":{"type":"object"}}})";
  const auto common = parameters_of(schema).schema()["properties"];
  CHECK(common["a"]["items"].is_object());
  CHECK(common["o"].text() == R"({"type":"object"})");
  CHECK(parameters_of(schema, SchemaRules::anthropic).schema()["properties"]["o"].text() ==
        R"({"type":"object","additionalProperties":true})");
}

TEST_CASE("each name that a provider refuses gets an alias of its own", "[T12]") {
  const std::string name =
      GENERATE(as<std::string>{}, "$skip", "", "名前", "filter[a]", std::string(65, 'x'));
  const auto parameters = parameters_of(fmt::format(
      R"({{"properties":{{"{0}":{{}},"_skip":{{}},"@skip":{{}},"年":{{}}}},"required":["{0}"]}})",
      name));
  std::set<std::string> aliases;
  const auto properties = parameters.schema()["properties"].members();
  for (const auto& property : properties)
    CHECK_THAT(*aliases.insert(property.key.string()).first, Catch::Matches("[\\w.-]{1,64}"));
  CHECK(aliases.size() == 4);
  const auto& [alias, property] = properties.front();
  CHECK_THAT(property["description"].string(), Contains('"' + name + '"'));
  CHECK(parameters.schema()["required"].text() == fmt::format("[{}]", alias.text()));
  CHECK(restored(parameters, fmt::format(R"({{{}:1,"_skip":2}})", alias.text())) ==
        fmt::format(R"({{"{}":1,"_skip":2}})", name));
}

TEST_CASE("aliases are mapped back where the schema has them, and nowhere else", "[T10][T12]") {
  const auto parameters = parameters_of(
      R"({"type":"object","properties":{"$and":{"type":"array","items":{"$ref":"#"}},"free":{},)"
      R"("by":{"additionalProperties":{"anyOf":[{"properties":{"$gt":{}}}]}}}})");
  CHECK(restored(parameters, R"({"_and":[{"_and":[],"by":{"_gt":{"_gt":1.50}}}],)"
                             R"("free":{"_and":"\ud83d"},"\u007a":18446744073709551616})") ==
        R"({"$and":[{"$and":[],"by":{"_gt":{"$gt":1.50}}}],)"
        R"("free":{"_and":"\ud83d"},"\u007a":18446744073709551616})");
  CHECK(restored(parameters, R"({"$and":[],"_and":1})") == R"({"$and":[],"_and":1})");
}

TEST_CASE("references that double at each step are followed once each", "[T12]") {
  std::string definitions;
  for (int level = 0; level < 200; ++level)
    definitions +=
        fmt::format(R"("d{0}":{{"anyOf":[{{"$ref":"#/$defs/d{1}"}},{{"$ref":"#/$defs/d{1}"}}]}},)",
                    level, level + 1);
  const auto parameters = parameters_of(R"({"$ref":"#/$defs/d0","$defs":{)" + definitions +
                                        R"("d200":{"properties":{"$a":{}}}}})");
  CHECK(restored(parameters, R"({"_a":1})") == R"({"$a":1})");
}

TEST_CASE("only a tool that is a function for the model has its schema changed", "[T12]") {
  const std::string schema = R"({"properties":{"$skip":{}}})";
  const auto is_changed = [&](const PlanInputs& inputs, LoadMode mode) {
    const auto offer = written(OmpWire{inputs}.driver->offer(one_tool_with(schema, mode)));
    return offer["tools"].elements().at(0)["parameters"].text() != schema;
  };
  PlanInputs inputs;
  CHECK(is_changed(inputs, LoadMode::essential));
  CHECK_FALSE(is_changed(inputs, LoadMode::discoverable));
  inputs.agent.args = {"--no-tools"};
  CHECK(is_changed(inputs, LoadMode::discoverable));
  inputs.agent.args.clear();
  inputs.agent.builtin_tools.emplace();
  CHECK(is_changed(inputs, LoadMode::discoverable));
}

TEST_CASE("the note that eval adds to a call is taken out, and no other argument", "[T10]") {
  const auto [schema, call, given,
              passed] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"{}", "js-t-1", R"({"a":1.50,"i":"js prelude"})", R"({"a":1.50})"},
      {"{}", "js-t-1", R"({"i":"py prelude"})", "{}"},
      {"{}", "js-t-1", R"({"i":"mine"})", R"({"i":"mine"})"},
      {"{}", "call_1", R"({"i":"js prelude"})", R"({"i":"js prelude"})"},
      {R"({"properties":{"i":{}}})", "js-t-1", R"({"i":"js prelude"})", R"({"i":"js prelude"})"},
  }));
  const OmpWire wire;
  wire.reply(wire.driver->offer(one_tool_with(schema, LoadMode::discoverable)),
             R"({"toolNames":["t"]})");
  const auto steps = wire.read(fmt::format(
      R"({{"type":"host_tool_call","id":"1","toolCallId":"{}","toolName":"t","arguments":{}}})",
      call, given));
  CHECK(only_step<step::ToolCalled>(steps).arguments.text() == passed);
}
