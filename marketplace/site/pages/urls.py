from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path

from marketplace.site.common.converters import PACKAGE, REPOSITORY, VERSION
from marketplace.site.pages import crawlers, images, manual
from marketplace.site.pages.accounts import audit_log, dashboard
from marketplace.site.pages.browse import views as browse
from marketplace.site.pages.exports import markdown, shadcn, wheel
from marketplace.site.pages.indexed import markdown as indexed_markdown
from marketplace.site.pages.indexed import owners
from marketplace.site.pages.indexed import page as indexed
from marketplace.site.pages.package import files, maintenance, overview, review, versions
from marketplace.site.pages.publishing import trusts
from marketplace.site.pages.publishing import views as publishing

admin.autodiscover()  # here, so that commands and workers start without its pages
# The admin's own sign-in form would be a way around the rate limits on ours.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]

urlpatterns = [
    # Browsing
    path("", browse.home, name="home"),
    path("browse", browse.browse, name="browse"),
    path("tags", browse.tag_index, name="tags"),
    path("tags/<text:tag>", browse.tag_page, name="tag"),
    path("u/<name:author>", browse.author_page, name="author"),
    # One package
    path(PACKAGE, overview.package_page, name="package"),
    path(f"{PACKAGE}/versions", versions.versions_page, name="versions"),
    path(f"{PACKAGE}/compare", versions.choose_versions, name="choose_versions"),
    path(
        f"{PACKAGE}/compare/<version:before>...<version:after>",
        versions.compare_page,
        name="compare",
    ),
    path(f"{PACKAGE}/settings", maintenance.package_settings, name="package_settings"),
    path("", include("marketplace.site.pages.package.urls")),
    path(VERSION, overview.package_page, name="version"),
    path(f"{VERSION}/files", files.first_file, name="files"),
    path(f"{VERSION}/files/<text:path>", files.file_page, name="file"),
    path(f"{VERSION}/raw/<text:path>", files.raw_file, name="raw_file"),
    path(f"{VERSION}/report", maintenance.report, name="report"),
    path(f"{VERSION}/review", review.review, name="review"),
    path("review", review.review_queue, name="review_queue"),
    # One indexed repository
    path(f"{REPOSITORY}.md", indexed_markdown.markdown_page, name="indexed_markdown"),
    path(REPOSITORY, indexed.listing_page, name="indexed"),
    path(f"{REPOSITORY}/files/<text:path>", indexed.file_page, name="indexed_file"),
    path(f"{REPOSITORY}/card.png", indexed.card, name="indexed_card"),
    path(f"{REPOSITORY}/diagram.svg", indexed.diagram, name="indexed_diagram"),
    path(f"{REPOSITORY}/report", indexed.report, name="indexed_report"),
    path(f"{REPOSITORY}/owner", owners.owner_page, name="indexed_owner"),
    path("submit", owners.submit_page, name="submit"),
    # Images
    path(f"{PACKAGE}/badge.svg", images.package_badge, name="badge"),
    path(f"{VERSION}/card.png", images.card, name="card"),
    path(f"{VERSION}/diagram.svg", images.diagram, name="diagram"),
    path(f"{VERSION}/thumbnail", images.thumbnail, name="thumbnail"),
    path("cards/home.png", images.home_card, name="home_card"),
    path("cards/tags/<text:tag>.png", images.tag_card, name="tag-card"),
    path("cards/u/<name:author>.png", images.author_card, name="author-card"),
    # The manual
    path("docs", manual.manual_page, name="docs"),
    path("docs/<slug:name>", manual.manual_page, name="docs"),
    path("schema/v1.json", manual.schema, {"kind": "workflow"}, name="workflow_schema"),
    path("schema/deck-v1.json", manual.schema, {"kind": "deck"}, name="deck_schema"),
    # Accounts
    path("accounts/", include("marketplace.site.pages.accounts.sign_in")),
    path("device", dashboard.device, name="device"),
    path("dashboard", dashboard.dashboard, name="dashboard"),
    path("dashboard/audit", audit_log.log_page, name="audit_log"),
    path("dashboard/audit.<slug:extension>", audit_log.export, name="audit_export"),
    path("dashboard/tokens/new", dashboard.new_token, name="new_token"),
    path("dashboard/tokens/<int:number>/revoke", dashboard.revoke_token, name="revoke_token"),
    path("dashboard/teams/new", dashboard.new_team, name="new_team"),
    path("dashboard/owners/<name:name>", dashboard.owners, name="owners"),
    path(
        "dashboard/owners/<name:name>/<int:number>/remove",
        dashboard.remove_owner,
        name="remove_owner",
    ),
    path("admin/", admin.site.urls),
    # Publishing
    path("publish", publishing.publish_page, name="publish"),
    path("publish/<uuid:draft_id>", publishing.draft_page, name="draft"),
    path("publish/<uuid:draft_id>/card.png", publishing.draft_card, name="draft_card"),
    path("publish/<uuid:draft_id>/raw/<text:path>", publishing.draft_file, name="draft_file"),
    path("dashboard/trusts/<name:name>", trusts.trusts_page, name="trusts"),
    path("dashboard/trusts/<name:name>/<int:number>/renew", trusts.renew_trust, name="renew_trust"),
    path(
        "dashboard/trusts/<name:name>/<int:number>/remove", trusts.remove_trust, name="remove_trust"
    ),
    # For other programs
    path("feed.atom", crawlers.feed, name="feed"),
    path("robots.txt", crawlers.robots, name="robots"),
    path("sitemap.xml", crawlers.sitemap, name="sitemap"),
    path("sitemap-<int:part>.xml", crawlers.sitemap_part, name="sitemap_part"),
    path("r/<name:author>/<name:slug>.json", shadcn.shadcn_item, name="shadcn_item"),
    path(
        "r/<name:author>/<name:slug>/<version:number>.json", shadcn.shadcn_item, name="shadcn_item"
    ),
    path(f"{PACKAGE}.md", markdown.markdown_page, name="markdown"),
    path(f"{VERSION}/index.md", markdown.markdown_page, name="markdown"),
    path("llms.txt", markdown.llms_txt, name="llms_txt"),
    path(f"cli/{wheel.FILENAME}", wheel.cli_wheel, name="wheel"),
    path("cli/latest.whl", wheel.cli_wheel, name="latest-wheel"),
    path(f"cli/site/{wheel.FILENAME}", wheel.site_wheel, name="site-wheel"),
]
