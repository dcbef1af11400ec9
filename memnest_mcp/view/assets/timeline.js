// The tree: months, weeks, days, sessions and turns. A search shows its sessions alone.

const LEVELS = [
  { node: (day) => isoDay(day).slice(0, 7), title: (day) => monthName(noon(day)) },
  {
    node: isoWeek,
    title: (day) => `${shortDate(noon(mondayOf(day)))} – ${shortDate(noon(mondayOf(day) + 6))}`,
  },
  { node: isoDay, title: (day) => weekdayDate(noon(day)) },
];

function drawTimeline(shown) {
  const none = turns.length ? "No turn matches." : "No conversations yet. `memnest-mcp capture` brings them in.";
  const flat = filter.marks || filter.day !== null;
  const content = () => (flat ? sessions(shown, longDate) : periods(shown, 0, true));
  byId("timeline").replaceChildren(shown.length ? content() : empty(prose(none)));
}

function periods(shown, depth, onNewestPath) {
  if (depth === LEVELS.length) return sessions(shown, clock, onNewestPath);
  const { node, title } = LEVELS[depth];
  const names = new Map([...new Set(shown.map((turn) => turn.day))].map((day) => [day, node(day)]));
  return paged([...grouped(shown, (turn) => names.get(turn.day))], ([name, group], index) => {
    const size = new Set(group.map((turn) => turn.conversation)).size;
    const summary = [
      h("span.title", {}, title(group[0].day)),
      h("span.size", {}, `${count(size, "session")} · ${count(group.length, "turn")}`),
      gist(name, group),
    ];
    const open = onNewestPath && index === 0;
    return folder("period", summary, () => periods(group, depth + 1, open), open);
  });
}

// What the tree quotes for a period. It speaks for the whole of it, so not for one topic.
function gist(node, group) {
  if (filter.topic !== null) return null;
  const scopes = [...new Set(group.map((turn) => turn.scope))];
  const quotes = scopes.flatMap((scope) => data.scopes[scope].quotes[node] ?? []);
  return quotes.length > 0 && h("span.gist", {}, quotes.slice(0, 2).map((quote) => h("q", {}, quote)));
}

function sessions(shown, when, openFirst = false) {
  return paged([...grouped(shown, (turn) => turn.conversation)], ([conversation, group], index) => {
    const opening = conversation.turns.findLast((turn) => turn.speaker === "user") ?? group.at(-1);
    const { scope, agent, branch } = conversation;
    const origin = [when(group.at(-1).at), scopeName(scope), agent, branch].filter(Boolean);
    const summary = [
      h("span.title", {}, opening.text.slice(0, 200)),
      h("span.size", {}, count(group.length, "turn")),
      h("span.meta", {}, origin.join(" · ")),
    ];
    const open = Boolean(filter.marks) || (openFirst && index === 0);
    return folder("session", summary, () => dialogue(conversation, group), open);
  }, 12);
}

function dialogue(conversation, group) {
  const whole = conversation.turns;
  const list = paged(group.toReversed(), turnRow, filter.marks && group !== whole ? 3 : 30);
  if (group.length === whole.length) return list;
  const expand = h("button.link.next", {}, `Whole conversation (${count(whole.length, "turn")})`);
  const box = h("div", {}, list, expand);
  expand.onclick = () => box.replaceChildren(dialogue(conversation, whole));
  return box;
}

function turnRow(turn) {
  const style = ["user", "summary"].includes(turn.speaker) ? `.${turn.speaker}` : "";
  return h(`div.turn${style}`, {},
    h("div.meta", {},
      h("b", {}, turn.speaker),
      h("span.origin", { title: longDate(turn.at) }, clock(turn.at)),
      turn.outdated && h("button.flag", {
        title: "Show the memory that corrected this",
        onclick: () => search(turn.outdated),
      }, "outdated"),
      idButton(turn.id),
    ),
    prose(turn.text, turn.more, turn.id),
  );
}
