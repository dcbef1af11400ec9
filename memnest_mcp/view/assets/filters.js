// The buttons that narrow the page.

const MOST_CHOICES = 10;

// Largest first. The chosen one stays even when nothing is left in it.
function choices(field, sizes, label = (value) => value, hint = (value) => value) {
  if (!sizes.has(filter[field])) sizes.set(filter[field], 0);
  const sorted = [...sizes].filter(([value]) => value).sort((a, b) => b[1] - a[1]);
  const button = ([value, size]) => h("button.choice", {
    id: `${field}-${value}`,
    title: hint(value),
    ariaPressed: filter[field] === value,
    onclick: () => choose(field, value),
  }, h("span", {}, label(value)), h("small", {}, number(size)));
  const reach = sorted.findIndex(([value]) => value === filter[field]) + 1;
  return paged(field, sorted, button, Math.max(reach, MOST_CHOICES));
}

const orNone = (list) => (list.children.length ? list : empty("None here."));

function sizesBy(records, field) {
  const sizes = new Map();
  for (const record of records) sizes.set(record[field], (sizes.get(record[field]) ?? 0) + 1);
  return sizes;
}

function drawTopics(records) {
  const keywords = (name) => data.topics.find((topic) => topic.name === name)?.keywords.join(", ") ?? "";
  byId("topics").replaceChildren(orNone(choices("topic", sizesBy(records, "topic"), undefined, keywords)));
}

// The files of these records. Folders are listed too once a name is typed.
function drawFiles(records) {
  const typed = byId("file").value.normalize().trim().toLowerCase();
  const withFolders = (path) => path.split("/").map((_, i, parts) => parts.slice(0, i + 1).join("/"));
  const wanted = (path) => `${path}/`.toLowerCase().includes(typed) || path === filter.path;
  const sizes = new Map();
  for (const { paths } of records) {
    if (!paths.length) continue;
    for (const path of typed ? new Set(paths.flatMap(withFolders).filter(wanted)) : paths) {
      sizes.set(path, (sizes.get(path) ?? 0) + 1);
    }
  }
  if (filter.path !== null) sizes.set(filter.path, narrowed(records, "path").length);
  const nameFirst = (path) => {
    const at = path.lastIndexOf("/");
    return [path.slice(at + 1), at > 0 && h("small", {}, ` ${path.slice(0, at)}`)];
  };
  byId("files").replaceChildren(orNone(choices("path", sizes, nameFirst)));
  byId("file").oninput = () => drawFiles(records);
}

// What is chosen, each as a button that undoes it.
function drawChosen() {
  const chip = (field) => filter[field] !== null && h("button.choice", {
    ariaPressed: true,
    title: "Remove this filter",
    onclick: () => choose(field, filter[field]),
  }, h("span", {}, field === "day" ? longDate(noon(filter.day)) : filter[field]), "×");
  byId("chosen").replaceChildren(...["project", "topic", "path", "kind", "day"].map(chip).filter(Boolean));
}
