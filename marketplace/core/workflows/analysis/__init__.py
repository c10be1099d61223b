"""What a workflow's code does, worked out without running it. Start at `analyse.py`.

An abstract interpreter walks the syntax tree with sets of possible values. It takes every
branch, and reports whatever reaches code that it cannot see.
"""
