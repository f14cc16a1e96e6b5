"""Searches the table of schema.sql with SQLAlchemy 1.4 or 2, and declares its index in the model.

DATABASE_URL=postgresql:///mydb python3 with_sqlalchemy.py 'memory leak' '"slow query" -fix'
"""

import json
import os
import sys
from typing import Any

from sqlalchemy import Column, Index, Integer, Text, create_engine, func, select
from sqlalchemy.orm import Session, declarative_base

Base: Any = declarative_base()


class Post(Base):  # type: ignore[misc]
    __tablename__ = "posts"
    __table_args__ = (
        Index(
            "posts_search",
            "body",
            "project",
            "votes",
            postgresql_using="winnow",
            postgresql_ops={
                "body": "winnow.text_ops(language='english')",
                "project": "winnow.keyword_ops",
            },
        ),
    )

    id = Column(Integer, primary_key=True)
    body = Column(Text)
    project = Column(Text)
    votes = Column(Integer)


def best_posts(session: Session, box: str, projects: list[str], limit: int) -> list[Any]:
    query = (
        select(Post, func.winnow.snippet(Post.body))
        .where(Post.body.bool_op("@@@")(box), Post.project.in_(projects))
        .order_by(func.winnow.score(Post.id).desc())
        .limit(limit)
    )
    return [{"id": post.id, "snippet": snippet} for post, snippet in session.execute(query)]


def count_by_project(session: Session, box: str, votes: int) -> dict[str, int]:
    query = (
        select(Post.project, func.count().label("posts"))
        .where(Post.body.bool_op("@@@")(box), Post.votes >= votes)
        .group_by(Post.project)
    )
    return {row.project: row.posts for row in session.execute(query)}


def main() -> None:
    engine = create_engine(os.environ["DATABASE_URL"])
    if os.environ.get("TRANSACTION_POOLING") and engine.driver == "psycopg":
        # The next transaction may reach another backend. psycopg2 never prepares statements.
        engine = create_engine(engine.url, connect_args={"prepare_threshold": None})
    for box in sys.argv[1:]:
        with Session(engine) as session:
            best = best_posts(session, box, projects=["client", "server"], limit=3)
            print(json.dumps({"best": best, "counts": count_by_project(session, box, votes=10)}))


if __name__ == "__main__":
    main()
