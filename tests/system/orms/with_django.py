"""Pages as Django's documentation leads one to write them. Each takes the text of a search box."""

from datetime import UTC, datetime

import django
from django.conf import settings
from django.core.paginator import Paginator
from django.db import models, transaction
from django.db.models import (
    Case,
    Count,
    Exists,
    F,
    FloatField,
    Func,
    Lookup,
    Max,
    Min,
    OuterRef,
    Q,
    Subquery,
    TextField,
    Value,
    When,
    Window,
)
from django.db.models.functions import Ln, TruncMonth

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql"}},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    INSTALLED_APPS=[__package__],
    LOGGING_CONFIG=None,
    TIME_ZONE="UTC",
    USE_TZ=True,
)
django.setup()


@models.CharField.register_lookup
@models.TextField.register_lookup
class Matches(Lookup):
    lookup_name = "matches"

    def as_sql(self, compiler, connection):
        column, column_values = self.process_lhs(compiler, connection)
        box, box_values = self.process_rhs(compiler, connection)
        return f"{column} @@@ {box}", [*column_values, *box_values]


class Score(Func):
    function = "winnow.score"
    output_field = FloatField()


class Snippet(Func):
    function = "winnow.snippet"
    output_field = TextField()


class Columns(Func):
    template = "ARRAY[%(expressions)s]"
    output_field = TextField()


def table(name):
    return type("Meta", (), {"db_table": name})


def reference(model, name=None, **options):
    return models.ForeignKey(model, models.CASCADE, related_name=name, **options)


class Organisation(models.Model):
    Meta = table("organisations")
    name = models.CharField(max_length=80)
    plan = models.CharField(max_length=20)


class Tag(models.Model):
    Meta = table("tags")
    name = models.CharField(max_length=40)


class Ticket(models.Model):
    Meta = table("tickets")
    organisation = reference(Organisation)
    subject = models.CharField(max_length=200)
    body = models.TextField()
    status = models.CharField(max_length=20)
    priority = models.IntegerField()
    created = models.DateTimeField()
    tags = models.ManyToManyField(Tag)


class Comment(models.Model):
    Meta = table("comments")
    ticket = reference(Ticket, "comments")
    body = models.TextField()
    public = models.BooleanField()
    created = models.DateTimeField()


class Brand(models.Model):
    Meta = table("brands")
    name = models.CharField(max_length=80)


class Category(models.Model):
    Meta = table("categories")
    name = models.CharField(max_length=80)
    parent = reference("self", null=True)


class Product(models.Model):
    Meta = table("products")
    title = models.CharField(max_length=200)
    description = models.TextField()
    brand = reference(Brand, "products", null=True)
    category = reference(Category, "products")
    rating = models.FloatField()
    sales = models.IntegerField()
    active = models.BooleanField()


class Variant(models.Model):
    Meta = table("variants")
    product = reference(Product, "variants")
    colour = models.CharField(max_length=20)
    price = models.DecimalField(max_digits=8, decimal_places=2)


class Stock(models.Model):
    Meta = table("stock")
    variant = models.OneToOneField(Variant, models.CASCADE, primary_key=True)
    quantity = models.IntegerField()


class Document(models.Model):
    Meta = table("documents")
    title = models.CharField(max_length=200)
    folder = models.IntegerField()


class Chunk(models.Model):
    Meta = table("chunks")
    document = reference(Document, "chunks")
    body = models.TextField()


def tickets(box):
    return Ticket.objects.filter(body__matches=box)


def products(box):
    return Product.objects.filter(description__matches=box, active=True)


def chunks(box):
    return Chunk.objects.filter(body__matches=box)


def ranked(rows, column=None):
    snippet = {"snippet": Snippet(column)} if column else {}
    return rows.annotate(score=Score("id"), **snippet).order_by("-score", "id")


def paginated(rows):
    return Paginator(rows, 10).get_page(2)


def facet(rows, key, **options):
    return rows.values(key).annotate(n=Count("id", **options)).order_by("-n", key)[:10]


def page_tickets(box):
    return paginated(ranked(tickets(box), "body").select_related("organisation"))


def page_tickets_in_two_columns(box):
    found = Ticket.objects.alias(text=Columns("subject", "body")).filter(text__matches=box)
    return paginated(ranked(found, "body"))


def page_tickets_in_either_column(box):
    return paginated(ranked(Ticket.objects.filter(Q(subject__matches=box) | Q(body__matches=box))))


def page_tickets_newest(box):
    return paginated(tickets(box).exclude(status="solved").order_by("-created"))


def page_tickets_after_a_key(box):
    last = datetime(2022, 2, 1, tzinfo=UTC)
    after = Q(created__lt=last) | Q(created=last, id__lt=1000)
    return tickets(box).filter(after).order_by("-created", "-id")[:10]


def page_tickets_with_tags(box):
    found = tickets(box).filter(tags__name__in=["tag 1", "tag 2", "tag 3"]).distinct()
    return paginated(ranked(found, "body"))


def page_tickets_without_a_tag(box):
    return paginated(ranked(tickets(box).exclude(tags__name="tag 1")))


