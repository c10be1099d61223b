from marketplace.site.common.http import body_size as body_size
