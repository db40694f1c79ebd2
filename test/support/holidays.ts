/** An iCalendar file. Each event is its lines, joined by `|`. */
export function icalendar(...events: string[]): string {
  const lines = events.flatMap((event) => ['BEGIN:VEVENT', ...event.split('|'), 'END:VEVENT']);
  return ['BEGIN:VCALENDAR', 'VERSION:2.0', ...lines, 'END:VCALENDAR', ''].join('\r\n');
}

/** A whole-day event. `days` is its first day, or that and the day after its last: `20270101-20270104`. */
export function allDay(summary: string, days: string, ...more: string[]): string {
  const [start, end] = days.split('-');
  const ending = end ? [`DTEND;VALUE=DATE:${end}`] : [];
  return [`SUMMARY:${summary}`, `DTSTART;VALUE=DATE:${start}`, ...ending, ...more].join('|');
}

export function holidayCn(year: number, daysOff: string[], workdays: string[] = []): string {
  const days = [...daysOff, ...workdays].map((date) => ({ name: '节日', date, isOffDay: daysOff.includes(date) }));
  return JSON.stringify({ year, papers: [], days }, null, 4);
}
