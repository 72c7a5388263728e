// Form controls for an object's JSON Schema, as a tool or a server's question has one. They give
// JSON text, so that a long number reaches the server with all of its digits.
/** @import { Schema } from "./types.js" */
import { h } from "./dom.js";
import { counted } from "./format.js";

/** @typedef {{ element: HTMLElement, json: () => string | undefined }} Control Undefined: left out. */

/** A server's schema may hold anything. @param {unknown} value @returns {Record<string, any>} */
const asObject = (value) => (typeof value === "object" && value !== null ? value : {});
/** @template T @param {T[] | undefined} value */
const asList = (value) => (Array.isArray(value) ? value : []);
/** @param {unknown} value */
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @param {unknown} value */
const asNumber = (value) => (typeof value === "number" ? value : undefined);

/**
 * Keeps the form from being sent while `fault` names one.
 * @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} element @param {() => string} fault
 */
function enforce(element, fault) {
  const check = () => element.setCustomValidity(fault());
  element.addEventListener("input", check);
  check();
}

/** @param {Schema} schema @param {number} count */
function countFault(schema, count) {
  const [least = 0, most = Infinity] = [schema.minItems, schema.maxItems].map(asNumber);
  if (count < least) return `This takes at least ${counted(least, "item")}.`;
  return count > most ? `This takes at most ${counted(most, "item")}.` : "";
}

/** A number input also takes 007, .5 and 5.e2, which JSON does not. @param {string} typed */
const asJsonNumber = (typed) =>
  typed
    .replace(/^(-?)0*(?=\d)/, "$1")
    .replace(/^(-?)\./, "$10.")
    .replace(/\.(?!\d)/, "");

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
  if (multiple) enforce(element, () => (json() ? countFault(schema, element.selectedOptions.length) : ""));
  return { element, json };
}

/** @param {Schema} schema @param {boolean} required @returns {Control} */
function numberControl(schema, required) {
  const whole = schema.type === "integer";
  const [minimum, max] = [schema.minimum, schema.maximum].map(asNumber);
  // Steps count from the minimum.
  const min = whole && minimum !== undefined ? Math.ceil(minimum) : minimum;
  const element = h("input", { type: "number", step: whole ? 1 : "any", min, max, required });
  element.value = asText(schema.default) ?? "";
  const [above = NaN, below = NaN] = [schema.exclusiveMinimum, schema.exclusiveMaximum].map(asNumber);
  enforce(element, () => {
    if (element.valueAsNumber <= above) return `This must be more than ${above}.`;
    return element.valueAsNumber >= below ? `This must be less than ${below}.` : "";
  });
  return { element, json: () => asJsonNumber(element.value) || undefined };
}

/** @param {Schema} schema @param {boolean} required @returns {Control} */
function textControl({ format, minLength, maxLength, default: usual }, required) {
  const type = { email: "email", uri: "url", date: "date" }[String(format)];
  const limits = { minlength: minLength, maxlength: maxLength, required };
  const element = type ? h("input", { type, ...limits }) : h("textarea", { rows: 1, ...limits });
  element.value = asText(usual) ?? "";
  return { element, json: () => (element.value ? JSON.stringify(element.value) : undefined) };
}

/**
 * For whatever has no control of its own.
 * @param {string} text @param {boolean} required @param {Schema} [schema] @returns {Control}
 */
export function jsonControl(text, required, schema = {}) {
  const attributes = { class: "code", placeholder: "JSON", spellcheck: "false", required };
  const element = h("textarea", attributes, text);
  enforce(element, () => {
    try {
      const value = JSON.parse(element.value.trim() || "null");
      return Array.isArray(value) ? countFault(schema, value.length) : "";
    } catch (error) {
      return `This must be JSON. ${error}`;
    }
  });
  return { element, json: () => element.value.trim() || undefined };
}

/** @param {Schema} schema @param {boolean} required */
function controlFor(schema, required) {
  if (choicesOf(schema.type === "array" ? asObject(schema.items) : schema).length > 0)
    return choiceControl(schema, required);
  if (schema.type === "number" || schema.type === "integer") return numberControl(schema, required);
  if (schema.type === "string") return textControl(schema, required);
  return jsonControl(JSON.stringify(schema.default) ?? "", required, schema);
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
