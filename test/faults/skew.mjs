// Preloaded into each process of the fault suite, to move its wall clock: SKEW at the start, and then by message.
let skew = Number(process.env.SKEW ?? 0);
const RealDate = Date;
const now = () => RealDate.now() + skew;

globalThis.Date = new Proxy(RealDate, {
  construct: (_date, given, target) => Reflect.construct(RealDate, given.length > 0 ? given : [now()], target),
  get: (_date, name) => (name === 'now' ? now : RealDate[name]),
});

process.on('message', (wanted) => {
  skew = wanted;
});
process.channel?.unref();
