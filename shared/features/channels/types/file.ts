import { mkdir, writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { messageOf } from '../../../../schemas/errors.js';
import type { ChannelType, DriverContext } from '../sending/channel-type.js';
import type { Driver } from '../sending/driver.js';
import { type MailBody, mailBodyOf } from '../sending/mail-body.js';

/** Writes what a mail would hold. A second attempt writes the same files again. */
function createDriver({ dataFolder }: DriverContext): Driver<MailBody, string | undefined> {
  return {
    isIdempotent: true,
    render: (outgoing) => [mailBodyOf(outgoing)],
    send: async ({ html, text }, { id, createdAt, channel, attachments = [] }) => {
      const folder = join(dataFolder, channel.url?.replace(/^file:/, '') ?? join('messages', channel.name));
      const stem = join(folder, `${createdAt.toISOString().replace(/[:.]/g, '-')}-${id.slice(0, 8)}`);
      try {
        await mkdir(folder, { recursive: true });
        await writeFile(`${stem}.html`, html);
        await writeFile(`${stem}.txt`, text);
        for (const { filename, content } of attachments) await writeFile(stem + extname(filename), content);
        return undefined;
      } catch (error) {
        return messageOf(error);
      }
    },
    classify: (error) =>
      error ? { kind: 'transient', cause: `The message could not be written (${error})` } : undefined,
  };
}

export const file: ChannelType = {
  name: 'file',
  check: ({ url = 'default' }) => ({
    url:
      !/^(?:file:|\.\/)?[\w-][\w.-]*(?:\/[\w-][\w.-]*)*\/?$/.test(url) &&
      'must be a folder inside the data folder, such as outbox, or be left out',
  }),
  onUnknown: 'retry',
  createDriver,
};
