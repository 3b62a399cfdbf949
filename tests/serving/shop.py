"""A small shop with two tenants, and tokens for it."""

from fastapi.testclient import TestClient

from tests.ranking.library import Library
from wakeline.connectors.documents.previewing import Previewer
from wakeline.serving.http import make_app

TOKENS = """
[tokens.admin]
secret = "admin-secret-0123456789"
scopes = ["admin"]

[tokens.reader]
secret = "reader-secret-0123456789"

[tokens.writer]
secret = "writer-secret-0123456789"
scopes = ["write"]

[tokens.acme]
secret = "acme-secret-0123456789"
scopes = ["read", "write"]
collections = ["products", "orders", "pushed.notes", "pushed.ledger"]
tables.orders.where = [{column = "tenant", value = "acme"}]
tables.products.exclude = ["cost"]
tables.ledger.where = [{column = "tenant", value = "acme"}]
"""
COLUMNS = {
    "products": ["id", "name", "price", "cost", "tags"],
    "orders": ["id", "product_id", "tenant", "note", "placed", "paid", "weight", "product_id.name", "product_id.price"],
    "reviews": ["id", "product_id", "body", "stars", "product_id.name"],
    "documents": ["path", "title", "text"],
}


def stocked(path, config=""):
    shop = Library(path, config)
    names = ["Steel kettle", "Quiet keyboard", "Camping chair", "Paper lantern"]
    products = [{"id": n, "name": name, "price": f"{n}9.50", "cost": 700 + n} for n, name in enumerate(names, 1)]
    products[0] |= {"tags": {"colours": ["red"]}}
    money = {"price": "decimal(10,2)"}
    shop.add("products", products, types=money, at=1_700_000_000_000_000)
    shop.add("products", [products[0] | {"price": "21.00"}], types=money, at=1_710_000_000_000_000)
    orders = [
        {"id": n, "product_id": n % 4 + 1, "tenant": ("acme", "globex")[n % 2], "note": f"parcel {n} " + "soon " * 40}
        | {"placed": f"2024-0{n % 9 + 1}-03T10:00:00+00:00", "paid": n % 3 == 0, "weight": n / 4 if n % 5 else None}
        for n in range(1, 41)
    ]
    shop.add("orders", orders, types={"placed": "timestamptz"})
    shop.add("reviews", [{"id": n, "product_id": n % 4 + 1, "body": "A fine kettle", "stars": n} for n in range(1, 6)])
    shop.relate("orders", product_id="products")
    shop.relate("reviews", product_id="products")
    shop.delete("reviews", id=5)
    shop.write({"hr/leave.txt": [("Leave", "Fifteen days a year."), ("Sickness", "Bring a note. " * 90)]})
    shop.derive()
    return shop


def bearer(token):
    return {"authorization": f"Bearer {token}-secret-0123456789"} if token else {}


def client_of(shop, config=""):
    shop.configure(config)
    return TestClient(make_app(shop.service(), Previewer(shop.config.files)), "http://localhost:8750")
