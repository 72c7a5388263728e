// Shows one ticket. The backend gives it a token, and the rest comes straight from the node.
/** @import { Room } from "@roomhost/client/browser" */
import { Roomhost } from "@roomhost/client/browser";
import { badge, dollars, element, questionView, reportView, toolView } from "./views.js";

const interrupted = "The work was interrupted, and goes on from here.";

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Error} error */
function complain(error) {
  Object.assign(part("alert"), { hidden: false, textContent: error.message });
}

/** @param {string} path @param {RequestInit} [options] */
async function askBackend(path, options) {
  const response = await fetch(path, options);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {string} id @param {(fields: URLSearchParams) => Promise<void>} send */
function onSubmit(id, send) {
  const form = /** @type {HTMLFormElement} */ (part(id));
  form.onsubmit = async (event) => {
    event.preventDefault();
    const fields = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
    part("alert").hidden = form.inert = true;
    await send(fields).then(() => form.reset(), complain);
    form.inert = false;
  };
}

/** The client asks for another token when the node refuses one that has expired. @param {string} ticket */
async function roomOf(ticket) {
  const grant = () => askBackend(`/${ticket}/token`, { method: "POST" });
  const { nodeUrl } = await grant();
  return new Roomhost({ url: nodeUrl, token: async () => (await grant()).token }).room(ticket);
}

/** The backend has it once the webhook has come. @param {string} ticket @param {number} turn */
async function showReport(ticket, turn) {
  const place = part("reports").appendChild(element("div", ""));
  for (let delayMs = 100; delayMs < 60_000; delayMs *= 1.5) {
    const report = await askBackend(`/${ticket}/reports/${turn}`);
    if (report) return place.append(reportView(report));
    await new Promise((resolve) => setTimeout(resolve, delayMs));
  }
  throw new Error("No webhook has reached the backend yet. Reload to look again.");
}

/** The journal is the page's whole state, so a reload or another node shows the same. @param {Room} room */
async function showTicket(room) {
  /** @param {HTMLElement} view */
  const log = (view) => part("log").appendChild(view);
  /** @param {string} status */
  const setStatus = (status) => part("status").replaceChildren(badge(status));
  const [tools, questions, drafts] = [new Map(), new Map(), new Map()];
  const used = { tokens: 0, cost: 0 };
  /** @type {number | undefined} */
  let openTurn;
  /** A correction that the model has not yet read. */
  let unheard = "";

  onSubmit("correct", async (fields) => {
    const words = fields.get("words") ?? "";
    if (!openTurn) return void (await room.prompt(words));
    unheard = words;
    await room.turn(openTurn).steer(words);
    if (unheard) part("hint").textContent = `The agent gets this at its next step: ${words}`;
  });

  for await (const item of room.follow()) {
    const atEnd = scrollY + innerHeight >= document.body.scrollHeight - 80;
    switch (item.type) {
      case "turn.queued":
        openTurn = item.turn;
        setStatus("starting");
        if (typeof item.metadata?.title === "string") {
          document.title = part("title").textContent = item.metadata.title;
          part("description").textContent = item.prompt.slice(item.metadata.title.length).trim();
        } else log(element("p", "person", item.prompt));
        break;
      case "turn.started":
      case "turn.resumed":
        setStatus("working");
        break;
      case "turn.steered":
        unheard = part("hint").textContent = "";
        log(element("p", "person", item.prompt));
        break;
      case "delta":
        if (!drafts.has(item.kind)) drafts.set(item.kind, log(element("p", item.kind)));
        drafts.get(item.kind).append(item.text);
        break;
      case "discard":
        drafts.get(item.kind)?.remove();
        drafts.delete(item.kind);
        break;
      case "message":
      case "thinking":
        drafts.delete(item.type);
        break;
      case "tool.started":
        tools.set(item.id, toolView(item));
        log(tools.get(item.id).view);
        break;
      case "tool.ended":
        tools.get(item.id)?.end(item);
        break;
      case "question.opened":
        questions.set(item.id, log(questionView(item, (value) => room.answer(item.id, { value }).catch(complain))));
        setStatus("waiting for you");
        break;
      case "question.closed":
        questions.get(item.id)?.remove();
        questions.delete(item.id);
        if (questions.size === 0) setStatus("working");
        break;
      case "usage":
        used.tokens += item.usage.input + item.usage.output + item.usage.cacheRead + item.usage.cacheWrite;
        used.cost += item.usage.cost;
        part("tokens").textContent = used.tokens.toLocaleString();
        part("cost").textContent = dollars(used.cost);
        break;
      case "notice":
        log(element("p", "notice", item.code === "interrupted" ? interrupted : item.detail));
        break;
      case "turn.ended":
        openTurn = undefined;
        if (unheard) part("hint").textContent = `The agent finished without this. Send it again: ${unheard}`;
        unheard = "";
        setStatus(item.status);
        if (item.error) log(element("p", "notice", item.error.detail));
        showReport(room.id, item.turn).catch(complain);
        break;
    }
    if (atEnd) scrollTo(0, document.body.scrollHeight);
  }
}

addEventListener("hashchange", () => location.reload());
const ticket = /^#(ticket-[\w-]+)$/.exec(location.hash)?.[1];
part(ticket ? "ticket" : "start").hidden = false;
if (ticket) roomOf(ticket).then(showTicket).catch(complain);
onSubmit("new", async (body) => {
  location.hash = (await askBackend("/tickets", { method: "POST", body })).ticket;
});
