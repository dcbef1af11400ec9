// The parts that memories and captured records are both drawn with.

// An imported id can be any text, and a command is pasted into a shell.
function command(verb, id) {
  const argument = /^\w[\w.:-]*$/.test(id) ? id : `-- '${id.replaceAll("'", "'\\''")}'`;
  return `memnest-mcp ${verb} ${argument}`;
}

// A record's text, with a note where the snapshot clipped it.
function prose({ id, text, more }, parts = formatted(text)) {
  const rest = more > 0 && h("span.clipped", {}, `… ${count(more, "more character")}: ${command("show", id)}`);
  const body = h("div.prose", {}, parts, rest);
  const short = text.length < 700 && text.split("\n").length < 12;
  return short || marks?.test(text.slice(200)) ? body : folded(id, body);
}

const fileLink = (path) => h("button.link.file", {
  ariaCurrent: path === filter.path,
  title: "Show only what concerns this file",
  onclick: () => showOnly({ project: filter.project, path }),
}, marked(path));

function outdatedFlag({ outdated }) {
  if (!outdated) return null;
  if (!memoryIds.has(outdated)) return flag("outdated; its correction is gone too");
  return h("button.flag.warning", {
    title: "Show the memory that corrected this",
    onclick: () => showOnly({ query: outdated }),
  }, "outdated");
}

// The page changes nothing, so this button shows the commands that do, below its own line.
function commandsButton(record, label) {
  const button = h("button.link.commands", { ariaExpanded: false, title: "Commands for this record" }, label);
  let panel;
  button.onclick = () => {
    panel ??= commandsPanel(record);
    if (panel.isConnected) panel.remove();
    else button.parentElement.after(panel);
    button.ariaExpanded = panel.isConnected;
  };
  return button;
}

function commandsPanel({ id, open, author, conversation }) {
  if (author) return h("div.panel", {}, prose({ text: "It is the team's. Edit or delete its file in `.memnest/`." }));
  return h("div.panel", {},
    open && copyable("Close it", command("done", id)),
    copyable("Move it to the trash", command("forget", id)),
    copyable("Print all of it", command("show", id)),
    !conversation && h("p", {}, "To correct it, tell your agent what is true now."),
  );
}

function copyable(purpose, text) {
  const [code, button] = [h("code", {}, text), h("button.link", { ariaLive: "polite" }, "Copy")];
  button.onclick = async () => {
    getSelection().selectAllChildren(code); // For a browser that refuses the clipboard.
    await navigator.clipboard?.writeText(text).then(() => (button.textContent = "Copied"), () => {});
  };
  return h("p", {}, `${purpose}: `, code, " ", button);
}