def page_tickets_with_comment_counts(box):
    return paginated(ranked(tickets(box).annotate(replies=Count("comments")), "body"))


def page_tickets_with_last_comment(box):
    last = Comment.objects.filter(ticket=OuterRef("pk")).order_by("-created").values("created")
    return paginated(ranked(tickets(box).annotate(last=Subquery(last[:1]))))


def page_tickets_by_comment(box):
    found = Ticket.objects.filter(comments__body__matches=box).distinct()
    return paginated(found.order_by("-created"))


def page_tickets_by_text_or_comment(box):
    found = Ticket.objects.filter(Q(body__matches=box) | Q(comments__body__matches=box))
    return paginated(found.distinct().order_by("-created"))


def page_tickets_by_text_or_exists(box):
    said = Comment.objects.filter(ticket=OuterRef("pk"), body__matches=box)
    return paginated(ranked(Ticket.objects.filter(Q(body__matches=box) | Q(Exists(said)))))


def page_tickets_by_status(box):
    return facet(tickets(box), "status")


def page_tickets_by_tag(box):
    return facet(tickets(box), "tags__name")


def page_tickets_by_month(box):
    return facet(tickets(box).annotate(month=TruncMonth("created")), "month")


def page_tickets_in_tabs(box):
    tabs = {name: Count("id", filter=Q(status=name)) for name in ("open", "pending")}
    return tickets(box).aggregate(all=Count("id"), **tabs).items()


def page_tickets_to_claim(box):
    with transaction.atomic():
        waiting = tickets(box).filter(status="open").select_for_update(skip_locked=True)
        return list(waiting.order_by("-priority", "created")[:5])


def page_comments(box):
    found = Comment.objects.filter(body__matches=box, public=True, ticket__status="open")
    return paginated(ranked(found, "body").select_related("ticket__organisation"))


def page_products(box):
    return paginated(ranked(products(box), "description").select_related("brand", "category"))


def page_products_with_a_total(box):
    found = products(box).select_related("brand").annotate(total=Window(Count("id")))
    return ranked(found, "description")[:10]


def page_products_in_a_category(box):
    inside = Q(category__name="category 2") | Q(category__parent__name="category 2")
    return paginated(ranked(products(box).filter(inside)))


def page_products_in_stock(box):
    found = products(box).filter(variants__stock__quantity__gt=0, variants__colour="red")
    return paginated(ranked(found.distinct(), "description"))


def page_products_that_exist_in_stock(box):
    stocked = Variant.objects.filter(product=OuterRef("pk"), stock__quantity__gt=0)
    return paginated(ranked(products(box).filter(Exists(stocked))))


def page_products_with_lowest_price(box):
    found = products(box).annotate(price=Min("variants__price")).select_related("brand")
    return paginated(ranked(found, "description"))


def page_products_cheapest_first(box):
    return products(box).annotate(price=Min("variants__price")).order_by("price", "id")[:10]


def page_products_best_selling(box):
    found = products(box).annotate(options=Count("variants"))
    return found.order_by("-sales", "id")[:10]


def page_products_distinct_by_rating(box):
    found = products(box).filter(variants__price__lt=100).distinct()
    return paginated(found.order_by("-rating", "id"))


def page_products_boosted(box):
    own = Case(When(brand_id=3, then=Value(2.0)), default=Value(1.0))
    rank = Score("id") * Ln(F("sales") + 2.0) * own
    return products(box).annotate(rank=rank).select_related("brand").order_by("-rank", "id")[:10]


def page_products_by_brand(box):
    return facet(products(box), "brand__name")


def page_products_by_colour(box):
    return facet(products(box), "variants__colour", distinct=True)


def page_brands_with_counts(box):
    found = Brand.objects.filter(products__description__matches=box)
    return found.annotate(n=Count("products")).order_by("-n", "id")[:10]


def page_categories_with_counts(box):
    matches = Count("products", filter=Q(products__description__matches=box))
    return Category.objects.annotate(n=matches).order_by("id")


def page_price_range(box):
    return products(box).aggregate(Min("variants__price"), Max("variants__price")).items()


def page_any_product(box):
    return [products(box).exists(), ranked(products(box)).first()]


def page_chunks(box):
    found = chunks(box).filter(document__folder__in=[1, 2]).select_related("document")
    return paginated(ranked(found, "body"))


def page_documents_by_best_chunk(box):
    found = Document.objects.filter(chunks__body__matches=box)
    return paginated(found.annotate(best=Max(Score("chunks__id"))).order_by("-best", "id"))


def page_documents_with_a_subquery(box):
    best = ranked(chunks(box).filter(document=OuterRef("pk")), "body")
    found = Document.objects.filter(id__in=chunks(box).values("document"))
    found = found.annotate(
        best=Subquery(best.values("score")[:1]), snippet=Subquery(best.values("snippet")[:1])
    )
    return found.order_by("-best", "id")[:10]


def page_best_chunk_of_each(box):
    best = ranked(chunks(box)).order_by("document_id", "-score", "id").distinct("document_id")
    return ranked(chunks(box).filter(id__in=best.values("id")), "body")[:10]
