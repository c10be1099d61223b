from marketplace.core.decks.protocol import STATUS_HEADER

HEADER = STATUS_HEADER
