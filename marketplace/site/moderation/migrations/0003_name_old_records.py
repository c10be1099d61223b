"""Give the records made so far the names and keys that new ones get. How they came is unknown."""

from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery

ON_NAMESPACES = ["claim", "add owner", "remove owner", "give namespace"]


def name_old_records(apps: Any, editor: Any) -> None:
    records = apps.get_model("moderation", "AuditRecord").objects
    users = apps.get_model("accounts", "User").objects
    namespaces = apps.get_model("accounts", "Namespace").objects
    packages = apps.get_model("catalog", "Package").objects

    def look_up(rows: Any, column: str, **keys: str) -> Subquery:
        matching = rows.filter(**{key: OuterRef(own) for key, own in keys.items()})
        return Subquery(matching.values(column))

    records.exclude(package=None).update(
        handle=look_up(packages, "handle", pk="package"),
        namespace=look_up(packages, "namespace", pk="package"),
    )
    records.filter(action__in=ON_NAMESPACES).update(
        namespace=look_up(namespaces, "pk", name="subject")
    )
    records.filter(action__in=ON_NAMESPACES).update(account=look_up(users, "pk", username="detail"))
    records.filter(action="set quota").update(account=look_up(users, "pk", username="subject"))

    records.exclude(user=None).update(username=look_up(users, "username", pk="user"))
    records.exclude(account=None).update(account_name=look_up(users, "username", pk="account"))
    records.exclude(namespace=None).update(
        namespace_name=look_up(namespaces, "name", pk="namespace")
    )


class Migration(migrations.Migration):
    dependencies = [("moderation", "0002_audit_origin_and_reviewers")]

    operations = [migrations.RunPython(name_old_records, migrations.RunPython.noop)]
