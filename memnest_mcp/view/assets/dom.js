// Stored text enters the page through these helpers alone, and always as text nodes.

const byId = (id) => document.getElementById(id);

// h("button.chip", {onclick}, "text", child): false and missing children are left out.
function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flat(2).filter(Boolean));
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
  if (!marks) return [text];
  return text.split(marks).map((part, i) => (i % 2 ? h("mark", {}, part) : part));
}

// Text, with code set apart.
function formatted(text) {
  return text.split(/(```[^]*?```\n*|`[^`\n]+`)/).flatMap((part, i) => {
    if (i % 2 === 0) return marked(part);
    if (!part.startsWith("```")) return h("code", {}, marked(part.slice(1, -1)));
    return h("pre", {}, marked(part.trimEnd().slice(3, -3).replace(/^[\w+-]*\n/, "").trimEnd()));
  });
}

// For an element that Tab does not stop at.
function focusOn(element, options) {
  const target = element.matches("details") ? element.firstChild : element;
  if (!target.matches("button, summary")) target.tabIndex = -1;
  target.focus(options);
}

// Below, `key` names the control in `place`, which outlasts a reload.

// Draws a page of items at a time, so that the document stays small however large the store is.
function paged(key, items, draw, size = 30) {
  const list = h("div.list");
  const next = h("button.link.next");
  let shown = 0;
  const extend = (end) => {
    const added = items.slice(shown, end).map((item, i) => draw(item, shown + i));
    shown = end;
    next.textContent = `Show more (${number(items.length - shown)} left)`;
    list.append(...added, next);
    if (shown >= items.length) next.remove();
    return added;
  };
  next.onclick = () => {
    focusOn(extend(shown + size)[0], { preventScroll: true });
    keepPlace(`shown ${key}`, shown);
  };
  extend(place[`shown ${key}`] ?? size);
  return list;
}

// A <details> whose content is made when it is first opened.
function folder(key, className, summary, content, openAtFirst = false) {
  let open = place[`open ${key}`] ?? openAtFirst;
  const details = h(`details.${className}`, { open }, h("summary", { id: `open ${key}` }, summary));
  details.ontoggle = () => {
    if (details.open && details.children.length < 2) details.append(content());
    if (details.open !== open) keepPlace(`open ${key}`, (open = details.open));
  };
  details.ontoggle();
  return details;
}

// Cuts a long body short until it is asked for.
function folded(key, body) {
  const button = h("button.link");
  const show = (all) => {
    body.classList.toggle("folded", !all);
    button.textContent = all ? "Show less" : "Show all";
    button.onclick = () => (show(!all), keepPlace(`all ${key}`, !all));
  };
  show(place[`all ${key}`]);
  return h("div", {}, body, button);
}

const flag = (text, tone = "warning") => h(`span.flag.${tone}`, {}, text);
const empty = (text) => h("p.empty", {}, formatted(text));
