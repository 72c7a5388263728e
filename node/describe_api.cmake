# Completes api/openapi.json with what follows from other schemas: a room's spec from the config's,
# and the webhooks' bodies from the journal's entries.
#
#   cmake -D OUTPUT=FILE -D PROJECT_VERSION=VERSION -P describe_api.cmake
cmake_minimum_required(VERSION 3.25)

function(schema_ref out name)
  set(${out} "{\"$ref\": \"#/components/schemas/${name}\"}" PARENT_SCOPE)
endfunction()

# The keys of the object, or the indices of the array, at a path. None if nothing is there.
function(json_keys out json)
  set(keys "")
  string(JSON type ERROR_VARIABLE absent TYPE "${json}" ${ARGN})
  string(JSON count ERROR_VARIABLE absent LENGTH "${json}" ${ARGN})
  if(count GREATER 0)
    math(EXPR last "${count} - 1")
    foreach(key RANGE ${last})
      if(type STREQUAL "OBJECT")
        string(JSON key MEMBER "${json}" ${ARGN} ${key})
      endif()
      list(APPEND keys ${key})
    endforeach()
  endif()
  set(${out} ${keys} PARENT_SCOPE)
endfunction()

# Adds a name to `required` of the schema in a variable.
function(require variable name)
  string(JSON count LENGTH "${${variable}}" required)
  string(JSON json SET "${${variable}}" required ${count} "\"${name}\"")
  set(${variable} "${json}" PARENT_SCOPE)
endfunction()

# A part of the config's schema as it holds for a spec, with each definition in its place.
function(spec_schema out schema config)
  string(JSON ref ERROR_VARIABLE absent GET "${schema}" $ref)
  if(absent)
    string(JSON ref ERROR_VARIABLE absent GET "${schema}" allOf 0 $ref)
  endif()
  if(ref MATCHES "^#/definitions/(.*)")
    string(JSON description ERROR_VARIABLE undescribed GET "${schema}" description)
    if(CMAKE_MATCH_1 STREQUAL "server")
      schema_ref(schema ServerSpec)
    else()
      string(JSON schema GET "${config}" definitions ${CMAKE_MATCH_1})
    endif()
    if(NOT undescribed)
      string(REGEX REPLACE "[\\\"]" "\\\\\\0" description "${description}")
      string(JSON schema SET "${schema}" description "\"${description}\"")
    endif()
  endif()

  # A spec's defaults are its node's. The others would close it to other spellings, or make
  # generators allow any key.
  foreach(keyword default dependencies oneOf patternProperties)
    string(JSON schema REMOVE "${schema}" ${keyword})
  endforeach()
  string(JSON others ERROR_VARIABLE absent TYPE "${schema}" additionalProperties)
  string(JSON type ERROR_VARIABLE untyped GET "${schema}" type)
  json_keys(names "${schema}" properties)
  if(others STREQUAL "BOOLEAN")
    string(JSON schema REMOVE "${schema}" additionalProperties)
  elseif(absent AND type MATCHES object AND NOT names)
    string(JSON schema SET "${schema}" additionalProperties true)
  endif()

  # A spec's values are literal.
  json_keys(choices "${schema}" anyOf)
  list(REVERSE choices)
  foreach(choice ${choices})
    string(JSON ref ERROR_VARIABLE absent GET "${schema}" anyOf ${choice} $ref)
    if(ref STREQUAL "#/definitions/variable")
      string(JSON schema REMOVE "${schema}" anyOf ${choice})
    endif()
  endforeach()

  json_keys(choices "${schema}" anyOf)
  list(TRANSFORM choices PREPEND anyOf/)
  list(TRANSFORM names PREPEND properties/)
  foreach(path ${names} ${choices} items additionalProperties)
    string(REPLACE / ";" path ${path})
    string(JSON part ERROR_VARIABLE absent GET "${schema}" ${path})
    if(part MATCHES "^{")
      spec_schema(part "${part}" "${config}")
      string(JSON schema SET "${schema}" ${path} "${part}")
    endif()
  endforeach()
  set(${out} "${schema}" PARENT_SCOPE)
endfunction()

