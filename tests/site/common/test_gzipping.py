"""Compressed responses."""

import gzip


def test_a_page_unpacks_to_itself_and_its_length_tells_nothing(client, db):
    plain = client.get("/docs")
    packed = [client.get("/docs", headers={"Accept-Encoding": "br, gzip"}) for _ in range(6)]

    assert "Content-Encoding" not in plain
    for response in packed:
        assert gzip.decompress(response.content) == plain.content
        assert response["Content-Encoding"] == "gzip"
        assert int(response["Content-Length"]) == len(response.content) < len(plain.content) / 2
        assert "Accept-Encoding" in response["Vary"]
    assert len({len(response.content) for response in packed}) > 1
