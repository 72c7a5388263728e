// The page follows the system's colours until its user chooses.
import { h } from "./dom.js";

const key = "roomhost.theme";
const root = document.documentElement;

export function restoreTheme() {
  root.style.colorScheme = localStorage.getItem(key) ?? "";
}

export function themeButton() {
  const toggle = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
    if (next === system) localStorage.removeItem(key);
    else localStorage.setItem(key, next);
    restoreTheme();
  };
  return h("button", { type: "button", class: "plain", onclick: toggle }, "Theme");
}
