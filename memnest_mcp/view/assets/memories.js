// Open items, and deliberate memories, each with what it replaced.

function drawOpenItems(shown) {
  const draw = (record) => (record.conversation ? todoList(record) : memoryCard(record));
  byId("unfinished").hidden = !shown.length;
  byId("open").replaceChildren(paged("open", shown, draw, 4));
}

function drawMemories(shown) {
  const pinnedFirst = [...shown.filter((m) => m.pinned), ...shown.filter((m) => !m.pinned)];
  const none = isFiltered() ? "No memory matches." : "No memories yet. Ask an agent to remember something.";
  byId("memories").replaceChildren(shown.length ? paged("memories", pinnedFirst, memoryCard) : empty(none));
}

const origin = (...facts) => h("span.origin", {}, marked(facts.filter(Boolean).join(" · ")));

// What a session left unfinished on its host's to-do list.
function todoList(list) {
  const { conversation } = list;
  return h("article.card.memory", {},
    h("div.meta", {},
      flag("to-do list", "todo"),
      origin(list.project, conversation.agent, conversation.branch, longDate(list.at)),
      commandsButton(list, "Close…"),
    ),
    h("ul.items", {}, list.open.map((item) => h("li", {}, formatted(item)))),
    h("button.link.source", {
      title: "Show the session",
      onclick: () => showOnly({ query: conversation.session ?? list.id }),
    }, titleOf(conversation)),
  );
}

function memoryCard(memory) {
  const { tags, paths } = memory;
  const expiry = memory.expires && `${memory.expired ? "expired" : "expires"} ${longDate(memory.expires)}`;
  const edited = memory.edited && `edited ${longDate(memory.edited)}`;
  const tagLink = (tag) => h("button.link", { onclick: () => showOnly({ query: tag }) }, "#", marked(tag));
  return h("article.card.memory", {},
    h("div.meta", {},
      flag(memory.summarizes ? `summary of ${memory.summarizes}` : memory.kind, memory.kind),
      memory.author && flag(["team, by “", h("bdi", {}, marked(memory.author)), "”"], "config"),
      memory.pinned && flag("pinned"),
      memory.done && flag("done", "good"),
      expiry && flag(expiry),
      outdatedFlag(memory),
      origin(memory.project, memory.agent, memory.branch, longDate(memory.at), edited),
      commandsButton(memory, memory.open ? "Close…" : "Remove…"),
    ),
    prose(memory),
    memory.codeChanged && h("p.changed", {}, "Code changed: ", marked(memory.codeChanged)),
    tags.length + paths.length > 0 && h("div.links", {}, tags.map(tagLink), paths.map(fileLink)),
    memory.history.length > 0 && earlierVersions(memory),
  );
}

function earlierVersions({ id: key, history }) {
  const version = ([id, until, text, more]) => (
    h("div.version", {}, h("div.meta", {}, `until ${longDate(until)}`), prose({ id, text, more }))
  );
  const matched = history.some(([, , text]) => marks?.test(text));
  return folder(key, "history", count(history.length, "earlier version"), () => paged(key, history, version), matched);
}
