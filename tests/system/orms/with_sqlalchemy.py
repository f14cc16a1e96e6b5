"""Pages as SQLAlchemy's documentation leads one to write them. Each takes a session and a box."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Float,
    ForeignKey,
    Integer,
    Numeric,
    String,
    Table,
    Text,
    case,
    desc,
    distinct,
    func,
    literal,
    or_,
    select,
    true,
    tuple_,
    union_all,
)
from sqlalchemy.dialects.postgresql import array
from sqlalchemy.orm import (
    aliased,
    contains_eager,
    declarative_base,
    joinedload,
    relationship,
    subqueryload,
)

Base = declarative_base()
score, snippet = func.winnow.score, func.winnow.snippet


class Row(Base):
    __abstract__ = True
    id = Column(BigInteger, primary_key=True)


class Organisation(Row):
    __tablename__ = "organisations"
    name = Column(String)
    plan = Column(String)


class Tag(Row):
    __tablename__ = "tags"
    name = Column(String)


tickets_tags = Table(
    "tickets_tags",
    Base.metadata,
    Column("ticket_id", ForeignKey("tickets.id")),
    Column("tag_id", ForeignKey("tags.id")),
)


class Ticket(Row):
    __tablename__ = "tickets"
    organisation_id = Column(ForeignKey("organisations.id"))
    subject = Column(String)
    body = Column(Text)
    status = Column(String)
    priority = Column(Integer)
    created = Column(DateTime(timezone=True))
    organisation = relationship(Organisation)
    tags = relationship(Tag, secondary=tickets_tags)
    comments = relationship("Comment", backref="ticket")


class Comment(Row):
    __tablename__ = "comments"
    ticket_id = Column(ForeignKey("tickets.id"))
    body = Column(Text)
    public = Column(Boolean)


class Brand(Row):
    __tablename__ = "brands"
    name = Column(String)


class Product(Row):
    __tablename__ = "products"
    title = Column(String)
    description = Column(Text)
    brand_id = Column(ForeignKey("brands.id"))
    rating = Column(Float)
    sales = Column(Integer)
    active = Column(Boolean)
    brand = relationship(Brand)
    variants = relationship("Variant", backref="product")


class Variant(Row):
    __tablename__ = "variants"
    product_id = Column(ForeignKey("products.id"))
    colour = Column(String)
    price = Column(Numeric)
    stock = relationship("Stock", uselist=False)


class Stock(Base):
    __tablename__ = "stock"
    variant_id = Column(ForeignKey("variants.id"), primary_key=True)
    quantity = Column(Integer)


class Document(Row):
    __tablename__ = "documents"
    title = Column(String)
    folder = Column(Integer)
    chunks = relationship("Chunk", backref="document")


class Chunk(Row):
    __tablename__ = "chunks"
    document_id = Column(ForeignKey("documents.id"))
    body = Column(Text)


def matches(column, box):
    return column.bool_op("@@@")(literal(box))


def tickets(session, box, *outputs):
    found = session.query(*outputs or [Ticket]).select_from(Ticket)
    return found.filter(matches(Ticket.body, box))


def products(session, box, *outputs):
    found = session.query(*outputs or [Product]).select_from(Product)
    return found.filter(matches(Product.description, box), Product.active.is_(True))


def chunks(session, box, *outputs):
    return session.query(*outputs or [Chunk]).filter(matches(Chunk.body, box))


def ranked(query, model):
    return query.order_by(score(model.id).desc(), model.id)


def paginated(query):
    return [query.count(), *query.limit(10).offset(10)]


def page_tickets(session, box):
    found = tickets(session, box, Ticket, snippet(Ticket.body))
    return paginated(ranked(found.options(joinedload(Ticket.organisation)), Ticket))


def page_tickets_with_their_tags(session, box):
    return ranked(tickets(session, box).options(joinedload(Ticket.tags)), Ticket).limit(10)


def page_tickets_with_their_comments(session, box):
    return ranked(tickets(session, box).options(subqueryload(Ticket.comments)), Ticket).limit(10)


def page_tickets_with_any_tag(session, box):
    tagged = Ticket.tags.any(Tag.name.in_(["tag 1", "tag 2"]))
    return paginated(ranked(tickets(session, box).filter(tagged), Ticket))


def page_tickets_unanswered(session, box):
    found = tickets(session, box).filter(~Ticket.comments.any(Comment.public))
    return paginated(found.order_by(Ticket.created.desc()))


def page_tickets_by_text_or_comment(session, box):
    said = Ticket.comments.any(matches(Comment.body, box))
    found = session.query(Ticket).filter(matches(array([Ticket.subject, Ticket.body]), box) | said)
    return paginated(ranked(found, Ticket))


def page_tickets_with_comment_counts(session, box):
    found = tickets(session, box, Ticket, func.count(Comment.id)).outerjoin(Ticket.comments)
    return paginated(ranked(found.group_by(Ticket.id), Ticket))


def page_tickets_with_counts_from_a_subquery(session, box):
    counts = (
        select(Comment.ticket_id, func.count().label("n")).group_by(Comment.ticket_id).subquery()
    )
    found = tickets(session, box, Ticket, counts.c.n).outerjoin(
        counts, counts.c.ticket_id == Ticket.id
    )
    return paginated(ranked(found, Ticket))


def page_tickets_after_a_key(session, box):
    after = tuple_(Ticket.created, Ticket.id) < tuple_(datetime(2022, 2, 1, tzinfo=UTC), 1000)
    found = tickets(session, box).filter(after)
    return found.order_by(Ticket.created.desc(), Ticket.id.desc()).limit(10)


def page_tickets_after_a_score(session, box):
    after = or_(score(Ticket.id) < 2.5, (score(Ticket.id) == 2.5) & (Ticket.id > 100))
    return ranked(tickets(session, box).filter(after), Ticket).limit(10)


def page_tickets_recent_first(session, box):
    age = func.extract("epoch", datetime(2026, 1, 1, tzinfo=UTC) - Ticket.created) / 86400
    return tickets(session, box).order_by(desc(score(Ticket.id) / (1 + age)), Ticket.id).limit(10)


def page_tickets_by_tag(session, box):
    found = tickets(session, box, Tag.name, func.count(Ticket.id)).join(Ticket.tags)
    return found.group_by(Tag.name).order_by(Tag.name)


def page_tickets_to_claim(session, box):
    found = tickets(session, box).filter(Ticket.organisation.has(plan="team"))
    return ranked(found, Ticket).with_for_update(skip_locked=True, of=Ticket).limit(5)


def page_tickets_and_comments(session, box):
    def hits(model):
        outputs = model.id, snippet(model.body).label("snippet"), score(model.id).label("score")
        return session.query(*outputs).filter(matches(model.body, box)).statement

    both = union_all(hits(Ticket), hits(Comment)).subquery()
    return paginated(session.query(both).order_by(both.c.score.desc(), both.c.id))


def page_comments(session, box):
    found = session.query(Comment).filter(matches(Comment.body, box), Comment.ticket.has())
    return paginated(ranked(found, Comment))


def page_products(session, box):
    found = products(session, box, Product, snippet(Product.description))
    options = joinedload(Product.brand), joinedload(Product.variants).joinedload(Variant.stock)
    return paginated(ranked(found.options(*options), Product))


def page_products_in_stock(session, box):
    stocked = Product.variants.any(Variant.stock.has(Stock.quantity > 0))
    return paginated(ranked(products(session, box).filter(stocked), Product))


def page_products_with_facets(session, box):
    totals = func.count().over(), func.winnow.facet(Brand.name, 5).over()
    found = products(session, box, Product.id, *totals).outerjoin(Product.brand)
    return ranked(found, Product).limit(10)


def page_products_distinct(session, box):
    found = products(session, box, Product, score(Product.id).label("score")).join(Product.variants)
    return paginated(
        found.filter(Variant.price < 100).distinct().order_by(desc("score"), Product.id)
    )


def page_products_with_cheapest_variant(session, box):
    cheapest = (
        select(Variant).where(Variant.product_id == Product.id).order_by(Variant.price, Variant.id)
    )
    variant = aliased(Variant, cheapest.limit(1).lateral())
    return paginated(
        ranked(products(session, box, Product, variant).outerjoin(variant, true()), Product)
    )


def page_products_boosted(session, box):
    boost = case((Brand.name == "brand 3", 2), else_=1)
    found = products(session, box).outerjoin(Product.brand).options(contains_eager(Product.brand))
    return found.order_by(desc(score(Product.id) * boost), Product.id).limit(10)


def page_products_by_brand_from_a_cte(session, box):
    hits = products(session, box).cte()
    found = session.query(Brand, func.count(hits.c.id)).outerjoin(hits, hits.c.brand_id == Brand.id)
    return found.group_by(Brand.id).order_by(Brand.id)


def page_products_by_colour(session, box):
    found = products(session, box, Variant.colour, func.count(distinct(Product.id)))
    return found.join(Product.variants).group_by(Variant.colour).order_by(Variant.colour)


def page_variants(session, box):
    found = session.query(Variant).filter(Variant.product.has(matches(Product.description, box)))
    return paginated(found.order_by(Variant.price, Variant.id))


def page_documents_with_any_chunk(session, box):
    found = session.query(Document).filter(Document.chunks.any(matches(Chunk.body, box)))
    return paginated(found.order_by(Document.id.desc()))


def page_documents_with_distinct_on(session, box):
    outputs = (
        Chunk.document_id,
        snippet(Chunk.body).label("snippet"),
        score(Chunk.id).label("score"),
    )
    best = chunks(session, box, *outputs).distinct(Chunk.document_id)
    best = best.order_by(Chunk.document_id, desc("score"), Chunk.id).subquery()
    found = session.query(Document, best.c.snippet).join(best, best.c.document_id == Document.id)
    return paginated(found.order_by(best.c.score.desc(), Document.id))


def page_documents_with_row_number(session, box):
    place = func.row_number().over(Chunk.document_id, [score(Chunk.id).desc(), Chunk.id])
    outputs = snippet(Chunk.body).label("snippet"), score(Chunk.id).label("score")
    best = chunks(session, box, Chunk.document_id, *outputs, place.label("place")).subquery()
    found = session.query(Document, best.c.snippet).join(best, best.c.document_id == Document.id)
    return found.filter(best.c.place == 1).order_by(best.c.score.desc(), Document.id).limit(10)


def page_documents_with_hit_counts(session, box):
    best = func.max(score(Chunk.id))
    found = chunks(session, box, Document, best, func.count()).join(Document.chunks)
    return found.group_by(Document.id).order_by(best.desc(), Document.id).limit(10)
