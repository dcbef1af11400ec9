// A year of activity, a square for each day.

const WEEKS = 53;
const ARROWS = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -7, ArrowRight: 7, Home: -Infinity, End: Infinity };

function drawCalendar(records) {
  const edits = records.filter((record) => record.editedDay && record.editedDay !== record.day);
  const byDay = grouped([...records, ...edits.map((record) => ({ day: record.editedDay }))], (record) => record.day);
  const yearsBack = place.yearsBack ?? 0;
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
      id: `day-${day}`,
      tabIndex: -1,
      title: label,
      ariaLabel: label,
      ariaPressed: filter.day === day,
      ariaDisabled: !size,
      onclick: () => size && choose("day", day),
    }));
  }
  byId("calendar").replaceChildren(grid);
  moveByArrows(grid, byId(`day-${filter.day ?? latest}`));

  const step = (label, ariaLabel, years, possible) => h("button.step", {
    id: `years${years}`,
    ariaLabel,
    ariaDisabled: !possible,
    onclick: () => {
      if (!possible) return;
      keepPlace("yearsBack", yearsBack + years);
      keepingFocus(() => drawCalendar(records));
    },
  }, label);
  byId("years").replaceChildren(
    step("‹", "A year earlier", 1, days[0] < start),
    `${monthName(noon(start))} – ${monthName(noon(end))}`,
    step("›", "A year later", -1, yearsBack > 0 || days.at(-1) > end),
  );
}

// The whole grid is one stop for Tab, at the day that last had the focus.
function moveByArrows(grid, first) {
  const days = [...grid.querySelectorAll("button")];
  let current = first ?? days.at(-1);
  current.tabIndex = 0;
  grid.addEventListener("focusin", ({ target }) => {
    current.tabIndex = -1;
    current = target;
    current.tabIndex = 0;
  });
  grid.onkeydown = (event) => {
    if (!(event.key in ARROWS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    days[Math.min(Math.max(days.indexOf(current) + ARROWS[event.key], 0), days.length - 1)].focus();
  };
}
