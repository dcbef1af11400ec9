// The filters, and drawing everything again when one changes.

const everything = [...memories, ...turns];
const ids = new Set(everything.map((record) => record.id));
let query = "";
let found = everything; // The records that have the query's words.

function choose(field, value) {
  filter[field] = filter[field] === value ? null : value;
  if (field === "scope") filter.topic = null;
  if (field !== "day") yearsBack = 0;
  draw();
}

function search(text) {
  byId("query").value = text;
  Object.assign(filter, { scope: null, topic: null, kind: null, day: null });
  applyQuery();
  scrollTo(0, 0);
}

function applyQuery() {
  const before = query;
  query = byId("query").value.normalize("NFC");
  setQuery(query);
  // Typing on can only lose matches, unless it completes an id.
  const narrower = query.startsWith(before) && !filter.words.some(({ id }) => ids.has(id));
  found = filter.marks ? (narrower ? found : everything).filter(hasWords) : everything;
  yearsBack = 0;
  draw();
}

// A filter's buttons, largest first. The chosen one stays even when nothing is left in it.
function choices(records, field, name, hint = () => "") {
  const groups = grouped(records, (record) => record[field] ?? null);
  if (!groups.has(filter[field])) groups.set(filter[field], []);
  groups.delete(null);
  const button = ([value, group]) => h("button.choice", {
    id: `${field}-${value}`,
    title: hint(value),
    ariaPressed: filter[field] === value,
    onclick: () => choose(field, value),
  }, h("span", {}, name(value)), h("small", {}, number(group.length)));
  const sorted = [...groups].sort((a, b) => b[1].length - a[1].length);
  const reach = sorted.findIndex(([value]) => value === filter[field]) + 1;
  return paged(sorted, button, Math.max(reach, 18));
}

// Each control counts what the filters before it have left.
function draw() {
  const focused = document.activeElement.id;
  byId("scopes").replaceChildren(choices(found, "scope", scopeName));
  const inScope = narrowed(found, "scope");
  const topics = choices(inScope, "topic", (t) => data.topics[t].name, (t) => data.topics[t].keywords.join(", "));
  byId("topics").replaceChildren(topics.children.length ? topics : empty("None here."));
  const inTopic = narrowed(inScope, "topic");
  drawCalendar(inTopic);

  const shown = narrowed(inTopic, "day");
  const [saved, said] = [shown.filter((record) => record.kind), shown.filter((record) => !record.kind)];
  byId("kinds").replaceChildren(choices(saved, "kind", (kind) => kind));
  drawMemories(narrowed(saved, "kind"));
  drawTimeline(said);

  const total = (n, ...names) => h("span", {}, h("b", {}, number(n)), count(n, ...names).replace(/^\S+/, ""));
  byId("totals").replaceChildren(
    total(saved.length, "memory", "memories"),
    total(new Set(said.map((turn) => turn.conversation)).size, "session"),
    total(said.length, "turn"),
  );
  const clearDay = () => h("button.choice", { ariaPressed: true, onclick: () => choose("day", filter.day) },
    `${longDate(noon(filter.day))} ×`);
  byId("chosen").replaceChildren(filter.day === null ? "" : clearDay());
  byId(focused)?.focus({ preventScroll: true });
}

function drawNotes() {
  const { older, clipped, withheld } = data.omitted;
  const leftOut = [
    "the vault",
    "the trash",
    withheld && `${count(withheld, "turn")} stating a deleted memory`,
    older && `the oldest ${count(older, "record")}`,
    clipped && `the ends of ${count(clipped, "long text")}, which the filter does not see`,
  ];
  byId("notes").append(prose(
    `A snapshot of ${longDate(data.made)}, ${clock(data.made)}; \`memnest-mcp view\` makes a new one. `
    + `Left out: ${leftOut.filter(Boolean).join("; ")}. To delete a record: \`memnest-mcp forget ID\`.`,
  ));
}

byId("query").oninput = applyQuery;
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};
onkeydown = (event) => {
  if (event.key === "Escape") search("");
  if (event.key === "/" && event.target !== byId("query")) {
    event.preventDefault();
    byId("query").select();
  }
};
drawNotes();
draw();
