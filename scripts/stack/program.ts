import { execFile } from 'node:child_process';

const advice: Record<string, string> = {
  java: 'Kafka needs Java 17 or later. Install it, or start Docker.',
  micromamba: 'It fetches MySQL and Redis from conda-forge. Install it, or start Docker.',
  mvn: "Maven fetches Kafka's jars. Install it, or start Docker.",
  openssl: "It makes the certificate of Kafka's TLS listener. Install it.",
};

/** Runs a program to its end and gives its standard output. A failure carries the end of what it printed. */
export function runProgram(program: string, args: string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { env: { ...process.env, ...env }, maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
      if (!error) resolve(stdout);
      else if (error.code === 'ENOENT') reject(new Error(`${program} was not found. ${advice[program] ?? ''}`.trim()));
      else reject(new Error(`${program} failed:\n${`${stdout}${stderr}`.trim().slice(-2000)}`));
    });
  });
}
