// Deliberate memories, each with what it replaced.

function drawMemories(shown) {
  const pinnedFirst = [...shown.filter((m) => m.pinned), ...shown.filter((m) => !m.pinned)];
  const none = memories.length ? "No memory matches." : "No memories yet. Ask an agent to remember something.";
  byId("memories").replaceChildren(shown.length ? paged(pinnedFirst, memoryCard) : empty(none));
}

function memoryCard(memory) {
  const expiry = memory.expires && `${memory.expired ? "expired" : "expires"} ${longDate(memory.expires)}`;
  const origin = [scopeName(memory.scope), memory.agent, memory.branch, longDate(memory.at)];
  return h("article.card.memory", {},
    h("div.meta", {},
      h(`span.kind.${memory.kind}`, {}, memory.kind),
      memory.pinned && h("span.flag", {}, "pinned"),
      expiry && h("span.flag", {}, expiry),
      h("span.origin", {}, marked(origin.filter(Boolean).join(" · "))),
      idButton(memory.id),
    ),
    prose(memory.text, memory.more, memory.id),
    memory.tags && h("div.tags", {}, memory.tags.map((tag) => (
      h("button.link", { onclick: () => search(tag) }, "#", marked(tag))
    ))),
    memory.history && earlierVersions(memory),
  );
}

function earlierVersions({ id, history }) {
  const version = ([until, text, more]) => (
    h("div.version", {}, h("div.meta", {}, `until ${longDate(until)}`), prose(text, more, id))
  );
  const matched = history.some(([, text]) => filter.marks?.test(text));
  return folder("history", count(history.length, "earlier version"), () => paged(history, version), matched);
}
