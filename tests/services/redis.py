"""A throwaway Redis, which forgets everything when it restarts."""

import redis

from tests.services.programs import require
from tests.services.server import Server, free_port


class Redis(Server):
    def __init__(self, folder, *more_options):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        super().__init__([require("redis-server"), *options, *more_options], folder)

    def is_ready(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False
