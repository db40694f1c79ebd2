// The layout of a frame is in RFC 8878, section 3.1.
const frameMagic = 0xfd2fb528;
const repeatedByteBlock = 1;
/** A window of 1 KiB times two to this power holds the largest block, 128 KiB. */
const blockExponent = 7;

/**
 * A copy in which no frame asks for a larger window than its blocks can fill. A producer states the window of its level,
 * up to 128 MiB, for a batch of any size. fzstd allocates all of it, and moves all of it after each block.
 */
export function withNarrowWindows(packed: Buffer): Buffer {
  const frames = Buffer.from(packed);
  for (let at = 0; at < frames.length; ) {
    // Any other frame is one to skip.
    at = frames.readUInt32LE(at) === frameMagic ? narrow(frames, at) : at + 8 + frames.readUInt32LE(at + 4);
  }
  return frames;
}

/** Answers where the frame ends. */
function narrow(frames: Buffer, start: number): number {
  const flags = frames.readUInt8(start + 4);
  // Without this field, the window is the content's size.
  const [windowAt, hasWindow] = [start + 5, !(flags & 0x20)];
  const dictionaryIdBytes = (1 << (flags & 3)) >> 1;
  const contentSizeBytes = flags >> 6 ? 1 << (flags >> 6) : Number(!hasWindow);
  let at = windowAt + Number(hasWindow) + dictionaryIdBytes + contentSizeBytes;
  let blocks = 0;
  for (let isLast = false; !isLast; blocks++) {
    const header = frames.readUIntLE(at, 3);
    isLast = (header & 1) === 1;
    at += 3 + (((header >> 1) & 3) === repeatedByteBlock ? 1 : header >> 3);
  }
  const enough = (blockExponent + Math.ceil(Math.log2(blocks))) << 3;
  if (hasWindow && enough < frames.readUInt8(windowAt)) frames.writeUInt8(enough, windowAt);
  const checksumBytes = flags & 0x04 ? 4 : 0;
  return at + checksumBytes;
}
