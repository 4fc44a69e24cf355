// Prints the result of a query as NDJSON.
import { DuckDBInstance } from '@duckdb/node-api';

const connection = await (await DuckDBInstance.create()).connect();
await connection.run(`copy (${process.argv[2]}) to '/dev/stdout' (format json)`);
