// A year of activity, a square for each day.

const WEEKS = 53;
let yearsBack = 0;

function drawCalendar(records) {
  const byDay = grouped(records, (record) => record.day);
  const days = [...byDay.keys()].sort((a, b) => a - b);
  const today = dayOf(data.made);
  // A filter whose matches are all old would otherwise show a blank calendar.
  const latest = days.findLast((day) => day <= today) ?? today;
  const end = (today - latest > 300 ? latest : today) - yearsBack * WEEKS * 7;
  const start = mondayOf(end) - (WEEKS - 1) * 7;
  const sizes = [...byDay.values()].map((group) => group.length).sort((a, b) => a - b);
  const busy = sizes[Math.floor(sizes.length * 0.95)];

  const grid = h("div.grid", {}, ["", "Mon", "", "Wed", "", "Fri", "", ""].map((name) => h("span", {}, name)));
  for (let day = start; day <= end; day++) {
    if (day === mondayOf(day)) {
      grid.append(h("span", {}, noon(day).getDate() <= 7 && end - day > 7 && monthAbbreviation(noon(day))));
    }
    const size = byDay.get(day)?.length ?? 0;
    const label = `${longDate(noon(day))}: ${count(size, "record")}`;
    grid.append(h(`button.level${size && Math.min(4, Math.ceil((4 * size) / busy))}`, {
      title: label,
      ariaLabel: label,
      ariaPressed: filter.day === day,
      disabled: !size,
      onclick: () => choose("day", day),
    }));
  }
  byId("calendar").replaceChildren(grid);

  const step = (label, ariaLabel, years, possible) => h("button.step", {
    ariaLabel,
    disabled: !possible,
    onclick: () => ((yearsBack += years), drawCalendar(records)),
  }, label);
  byId("years").replaceChildren(
    step("‹", "A year earlier", 1, days[0] < start),
    `${monthName(noon(start))} – ${monthName(noon(end))}`,
    step("›", "A year later", -1, yearsBack > 0 || days.at(-1) > end),
  );
}
