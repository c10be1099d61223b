"""What a workflow's code does, found by abstract interpretation. Start at `analyse.py`.

Each folder imports only those after it: runtime, sandcastle, host, javascript, domain, parsing.
"""
