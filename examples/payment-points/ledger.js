import { createPool } from 'mysql2/promise';

if (!process.env.LEDGER_URL) throw new Error('Set LEDGER_URL, as in mysql://user:password@host:3306/database');
export const ledger = createPool(process.env.LEDGER_URL);

// The id is text, which holds any number of digits. MySQL's default collation would take "aB" and "Ab" for one id.
await ledger.query(`
  CREATE TABLE IF NOT EXISTS points_ledger (
    payment_id VARCHAR(255) COLLATE utf8mb4_0900_bin PRIMARY KEY,
    customer VARCHAR(255) COLLATE utf8mb4_0900_bin NOT NULL,
    points BIGINT NOT NULL
  )`);

/** Answers false if the payment is already in the ledger, as after a worker died between this insert and its report. */
export async function grant(paymentId, customer, points) {
  try {
    await ledger.query('INSERT INTO points_ledger VALUES (?, ?, ?)', [paymentId, customer, points]);
    return true;
  } catch (error) {
    if (error.code === 'ER_DUP_ENTRY') return false;
    throw error;
  }
}
