from marketplace.site.common.refusals import json_error

json_refusal = json_error
