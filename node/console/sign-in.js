// The admin token is kept for this tab alone, and is gone when the tab closes.
import { Api, ApiError, problemOf } from "./api.js";
import { fill, form, h } from "./dom.js";
import { ErrorBanner, labelled, submitButton } from "./widgets.js";

const key = "roomhost.token";
const timeoutMs = 30_000;

export function signOut() {
  sessionStorage.removeItem(key);
  location.reload();
}

/** @param {string} token */
async function check(token) {
  try {
    await new Api(token, () => {}).get("v1/rooms?limit=1", AbortSignal.timeout(timeoutMs));
  } catch (error) {
    if (error instanceof DOMException && error.name === "TimeoutError")
      throw new ApiError({ code: "no_answer", detail: "the node did not answer in time" });
    const { code } = problemOf(error);
    const detail = {
      unauthorized: "the node does not know this token",
      forbidden: `${problemOf(error).detail}; the console needs the admin token`,
    }[code];
    throw detail ? new ApiError({ code, detail }) : error;
  }
}

/** @returns {Promise<string>} */
function askForToken() {
  return new Promise((resolve) => {
    const errorBanner = new ErrorBanner();
    const input = h("input", { type: "password", required: true, pattern: " *[!-~]+ *" });
    const hint = "ROOMHOST_TOKEN, or else the file named token in the node's state folder.";
    const submit = async () => {
      const token = input.value.trim();
      if (await errorBanner.watch(() => check(token))) resolve(token);
    };
    const card = form(
      "panel stack",
      submit,
      h("h1", { class: "brand" }, "roomhost"),
      labelled("Admin token", input, hint),
      errorBanner.element,
      submitButton("Sign in"),
    );
    fill(document.body, h("main", { class: "sign-in" }, card));
    input.focus();
  });
}

export async function signIn() {
  const token = sessionStorage.getItem(key) ?? (await askForToken());
  sessionStorage.setItem(key, token);
  return new Api(token, signOut);
}
