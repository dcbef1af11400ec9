// Stored text enters the page through these helpers alone, and always as text nodes.

const byId = (id) => document.getElementById(id);

// h("button.chip", {onclick}, "text", child): false and missing children are left out.
function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const number = new Intl.NumberFormat("en").format;
const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;
const dates = (options) => new Intl.DateTimeFormat("en-GB", options).format;
const longDate = dates({ day: "numeric", month: "short", year: "numeric" });
const shortDate = dates({ day: "numeric", month: "short" });
const weekdayDate = dates({ weekday: "long", day: "numeric", month: "short" });
const monthName = dates({ month: "long", year: "numeric" });
const monthAbbreviation = dates({ month: "short" });
const clock = dates({ hour: "2-digit", minute: "2-digit" });

// The text, with the filter's words marked.
function marked(text) {
  if (!filter.marks) return [text];
  return text.split(filter.marks).map((part, i) => (i % 2 ? h("mark", {}, part) : part));
}

// A record's text, with code set apart and a note where the snapshot clipped it.
function prose(text, more, id) {
  const parts = text.split(/(```[^]*?```\n*|`[^`\n]+`)/).flatMap((part, i) => {
    if (i % 2 === 0) return marked(part);
    if (!part.startsWith("```")) return h("code", {}, marked(part.slice(1, -1)));
    return h("pre", {}, marked(part.trimEnd().slice(3, -3).replace(/^[\w+-]*\n/, "").trimEnd()));
  });
  const rest = `… ${count(more, "more character")}: memnest-mcp show ${id}`;
  const body = h("div.prose", {}, parts, more > 0 && h("span.clipped", {}, rest));
  if (filter.marks || (text.length < 700 && text.split("\n").length < 12)) return body;
  const unfold = h("button.link", {}, "Show all");
  unfold.onclick = () => (body.classList.remove("folded"), unfold.remove());
  body.classList.add("folded");
  return h("div", {}, body, unfold);
}

// Draws a page of items at a time, so that the document stays small however large the store is.
function paged(items, draw, size = 30) {
  const list = h("div.list");
  const next = h("button.link.next");
  let shown = 0;
  next.onclick = () => {
    list.append(...items.slice(shown, shown + size).map((item, i) => draw(item, shown + i)), next);
    shown += size;
    if (shown < items.length) next.textContent = `Show more (${number(items.length - shown)} left)`;
    else next.remove();
  };
  next.onclick();
  return list;
}

// A <details> whose content is made when it is first opened.
function folder(className, summary, content, open = false) {
  const details = h(`details.${className}`, { open }, h("summary", {}, summary));
  details.ontoggle = () => details.open && details.children.length < 2 && details.append(content());
  details.ontoggle();
  return details;
}

function idButton(id) {
  const button = h("button.id", { title: "Copy the id" }, id);
  button.onclick = async () => {
    await navigator.clipboard.writeText(id);
    button.textContent = "copied";
    setTimeout(() => (button.textContent = id), 900);
  };
  return button;
}

const empty = (text) => h("p.empty", {}, text);
