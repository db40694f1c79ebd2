const traceparentShape = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/;

/** The first of these that is a W3C trace context. The standard has a broken one ignored, not refused. */
export function traceparentIn(...candidates: unknown[]): string | undefined {
  return candidates.find((each): each is string => typeof each === 'string' && traceparentShape.test(each));
}
