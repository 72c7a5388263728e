// Form controls for an object's JSON Schema, as a tool or a server's question has one. They give
// JSON text, so that a long number reaches the server with all of its digits.
/** @import { Schema } from "./types.js" */
import { h } from "./dom.js";

/** @typedef {{ element: HTMLElement, json: () => string | undefined }} Control Undefined: left out. */

/** A server's schema may hold anything. @param {unknown} value @returns {Record<string, any>} */
const asObject = (value) => (typeof value === "object" && value !== null ? value : {});
/** @template T @param {T[] | undefined} value */
const asList = (value) => (Array.isArray(value) ? value : []);
/** @param {unknown} value */
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @param {Schema} schema @returns {{ value: unknown, label: string }[]} */
function choicesOf(schema) {
  const titled = asList(schema.oneOf ?? schema.anyOf).map(asObject);
  if (titled.length > 0 && titled.every((each) => "const" in each))
    return titled.map((each) => ({ value: each.const, label: asText(each.title ?? each.const) }));
  if (schema.type === "boolean")
    return [
      { value: true, label: "Yes" },
      { value: false, label: "No" },
    ];
  const names = asList(schema.enumNames);
  return asList(schema.enum).map((value, i) => ({ value, label: asText(names[i] ?? value) }));
}

/** @param {Schema} schema @param {boolean} required @returns {Control} */
function choiceControl(schema, required) {
  const multiple = schema.type === "array";
  const chosen = [schema.default].flat();
  const options = choicesOf(multiple ? asObject(schema.items) : schema).map(({ value, label }) =>
    h("option", { value: JSON.stringify(value), selected: chosen.includes(value) }, label),
  );
  const blank = !multiple && h("option", { value: "" });
  const element = h("select", { multiple, required: required && !multiple }, blank, ...options);
  const json = () => {
    const values = [...element.selectedOptions].map((option) => option.value).join();
    return multiple && (values || required) ? `[${values}]` : values || undefined;
  };
  return { element, json };
}

/** @param {Schema} schema @param {boolean} required @returns {Control} */
function numberControl({ type, minimum, maximum, default: usual }, required) {
  const step = type === "integer" ? 1 : "any";
  const element = h("input", { type: "number", step, min: minimum, max: maximum, required });
  element.value = asText(usual) ?? "";
  // The input also takes 007 and .5, which JSON does not.
  const json = () => element.value.replace(/^(-?)0*(?=\d)/, "$1").replace(/^(-?)\./, "$10.");
  return { element, json: () => json() || undefined };
}

/** @param {Schema} schema @param {boolean} required @returns {Control} */
function textControl({ format, minLength, maxLength, default: usual }, required) {
  const type = { email: "email", uri: "url", date: "date" }[String(format)];
  const limits = { minlength: minLength, maxlength: maxLength, required };
  const element = type ? h("input", { type, ...limits }) : h("textarea", { rows: 1, ...limits });
  element.value = asText(usual) ?? "";
  return { element, json: () => (element.value ? JSON.stringify(element.value) : undefined) };
}

/** For whatever has no control of its own. @param {string} text @param {boolean} required @returns {Control} */
export function jsonControl(text, required) {
  const oninput = () => {
    try {
      if (element.value.trim()) JSON.parse(element.value);
      element.setCustomValidity("");
    } catch (error) {
      element.setCustomValidity(`This must be JSON. ${error}`);
    }
  };
  const attributes = { class: "code", placeholder: "JSON", spellcheck: "false", required, oninput };
  const element = h("textarea", attributes, text);
  return { element, json: () => element.value.trim() || undefined };
}

/** @param {Schema} schema @param {boolean} required */
function controlFor(schema, required) {
  if (choicesOf(schema.type === "array" ? asObject(schema.items) : schema).length > 0)
    return choiceControl(schema, required);
  if (schema.type === "number" || schema.type === "integer") return numberControl(schema, required);
  if (schema.type === "string") return textControl(schema, required);
  return jsonControl(JSON.stringify(schema.default) ?? "", required);
}

/** @param {Schema} schema @returns {{ element: HTMLElement, json: () => string }} */
export function schemaFields(schema) {
  const fields = Object.entries(asObject(schema.properties)).map(([key, value]) => {
    const property = asObject(value);
    const required = asList(schema.required).includes(key);
    const { element, json } = controlFor(property, required);
    const label = h(
      "label",
      { class: "field" },
      h("span", {}, asText(property.title ?? key), !required && h("em", {}, " optional")),
      element,
      h("small", {}, asText(property.description)),
    );
    return { key, label, json };
  });
  const members = () =>
    fields.flatMap(({ key, json }) => (json() ? [`${JSON.stringify(key)}:${json()}`] : []));
  const element = h("div", { class: "fields" }, ...fields.map(({ label }) => label));
  return { element, json: () => `{${members().join()}}` };
}