# Fills RoomSpec and RoomSettings. A key that has keys of its own gets a name: agent is AgentSpec.
function(with_spec out schemas config)
  string(JSON server GET "${config}" definitions serverThatIsOn)
  spec_schema(server "${server}" "${config}")
  string(JSON schemas SET "${schemas}" ServerSpec "${server}")

  json_keys(keys "${config}" properties)
  list(REMOVE_ITEM keys workspace workspaceRoot node)
  foreach(key ${keys})
    string(JSON setting GET "${config}" properties ${key})
    spec_schema(setting "${setting}" "${config}")
    json_keys(has_keys "${setting}" properties)
    if(has_keys AND key MATCHES "(.)(.*)")
      string(TOUPPER ${CMAKE_MATCH_1} initial)
      string(JSON schemas SET "${schemas}" ${initial}${CMAKE_MATCH_2}Spec "${setting}")
      schema_ref(setting ${initial}${CMAKE_MATCH_2}Spec)
    endif()
    foreach(holder RoomSpec RoomSettings)
      string(JSON schemas SET "${schemas}" ${holder} properties ${key} "${setting}")
    endforeach()
  endforeach()
  set(${out} "${schemas}" PARENT_SCOPE)
endfunction()

# For each TurnEndedEntry, a TurnEndedWebhook whose data is TurnEndedData or TurnEndedErased.
function(with_webhooks out schemas)
  string(JSON entries GET "${schemas}" Entry)
  string(REPLACE "Entry\"" "Webhook\"" union "${entries}")
  string(JSON description GET "${schemas}" WebhookEvent description)
  string(JSON union SET "${union}" description "\"${description}\"")
  string(JSON schemas SET "${schemas}" WebhookEvent "${union}")

  schema_ref(labels Labels)
  json_keys(types "${entries}" discriminator mapping)
  foreach(type ${types})
    string(JSON name GET "${entries}" discriminator mapping ${type})
    string(REGEX REPLACE ".*/(.*)Entry" "\\1" name ${name})
    string(JSON data GET "${schemas}" ${name}Entry)
    string(JSON data SET "${data}" properties room [[{"type": "string"}]])
    string(JSON data SET "${data}" properties labels "${labels}")
    require(data room)
    require(data labels)

    set(erased [[{
      "type": "object", "description": "After a reset or a DELETE, the entry without its content.",
      "required": ["erased"], "properties": {"erased": {"const": true}}}]])
    string(JSON required GET "${data}" required)
    foreach(member seq time turn type room labels id status outcome usage)
      string(JSON schema ERROR_VARIABLE absent GET "${data}" properties ${member})
      if(NOT absent)
        string(JSON erased SET "${erased}" properties ${member} "${schema}")
      endif()
      if(required MATCHES "\"${member}\"")
        require(erased ${member})
      endif()
    endforeach()
    # So that it tells the two apart in a generated type.
    string(JSON data SET "${data}" properties erased [[{"const": false, "description": "Left out."}]])

    string(CONFIGURE [[{
      "type": "object", "required": ["type", "timestamp", "data"],
      "properties": {
        "type": {"const": "@type@"},
        "timestamp": {"$ref": "#/components/schemas/Time"},
        "data": {"oneOf": [
          {"$ref": "#/components/schemas/@name@Data"}, {"$ref": "#/components/schemas/@name@Erased"}]}
      }}]] webhook @ONLY)
    string(JSON schemas SET "${schemas}" ${name}Webhook "${webhook}")
    string(JSON schemas SET "${schemas}" ${name}Data "${data}")
    string(JSON schemas SET "${schemas}" ${name}Erased "${erased}")
  endforeach()
  set(${out} "${schemas}" PARENT_SCOPE)
endfunction()

file(READ ${CMAKE_CURRENT_LIST_DIR}/api/openapi.json document)
file(READ ${CMAKE_CURRENT_LIST_DIR}/../config/schema.json config)
string(CONFIGURE "${document}" document @ONLY)
string(JSON schemas GET "${document}" components schemas)
with_spec(schemas "${schemas}" "${config}")
with_webhooks(schemas "${schemas}")
string(JSON document SET "${document}" components schemas "${schemas}")
string(REGEX REPLACE "\" : \n +" "\" : " document "${document}")
file(WRITE ${OUTPUT} "${document}\n")
