const formats = new Map<string | undefined, Intl.DateTimeFormat>();

function partsOf(time: string, timeZone: string | undefined): Partial<Record<Intl.DateTimeFormatPartTypes, string>> {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('en-US', {
      timeZone,
      weekday: 'short',
      year: 'numeric',
      month: '2-digit',
      day: '2-digit',
      hour: '2-digit',
      minute: '2-digit',
      second: '2-digit',
      hourCycle: 'h23',
      timeZoneName: 'longOffset',
    });
  formats.set(timeZone, format);
  return Object.fromEntries(format.formatToParts(new Date(time)).map(({ type, value }) => [type, value]));
}

/** `2027-01-31 08:00:00+08:00`, which every option that takes a time accepts. Without a zone, in this machine's. */
export function showTime(time: string | null, timeZone?: string): string | null {
  if (time === null) return null;
  const { year, month, day, hour, minute, second, timeZoneName = '' } = partsOf(time, timeZone);
  return `${year}-${month}-${day} ${hour}:${minute}:${second}${timeZoneName.replace('GMT', '') || '+00:00'}`;
}

/** A line for each time, with its day of the week. */
export function showSlots(times: string[], timeZone?: string): string {
  return times.map((time) => `${partsOf(time, timeZone).weekday} ${showTime(time, timeZone)}`).join('\n');
}
