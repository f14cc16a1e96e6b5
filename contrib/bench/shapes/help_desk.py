"""A help desk with four tenants: organisations, their tickets, and comments on those."""

from contrib.bench.shapes.shape import ENGLISH, Baseline, Schema, Shape, rewritten

_TABLES = """
CREATE TABLE organisations (id int PRIMARY KEY, tenant int, name text, plan text);
INSERT INTO organisations
SELECT n, draw(n, 'tenant', 4), 'Organisation ' || n,
       (ARRAY['free', 'team', 'enterprise'])[1 + draw(n, 'plan', 3)]
FROM generate_series(1, 500) AS n;

CREATE TABLE tickets (id int PRIMARY KEY, tenant int, organisation_id int, status text,
                      created timestamptz, subject text, body text);
INSERT INTO tickets
SELECT n, o.tenant, o.id, (ARRAY['open', 'pending', 'closed'])[1 + draw(n, 'status', 3)],
       timestamptz '2023-01-01' + n * interval '30 minutes', title, text
FROM sample(50000) JOIN organisations o ON o.id = 1 + draw(n, 'organisation', 500) ORDER BY n;
CREATE INDEX ON tickets (organisation_id);

CREATE TABLE comments (id int PRIMARY KEY, tenant int, ticket_id int, is_public bool, body text);
INSERT INTO comments
SELECT n, t.tenant, t.id, draw(n, 'public', 5) > 0, text
FROM sample(150000) JOIN tickets t ON t.id = 1 + n / 3 + draw(n, 'ticket', 20) ORDER BY n;
CREATE INDEX ON comments (ticket_id);

ALTER TABLE organisations ENABLE ROW LEVEL SECURITY;
ALTER TABLE tickets ADD FOREIGN KEY (organisation_id) REFERENCES organisations,
    ENABLE ROW LEVEL SECURITY;
ALTER TABLE comments ADD FOREIGN KEY (ticket_id) REFERENCES tickets, ENABLE ROW LEVEL SECURITY;

DO $$ BEGIN CREATE ROLE agent; CREATE ROLE auditor; EXCEPTION WHEN duplicate_object THEN END $$;
GRANT USAGE ON SCHEMA scratch TO agent, auditor;
GRANT SELECT ON organisations, tickets, comments TO agent, auditor;
CREATE POLICY own ON organisations USING (tenant = current_setting('bench.tenant')::int);
CREATE POLICY own ON tickets USING (tenant = current_setting('bench.tenant')::int);
CREATE POLICY own ON comments TO agent USING (tenant = current_setting('bench.tenant')::int);
CREATE POLICY by_ticket ON comments TO auditor USING (ticket_id IN (SELECT id FROM tickets))"""

_INDEXES = f"""
CREATE INDEX ON tickets USING winnow
    (body {ENGLISH}, id, tenant, organisation_id, status winnow.keyword_ops, created);
CREATE INDEX ON comments USING winnow (body {ENGLISH}, tenant, ticket_id, is_public)"""

_BEST = "ORDER BY relevance DESC LIMIT 20"
_HITS = "SELECT id, winnow.snippet(body), winnow.score(id) AS relevance FROM {} WHERE body @@@ $1"
_TICKET_HITS, _COMMENT_HITS = _HITS.format("tickets"), _HITS.format("comments")
_COMMENT_COUNT = "SELECT count(*) FROM comments WHERE body @@@ $1"


def _three_tables(title: str, condition: str) -> Shape:
    return Shape(
        title,
        f"""SELECT c.id, t.subject, o.name, winnow.score(c.id) AS relevance
            FROM comments c JOIN tickets t ON t.id = c.ticket_id
                JOIN organisations o ON o.id = t.organisation_id
            WHERE c.body @@@ $1 AND c.is_public AND t.status = 'open' AND {condition}
            {_BEST}""",
        rewritten(f"""
            SELECT c.id, t.subject, o.name, relevance
            FROM (SELECT id, ticket_id, winnow.score(id) AS relevance FROM comments
                  WHERE body @@@ $1 AND is_public ORDER BY relevance DESC OFFSET 0) AS c,
                LATERAL (SELECT * FROM tickets WHERE id = c.ticket_id OFFSET 0) AS t,
                LATERAL (SELECT * FROM organisations WHERE id = t.organisation_id OFFSET 0) AS o
            WHERE t.status = 'open' AND {condition} {_BEST}"""),
        tied_columns=3,
        settings={"bench.tenant": "1", "role": "agent"},
    )


_SHAPES = (
    Shape(
        "tickets ranked with their comments",
        f"""SELECT t.id, max(winnow.score(t.id)) + coalesce(max(winnow.score(c.id)), 0) AS relevance
            FROM tickets t LEFT JOIN comments c ON c.ticket_id = t.id
            WHERE t.body @@@ $1 OR c.body @@@ $1 GROUP BY t.id {_BEST}""",
        rewritten(f"""
            SELECT id, coalesce(max(own), 0) + coalesce(max(best), 0) AS relevance FROM (
                SELECT id, winnow.score(id), NULL::real FROM tickets WHERE body @@@ $1
                UNION ALL
                SELECT ticket_id, NULL, winnow.score(id) FROM comments WHERE body @@@ $1
            ) AS hits (id, own, best) GROUP BY id {_BEST}"""),
        tied_columns=1,
    ),
    Shape(
        "count of tickets, OR EXISTS a comment",
        """SELECT count(*) FROM tickets t WHERE t.body @@@ $1
           OR EXISTS (SELECT FROM comments c WHERE c.ticket_id = t.id AND c.body @@@ $1)""",
        rewritten("""
            SELECT count(*) FROM (
                SELECT id FROM tickets WHERE body @@@ $1
                UNION SELECT ticket_id FROM comments WHERE body @@@ $1) AS hits"""),
    ),
    Shape(
        "UNION ALL with snippets",
        f"{_TICKET_HITS} UNION ALL {_COMMENT_HITS} {_BEST}",
        rewritten(f"({_TICKET_HITS} {_BEST}) UNION ALL ({_COMMENT_HITS} {_BEST}) {_BEST}"),
        tied_columns=2,
    ),
    _three_tables("top-20 of three tables under a policy", "o.plan = 'enterprise'"),
    # The planner expects one organisation in 200 to pass, and a third do.
    _three_tables("top-20 of three tables, badly estimated", "lower(o.plan) = 'enterprise'"),
    Shape(
        "boost by a half-life, through numeric",
        f"""SELECT id, winnow.score(id)
                * power(0.5, extract(epoch FROM now() - created) / 86400 / 90) AS relevance
            FROM tickets WHERE body @@@ $1 {_BEST}""",
        Baseline(
            "in floats",
            f"""SELECT id, winnow.score(id)
                    * power(0.5, date_part('epoch', now() - created) / 86400 / 90) AS relevance
                FROM tickets WHERE body @@@ $1 {_BEST}""",
        ),
        tied_columns=1,
    ),
    Shape(
        "count under a policy with IN",
        _COMMENT_COUNT,
        Baseline("one table", _COMMENT_COUNT, settings={"role": "agent"}),
        keys="SELECT id FROM tickets",
        settings={"bench.tenant": "1", "role": "auditor"},
    ),
)

HELP_DESK = Schema("help desk", _TABLES, _INDEXES, _SHAPES)
