// The snapshot as lists of memories and turns, newest first, and the filter on them.

const data = JSON.parse(byId("data").textContent);
byId("data").remove();

// A day is a local calendar date, counted from 1970. Stepping by one never meets a clock change.
const DAY = 86_400_000;
const dayOf = (millis) => Math.floor((millis - new Date(millis).getTimezoneOffset() * 60_000) / DAY);
const isoDay = (day) => new Date(day * DAY).toISOString().slice(0, 10);
const noon = (day) => new Date(1970, 0, 1 + day, 12);
const mondayOf = (day) => day - ((((day + 3) % 7) + 7) % 7);

function isoWeek(day) {
  const thursday = mondayOf(day) + 3;
  const year = isoDay(thursday).slice(0, 4);
  const week = Math.floor((thursday - Date.parse(`${year}-01-01`) / DAY) / 7) + 1;
  return `${year}-W${String(week).padStart(2, "0")}`;
}

const scopeName = (scope) => data.scopes[scope].name ?? "User-wide";

const memories = data.memories;
for (const memory of memories) {
  const past = (memory.history ?? []).map(([, text]) => text);
  memory.day = dayOf(memory.at);
  memory.labels = [memory.kind, memory.agent, memory.branch, ...(memory.tags ?? []), ...past].join("\n");
}

const turns = data.conversations.flatMap((conversation) => {
  const { scope, agent, branch, session } = conversation;
  const labels = [agent, branch, session].join("\n");
  conversation.turns = conversation.turns.map(([id, at, speaker, text, more, topic, outdated]) => (
    { id, at, day: dayOf(at), speaker, text, more, topic, outdated, scope, labels, conversation }
  ));
  return conversation.turns;
});
turns.sort((a, b) => b.at - a.at);

const filter = { words: [], marks: null, scope: null, topic: null, kind: null, day: null };

function setQuery(query) {
  const words = query.split(/\s+/).filter(Boolean);
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  filter.words = escaped.map((pattern, i) => ({ id: words[i], pattern: new RegExp(pattern, "i") }));
  filter.marks = words.length ? new RegExp(`(${escaped.join("|")})`, "i") : null;
}

const hasWords = (record) => filter.words.every(({ id, pattern }) => (
  pattern.test(record.text) || pattern.test(record.labels) || record.id === id
));

const narrowed = (records, field) => (
  filter[field] === null ? records : records.filter((record) => record[field] === filter[field])
);

function grouped(records, key) {
  const groups = new Map();
  for (const record of records) {
    const name = key(record);
    if (groups.has(name)) groups.get(name).push(record);
    else groups.set(name, [record]);
  }
  return groups;
}
