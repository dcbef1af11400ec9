// The filter and the reader's place. Both are kept in the tab's history entry, so that Reload and
// Back return to them, and not in the address, which a browser may send to its owner's account.

const NO_FILTER = { query: "", project: null, topic: null, path: null, kind: null, day: null };
const ID_PREFIX = 6; // A shorter word, such as 8080, would match ids by chance.

let filter = NO_FILTER;
let place = {}; // What is opened, and how far each list is shown.
let words = [];
let marks = null; // Matches any of the words.
let found = everything; // The records that have them all.
let typing = false; // Whether the last change was a keystroke: a run of them is one step for Back.

const isFiltered = () => Object.keys(filter).some((field) => filter[field] !== NO_FILTER[field]);
const isSearching = () => marks !== null || filter.path !== null;
const currentState = () => ({ filter, place, theme: document.documentElement.style.colorScheme });
const saveState = () => history.replaceState(currentState(), "");

function keepPlace(key, value) {
  place[key] = value;
  saveState();
}

function restoreState() {
  typing = false;
  place = history.state?.place ?? {};
  setFilter({ ...NO_FILTER, ...history.state?.filter });
  byId("query").value = filter.query;
  draw();
}

function change(fields, typed = false) {
  const staysInYear = "day" in fields && !("query" in fields);
  place = staysInYear ? { yearsBack: place.yearsBack } : {};
  setFilter({ ...filter, ...fields });
  // The entry comes first, so that the one left behind keeps its scroll position.
  if (!(typed && typing)) history.pushState(currentState(), "");
  typing = typed;
  if (!typed) byId("query").value = filter.query;
  draw();
  saveState();
}

// Sets a field, or clears it if it has that value.
function choose(field, value) {
  const chosen = { [field]: filter[field] === value ? null : value };
  change(field === "project" ? { ...chosen, topic: null } : chosen);
}

function showOnly(fields) {
  change({ ...NO_FILTER, ...fields });
  scrollTo(0, 0);
}

function setFilter(next) {
  const before = { query: filter.query.normalize(), ids: words.filter((word) => word.id).length };
  const query = next.query.normalize();
  filter = next;
  if (query === before.query) return;
  words = query.split(/\s+/).filter(Boolean).map((word) => {
    const id = word.replace(/^\[|\]$/g, ""); // Agents print ids in brackets.
    const pattern = new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
    return { pattern, id: id.length >= ID_PREFIX && id };
  });
  marks = words.length ? new RegExp(`(${words.map((word) => word.pattern.source).join("|")})`, "i") : null;
  // Typing on can only lose matches, unless a word becomes long enough to be an id.
  const narrower = query.startsWith(before.query) && words.filter((word) => word.id).length === before.ids;
  found = marks ? (narrower ? found : everything).filter(hasWords) : everything;
}

const hasId = (record, prefix) => record.id.startsWith(prefix) || record.history?.some(([id]) => id.startsWith(prefix));
const hasWords = (record) => words.every(({ id, pattern }) => (
  pattern.test(record.text) || pattern.test(record.labels) || (id && hasId(record, id))
));

// A memory may name a file by the end of its path alone.
const concerns = (record, path) => (
  record.paths.some((own) => own === path || own.startsWith(`${path}/`))
  || record.mentions?.some((name) => `/${path}`.toLowerCase().endsWith(`/${name}`.toLowerCase()))
);

function narrowed(records, field) {
  const value = filter[field];
  if (value === null) return records;
  if (field === "path") return records.filter((record) => concerns(record, value));
  if (field === "day") return records.filter((record) => record.day === value || record.editedDay === value);
  return records.filter((record) => record[field] === value);
}
