"""Moderators and reviewers. Each role is one permission, so an administrator holds both."""

from enum import Enum

from django.contrib.auth.models import AnonymousUser, Permission
from django.db import transaction

from marketplace.site.accounts.models import User
from marketplace.site.common import audit


class Role(Enum):
    """The values are permissions of the moderation app."""

    MODERATOR = "change_report"
    REVIEWER = "approve_version"

    def __str__(self) -> str:
        return self.name.lower()

    @property
    def permission(self) -> Permission:
        return Permission.objects.get(content_type__app_label="moderation", codename=self.value)


def is_moderator(user: User | AnonymousUser) -> bool:
    # Every moderator is staff, and asking that first spares other people's pages two queries.
    return user.is_staff and user.has_perm(f"moderation.{Role.MODERATOR.value}")


def is_reviewer(user: User | AnonymousUser) -> bool:
    return user.has_perm(f"moderation.{Role.REVIEWER.value}")


def is_appointed(user: User, role: Role) -> bool:
    """Whether the role is the account's own, whether or not it is active or an administrator."""
    permission = role.permission
    is_granted = (
        user.user_permissions.contains(permission)
        or user.groups.filter(permissions=permission).exists()
    )
    return is_granted and (user.is_staff or role is not Role.MODERATOR)


@transaction.atomic
def set_role(by: User | None, user: User, role: Role, holds: bool) -> bool:
    """Appoint or remove, for a caller who has checked the right to. False if it was so already."""
    if is_appointed(user, role) == holds:
        return False
    permission = role.permission
    if holds:
        user.user_permissions.add(permission)
    else:
        user.user_permissions.remove(permission)
        user.groups.remove(*user.groups.filter(permissions=permission))
    if role is Role.MODERATOR:  # who works in the admin, which lets in staff alone
        user.is_staff = holds or user.is_superuser
        user.save(update_fields=["is_staff"])
    audit.record(by, f"{'appoint' if holds else 'remove'} {role}", user)
    return True
