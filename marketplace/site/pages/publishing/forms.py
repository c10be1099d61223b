"""The two ways to hand the site a package."""

from typing import Any

from django import forms
from django.conf import settings

from marketplace.core.base import limits
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.accounts.rights import Actor
from marketplace.site.publishing.checking import check_archive, check_repository
from marketplace.site.publishing.preparing import Prepared
from marketplace.site.publishing.releases import default_author


class SourceForm(forms.Form):
    author = forms.ChoiceField(
        label="Publish as", required=False, help_text="A deck names its own scope."
    )

    def __init__(self, user: User, data: Any = None, files: Any = None) -> None:
        # Both forms are on one page, so each has ids of its own.
        super().__init__(data, files, auto_id=f"{type(self).__name__}-%s", label_suffix="")
        self.user = user
        names = user.namespaces.order_by("name").values_list("name", flat=True)
        author = self.fields["author"] = self.fields.pop("author")  # last on the page
        assert isinstance(author, forms.ChoiceField)
        author.choices = [(name, name) for name in names]
        author.initial = default_author(Actor(user))

    def read(self) -> tuple[Prepared, Namespace]:
        raise NotImplementedError


class ArchiveForm(SourceForm):
    archive = forms.FileField(
        help_text=f"A .tar.gz or a .zip, up to {limits.PACKED_BYTES // limits.MIB} MiB.",
        widget=forms.FileInput({"accept": ".gz,.tgz,.zip"}),
    )

    def read(self) -> tuple[Prepared, Namespace]:
        upload, author = self.cleaned_data["archive"], self.cleaned_data["author"]
        is_zip = upload.name.lower().endswith(".zip")
        return check_archive(Actor(self.user), author, upload, upload.size, is_zip=is_zip)


class RepositoryForm(SourceForm):
    repository = forms.CharField(max_length=limits.URL_CHARACTERS, widget=forms.URLInput)
    ref = forms.CharField(
        label="Branch, tag or commit",
        required=False,
        max_length=limits.NAME_CHARACTERS,
        widget=forms.TextInput({"placeholder": "The default branch"}),
    )
    directory = forms.CharField(
        required=False,
        max_length=limits.PATH_CHARACTERS,
        widget=forms.TextInput({"placeholder": "As the manifest says"}),
    )

    def __init__(self, user: User, data: Any = None, files: Any = None) -> None:
        super().__init__(user, data, files)
        hosts = ", ".join(settings.GIT_HOSTS)
        self.fields["repository"].help_text = f"The https address of a public one on {hosts}."

    def read(self) -> tuple[Prepared, Namespace]:
        data = self.cleaned_data
        return check_repository(
            Actor(self.user), data["author"], data["repository"], data["ref"], data["directory"]
        )
