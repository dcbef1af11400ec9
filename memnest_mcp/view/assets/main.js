// Drawing everything again when the filter changes, and the keys that work anywhere.

// If the focused control is drawn anew it keeps the focus. If it is gone, the totals get it.
function keepingFocus(redraw) {
  const focused = document.activeElement;
  redraw();
  if (!focused.isConnected) (byId(focused.id) ?? byId("totals")).focus({ preventScroll: true });
}

// Each control counts what the filters before it have left.
const draw = () => keepingFocus(() => {
  byId("projects").replaceChildren(choices("project", sizesBy(found, "project")));
  const inProject = narrowed(found, "project");
  drawTopics(inProject);
  const inTopic = narrowed(inProject, "topic");
  drawFiles(inTopic);
  const onFile = narrowed(inTopic, "path");
  drawCalendar(onFile);

  const shown = narrowed(onFile, "day");
  const [saved, said] = [shown.filter((r) => !r.conversation), shown.filter((r) => r.conversation)];
  const settled = saved.filter((memory) => !memory.open);
  drawOpenItems(shown.filter((record) => record.open));
  byId("kinds").replaceChildren(choices("kind", sizesBy(settled, "kind")));
  drawMemories(narrowed(settled, "kind"));
  drawTimeline(said);
  drawChosen();

  const total = (n, ...names) => h("span", {}, h("b", {}, number(n)), count(n, ...names).replace(/^\S+/, ""));
  byId("totals").replaceChildren(
    total(saved.filter((memory) => !memory.summarizes).length, "memory", "memories"),
    total(new Set(said.map((row) => row.conversation)).size, "session"),
    filter.path === null ? total(countTurns(said), "turn") : total(said.length, "record of work", "records of work"),
  );
});

function drawNotes() {
  const { older, clipped, withheld, cards } = data.omitted;
  const leftOut = [
    "the vault",
    "the trash",
    withheld && `${count(withheld, "turn")} stating a deleted memory`,
    older && `the oldest ${count(older, "record")}`,
    clipped && `the ends of ${count(clipped, "long text")}, which the filter does not see`,
    cards && `the cards of the oldest ${count(cards, "session")}`,
  ];
  byId("notes").append(...formatted(
    `A snapshot of ${longDate(data.made)}, ${clock(data.made)}; \`memnest-mcp view\` makes a new one. `
    + `Left out: ${leftOut.filter(Boolean).join("; ")}.`,
  ));
}

// An input method takes Esc to end a composition. Some browsers report that key after the end.
let composedAt = -Infinity;
addEventListener("compositionend", (event) => (composedAt = event.timeStamp));
const isComposing = (event) => event.isComposing || event.keyCode === 229 || event.timeStamp - composedAt < 100;

onkeydown = (event) => {
  if (event.key === "Escape" && isComposing(event)) {
    event.preventDefault(); // Or the browser would empty the box itself.
  } else if (event.key === "Escape" && isFiltered()) {
    showOnly({});
  } else if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    byId("query").select();
  }
};
onpopstate = restoreState;
byId("query").oninput = ({ target }) => change({ query: target.value }, true);
byId("skip").onclick = (event) => {
  const section = event.target.hash && byId(event.target.hash.slice(1));
  if (!section) return;
  event.preventDefault(); // Following the link would add a history entry without the filter.
  section.focus({ preventScroll: true });
  section.scrollIntoView();
};
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
  saveState();
};

document.documentElement.style.colorScheme = history.state?.theme ?? "";
document.body.classList.toggle("unused", !everything.length);
document.body.classList.toggle("no-memories", !memories.length && !captured.some((row) => row.open));
byId("welcome").hidden = everything.length > 0;
drawNotes();
restoreState();
