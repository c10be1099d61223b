from marketplace.site.common.http import View as View
