from ninja import Schema


class Problem(Schema):
    detail: str


class NotFound(Problem):
    near: list[str]
