// Searches the table of schema.sql with node-postgres.
//
// npm ci && DATABASE_URL=postgresql://localhost/mydb node search.js 'memory leak' '"slow query" -fix'

import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });

// A named statement is prepared once for a connection. Behind a pooler, the next one may reach
// another backend.
const named = (name) => (process.env.TRANSACTION_POOLING ? undefined : name);

async function bestPosts(box, projects, limit) {
  const { rows } = await pool.query({
    name: named("best posts"),
    text: `SELECT id, winnow.snippet(body) AS snippet FROM posts
           WHERE body @@@ $1 AND project = ANY ($2)
           ORDER BY winnow.score(id) DESC LIMIT $3`,
    values: [box, projects, limit],
  });
  return rows;
}

async function countByProject(box, votes) {
  const { rows } = await pool.query({
    name: named("count by project"),
    text: "SELECT project, count(*) FROM posts WHERE body @@@ $1 AND votes >= $2 GROUP BY project",
    values: [box, votes],
  });
  return Object.fromEntries(rows.map((row) => [row.project, Number(row.count)])); // a bigint is a string
}

for (const box of process.argv.slice(2)) {
  const best = await bestPosts(box, ["client", "server"], 3);
  console.log(JSON.stringify({ best, counts: await countByProject(box, 10) }));
}
await pool.end();
