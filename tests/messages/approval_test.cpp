#include <roomhost/messages/json/edit.hpp>
#include <roomhost/messages/tool_policy.hpp>

#include <catch2/catch.hpp>

using namespace roomhost;

TEST_CASE("the more specific pattern decides on an approval, and a tie asks", "[J5]") {
  const auto asks = [](ApprovalRules rules, std::string_view server, std::string_view tool) {
    return needs_approval({.approval_rules = std::move(rules)}, server, tool, true,
                          tool == "eval" ? std::vector<std::string>{"bash"}
                                         : std::vector<std::string>{});
  };
  CHECK(asks({{"crm/delete_*"}, {"crm/*"}}, "crm", "delete_all"));
  CHECK_FALSE(asks({{"crm/delete_*"}, {"crm/*"}}, "crm", "get"));
  CHECK_FALSE(asks({{"crm/delete_*"}, {"crm/delete_draft"}}, "crm", "delete_draft"));
  CHECK(asks({{"crm/*"}, {"crm/*"}}, "crm", "get"));
  CHECK(asks({{"*/delete_*"}, {"customer_records/*"}}, "customer_records", "delete_all"));
  CHECK(asks({{"*"}, {"read"}}, "crm", "read"));
  CHECK_FALSE(asks({{"*"}, {"read"}}, "", "read"));
  CHECK_FALSE(asks({{"*/*"}}, "", "bash"));
  CHECK_FALSE(asks({{"bash"}}, "crm", "bash"));
  CHECK(asks({{"bash"}, {"*"}}, "", "eval"));
  CHECK_FALSE(asks({{"bash"}, {"eval"}}, "", "eval"));
  CHECK_FALSE(asks({{"crm/*"}}, "", "eval"));
}

TEST_CASE("arguments are the same whatever their order and escapes", "[J7]") {
  const auto same = [](std::string_view one, std::string_view other) {
    CHECK(same_value(JsonView{one}, JsonView{other}) == same_value(JsonView{other}, JsonView{one}));
    return same_value(JsonView{one}, JsonView{other});
  };
  CHECK(same(R"({"a":[1,{"b":"x","c":null}],"d":true})",
             R"({"d":true, "\u0061":[1, {"c":null,"b":"\u0078"}]})"));
  CHECK_FALSE(same("[1,2]", "[2,1]"));
  CHECK_FALSE(same("[1]", "[1,1]"));
  CHECK_FALSE(same(R"({"a":null})", "{}"));
  CHECK_FALSE(same(R"("1")", "1"));
  CHECK_FALSE(same(R"("")", "null"));
  CHECK_FALSE(same("9007199254740993", "9007199254740992"));
}
