// The tree: months, weeks, days, and sessions with their cards. A search shows its sessions alone.

const LEVELS = [
  { node: (day) => isoDay(day).slice(0, 7), title: (day) => monthName(noon(day)) },
  {
    node: isoWeek,
    title: (day) => `${shortDate(noon(mondayOf(day)))} – ${shortDate(noon(mondayOf(day) + 6))}`,
  },
  { node: isoDay, title: (day) => weekdayDate(noon(day)) },
];

function drawTimeline(shown) {
  const none = captured.length ? "No turn matches." : "No conversations yet. `memnest-mcp capture` brings them in.";
  const flat = isSearching() || filter.day !== null;
  const content = () => (flat ? sessions("found", shown, datesOf, true) : periods("", shown, 0, true));
  byId("timeline").replaceChildren(shown.length ? content() : empty(none));
}

function periods(parent, shown, depth, onNewestPath) {
  if (depth === LEVELS.length) return sessions(parent, shown, (rows) => clock(rows[0].at), onNewestPath);
  const { node, title } = LEVELS[depth];
  const names = new Map([...new Set(shown.map((row) => row.day))].map((day) => [day, node(day)]));
  return paged(parent, [...grouped(shown, (row) => names.get(row.day))], ([name, group], index) => {
    const size = new Set(group.map((row) => row.conversation)).size;
    const summary = [
      h("span.title", {}, title(group[0].day)),
      h("span.size", {}, `${count(size, "session")} · ${count(countTurns(group), "turn")}`),
      gist(name, group),
    ];
    const [key, open] = [`${parent}/${name}`, onNewestPath && index === 0];
    return folder(key, "period", summary, () => periods(key, group, depth + 1, open), open);
  });
}

// What the tree quotes for a period. It speaks for the whole of it, so not for one topic.
function gist(node, group) {
  if (filter.topic !== null) return null;
  const scopes = [...new Set(group.map((row) => row.conversation.scope))];
  const quotes = scopes.flatMap((scope) => data.scopes[scope].quotes[node] ?? []);
  return quotes.length > 0 && h("span.gist", {}, quotes.slice(0, 2).map((quote) => h("q", {}, quote)));
}

const datesOf = (rows) => [...new Set([rows[0], rows.at(-1)].map((row) => longDate(row.at)))].join(" – ");

function titleOf({ card, rows }) {
  return card.title ?? (rows.find(isRequest) ?? rows.find((row) => row.text)).text.slice(0, 200);
}

function sessions(parent, shown, when, openFirst = false) {
  return paged(parent, [...grouped(shown, (row) => row.conversation)], ([conversation, group], index) => {
    const { project, agent, branch, session, card, rows } = conversation;
    const wanted = group.toSorted((a, b) => a.index - b.index);
    const searching = isSearching();
    const summary = [
      h("span.title", {}, marked(titleOf(conversation))),
      h("span.size", {}, searching ? count(group.length, "match", "matches") : count(countTurns(group), "turn")),
      h("span.meta", {},
        origin(
          when(wanted),
          rows[0].day < wanted[0].day && `began ${longDate(rows[0].at)}`,
          project, agent, branch,
          card.files && count(card.files.length, "file"),
          card.commits && count(card.commits.length, "commit"),
          !session && "no session recorded, grouped by time",
        ),
        card.automated && flag("automated", "plain"),
        card.failing && flag("ended failing", "bad"),
        card.todos && flag(`${number(card.todos.length)} to do`),
      ),
    ];
    const key = `${parent}/${conversation.key}`;
    const open = searching || (openFirst && index === 0);
    return folder(key, "session", summary, () => dialogue(key, conversation, wanted), open);
  }, 12);
}

function sessionCard({ key, card, rows }) {
  const pending = new Set(card.uncommitted);
  const committed = card.files?.filter((path) => !pending.has(path));
  const said = (text) => text && rows.length > 2 && formatted(text); // Two rows tell it themselves.
  const lines = (name, items) => items && paged(`${key} ${name}`, items, (item) => h("div", {}, formatted(item)), 5);
  const files = (name, paths) => paths?.length && h("div.files", {}, paged(`${key} ${name}`, paths, fileLink, 6));
  const facts = [
    ["Goal", said(card.goal)],
    ["Last request", said(card.lastRequest)],
    [card.midway ? "Stopped at" : "Ended", said(card.ending)],
    ["Still fails", lines("failing", card.failing)],
    ["To do", lines("todos", card.todos)],
    ["Commits", lines("commits", card.commits)],
    ["No commit seen", files("pending", card.uncommitted)],
    ["Files", files("files", committed)],
  ].filter(([, value]) => value);
  return facts.length > 0 && h("dl.brief", {}, facts.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}
